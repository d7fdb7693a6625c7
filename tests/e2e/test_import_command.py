"""The import command's conduct: its output file, interruptions, and what it refuses."""

import gzip
import io
import os
import signal
import subprocess
import zipfile

import pytest

import saved_streams as saved
from harness import SWOSCOPE, import_bytes, query, run, run_json

pytestmark = pytest.mark.sanitized

HELLO = saved.console("hello, world\n")
PIN = {"D0": (1, saved.nrz_edges(HELLO, 1e6, 1e-5)[0])}


def lines_of(recording):
    return [line["text"] for line in query("console", recording)["lines"]]


def archive_of(name):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(name, "{}")
    return out.getvalue()


def test_the_summary_gives_a_command_that_works(tmp_path):
    said = run("import", "-", "-o", tmp_path / "it's a run.swodb", stdin=HELLO).stdout
    command = said.splitlines()[-1].replace("Next: swoscope", str(SWOSCOPE))
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0


def test_a_fifo_is_read_to_its_end(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    child = subprocess.Popen([SWOSCOPE, "import", tmp_path / "pipe", "-o", tmp_path / "out.swodb"])
    (tmp_path / "pipe").write_bytes(saved.sigrok(PIN, 8e6))
    assert child.wait(60) == 0 and lines_of(tmp_path / "out.swodb") == ["hello, world"]


def test_only_a_good_forced_import_replaces_a_recording(tmp_path):
    recording = import_bytes(tmp_path, HELLO)
    run("import", "-", "-o", recording, stdin=saved.console("new\n"), status=2)
    run("import", "-", "-o", recording, "--force", stdin=b"just some text\n", status=2)
    run("import", recording, "-o", recording, "--force", "--format", "raw", status=2)
    assert lines_of(recording) == ["hello, world"]
    run("import", "-", "-o", recording, "--force", stdin=saved.console("new\n"))
    assert lines_of(recording) == ["new"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_file(tmp_path, number):
    with subprocess.Popen([SWOSCOPE, "import", "-", "-o", tmp_path / "out.swodb"],
                          stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdin.write(HELLO * 40000)
        child.stdin.flush()
        child.send_signal(number)
        assert child.wait(60) == 3 and b"interrupted" in child.stderr.read()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("stream, text", [
    ("09 41 09 42", "AB"), ("09 41", "A"), ("09 41 30 09 42 20 09 0a", "AB"),
    (saved.console("port five says hello\n", 5), "port five says hello")])
def test_printable_itm_is_itm(tmp_path, stream, text):
    assert lines_of(import_bytes(tmp_path, stream)) == [text]


def test_format_overrides_detection(tmp_path):
    assert lines_of(import_bytes(tmp_path, b"1a1b", "--format", "RAW")) == ["ab"]
    error = run_json("import", "-", "-o", tmp_path / "x", "--format", "sigrock", status=2)["error"]
    assert "'sigrok'" in error["message"]


SERIAL = saved.saleae_export(HELLO)
REFUSED = {
    "log": (b"boot ok\r\n\x1b[32mtemp 21.5 \xb0C\x1b[0m\r\n" * 9, "already_decoded", "plain text"),
    "one word": (b"Hi\n", "already_decoded", "plain text"),
    "log that decodes": (b"abc\n" * 99, "already_decoded", "plain text"),
    "UTF-16 log": ("Hello, world\n".encode("utf-16"), "already_decoded", "plain text"),
    "CubeIDE": (b'SWV Trace Log\n"   1";"ITM Port 31";"1";"95820";"798.5 \xb5s";""\n',
                "already_decoded", "STM32CubeIDE"),
    "ELF": (b"\x7fELF\1\1\1" + bytes(99), "not_a_stream", "an ELF file"),
    "Intel HEX": (b":020000040800F2\n", "not_a_stream", "Intel HEX"),
    "gzip": (gzip.compress(HELLO), "not_a_stream", "gzip"),
    "ZIP": (archive_of("trace.bin"), "not_a_stream", "not a sigrok capture"),
    "sal": (archive_of("meta.json"), "not_a_stream", ".sal"),
    "empty": (b"", "empty", "empty"),
    "cut sigrok": (saved.sigrok(PIN, 8e6)[:-30], "bad_input", "damaged"),
    "idle pin": (saved.sigrok({"D0": (1, [])}, 8e6), "empty", "no change"),
    "undersampled": (saved.sigrok(PIN, 1.3e6), "no_itm", ""),
    "Saleae version": (saved.saleae_binary(1, [1], 7), "bad_input", "version 7"),
    "cut Saleae": (saved.saleae_binary(1, [1, 2])[:-3], "bad_input", "truncated"),
    "bad value": (SERIAL.replace("0x65", "0x165").encode(), "bad_input", "line 5: '0x165'"),
    "digits": (saved.saleae_export([1, 7, 1, 8], str).encode(), "bad_input", "or a character"),
    "backwards": (b"Time [s],D0\n0,1\n2,0\n1,1\n", "bad_input", "line 4: time goes backwards"),
    "VCD": (b"$timescale 1ns $end $enddefinitions $end\n#1\n#x\n", "bad_input", "line 3: '#x'"),
    "hex typo": (f"{HELLO.hex(' ')}\n01 4g\n".encode(), "bad_input", "line 2: '4g'"),
    "lost line": (b"00000000: 0141 0142 0143 0144  .A.B.C.D\n00000010: 010a\n", "bad_input",
                  "line 2: offset"),
    "repeats": (b"00000000  01 41 01 41 01 41 01 41\n*\nf0000000\n", "bad_input", "limit of 1 GiB"),
    "long line": (b"0141" * (9 << 20), "bad_input", "limit of 32 MiB"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause_and_leave_no_file(tmp_path, name):
    content, code, cause = REFUSED[name]
    error = run_json("import", "-", "-o", tmp_path / "out.swodb", stdin=content, status=2)["error"]
    assert error["code"] == code and cause in error["message"] and error["hint"]
    assert not list(tmp_path.iterdir())


def test_a_recording_is_named(tmp_path):
    said = run("import", import_bytes(tmp_path, HELLO), "-o", tmp_path / "x", status=2).stderr
    assert "recording" in said and "swoscope query" in said
