"""Runs each command in the README, the tutorial and the how-tos, on a 168 MHz STM32F407 behind an
ST-Link V2. Only the durations are shortened."""

import contextlib
import re
import shlex
import shutil
import signal
import subprocess

import pytest

import saved_streams as saved
from harness import ROOT, SWOSCOPE, run
from jobs import build
from task_truth import DEMO, build as build_with_recorder
from virtual import OpenOcd, VirtualBoard, wait_until

PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/how-to/*.md"))]
SOURCE = ROOT / "tests/e2e/firmware/manual.c"
SHARED = "127.0.0.1:6666"
ENDLESS = "record", "top", "log"


def commands(page):
    """From shell blocks, after a `$` in console blocks, and from the cells of tables."""
    text = page.read_text().replace("\\\n", " ")
    found = []
    for kind, block, cell in re.findall(r"```(\w*)\n(.*?)```|\| `(swoscope [^`]+)`", text, re.S):
        start = {"sh": "", "console": r"\$ "}.get(kind)
        if start is not None:
            found += re.findall(rf"^ *{start}(?:build/)?(swoscope [^#|\n]*)", block, re.MULTILINE)
        found += [cell] * bool(cell)
    return [shlex.split(line)[1:] for line in found]


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("manual") / "app.elf", SOURCE)


def lay_files(page, words, app, folder):
    """What the page says that its reader has."""
    for name in {word for word in words if word.endswith(".elf")}:
        shutil.copy(app, folder / name)
    for settings in re.findall(r"```ini\n(.*?)```", page.read_text(), re.S):
        (folder / "swoscope.ini").write_text(re.sub(r"(?m)^ +", "", settings))
    text = saved.console("boot at 8 MHz\n" * 4)
    (folder / "trace.bin").write_bytes(text)
    edges, _ = saved.nrz_edges(text, 2e6, 1e-4)
    (folder / "garbage.sr").write_bytes(saved.sigrok({"D3": (1, edges)}, 24e6))


def serve(words, **options):
    with subprocess.Popen([SWOSCOPE, *words, "--no-open"], stdout=subprocess.PIPE,
                          **options) as server:
        assert server.stdout.readline().startswith(b"http://127.0.0.1:")
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0


def obey(words, folder, env):
    if words[0] == "view" or (words[0] == "demo" and "-o" not in words):
        return serve(words, cwd=folder, env=env)
    if "--duration" in words or words[0] in ENDLESS:
        words = [*words, "--duration", "1.3s" if words[0] == "demo" else "0.4s"]
    for name in words[1:3] if words[0] == "diff" else []:
        if not (folder / name).exists():  # one that the reader made earlier
            shutil.copy(folder / "run.swodb", folder / name)
    if "-o" in words:
        (folder / words[words.index("-o") + 1]).unlink(missing_ok=True)
    done = run(*words, cwd=folder, env=env, status=None if words[0] == "check" else 0)
    assert done.returncode in (0, 1, 4), done.stderr  # the example's rule may be false here
    assert done.stdout or words[0] == "export"
    return None


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)],
                         ids=lambda page: page.stem)
def test_its_commands_run(page, app, tmp_path):
    listed = commands(page)
    if page.stem == "late-task":
        app = build_with_recorder(tmp_path / "inversion.elf", DEMO / "inversion.c",
                                  DEMO / "scheduler.c", "-DTICK_HZ=1000", "-O2",
                                  "-DDEMO_CLOCK_HZ=168000000U")
    words = [word for command in listed for word in command]
    lay_files(page, words, app, tmp_path)
    with contextlib.ExitStack() as stack:
        board = stack.enter_context(
            VirtualBoard(app, "stlink", device="STM32F407VG", clock=168_000_000))
        if SHARED in words:
            port = stack.enter_context(OpenOcd(board, "target/stm32f4x.cfg", hla=True)).tcl_port
            listed = [[f"127.0.0.1:{port}" if word == SHARED else word for word in command]
                      for command in listed]
        wait_until(board.cycles, "the board to start")
        for command in listed:
            obey(command, tmp_path, board.environment)
