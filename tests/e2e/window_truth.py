"""Captures in counter windows through OpenOCD, with the board's truth about them."""

import contextlib
import time

from harness import query, wait_for
from recording import Recorder
from stall_truth import shape
from turn_truth import COUNTERS
from virtual import VirtualBoard

DESK = 168_000_000
CYCLES_A_BIT = 84  # as with an ST-Link V2 at that clock

# Periods are in cycles. See firmware/board/stalls.c.
SHAPES = {
    "busy": shape(1, 168_001, 0, 40, 15, 100, sleeps=0),
    "bursty": shape(2, 1_680_001, 0, 20_000, 0x3FFF, 0),
    "periodic": shape(0, 16384, 4096, 60),
    "sleeping": shape(3, 168_000, 0, 150, 15),
}


@contextlib.contextmanager
def desk(out, elf, *flags, words=(), clock=DESK, fifo=16, cycles=0):
    """Any clock gives the FIFO the desk's ratio of cycles to bits, and a lower one is cheaper. The
    board waits at reset until trace is on, and its clock stops after `cycles`."""
    early = [f"--write={address}={value}" for address, value in words]
    limit = ["--cycles", cycles] if cycles else []
    with VirtualBoard(elf, "stlink", clock=clock,
                      flags=["--halted", "--fifo", fifo, *limit, *early]) as board:
        with Recorder(out, "--probe", "stlink", "--elf", elf, "--clock", clock, "--reset",
                      "--force", "--swo-freq", clock // CYCLES_A_BIT, "--multiplex", *flags,
                      env=board.environment) as recorder:
            yield board, recorder


def record(out, elf, seconds, *flags, clock=DESK, **options):
    cycles = int(seconds * clock)
    with desk(out, elf, *flags, clock=clock, cycles=cycles, **options) as (board, recorder):
        wait_for(lambda: board.cycles() >= cycles or recorder.process.poll() is not None, 1800)
        recorder.stop()
        return board.truth()


def wait_for_windows(recorder, out, count):
    """How many come in a second depends on the host."""
    def enough():
        time.sleep(0.5)
        return recorder.peek() and query("dwt-counters", out)["windows"] >= count

    wait_for(enough, 60 + count)


def pairs(recording, truth):
    """Each rate that windows estimate, with its true value."""
    view, cycles = query("dwt-counters", recording), truth["cycles"]
    recorded = view["cycles"]["value"]  # the board may have run on since
    return {"ipc": (view["ipc"], truth["instructions"] / cycles),
            "ipc_awake": (view["ipc_awake"], truth["instructions"] / (cycles - truth["sleep"])),
            "cpu_load": (view["cpu_load"], 1 - truth["sleep"] / cycles),
            **{name: ({key: view["counters"][name]["count"][key] / recorded
                       for key in ("value", "low", "high")}, truth[name] / cycles)
               for name in COUNTERS}}
