"""Captures in counter windows through OpenOCD, with the board's truth about them."""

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


def record(out, elf, seconds, *flags, words=(), clock=DESK, fifo=16, meanwhile=None):
    """Any clock gives the FIFO the desk's ratio of cycles to bits, and a lower one is cheaper. The
    board waits at reset until trace is on, and its clock stops at the limit."""
    cycles = int(seconds * clock)
    early = [f"--write={address}={value}" for address, value in words]
    with VirtualBoard(elf, "stlink", clock=clock,
                      flags=["--halted", "--cycles", cycles, "--fifo", fifo, *early]) as board:
        with Recorder(out, "--probe", "stlink", "--elf", elf, "--clock", clock, "--reset",
                      "--force", "--swo-freq", clock // CYCLES_A_BIT, "--multiplex", *flags,
                      env=board.environment) as recorder:
            def reach(count):
                wait_for(lambda: board.cycles() >= count or recorder.process.poll() is not None,
                         900)

            if meanwhile:
                reach(cycles // 3)
                meanwhile(board)
            reach(cycles)
            recorder.stop()
        return board.truth()


def pairs(recording, truth):
    """Each rate that windows estimate, with its true value."""
    view, cycles = query("dwt-counters", recording), truth["cycles"]
    return {"ipc": (view["ipc"], truth["instructions"] / cycles),
            "ipc_awake": (view["ipc_awake"], truth["instructions"] / (cycles - truth["sleep"])),
            "cpu_load": (view["cpu_load"], 1 - truth["sleep"] / cycles),
            **{name: ({key: view["counters"][name]["count"][key] / cycles
                       for key in ("value", "low", "high")}, truth[name] / cycles)
               for name in COUNTERS}}
