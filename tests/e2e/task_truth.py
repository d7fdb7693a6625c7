"""Firmware with the recorder in it, and what the virtual board says that its tasks did."""

import csv
import subprocess
from collections import Counter
from pathlib import Path

from harness import BOARD, ROOT
from virtual_firmware import symbol

SOURCES = Path(__file__).parent / "firmware" / "recorder"
DEMO, RECORDER = ROOT / "firmware" / "demo", ROOT / "firmware" / "recorder"
DEMO_TASKS = ["control", "sensor", "display", "idle"]  # in the order of their stacks
STACK_BYTES = 2048

# Bits of DWT_CTRL.
SLEEP, EXCEPTIONS, SAMPLES, FAST_SAMPLES = 1 << 19, 1 << 16, 0x1201, 0x1001


def build(path, source, *flags, recorder=True):
    library = [RECORDER / "swoscope_recorder.c", RECORDER / "swoscope_rtt.c"] if recorder else []
    subprocess.run(
        ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-O1", "-g", "-nostartfiles", "--specs=nano.specs",
         "-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'firmware'}", f"-I{RECORDER}", f"-I{SOURCES}",
         "-T", DEMO / "board.ld", SOURCES / source, DEMO / "startup.c", DEMO / "console.c",
         *library, *flags, "-o", path], check=True)
    return path


def run_alone(folder, elf, dwt=0, divisor=2, timestamps=True, cycles=4_000_000, fifo=64,
              ports=1):
    """Runs it with the ITM on but the recorder's port off. Returns the pin's bytes and the log."""
    pin, events = folder / "pin.bin", folder / "events.csv"
    writes = {0xE000EDFC: 1 << 24, 0xE00400F0: 2, 0xE0040010: divisor - 1, 0xE0040304: 0x100,
              0xE0000E80: 0x10009 | timestamps << 1, 0xE0000E00: ports, 0xE0001000: dwt}
    subprocess.run(
        [BOARD, elf, "--cycles", str(cycles), "--fifo", str(fifo), "--swo-out", pin, "--force",
         "--events", events, *(f"--write={at:#x}={value:#x}" for at, value in writes.items())],
        check=True, capture_output=True)
    return pin.read_bytes(), events


class Schedule:
    """The demo's tasks, told apart by the stack that each exception returns to."""

    def __init__(self, elf, events, names=DEMO_TASKS):
        stacks = symbol(elf, "task_stacks")
        self.stays = []  # (task, begin, end), in thread mode
        task = None
        with open(events) as log:
            for row in csv.DictReader(log):
                if row["event"] == "return" and row["number"] == "0":
                    index = (int(row["value"], 0) - 1 - stacks) // STACK_BYTES
                    task, begin = names[index], int(row["cycle"])
                elif row["event"] == "enter" and task:
                    self.stays.append((task, begin, int(row["cycle"])))
                    task = None
        if task:
            self.stays.append((task, begin, int(row["cycle"])))
        starts = [stay for before, stay in zip([(None,)] + self.stays, self.stays)
                  if stay[0] != before[0]]
        ends = [stay[1] for stay in starts[1:]] + [self.stays[-1][2]]
        self.runs = [(stay[0], stay[1], end) for stay, end in zip(starts, ends)]  # with handlers

    def cycles(self, begin=0, end=float("inf"), with_handlers=True):
        total = Counter()
        for task, first, last in self.runs if with_handlers else self.stays:
            total[task] += max(0, min(last, end) - max(first, begin))
        return total


def whole_runs(events):
    """Listed slices as (task, begin, cycles), with those of one run joined. None marks a gap."""
    runs = []
    for event in events:
        if event["kind"] == "gap":
            runs.append(None)
        elif event["kind"] == "slice" and runs and runs[-1] and runs[-1][0] == event["name"]:
            runs[-1] = (*runs[-1][:2], runs[-1][2] + event["cycles"])
        elif event["kind"] == "slice":
            runs.append((event["name"], event["cycle"], event["cycles"]))
    return runs
