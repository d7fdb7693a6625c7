"""The man page and the shells' completions, which come from the tables behind --help."""

import contextlib
import os
import pty
import re
import select
import shlex
import subprocess
import termios
import tty

import pytest

from harness import BUILD, ROOT, run


def commands():
    return re.findall(r"^  (\S+) ", run("--help").stdout, re.MULTILINE)


def flags_of(command):
    return set(re.findall(r"^  (?:-o, )?(--[\w-]+)", run(command, "--help").stdout, re.MULTILINE))


def test_the_man_page_is_clean_and_has_every_command_and_flag():
    shown = subprocess.check_output(["mandoc", "-Wwarning", "-Tascii"], input=run("manual").raw)
    text = re.sub(".\b", "", shown.decode())
    assert len(commands()) > 10
    for command in commands():
        assert f"\n   swoscope {command}" in text
        assert flags_of(command) <= set(re.findall(r"^ {7}(?:-o, )?(--[\w-]+)", text, re.MULTILINE))


def test_every_flag_completes():
    for command in commands():
        offered = run("complete", "--", command, "--").stdout.splitlines()
        assert {line.split("\t")[0] for line in offered} == flags_of(command)


# Each types a line into an interactive shell, presses Tab, and has `echo` print the result.
SHELLS = {
    "bash": ("bash --norc -i", "source {scripts}/swoscope.bash"),
    "zsh": ("zsh -fi", "fpath=({scripts} $fpath); autoload compinit; compinit -uD"),
    "fish": ("fish -N -i", "source {scripts}/swoscope.fish"),
}
COMPLETIONS = [
    ("reco", "record"),
    ("record --profiling on", "record --profiling on-chip"),
    ("record --profiling=sa", "record --profiling=sampling"),
    ("record --probe virtual:j", "record --probe virtual:jlink"),
    ("record --exceptions --el", "record --exceptions --elf"),
    ("record --elf ap", "record --elf app.elf"),
    ("query --recording x dwt", "query --recording x dwt-counters"),
    ("demo --firmware bus", "demo --firmware busy-wait"),
    ("import ap", "import app.elf"),
]


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_at_the_tab_key(tmp_path, shell):
    program, set_up = SHELLS[shell]
    (tmp_path / "app.elf").touch()
    (tmp_path / "swoscope.ini").write_text("a broken config file is no obstacle")
    keys = [set_up.format(scripts=shlex.quote(str(ROOT / "packaging/completions"))),
            *(f"swoscope {typed}\t\x01echo >>typed " for typed, _ in COMPLETIONS), "exit"]
    type_into(program, keys, tmp_path, PATH=f"{BUILD}:{os.environ['PATH']}")
    assert (tmp_path / "typed").read_text().splitlines() == [
        f"swoscope {completed}" for _, completed in COMPLETIONS]


def type_into(program, lines, folder, **variables):
    """On a raw terminal, so that keys typed ahead reach the line editor as they are."""
    near, far = pty.openpty()
    tty.setraw(far)
    mode = termios.tcgetattr(far)
    mode[tty.LFLAG] |= termios.ECHO  # or Readline stays silent
    termios.tcsetattr(far, termios.TCSANOW, mode)
    environment = {"HOME": str(folder), "TERM": "vt100", **variables}
    with subprocess.Popen(["setsid", "-c", *program.split()], stdin=far, stdout=far, stderr=far,
                          cwd=folder, env=environment) as shell:
        os.close(far)
        os.write(near, "".join(f"{line}\n" for line in lines).encode())
        with contextlib.suppress(OSError):  # the terminal closes as the shell ends
            while select.select([near], [], [], 60)[0] and os.read(near, 65536):
                pass
        shell.kill()
    os.close(near)
