"""The config file. `plan` shows what was read, and connects to nothing."""

import shutil

import pytest

from harness import FIRMWARE, run, run_json

BOARD = "device = STM32G474RE\nclock = 170 MHz\nwatch = a@0x20000000\nwatch = b@0x20000004\n"


def plan(folder, text, *flags, status=0):
    (folder / "swoscope.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run_json("plan", *flags, cwd=folder, status=status)


def watched(result):
    return [watch["name"] for watch in result["sources"]["watches"]]


@pytest.mark.parametrize("text", [
    BOARD,
    BOARD.encode("utf-8-sig"),
    BOARD.replace("\n", "\r\n").encode("utf-16"),
    BOARD.encode("utf-16-be"),
    BOARD.replace("\n", "\r"),
    BOARD.replace(" ", "\N{NO-BREAK SPACE}"),
    BOARD.replace("\n", " ; why\n\t  ").replace("clock", "--CLOCK"),
    BOARD.replace("= ", '= "').replace("\n", '" # why\n'),
    BOARD.replace(" = ", ": ").rstrip(),
    "# F\xfcr den Motor\n".encode("cp1252") + BOARD.encode(),
    "# caf\xe9\n".encode("latin-1") + BOARD.encode() + b"trace_clock =\n",
    "; " + "long " * 2000 + "\n" + BOARD + "elf = " + "./" * 300 + "motor.elf\n",
], ids=range(12))
@pytest.mark.sanitized
def test_files_as_people_save_them(tmp_path, text):
    shutil.copy(FIRMWARE / "motor.elf", tmp_path)
    result = plan(tmp_path, text)
    assert (result["device"], result["clock_hz"], result["clock_assumed"], watched(result)) == (
        "STM32G474RE", 170e6, False, ["a", "b"])


@pytest.mark.sanitized
def test_flags_win_and_then_the_command_s_section(tmp_path):
    text = BOARD + "[Plan]\nclock = 16M\nwatch = c@0x0\n[scan]\nclock = 1M\n"
    result = plan(tmp_path, text)
    assert (result["clock_hz"], watched(result)) == (16e6, ["c"])
    result = plan(tmp_path, text, "--clock", "8M", "--watch", "d@0x0")
    assert (result["clock_hz"], watched(result)) == (8e6, ["d"])
    assert plan(tmp_path, text, "--profiling", "sampling")["level"] == "sampling"
    assert plan(tmp_path, "profiling = off\n", "--exceptions")["sources"]["exceptions"]
    assert not plan(tmp_path, "exceptions\n", "--exceptions=no")["sources"]["exceptions"]


def test_an_input_is_found_beside_a_named_file(tmp_path):
    shutil.copy(FIRMWARE / "motor.elf", tmp_path / "app.elf")
    (tmp_path / "board.ini").write_text("elf = app.elf\nwatch = motor_speed\n")
    assert watched(run_json("plan", "--config", tmp_path / "board.ini")) == ["motor_speed"]


@pytest.mark.parametrize("text, words", [
    ("\nclok = 1M\n", ["swoscope.ini:2", "'clock'"]),
    ("clock = fast\n", ["swoscope.ini:1", "fast"]),
    ("clock\n", ["swoscope.ini:1", "needs a value"]),
    ("\n\nclock 16M\n", ["swoscope.ini:3"]),
    ("[plan\n", ["swoscope.ini:1"]),
    ("[plna]\nclock = 1M\n", ["[plan]"]),
    ("registers = yes\n", ["under [plan]"]),
    ("[plan]\nconfig = other.ini\n", ["command line"]),
    (b"\x7fELF\x01\x01\x00\x00", ["not a text file"]),
])
@pytest.mark.sanitized
def test_an_error_names_the_file_the_line_and_the_fix(tmp_path, text, words):
    message = plan(tmp_path, text, status=2)["error"]["message"]
    assert all(word in message for word in words), message


def test_a_named_file_must_exist(tmp_path):
    assert "gone.ini" in run("plan", "--config", tmp_path / "gone.ini", status=2).stderr


@pytest.mark.parametrize("line", [
    "openocd-path = ./tool", "OpenOCD_Config = board.cfg", "jlink-path = .", "flash = yes", "flash",
    "[plan]\nflash = on", "openocd = bench.invalid:6666", "gdb = 192.0.2.1:3333",
    "swo = tcp://bench.invalid:3443",
])
@pytest.mark.sanitized
def test_a_file_that_was_only_found_is_not_trusted(tmp_path, line):
    assert plan(tmp_path, line, status=2)["error"]["code"] == "untrusted_config"
    plan(tmp_path, line, "--config", "swoscope.ini")


def test_a_found_file_may_name_loopback(tmp_path):
    plan(tmp_path, "gdb = localhost:3333\nswo = tcp://127.0.0.1:2332\nflash = no\n")


@pytest.mark.sanitized
def test_a_found_file_cannot_replace_files(tmp_path):
    project, outside = tmp_path / "project", tmp_path / "thesis"
    project.mkdir()
    outside.write_text("mine")
    for lines, flags in ("force = yes", []), ("", ["--force"]):
        (project / "swoscope.ini").write_text(f"[import]\noutput = ../thesis\n{lines}")
        result = run_json("import", "-", *flags, stdin=b"\x01A", cwd=project, status=2)
        assert result["error"]["code"] == "untrusted_config" and outside.read_text() == "mine"
    (project / "swoscope.ini").write_text("probe = stlink\n[import]\noutput = a.swodb\n")
    run("import", "-", stdin=b"\x01A", cwd=project)
    assert (project / "a.swodb").exists()


def test_the_demo_is_not_the_project_s_board(tmp_path):
    (tmp_path / "swoscope.ini").write_text(
        "device = STM32G071\nwatch = our_variable\n[demo]\nduration = 300ms\n")
    run("demo", "-o", "demo.swodb", cwd=tmp_path)
