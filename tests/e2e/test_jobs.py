"""Whole jobs as a user does them, on the virtual board. Each has a page in docs/how-to."""

import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import holds, query, run, run_json
from jobs import SOURCES, build, named, record
from recording import Recorder
from standalone import CYCCNT, EXCEPTIONS, FIVE_COUNTERS, TIMESTAMPS, trace_setup
from virtual import OpenOcd, VirtualBoard, wait_until

SAMPLE_EVERY_1024 = 1 << 12 | 1 << 9
FILTER = "Fir<float, 8>::step(float)"
ENTRY_AND_RETURN = 11 + 9


def test_where_the_time_goes(tmp_path):
    elf = build(tmp_path / "audio.elf", "audio.cpp")
    setup = trace_setup(TIMESTAMPS, CYCCNT | SAMPLE_EVERY_1024, acpr=3)
    recording, truth = record(elf, "8M", "80M", setup, ["--pc-interval", 1024])
    profile = query("profile", recording)
    assert profile["seconds"] == pytest.approx(10, abs=0.001) and profile["elf_fits"]
    cycles = {row["name"]: row["cycles"] for row in truth["functions"]}
    for name, share, true_cycles in [("(sleep)", 0.60, truth["sleep"]),
                                     (FILTER, 0.25, cycles["_ZN3FirIfLi8EE4stepEf"]),
                                     ("mix_channels()", 0.10, cycles["_Z12mix_channelsv"])]:
        row = named(profile["functions"], name)
        assert row["share"]["quality"] == "estimate"
        assert holds(row["share"], true_cycles / truth["cycles"])
        assert share - 0.005 < row["share"]["low"] < row["share"]["high"] < share + 0.005
        assert row["in_ram"] == (name == "mix_channels()")

    text = run("query", "profile", "--recording", recording).stdout
    assert re.search(rf"25\.\d % +24\.\d % to 25\.\d % +[\d,]+ +{re.escape(FILTER)}\n"
                     r".*of which inlined Fir<float, 8>::dot", text)
    hottest = (SOURCES / "audio.cpp").read_text().split("the hottest line")[0].count("\n") + 1
    lines = run("query", "profile", "--recording", recording, "--by", "line", "--limit", 2).stdout
    assert f"audio.cpp:{hottest}  Fir<float, 8>::dot() const, inlined in {FILTER}" in lines

    rule = ["check", "--recording", recording, "--require", f"functions.{FILTER}.share < 26%"]
    run(*rule)
    other = build(tmp_path / "other.elf", "audio.cpp", "-Os")
    warning = run("query", "profile", "--recording", recording, "--elf", other).stderr
    assert "another build" in warning
    assert "does not fit" in run(*rule, "--elf", other, status=4).stdout


def test_the_control_loop_is_sometimes_late(tmp_path):
    elf = build(tmp_path / "late.elf", "late_loop.c")
    setup = trace_setup(TIMESTAMPS, CYCCNT | EXCEPTIONS, acpr=5)
    recording, truth = record(elf, "72M", 7_200_000, setup, ["--swo-freq", "12M"])
    result = query("exceptions", recording)
    loop = named(result["exceptions"], "TIM2")
    assert truth["dropped"]["exception"] > 0 and result["overflows"] > 0
    assert 72e6 / loop["period_cycles"]["value"] == pytest.approx(20_000, rel=0.001)
    assert round(loop["mean_self_cycles"]["value"]) == loop["min_cycles"]["value"] == 1200
    worst = loop["worst"]
    assert loop["max_cycles"]["value"] == worst["cycles"]["value"] == 10_200 + ENTRY_AND_RETURN
    assert loop["max_cycles"]["quality"] == "lower_bound"
    assert [(row["name"], row["cycles"]) for row in worst["preempted_by"]] == [("SysTick", 9000)]
    assert [(row["max"], row["count"]) for row in loop["histogram"] if row["max"] > 1250] == [
        (10_220, 1)], "the overflow made a long run"

    text = run("query", "exceptions", "--recording", recording).stdout
    assert "pre-empted by SysTick for 9,000 cycles" in " ".join(text.split())
    command = re.search(r"worst run of TIM2:\s+swoscope (.*) --recording FILE", text)[1].split()
    log = run_json(*command, "--recording", recording, "--limit", 4)["lines"]
    assert [line["text"] for line in log] == [
        "step 12", "saving the settings", "settings saved", "step 13"]
    events = query("exceptions", recording, "--events", "--around", f"{worst['cycle']}cycles")
    assert [(row["action"], row["name"]) for row in events["events"][5:]] == [
        ("enter", "TIM2"), ("enter", "SysTick"), ("exit", "SysTick"), ("return", "TIM2"),
        ("exit", "TIM2")]


