"""`stat` on slow pins, on awkward code, and on cores that misbehave while they are debugged."""

import os

import pytest

from harness import holds, run_json
from measured import DESK, build, codes, exact_values, figures, true_counts, true_work
from virtual import VirtualBoard

COMPARATOR = (0xE0001020, 0xE0001024, 0xE0001028)


def stat(elf, *flags, board="", **options):
    return run_json("stat", "--elf", elf, *flags, **options,
                    env={**os.environ, "SWOSCOPE_BOARD_FLAGS": board})


def attached(board, elf, *flags, **options):
    return run_json("stat", "--probe", "cmsis-dap", "--elf", elf, "--clock", board.clock, *flags,
                    env=board.environment, **options)


@pytest.mark.sanitized
@pytest.mark.parametrize("board", ["--fifo 8", "--halt-cycles 5"])
def test_pacing_is_exact_on_a_slow_pin(tmp_path, board):
    elf = build(tmp_path, "awkward.c", CALLS='divides(1000); __asm("bkpt")')
    result, truth = stat(elf, *DESK, "--function", "divides", board=board), true_counts(elf)
    assert exact_values(result) == truth["divides"] and truth["divides"]["instructions"] == 36_002
    assert result["method"] == "pacing" and "paced" in codes(result)


def test_pacing_does_without_a_pin_that_the_firmware_floods(tmp_path):
    elf = build(tmp_path, "awkward.c", CALLS='floods(); __asm("bkpt")')
    result = stat(elf, *DESK, "--function", "floods", "--itm-ports", 1)
    assert exact_values(result) == true_counts(elf)["floods"] and result["passes"] == 3


def test_pacing_an_armv8_core_through_interrupts_with_no_pin(tmp_path):
    elf = build(tmp_path, core="m33", CALLS="work(1000)", TICK_CYCLES=777)
    flags = ("--probe", "virtual", "--device", "STM32U575ZI", "--function", "work")
    paced, free = stat(elf, *flags, "--data-path", "polling"), stat(elf, *flags)
    assert (paced["method"], free["method"]) == ("pacing", "one_pass")
    assert figures(paced) == figures(free) and exact_values(free)["exc"] > 0


def test_a_paced_run_that_differs_only_narrows_the_range_and_leaves_no_comparator(tmp_path):
    elf = build(tmp_path, CALLS="work(5000 + round)", ROUNDS=0)
    with VirtualBoard(elf, flags=["--halted"]) as board:
        result = attached(board, elf, "--function", "work", "--data-path", "polling")
        assert [board.read(address) & 0xFFFFF for address in COMPARATOR] == [0, 0, 0]
    truth, instructions = true_work(tmp_path, 5000), result["instructions"]
    assert all(holds(figure, truth[name]) for name, figure in figures(result).items())
    assert result["method"] == "range" and instructions["low"] > 0.95 * instructions["high"]


def test_a_region_that_sleeps_is_not_paced(tmp_path):
    result = stat(build(tmp_path, CALLS="nap()", TICK_CYCLES=500_001), *DESK, "--function", "nap")
    assert "not_paced" in codes(result) and result["cycles"]["value"] > 499_000


def test_attaching_inside_a_recursion_through_another_function(tmp_path):
    once = true_counts(build(tmp_path, "awkward.c", name="once", CALLS='walk(7); __asm("bkpt")'))
    elf = build(tmp_path, "awkward.c", CALLS="walk(7)")
    with VirtualBoard(elf) as board:
        board.wait_cycles(10_000)
        result = attached(board, elf, "--function", "walk")
    assert exact_values(result)["instructions"] == (
        once["walk"]["instructions"] + once["visit"]["instructions"])
    assert "stack_unknown" not in codes(result)


def test_a_reset_inside_the_region_is_no_count(tmp_path):
    elf = build(tmp_path, "awkward.c", CALLS="resets_once()")
    error = stat(elf, "--probe", "virtual", "--function", "resets_once", status=3)["error"]
    assert error["code"] == "target_reset"


def test_an_m7_that_halts_in_a_handler_or_steps_into_one(tmp_path):
    elf = build(tmp_path, "awkward.c", "m7", CALLS="pends(&REGISTER(0xE000ED04))")
    m7, errata = ("--probe", "virtual", "--core", "m7"), "--quirk halt-erratum --quirk step-erratum"
    # Three instructions, and the one of the handler that comes in at the breakpoint.
    halted = stat(elf, *m7, "--start", "pends", "--stop", "pended", board=errata)
    assert halted["instructions"]["value"] == 4 and exact_values(halted)["exc"] > 0
    stepped = stat(elf, *m7, "--start", "pends", "--stop", "pends", "--repeat", 2,
                   board=f"{errata} --quirk early-m7 --no-cycle-counter")
    first, second = (each["instructions"] for each in stepped["runs"])
    assert first == second and first["quality"] == "exact"  # only the second starts with it pending


def test_counters_that_count_in_a_halt(tmp_path):
    result = stat(build(tmp_path, CALLS="work(20)"), "--probe", "virtual", "--function", "work",
                  board="--quirk counts-in-halt")
    truth, counts = true_work(tmp_path, 20), exact_values(result)
    assert counts["cycles"]["quality"] == "upper_bound" and holds(counts["cycles"], truth["cycles"])
    assert counts["cpi"]["quality"] == "unavailable" and "counts_in_halt" in codes(result)
    assert all(counts[name] == truth[name] for name in ("instructions", "lsu", "fold"))


def test_counters_that_do_not_count_in_a_step(tmp_path):
    elf = build(tmp_path, CALLS="descend(9)")
    flags = ("--probe", "virtual", "--start", "descend_start", "--stop", "descend_stop")
    result = stat(elf, *flags, board="--quirk no-count-in-step")
    truth = exact_values(stat(elf, *flags))
    assert all(holds(figure, truth[name]) for name, figure in figures(result).items())
    assert exact_values(result)["instructions"] == 42
