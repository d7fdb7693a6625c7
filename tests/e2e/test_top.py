"""`swoscope top`, with and without a terminal."""

import csv
import os
import pty
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from harness import FIRMWARE, SWOSCOPE, holds, run, run_json, wait_for

VIRTUAL = ("--probe", "virtual", "--elf", FIRMWARE / "motor.elf")
# 1,024 cycles: SysTick runs for 101 of them, the core sleeps for 256, and there is one sample.
ROUND = bytes.fromhex("0E 0F 10 C0 63  0E 0F 20 C0 64  05 04 17 00 01 00 08 C0 B6 06")


def text(line):
    return b"".join(bytes([1, byte]) for byte in line)


@pytest.mark.sanitized
def test_the_whole_run_s_figures_are_the_stream_s():
    stream = ROUND * 1000 + text(b"one\r\ntwo \x1b[2J\n")
    frame = run_json("top", "--swo", "-", "--clock", "1024k", stdin=stream)
    assert frame["seconds"] == pytest.approx(1)
    assert holds(frame["counters"]["cpu_load"], 0.75) and frame["profile"]["samples"] == 1000
    tick, = frame["exceptions"]
    assert (tick["name"], tick["enters"], tick["max_cycles"]["value"]) == ("SysTick", 1000, 101)
    assert [line["text"] for line in frame["console"]] == ["one", "two \x1b[2J"]
    shown = run("top", "--swo", "-", "--clock", "1024k", stdin=stream).stdout
    assert "75.0 %" in shown and "SysTick" in shown and "\x1b" not in shown


def test_csv_has_the_functions_and_the_exceptions():
    shown = run("top", "--swo", "-", "--clock", "1024k", "--csv", stdin=ROUND * 1000).stdout
    function, tick = csv.DictReader(shown.splitlines())
    assert (function["table"], function["samples"]) == ("functions", "1000")
    assert (tick["table"], tick["name"], tick["max_cycles"]) == ("exceptions", "SysTick", "101")


def test_values_and_unfinished_lines_are_the_console_view_s():
    stream = bytes.fromhex("0B 4A 04 4B 04") + text(b"half a li") + bytes.fromhex("0A 07 00")
    frame = run_json("top", "--swo", "-", "--port-format", "1=u16", stdin=stream)
    assert [(line["port"], line["text"]) for line in frame["console"]] == [
        (1, "1098"), (1, "1099"), (0, "half a li"), (1, "7")]


def test_memory_stays_flat_and_nothing_is_stored(tmp_path):
    block = (ROUND + text(b"line\n")) * 32768  # 1 MB
    with subprocess.Popen([SWOSCOPE, "top", "--swo", "-", "--json"], stdin=subprocess.PIPE,
                          stdout=subprocess.DEVNULL, cwd=tmp_path) as top:
        def peak_after(blocks):
            for _ in range(blocks):
                top.stdin.write(block)
            status = Path(f"/proc/{top.pid}/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0]) * 1024
        # Enough to fill the queue between the reader and the decoder, which is bounded.
        early, late = peak_after(50), peak_after(100)
    assert top.returncode == 0 and late - early < 35e6 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("stop", ["q", "interrupt"])
def test_the_terminal_is_put_back(stop):
    ours, theirs = pty.openpty()
    before, seen = termios.tcgetattr(theirs), bytearray()

    def shows(*words):
        while select.select([ours], [], [], 0)[0]:
            seen.extend(os.read(ours, 65536))
        return all(word in seen for word in words)

    with subprocess.Popen(["setsid", "--ctty", SWOSCOPE, "top", *VIRTUAL], stdin=theirs,
                          stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as top:
        try:
            wait_for(lambda: shows(b"fir_filter", b"TIM2", b"while awake", b"q quits"))
            assert termios.tcgetattr(theirs) != before
            os.write(ours, b"q" if stop == "q" else before[6][termios.VINTR])
            wait_for(lambda: shows(b"\x1b[?1049l") and top.poll() is not None)
        finally:
            top.send_signal(signal.SIGKILL)
    assert top.returncode == 0 and termios.tcgetattr(theirs) == before
    os.close(ours)
    os.close(theirs)
