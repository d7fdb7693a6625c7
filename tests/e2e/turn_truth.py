"""Captures through OpenOCD of a fixed number of the board's cycles, with the truth about them."""

from harness import holds, query, wait_for
from recording import Recorder
from virtual import VirtualBoard

COUNTERS = ("cpi", "exc", "sleep", "lsu", "fold")
CLOCK = 4_000_000


def record(out, elf, cycles, *flags, words=(), probe="stlink"):
    """The board waits at reset until trace is on, and its clock stops at the limit."""
    early = [f"--write={address}={value}" for address, value in words]
    with VirtualBoard(elf, probe, clock=CLOCK,
                      flags=["--halted", "--cycles", cycles, *early]) as board:
        with Recorder(out, "--probe", probe, "--elf", elf, "--clock", CLOCK, "--reset", "--force",
                      *flags, env=board.environment) as recorder:
            wait_for(lambda: board.cycles() >= cycles or recorder.process.poll() is not None, 120)
            recorder.stop()
        return board.truth()


def pairs(recording, truth):
    """Each figure of `dwt-counters` that turns or samples estimate, with its true value."""
    view = query("dwt-counters", recording)
    load = view["cpu_load" if view["cpu_load"]["value"] is not None else "cpu_load_sampled"]
    return {**{name: (view["counters"][name]["count"], truth[name]) for name in COUNTERS},
            "ipc": (view["ipc"], truth["instructions"] / truth["cycles"]),
            "cpu_load": (load, 1 - truth["sleep"] / truth["cycles"])}


def nearly_holds(figure, truth):
    """For runs that the host times, and no seed repeats: 95 % intervals, three times as wide."""
    value = figure["value"]
    return value is not None and holds(
        {"value": value, "low": value - 3 * (value - figure["low"]),
         "high": value + 3 * (figure["high"] - value)}, truth)
