"""`query profile --stalls` against the board's truth. bench/bench_stalls.py measures the error."""

import statistics

import pytest

from harness import FIRMWARE, query, run
from measured import codes
from stall_truth import capture, coverage, judge, shape, trial
from standalone import compile_program
from task_truth import DEMO_TASKS, STACK_BYTES
from virtual_firmware import symbol


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("firmware"), "stalls")


@pytest.mark.parametrize("options", [
    pytest.param({}, marks=pytest.mark.sanitized), {"periodic": True},
    {"timestamps": 0, "interval": 128}, {"divisor": 4, "fifo": 16, "interval": 1024}], ids=str)
def test_the_intervals_hold_the_truth(tmp_path, elf, options):
    verdicts = [one for seed in range(3)
                for one in trial(tmp_path, elf, seed, 4_000_000, **options)]
    assert sum(one.available for one in verdicts) >= 10
    assert coverage(verdicts) >= 0.9


def test_functions_that_stall_differently_are_told_apart(tmp_path, elf):
    board, recording = capture(
        tmp_path, elf, shape(3, 9001, 5003, jitter=15, background=400, sleeps=0), 6_000_000, 512)
    verdicts = judge(board, recording)
    for kind in "function", "exception":
        errors = [one.error for one in verdicts
                  if (one.kind, one.figure) == (kind, "ipc") and one.time > 0.02 and one.available]
        assert len(errors) >= 2 and statistics.median(errors) < 0.03
    rows = {row["name"]: row for row in query("profile", recording, "--stalls")["stalls"]}
    assert rows["compute"]["ipc"]["low"] > 2 * rows["copy"]["ipc"]["high"]
    assert rows["copy"]["lsu_share"]["low"] > rows["copy"]["cpi_share"]["high"]
    assert rows["divide"]["cpi_share"]["low"] > rows["divide"]["lsu_share"]["high"]


def test_each_task_gets_its_own(tmp_path):
    elf = tmp_path / "tasks.elf"
    elf.write_bytes((FIRMWARE / "tasks.elf").read_bytes())
    stacks = symbol(elf, "task_stacks")
    board, recording = capture(tmp_path, elf, [], 4_000_000)
    names = dict(enumerate(DEMO_TASKS))
    verdicts = [one for one in judge(board, recording,
                                     lambda sp: names.get((sp - 1 - stacks) // STACK_BYTES))
                if one.kind == "task"]
    assert {one.name for one in verdicts if one.figure == "ipc" and one.available} >= {
        "control", "display"}
    assert coverage(verdicts) >= 0.9


def test_sparse_samples_and_missing_counters_are_said(tmp_path, elf):
    words = shape(jitter=15, background=8, sleeps=0)
    _, recording = capture(tmp_path, elf, words, 400_000, 16384, exceptions=False)
    rows = query("profile", recording, "--stalls")["stalls"]
    assert rows and all(row["sparse"] and row["ipc"]["value"] is None for row in rows)
    assert "too sparse to tell" in run("query", "profile", "--stalls", "--recording",
                                       recording).stdout
    _, recording = capture(tmp_path, elf, words, 400_000, counters=False)
    view = query("profile", recording, "--stalls")
    assert {row["kind"] for row in view["stalls"]} == {"function"}
    assert "stalls_from_samples" in codes(view)
