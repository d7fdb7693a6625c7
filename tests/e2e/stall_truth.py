"""Seeded runs of firmware/board/stalls.c, and what the board says that each part of it did."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass

from harness import holds, import_bytes, query
from standalone import (CYCCNT, EXCEPTIONS, FIVE_COUNTERS, NO_TIMESTAMPS, TIMESTAMPS, run_board,
                        trace_setup)

SHAPE = 0x20000000
PC_SAMPLES = 1 << 12
TOTALS = ("cycle", "instructions", "cpi", "exc", "sleep", "lsu")
FIGURES = ("ipc", "cpi_share", "lsu_share", "cpi_per_cycle", "lsu_per_cycle")


def sampling_bits(interval):
    tap, count = (1 << 9, interval // 1024) if interval > 1024 else (0, interval // 64)
    return CYCCNT | PC_SAMPLES | tap | (count - 1) << 1 | (count - 1) << 5


def shape(seed=1, systick=8000, timer=0, turns=30, jitter=0, background=0, sleeps=1):
    words = seed, systick, timer, turns, jitter, background, sleeps
    return [(SHAPE + 4 * i, int(word)) for i, word in enumerate(words)]


def random_shape(chance, periodic):
    """A periodic one has round periods, as real timers do, and the same work in each."""
    if periodic:
        systick = chance.choice([4000, 4096, 4800, 7200, 8000, 10000, 16000, 17000])
        return shape(0, systick, chance.choice([0, systick // 2]), chance.randrange(10, 40), 0,
                     chance.choice([0, chance.randrange(8, 20)]))
    return shape(chance.getrandbits(32), chance.randrange(6000, 20000),
                 chance.randrange(3000, 9000), chance.randrange(4, 40), 15,
                 chance.choice([8, 30, 100, 400]), chance.random() < 0.4)


def capture(folder, elf, words, cycles, interval=1024, timestamps=1, exceptions=True, divisor=1,
            fifo=64, counters=True, board=()):
    tcr = TIMESTAMPS | [1, 4, 16, 64].index(timestamps) << 8 if timestamps else NO_TIMESTAMPS
    sources = FIVE_COUNTERS * counters | EXCEPTIONS * exceptions | sampling_bits(interval)
    run = run_board(elf, "--cycles", cycles, "--fifo", fifo, *board,
                    writes=[*trace_setup(tcr, sources, divisor - 1), *words])
    return run, import_bytes(
        folder, run.pin, "--elf", elf, "--clock", "16MHz", "--pc-interval", interval,
        "--counters", "all" if counters else "none", "--timestamps", timestamps or "off",
        *["--exceptions"] * exceptions)


def figures_of(part, whole):
    return {"ipc": part["instructions"] / part["cycles"],
            **{f"{kind}_share": part[kind] / max(whole[kind], 1) for kind in ("cpi", "lsu")},
            **{f"{kind}_per_cycle": part[kind] / part["cycles"] for kind in ("cpi", "lsu")}}


def stays(run, task_of=None):
    """Totals by exception, and by the task that `task_of` names for a stack pointer."""
    parts, owners, before = defaultdict(Counter), [("exception", 0)], dict.fromkeys(TOTALS, 0)
    end = {**run.truth, "cycle": run.truth["cycles"], "event": "exit"}
    for event in [*run.events, end]:
        if event["event"] not in ("enter", "exit", "return"):
            continue
        for owner in owners:
            parts[owner].update({key: event[key] - before[key] for key in TOTALS})
        before = event
        owners = [] if event["event"] == "exit" else [("exception", event["number"])]
        if task_of and owners == [("exception", 0)]:
            owners.append(("task", task_of(event["value"])))
    for part in parts.values():
        part["cycles"] = part["cycle"] - part["exc"] - part["sleep"]
    return parts


@dataclass
class Verdict:
    kind: str
    name: str
    figure: str
    time: float  # the row's true share of the time awake
    truth: float
    told: dict

    @property
    def available(self):
        return self.told["value"] is not None

    @property
    def held(self):
        return holds(self.told, self.truth)

    @property
    def error(self):
        return abs(self.told["value"] - self.truth)

    @property
    def half_width(self):
        return (self.told["high"] - self.told["low"]) / 2


def judge(run, recording, task_of=None):
    """A verdict on every figure of `profile --stalls`."""
    parts = {("function", row["name"]): row for row in run.truth["functions"]}
    parts.update(stays(run, task_of))
    verdicts = []
    for row in query("profile", recording, "--stalls")["stalls"]:
        part = parts.get((row["kind"], row.get("number", row["name"])))
        if part and part["cycles"]:
            truth = figures_of(part, run.truth)
            time = part["cycles"] / (run.truth["cycles"] - run.truth["sleep"])
            verdicts += [Verdict(row["kind"], row["name"], name, time, truth[name], row[name])
                         for name in FIGURES]
    return verdicts


def trial(folder, elf, seed, cycles, periodic=False, **options):
    chance = random.Random(seed)
    options = {"interval": chance.choice([256, 512, 1024, 2048]),
               "exceptions": chance.random() < 0.7,
               "board": ("--wait-states", chance.choice([0, 0, 2])), **options}
    return judge(*capture(folder, elf, random_shape(chance, periodic), cycles, **options))


def coverage(verdicts):
    told = [verdict for verdict in verdicts if verdict.available]
    return sum(verdict.held for verdict in told) / len(told)
