"""IPC on a pin that is too slow for the counters, and functions' stalls from the samples alone."""

import pytest

from harness import holds, import_bytes, query, run, run_json
from measured import codes
from stall_truth import capture, coverage, judge
from standalone import FIVE_COUNTERS, compile_program
from turn_truth import nearly_holds
from virtual import VirtualBoard
from window_truth import DESK, SHAPES, desk, pairs, wait_for_windows

SAMPLES, CYC, CPI, LSU, SLEEP = "15 00 15 00 ", "05 20 ", "05 01 ", "05 08 ", "05 04 "
FLOOD = "70 05 01 05 20 70 05 08 70 "


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("firmware"), "stalls")


def plan(*flags, **options):
    return run_json("plan", "--probe", "stlink", "--clock", DESK, *flags, **options)


@pytest.mark.parametrize("flags", [["--multiplex"], ["--profiling", "on-chip"]])
def test_the_commonest_desk_is_planned_in_windows(flags):
    planned = plan(*flags)
    sources = planned["sources"]
    assert sources["counter_windows"] and len(sources["counters"]) == 5 and sources["pc_interval"]
    assert not planned["budget"]["will_overflow"] and not sources["timestamps"]
    assert not planned["registers"][-1]["value"] & FIVE_COUNTERS


def test_windows_are_proposed_and_give_way_to_what_they_would_interrupt():
    assert plan("--counters", "all")["proposals"][0]["flags"] == "--multiplex"
    assert plan("--counters", "all", "--exceptions")["proposals"][0]["flags"] == (
        "--multiplex --exceptions=no")
    assert "counters_left_out" in codes(plan("--multiplex", "--exceptions"))
    assert plan("--multiplex", "--swo-freq", "100k")["pc_source"] == "polling"
    assert plan("--counter-windows", "--exceptions", status=2)["error"]["code"] == (
        "no_counter_windows")


def rates(folder, *windows):
    stream = "".join(SAMPLES + window + FLOOD for window in windows) * 200
    view = query("dwt-counters", import_bytes(folder, stream, "--counter-windows"))
    assert view["reliable"] and view["windows"] == 200 * len(windows)
    return view


@pytest.mark.sanitized
def test_quiet_windows_count_for_no_more_than_busy_ones(tmp_path):
    """The FIFO holds four packets, so three steps of a quiet window and one of any other."""
    view = rates(tmp_path, CYC * 4, CYC + CPI + LSU + CYC, SLEEP + CYC + SLEEP + CYC, CYC * 4)
    assert view["cpu_load"]["value"] == 0.75 and view["ipc"]["value"] == 0.25
    # One window gives -1, one 0 and two 1: a variance of 11/16.
    assert view["ipc"]["high"] - 0.25 == pytest.approx(1.96 * (11 / 16 / 800) ** 0.5, rel=0.1)


@pytest.mark.sanitized
def test_windows_that_were_cut_short_widen_the_interval(tmp_path):
    """In one window of four, no step is whole, and it may have held stalls alone."""
    view = rates(tmp_path, *[CYC * 2] * 3, CPI + LSU + CYC)
    assert view["ipc"]["value"] == 1 and 0.7 < view["ipc"]["low"] < 0.75


def test_windows_that_the_samples_contradict_are_doubted(tmp_path):
    """Every window finds sleep, and half of the samples find work, at 200 addresses."""
    stream = "".join(f"15 00 17 {n:02x} {n:02x} 00 08 " + (SLEEP + CYC) * 2 + FLOOD
                     for n in range(200))
    view = query("dwt-counters", import_bytes(tmp_path, stream, "--counter-windows",
                                              "--counters", "all"))
    assert all(holds(view[load], true) for load in ("cpu_load", "cpu_load_sampled")
               for true in (0, 0.5))


@pytest.fixture(scope="module")
def periodic(elf, tmp_path_factory):
    """A tenth of the desk's clock and pin, with the smallest FIFO."""
    out = tmp_path_factory.mktemp("windows") / "run.swodb"
    with desk(out, elf, words=SHAPES["periodic"], clock=DESK // 10, fifo=8) as (board, recorder):
        wait_for_windows(recorder, out, 100)
        recorder.stop()
        return out, board.truth()


def test_windows_hold_the_truth_and_are_no_loss(periodic):
    out, truth = periodic
    assert truth["dropped_packets"] and query("overview", out)["lossless"]
    for name, (figure, true) in pairs(out, truth).items():
        assert nearly_holds(figure, true), (name, true, figure)
    assert query("profile", out)["samples"] > 10
    assert "short windows" in run("query", "dwt-counters", "--recording", out).stdout


def test_the_timeline_has_the_windows_counts_and_the_cycles_that_they_are_of(periodic):
    out, _ = periodic
    lanes = {lane["name"]: lane for lane in query("timeline", out)["lanes"]
             if lane["kind"] == "counter"}
    windows = query("dwt-counters", out)["windows"]
    assert len(lanes) == 5 and lanes["cpi"]["estimated"] and lanes["sleep"]["count"]
    assert 0.8 * windows <= lanes["cpi"]["cycles"] / 256 <= windows


def test_bytes_that_the_probe_drops_are_missed(elf, tmp_path):
    out = tmp_path / "run.swodb"
    with desk(out, elf, words=SHAPES["sleeping"]) as (board, recorder):
        wait_for_windows(recorder, out, 10)
        board.control("drop 3000")
        recorder.wait_until(lambda _: int(board.control("dropped")) >= 3000)
        recorder.stop()
    view = query("overview", out)
    assert not view["lossless"] and [gap["witness"] for gap in view["gaps"]] == ["counter_windows"]


def test_top_reaches_ipc_by_itself(elf):
    words = [f"--write={address}={value}" for address, value in SHAPES["sleeping"]]
    with VirtualBoard(elf, "stlink", clock=DESK, flags=words) as board:
        frame = run_json("top", "--probe", "stlink", "--clock", DESK, "--elf", elf, "--duration", 2,
                         env=board.environment)
        truth = board.truth()
    assert frame["overflows"] == 0 and frame["profile"]["samples"]
    assert nearly_holds(frame["counters"]["ipc"], truth["instructions"] / truth["cycles"])


@pytest.mark.parametrize("wait_states", [0, 2])
def test_samples_alone_give_each_function_its_ipc(elf, tmp_path, wait_states):
    board, recording = capture(tmp_path, elf, SHAPES["busy"], 2_000_000, 192, 0, exceptions=False,
                               counters=False, board=("--wait-states", wait_states))
    verdicts = judge(board, recording)
    large = [one for one in verdicts if one.figure == "ipc" and one.time > 0.1]
    assert len(large) >= 3 and all(one.error < 0.1 and holds(one.told, one.truth) for one in large)
    assert coverage(verdicts) >= 0.93


def test_samples_do_not_tell_the_stalls_of_a_core_that_issues_two_at_once(tmp_path, elf):
    recording = import_bytes(tmp_path, "17 00 01 00 08" * 100, "--elf", elf, "--core", "m7")
    assert "no_stalls" in codes(query("profile", recording, "--stalls"))