def test_moving_it_to_ram_helped(tmp_path):
    layout = ["-nostdlib", "-eReset_Handler", "-Wl,--section-start=.isr_vector=0x08000000",
              "-Wl,-Ttext=0x08000100,--section-start=.ram_code=0x10000000"]
    recordings = []
    for name, flags, cpi in ("flash", [], 2000), ("ram", ["-DIN_RAM"], 500):
        elf = build(tmp_path / f"{name}.elf", "move_to_ram.S", *flags, runtime=layout)
        recording, truth = record(elf, "16M", 2_560_000,
                                  trace_setup(TIMESTAMPS, CYCCNT | FIVE_COUNTERS, acpr=1),
                                  ["--counters", "all"], ["--wait-states", 3])
        assert truth["wraps"] == {"cpi": cpi, "lsu": 1500, "exc": 90, "fold": 200, "sleep": 0}
        recordings.append((recording, truth["instructions"] / truth["cycles"]))
    (flash, true_before), (ram, true_after) = recordings

    changes = run_json("diff", flash, ram)["changes"]
    ipc = named(changes, "ipc")
    assert holds(ipc["before"], true_before) and holds(ipc["after"], true_after)
    assert (round(ipc["before"]["value"], 2), round(ipc["after"]["value"], 2)) == (0.66, 0.81)
    assert (ipc["significant"], ipc["effect"], ipc["cause"]) == (True, "better", "cpi")
    assert not any(row["significant"] for row in changes if re.search("lsu|exc|fold", row["name"]))
    text = run("diff", flash, ram).stdout
    assert re.search(r"0\.661 +0\.6[56]\d to 0\.66\d +0\.811 +0\.8[01]\d to 0\.81\d .* ipc\n", text)
    assert "CPI stalls went from 20.0 % to 5.0 % of the cycles" in text


@contextmanager
def bench_with(elf):
    """A board with an OpenOCD, and a GDB that stays attached while the firmware runs."""
    # The FIFO holds the burst of one handler pre-empting another, so that captures lose nothing.
    board = VirtualBoard(elf, "stlink", clock=4_000_000, flags=["--fifo", 64])
    with board, OpenOcd(board) as openocd:
        gdb = subprocess.Popen(
            ["gdb-multiarch", "-batch", "-nx", elf, "-ex", "set remotetimeout 60",
             "-ex", f"target extended-remote 127.0.0.1:{openocd.gdb_port}",
             "-ex", "monitor echo attached", "-ex", "continue"],
            stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            wait_until(lambda: "attached" in openocd.log
                       and openocd.tcl("chip.cpu curstate") == "running", "GDB to continue")
            yield Bench(elf, board, openocd)
            assert gdb.poll() is None, "GDB lost its session"
        finally:
            gdb.kill()
            gdb.wait()


@dataclass
class Bench:
    elf: Path
    board: VirtualBoard
    openocd: OpenOcd

    def flags(self):
        return ["--openocd", f"127.0.0.1:{self.openocd.tcl_port}", "--elf", self.elf,
                "--clock", "4M", "--exceptions", "--counters", "sleep"]

    def capture(self, path, swo_freq="2M", meanwhile=None):
        """Stops by what has arrived: on a busy host, a fixed duration may hold next to nothing."""
        with Recorder(path, *self.flags(), "--swo-freq", swo_freq) as recorder:
            recorder.wait_until(lambda seen: seen["exception_events"] > 0 and seen["seconds"] > 0.2)
            if meanwhile:
                meanwhile(recorder)
            recorder.stop()
        return path


def gate(recording, baseline, status):
    report = recording.with_suffix(".xml")
    run("check", "--recording", recording, "--baseline", baseline, "--tolerance", "5%",
        "--require", "cpu_load < 60%", "--junit", report, status=status)
    return {case.get("name").split()[0]: case[0].tag
            for case in ElementTree.parse(report).iter("testcase")}


def test_gating_a_merge(tmp_path):
    handler = "exceptions.TIM2.mean_self_cycles"
    with bench_with(build(tmp_path / "main.elf", "regulator.c")) as bench:
        baseline = bench.capture(tmp_path / "baseline.swodb")
        for attempt in range(20):
            assert handler in gate(bench.capture(tmp_path / f"{attempt}.swodb"), baseline, 0)

        lossy = bench.capture(tmp_path / "lossy.swodb", "200k")
        assert set(gate(lossy, baseline, 4).values()) == {"error"}

        def unplug(recorder):
            bench.board.control("unwire")
            bench.board.wait_cycles(1_000_000)

        unplugged = bench.capture(tmp_path / "unplugged.swodb", meanwhile=unplug)
        assert set(gate(unplugged, baseline, 4).values()) == {"error"}
        assert query("dwt-counters", unplugged)["cpu_load"]["quality"] == "upper_bound"
        silent = tmp_path / "silent.swodb"
        run("record", *bench.flags(), "--swo-freq", "2M", "--duration", "0.2s", "-o", silent,
            status=3)
        assert not silent.exists()

    with bench_with(build(tmp_path / "branch.elf", "regulator.c", "-DWORK=115")) as bench:
        slower = bench.capture(tmp_path / "slower.swodb")
    cases = gate(slower, baseline, 1)
    assert cases[handler] == "failure"
    assert cases["exceptions.SysTick.mean_self_cycles"] == "system-out"
    change = named(run_json("diff", baseline, slower)["changes"], handler)
    assert change["relative"] == pytest.approx(0.15, abs=0.02)
