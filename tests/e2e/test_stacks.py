"""Call stacks. The true shares are arithmetic: see firmware/callers.c."""

import os
import re
import signal
import subprocess
import time
from collections import Counter

import pytest

from backtraces import random_stops, unwind, verdict, without
from harness import FIRMWARE, ROOT, holds, query, run
from jobs import build
from recording import Recorder
from virtual import OpenOcd, VirtualBoard, wait_until

TRUTH = {"heavy": 0.6, "by_tail_call": 0.3, "by_pointer": 0.1}
DHCSR, S_HALT = 0xE000EDF0, 1 << 17


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build(tmp_path_factory.mktemp("callers") / "callers.elf",
                 ROOT / "tests/e2e/firmware/callers.c")


@pytest.fixture(scope="module")
def sampled(elf):
    path = elf.with_suffix(".swodb")
    with VirtualBoard(elf, probe="stlink", clock=1_000_000) as board, Recorder(
            path, "--probe", "stlink", "--elf", elf, "--stacks", 100, "--pc-interval", 1024,
            env=board.environment) as recorder:
        recorder.wait_until(lambda seen: seen["sample_halts"] >= 100 or time.sleep(0.3))
        recorder.stop()
    return path


def nearly_holds(figure, truth):
    """A 95 % interval, at twice its width, so that chance does not fail the test."""
    value = figure["value"]
    return holds({"value": value, "low": 2 * figure["low"] - value,
                  "high": 2 * figure["high"] - value}, truth)


def test_each_caller_has_its_share(sampled):
    view = query("stacks", sampled)
    spinning = {tuple(row["frames"]): row["share"] for row in view["stacks"]
                if row["frames"][-1] == "spin" and row["frames"][0] == "Reset_Handler"}
    start = "Reset_Handler", "main"
    assert nearly_holds(spinning.pop((*start, "heavy", "only_inlined", "spin")), 0.6)
    assert nearly_holds(spinning.pop((*start, "by_tail_call", "spin")), 0.3)
    assert set(spinning) <= {(*start, "by_pointer", "spin")}
    assert sum(row["share"]["value"] for row in view["stacks"]) == pytest.approx(1)

    functions = {row["name"]: row for row in query("profile", sampled)["functions"]}
    assert all(nearly_holds(functions[name]["total_share"], TRUTH[name]) for name in TRUTH)
    assert functions["spin"]["total_share"] == functions["spin"]["share"]
    heavy = functions["heavy"]["total_share"]
    assert heavy["high"] - heavy["low"] < 0.3  # 100 samples of a 60 % share give 0.19
    callers = {row["name"]: row["share"]
               for row in query("profile", sampled, "--callers", "spin")["callers"]}
    assert nearly_holds(callers["only_inlined"], 0.6) and nearly_holds(callers["by_tail_call"], 0.3)


def test_stacks_that_are_named_by_another_elf_say_so(sampled):
    assert query("stacks", sampled)["elf_fits"]
    view = query("stacks", sampled, "--elf", FIRMWARE / "motor.elf")
    assert not view["elf_fits"] and "elf_mismatch" in [note["code"] for note in view["notes"]]


def test_the_halts_are_reported_and_are_no_loss(sampled):
    taken, overview = query("stacks", sampled)["stack_samples"], query("overview", sampled)
    assert taken["count"] == overview["sample_halts"]
    assert taken["stop_seconds"] * taken["count"] == pytest.approx(overview["halted_seconds"])
    assert overview["lossless"] and overview["incidents"] == []
    assert overview["pc_samples"]["count"] == pytest.approx(overview["cycles"] / 1024, rel=0.01)


def test_the_exports_carry_the_stacks(sampled, tmp_path):
    profile = query("profile", sampled)
    functions = {row["name"]: row for row in profile["functions"]}
    heavy = pytest.approx(functions["heavy"]["total_share"]["value"] * profile["samples"], abs=3)

    def export(name):
        run("export", "--recording", sampled, "--format", name, "-o", tmp_path / name)
        return tmp_path / name

    folded = [line.rsplit(" ", 1) for line in export("folded").read_text().splitlines()]
    assert sum(int(count) for _, count in folded) == profile["samples"]
    assert sum(int(count) for stack, count in folded if ";heavy" in stack) == heavy
    assert "by_tail_call" in export("speedscope").read_text()
    listing = subprocess.check_output(
        ["callgrind_annotate", "--inclusive=yes", "--auto=no", export("callgrind")], text=True)
    assert int(re.search(r"([\d,]+) .*:heavy ", listing)[1].replace(",", "")) == heavy
    listing = subprocess.check_output(
        ["go", "tool", "pprof", "-symbolize=none", "-top", export("pprof")], text=True)
    assert int(re.search(r"(\d+) +[\d.]+% +heavy\n", listing)[1]) == heavy


def test_without_halts_only_certain_callers_are_given(elf, tmp_path):
    path = tmp_path / "run.swodb"
    run("record", "--probe", "virtual", "--elf", elf, "-o", path, "--duration", 0.5,
        "--pc-interval", 256)
    assert query("overview", path)["sample_halts"] == 0
    stacks = {tuple(row["frames"]): row["kinds"] for row in query("stacks", path)["stacks"]}
    assert ("(callers unknown)", "spin") in stacks
    assert stacks["Reset_Handler", "main", "heavy", "only_inlined"] == [
        "derived", "derived", "seen", "inlined"]
    assert all(frames[0] == "(callers unknown)" for frames in stacks if "by_pointer" in frames)

    listing = query("annotate", path, "--function", "only_inlined", "--source-dir", ROOT)
    assert "spin" in [row["callee"] for row in listing["instructions"]]
    assert any("sink ^= rounds" in row["text"] and row["instructions"] for row in listing["lines"])


def test_stacks_need_an_elf(elf, tmp_path):
    with VirtualBoard(elf) as board:
        done = run("record", "--probe", "cmsis-dap", "--stacks", 20, "-o", tmp_path / "run.swodb",
                   status=2, env=board.environment)
    assert "add --elf" in done.stderr


@pytest.mark.parametrize("shared", [False, True])
def test_the_core_runs_on_if_we_are_killed_in_a_halt(elf, tmp_path, shared):
    with VirtualBoard(elf, clock=1_000_000) as board:
        openocd = OpenOcd(board) if shared else None
        link = ["--openocd", f"127.0.0.1:{openocd.tcl_port}"] if shared else ["--probe=cmsis-dap"]
        try:
            with Recorder(tmp_path / "run.swodb", *link, "--elf", elf, "--stacks", 1000,
                          env=board.environment) as recorder:
                recorder.wait_for_samples(3)

                def caught_in_a_halt():
                    os.kill(recorder.process.pid, signal.SIGSTOP)
                    if all(board.read(DHCSR) & S_HALT for _ in range(200)):
                        return True
                    os.kill(recorder.process.pid, signal.SIGCONT)

                wait_until(caught_in_a_halt, "a halt")
                recorder.process.kill()
            wait_until(lambda: not board.read(DHCSR) & S_HALT, "the core to run")
        finally:
            if openocd:
                openocd.close()


def test_backtraces_agree_with_gdb(tmp_path):
    elf = FIRMWARE / "busy-wait.elf"
    stops = random_stops(elf, tmp_path, 25, handlers=["SysTick_Handler"])
    for image in elf, without(elf, tmp_path, ".debug_frame", ".ARM.exidx"):
        stacks = unwind(image, [stop["snapshot"] for stop in stops])
        tally = Counter(verdict(stack, stop["gdb"]) for stack, stop in zip(stacks, stops))
        assert tally["different"] == 0 and tally["same"] >= 20, tally
