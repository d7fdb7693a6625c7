"""swoscope's reading of the virtual board's pin, against the board's truth and against sigrok."""

import random
import re
import subprocess

import pytest

from harness import FIRMWARE, holds, import_bytes, query
from standalone import (CYCCNT, DWT_COMP0, EXCEPTIONS, FIVE_COUNTERS, NO_TIMESTAMPS, TIMESTAMPS,
                        compile_program, run_board, trace_setup)

COUNTERS = ("cpi", "exc", "sleep", "lsu", "fold")
CORES = ("m3", "m4", "m7", "m33")
SHAPE = 0x20000000  # see firmware/board/workload.c
PC_SAMPLES, CYCLE_EVENTS = 1 << 12, 1 << 22


@pytest.fixture(scope="module")
def workloads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workloads")
    return {core: compile_program(folder, "workload", core) for core in CORES}


def shaped(*words):
    return [(SHAPE + 4 * i, word) for i, word in enumerate(words)]


def interval_bits(cycles):
    tap, count = (1 << 9, cycles // 1024) if cycles >= 1024 else (0, cycles // 64)
    return CYCCNT | tap | (count - 1) << 1 | (count - 1) << 5


def random_capture(folder, workloads, seed):
    """Runs a random program at a random clock and pin rate; returns its truth and recording."""
    chance = random.Random(seed)
    core, clock = chance.choice(CORES), chance.choice([4, 16, 72, 170]) * 1_000_000
    divisor = chance.choice([1, 1, 2, 4, 4, 8, 16, 36, 85])
    interval, timed = chance.choice([512, 1024, 4096, 16384]), chance.choice([True, True, False])
    tick, tick_flag = chance.choice([(PC_SAMPLES, "--pc-interval"),
                                     (CYCLE_EVENTS, "--cycle-interval")])
    formatted = chance.random() < 0.15
    writes = [*trace_setup(TIMESTAMPS if timed else NO_TIMESTAMPS,
                           FIVE_COUNTERS | EXCEPTIONS | tick | interval_bits(interval),
                           divisor - 1, 0x102 if formatted else 0x100),
              *shaped(chance.randrange(200_000, 900_000), chance.getrandbits(32),
                      chance.randrange(1500, 20000), chance.randrange(1500, 9000),
                      chance.choice([0, 1, 7]), chance.choice([7, 63, 0xFFFF]))]
    run = run_board(workloads[core], "--core", core, "--clock", clock,
                    "--fifo", chance.choice([16, 64, 256]), writes=writes)
    return run, import_bytes(
        folder, run.pin, "--clock", clock, "--swo-freq", clock // divisor, "--counters", "all",
        "--exceptions", tick_flag, interval, "--timestamps", 1 if timed else "off")


def check(figure, truth, name):
    assert figure["value"] is None or holds(figure, truth), f"{name} is {truth}, not {figure}"


@pytest.mark.parametrize("seed", range(40))
def test_the_truth_lies_in_every_range(tmp_path, workloads, seed):
    run, recording = random_capture(tmp_path, workloads, seed)
    truth, view = run.truth, query("dwt-counters", recording)
    assert view["reliable"] == (truth["dropped_packets"] == 0)
    assert view["overflows"] == truth["packets"]["overflow"]
    for name in COUNTERS:
        assert holds(view["counters"][name]["count"], truth[name]), (name, truth[name], view)
        assert not view["reliable"] or view["counters"][name]["wraps"] == truth["wraps"][name]
    # The last packet is written in the run's last cycle, and may be stamped at either end of it.
    assert any(holds(view["cycles"], truth["cycles"] - early) for early in (0, 1)), view["cycles"]
    check(view["instructions"], truth["instructions"], "instructions")
    check(view["ipc"], truth["instructions"] / truth["cycles"], "ipc")
    check(view["cpu_load"], 1 - truth["sleep"] / truth["cycles"], "cpu_load")

    true_exceptions = {entry["number"]: entry for entry in truth["exceptions"]}
    for seen in query("exceptions", recording)["exceptions"]:
        if seen["number"] == 0:
            continue
        true = true_exceptions[seen["number"]]
        assert seen["enters"] <= true["enters"]
        assert not view["reliable"] or (seen["enters"], seen["exits"]) == (true["enters"],
                                                                           true["exits"])
        for name in "total_cycles", "self_cycles", "min_cycles", "max_cycles":
            check(seen[name], true[name], f"{name} of exception {seen['number']}")


def test_the_random_captures_are_both_whole_and_lossy(tmp_path, workloads):
    runs = [random_capture(tmp_path, workloads, seed)[0] for seed in range(10)]
    assert 2 <= sum(run.truth["dropped_packets"] > 0 for run in runs) <= 8


@pytest.mark.parametrize("core", CORES)
def test_a_2_mbaud_pin_carries_all_of_the_demo(tmp_path, core):
    elf = tmp_path / ("motor.elf" if core == "m4" else f"motor-{core}.elf")
    elf.symlink_to(FIRMWARE / elf.name)
    everything = FIVE_COUNTERS | EXCEPTIONS | PC_SAMPLES | interval_bits(4096)
    run = run_board(elf, "--core", core, "--cycles", 4_000_000, "--fifo", 64,
                    writes=trace_setup(TIMESTAMPS, everything, acpr=1))
    assert run.truth["dropped_packets"] == 0 and len(run.pin) < 0.8 * 200_000
    assert all(run.truth["wraps"][name] > 10 for name in COUNTERS)
    systick = run.truth["exceptions"][0]
    assert systick["self_cycles"] < systick["total_cycles"]  # TIM2 pre-empts it
    lines = query("console", import_bytes(tmp_path, run.pin))["lines"]
    assert re.fullmatch(r"speed 1[45]\d\d rpm, target 1500, vibration \d+", lines[8]["text"])


def read_with_sigrok(folder, pin, formatted):
    """Draws the bytes as a UART waveform, four samples a bit, and returns sigrok's notes."""
    bits = [bit for byte in pin for bit in (0, *(byte >> i & 1 for i in range(8)), 1)]
    (folder / "wave").write_bytes(bytes(bit for bit in [1] * 9 + bits + [1] * 9 for _ in range(4)))
    return subprocess.run(
        ["sigrok-cli", "-I", "binary:numchannels=1:samplerate=4000000", "-i", folder / "wave",
         "-P", f"uart:rx=0:baudrate=1000000{',arm_tpiu' * formatted},arm_itm", "-A", "arm_itm"],
        capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.mark.parametrize("formatted", [False, True])
def test_sigrok_reads_the_pin_as_we_do(tmp_path, workloads, formatted):
    """The program never sleeps, since sigrok cannot read a sleeping core's PC sample."""
    symbols = subprocess.check_output(["arm-none-eabi-nm", workloads["m4"]], text=True)
    watched = int(re.search(r"(\w+) B watched", symbols)[1], 16)
    sources = FIVE_COUNTERS | EXCEPTIONS | PC_SAMPLES | interval_bits(1024)
    run = run_board(workloads["m4"], "--fifo", 64, writes=[
        *trace_setup(TIMESTAMPS, sources, ffcr=0x102 if formatted else 0x100),
        *shaped(40_000, 5, 3000, 1700, 0, 3), (DWT_COMP0, watched), (DWT_COMP0 + 8, 0xF)])
    notes = read_with_sigrok(tmp_path, run.pin, formatted)
    recording = import_bytes(tmp_path, run.pin)

    def numbers(pattern, base=16):
        return [int(text, base) for text in re.findall(pattern, notes)]

    written = [e["value"] for e in run.events if (e["event"], e["number"]) == ("stimulus", 1)]
    samples = query("data", recording)["samples"]
    assert numbers(r": 1: 0x(\w+)") == written and len(written) > 5
    assert numbers(r"Write data 0x(\w+)") == [sample["value"] for sample in samples] == written
    assert numbers(r"Watchpoint 0: PC 0x(\w+)") == [sample["pc"] for sample in samples]
    addresses = query("profile", recording, "--by", "address")["addresses"]
    assert sorted(numbers(r": PC: 0x(\w+)")) == sorted(
        row["address"] for row in addresses for _ in range(row["samples"]))
    counters = query("dwt-counters", recording)["counters"]
    for name, label in ("cpi", "CPI"), ("exc", "Exc"), ("lsu", "LSU"), ("fold", "Fold"):
        wraps = len(re.findall(f"DWT events:.* {label}", notes))
        assert wraps == counters[name]["wraps"] == run.truth["wraps"][name] > 0
    enters = {row["number"]: row["enters"] for row in query("exceptions", recording)["exceptions"]}
    assert (notes.count("Enter: SysTick"), notes.count("Enter: IRQ 28")) == (enters[15], enters[44])
    # sigrok leaves out the cycle that each timestamp loses.
    stamps = numbers(r"Timestamp: (\d+)", 10)
    last = query("packets", recording, "--limit", 100_000)["packets"][-1]
    assert stamps[-1] + len(stamps) == last["cycle"] > 40_000
