"""`stat` through OpenOCD, against the board's truth and the counts in firmware/measure."""

import signal
import subprocess

import pytest

from harness import SWOSCOPE, holds, run, run_json, wait_for
from measured import build, codes, exact_values, figures, true_work
from virtual import DEMCR, DWT_CTRL, ITM_TCR, ITM_TER, OpenOcd, VirtualBoard

DHCSR, S_HALT, MASKINTS = 0xE000EDF0, 1 << 17, 1 << 3
COMPARATORS = range(0xE0002008, 0xE0002020, 4)
SET_UP = (DEMCR, DWT_CTRL, ITM_TCR, ITM_TER, 0xE0040010, 0xE00400F0, 0xE0040304)
WORK = ("--function", "work")
UNPACED = ("--max-paced-cycles", "0")
NO_PIN = ("--data-path", "polling", *UNPACED)


def stat(elf, *flags, probe="virtual", clock="96M", **options):
    return run_json("stat", "--probe", probe, "--elf", elf, "--clock", clock, *flags, **options)


def assert_holds(result, truth):
    for name, figure in figures(result).items():
        assert holds(figure, truth[name]), (name, figure, truth)


@pytest.mark.parametrize("laps", [1, 125, 12_500, pytest.param(1_250_000, id="ten million")])
def test_one_pass_equals_the_truth(tmp_path, laps):
    elf = build(tmp_path, CALLS=f"work({laps})", CYCCNT_FROM=0xFFFFFFF8)
    result, truth = stat(elf, *WORK, "--timeout", "100"), true_work(tmp_path, laps)
    assert (result["method"], result["passes"]) == ("one_pass", 1)
    assert exact_values(result) == truth
    assert result["ipc"]["value"] == pytest.approx(truth["instructions"] / truth["cycles"])
    assert result["seconds"]["value"] == pytest.approx(truth["cycles"] / 96e6)


def test_a_region_longer_than_cyccnt_can_count(tmp_path):
    naps, tick = 260, 1 << 24
    elf = build(tmp_path, CALLS=f"for (int i = 0; i < {naps}; i++) nap()", TICK_CYCLES=tick)
    with VirtualBoard(elf, clock=500_000_000,
                      flags=["--halted", "--no-profiling-counters"]) as board:
        result = stat(elf, "--start", "main", "--stop", "finished", "--timeout", "100",
                      probe="cmsis-dap", clock="500M", env=board.environment)
    assert 0 < exact_values(result)["cycles"] - naps * tick < 100


@pytest.mark.sanitized
def test_one_counter_a_pass(tmp_path):
    # In 10 cycles, CPI takes 2, and LSU and FOLD 1 each: 300 kbaud at most, or 600 for all.
    elf = build(tmp_path, CALLS="work(50000)")
    result = stat(elf, *WORK, "--swo-freq", "400k", clock="19.2M")
    assert result["method"] == "one_counter_per_pass" and result["passes"] > 3
    assert exact_values(result) == true_work(tmp_path, 50_000)


def test_a_slow_pin_gives_a_range_and_the_rate_that_would_do(tmp_path):
    elf, truth = build(tmp_path, CALLS="work(50000)"), true_work(tmp_path, 50_000)
    result = stat(elf, *WORK, "--swo-freq", "100k", *UNPACED)
    assert result["method"] == "range" and result["instructions"]["quality"] != "exact"
    assert_holds(result, truth)
    assert exact_values(stat(elf, *WORK, "--swo-freq", result["exact_swo_hz"])) == truth


def test_passes_that_differ_are_not_mixed(tmp_path):
    elf = build(tmp_path, CALLS="work(50000 + round)", ROUNDS=0)
    with VirtualBoard(elf, clock=19_200_000, flags=["--halted"]) as board:
        result = stat(elf, *WORK, "--swo-freq", "400k", probe="cmsis-dap", clock="19.2M",
                      env=board.environment)
    assert result["method"] == "range" and "passes_differ" in codes(result)
    assert_holds(result, true_work(tmp_path, 50_000))


@pytest.mark.sanitized
def test_with_no_pin(tmp_path):
    short, longer, long = (stat(build(tmp_path, CALLS=f"work({laps})"), *WORK, *NO_PIN)
                           for laps in (20, 200, 20_000))
    assert short["method"] == "one_pass" and exact_values(short) == true_work(tmp_path, 20)
    assert longer["method"] == "stepping" and exact_values(longer)["instructions"] == 1602
    assert_holds(longer, true_work(tmp_path, 200))
    assert long["method"] == "range" and "no_pin" in codes(long)
    assert_holds(long, true_work(tmp_path, 20_000))


def test_a_probe_without_swo_and_a_cut_wire_still_give_counts(tmp_path):
    elf = build(tmp_path, CALLS="work(100)", ROUNDS=0)
    for probe in ("cmsis-dap-no-swo", "cmsis-dap"):
        with VirtualBoard(elf, probe) as board:
            board.control("unwire")
            result = stat(elf, *WORK, probe="cmsis-dap", clock="16M", env=board.environment)
        assert result["method"] == "pacing" and exact_values(result) == true_work(tmp_path, 100)


def test_an_m0plus_is_stepped(tmp_path):
    elf = build(tmp_path, core="m0plus", CALLS="work(30)")
    result = stat(elf, *WORK, "--device", "STM32G071RB")
    assert result["method"] == "stepping" and exact_values(result)["instructions"] == 242
    assert result["cycles"]["quality"] == "unavailable" and result["interrupts"] == "masked"
    cut = stat(elf, *WORK, "--device", "STM32G071RB", "--max-steps", "100")["instructions"]
    assert (cut["quality"], cut["low"], cut["high"]) == ("lower_bound", 100, None)


@pytest.mark.parametrize("core, device", [("m7", "STM32H743ZI"), ("m33", "STM32U575ZI")])
def test_the_formula_is_not_called_exact_on_other_cores(tmp_path, core, device):
    result = stat(build(tmp_path, core=core, CALLS="work(1000)"), *WORK, "--device", device)
    counts, truth = exact_values(result), true_work(tmp_path, 1000, core)
    assert counts.pop("instructions")["value"] == truth.pop("instructions")
    assert counts == truth and "formula" in codes(result)


def test_an_early_m3_has_sleep_taken_out_of_cpi(tmp_path):
    elf = build(tmp_path, core="m3", CALLS="nap()", TICK_CYCLES=50_000)
    early, late = (stat(elf, "--function", "nap", "--device", device, clock="24M")
                   for device in ("STM32F103C8", "STM32F207ZG"))
    assert exact_values(early) == exact_values(late) and "early_m3" in codes(early)
    assert exact_values(early)["instructions"] == 3 and exact_values(early)["sleep"] > 49_000


@pytest.mark.parametrize("region, instructions", [
    (("--function", "descend"), 5 * 40 - 1),
    (("--start", "descend_start", "--stop", "descend_stop"), 5 * 40 - 3),
    (("--start", "work_lap", "--stop", "work_done"), 8 * 50),
    (("--start", "work_lap", "--stop", "work_lap"), 8),
    (("--start", "kernels.S:15", "--stop", "kernels.S:32"), 8 * 50 + 1),
    (("--function", "in_ram"), 3),
    (("--function", "SysTick_Handler"), 1),
])
def test_where_regions_begin_and_end(tmp_path, region, instructions):
    elf = build(tmp_path, CALLS="descend(40); work(50); in_ram()", TICK_CYCLES=100_000)
    assert exact_values(stat(elf, *region))["instructions"] == instructions


def test_interrupts_are_included_unless_masked(tmp_path):
    elf, truth = build(tmp_path, CALLS="work(5000)", TICK_CYCLES=1000), true_work(tmp_path, 5000)
    included, masked = stat(elf, *WORK), stat(elf, *WORK, "--mask-interrupts")
    assert (included["interrupts"], masked["interrupts"]) == ("included", "masked")
    assert exact_values(masked) == truth
    counts = exact_values(included)
    taken = counts["instructions"] - truth["instructions"]  # the handler is one instruction
    assert abs(taken - counts["cycles"] / 1000) <= 1 and counts["exc"] == taken * (11 + 9)


def test_a_handlers_own_return_is_not_called_an_interrupt(tmp_path):
    text = run("stat", "--probe", "virtual", "--elf", build(tmp_path, TICK_CYCLES=10_000),
               "--function", "SysTick_Handler").stdout
    assert "A handler is measured" in text and "some were taken" not in text


def test_repeat(tmp_path):
    elf = build(tmp_path, CALLS="work(100 + round * round % 7)", ROUNDS=0)
    result = stat(elf, *WORK, "--repeat", "5")
    assert [each["instructions"]["value"] for each in result["runs"]] == [802, 810, 834, 818, 818]
    spread = result["repeat"]["instructions"]
    assert [spread[key]["value"] for key in ("min", "median", "max")] == [802, 818, 834]
    assert result["instructions"]["value"] == 818
    text = run("stat", "--probe", "virtual", "--elf", elf, *WORK, "--repeat", "5").stdout
    assert ["instructions", "802", "818", "834"] in [line.split() for line in text.splitlines()]


def test_repeating_code_that_runs_once_resets(tmp_path):
    result = stat(build(tmp_path), *WORK, "--repeat", "3", "--timeout", "2")
    assert [each["instructions"]["value"] for each in result["runs"]] == [10] * 3


@pytest.mark.parametrize("server", ["--openocd", "--gdb"])
def test_a_shared_server_and_the_cost_of_a_halt(tmp_path, server):
    elf = build(tmp_path, CALLS="descend(9)", ROUNDS=0)
    with VirtualBoard(elf, flags=["--halt-cycles", "5"]) as board, OpenOcd(board) as openocd:
        port = openocd.tcl_port if server == "--openocd" else openocd.gdb_port
        before = [board.read(address) for address in SET_UP]
        result = run_json("stat", server, f"127.0.0.1:{port}", "--elf", elf, "--clock", "16M",
                          "--start", "descend_start", "--stop", "descend_stop", "--reset")
        assert [board.read(address) for address in SET_UP] == before
        assert not board.read(DHCSR) & (S_HALT | MASKINTS)
    assert result["halt_cycles"]["value"] == 5
    free = stat(elf, "--start", "descend_start", "--stop", "descend_stop")
    assert exact_values(result) == exact_values(free) and exact_values(free)["instructions"] == 42


def test_attaching_in_the_middle_of_a_run_with_no_clock(tmp_path):
    elf = build(tmp_path, CALLS="work(20000)", ROUNDS=0)
    with VirtualBoard(elf, "stlink", device="STM32F407VG", clock=24_000_000) as board:
        result = run_json("stat", "--probe", "stlink", "--elf", elf, "--start", "work_lap",
                          "--stop", "work_done", env=board.environment)
    assert exact_values(result)["instructions"] == 160_000
    assert result["clock_hz"] == pytest.approx(24e6, rel=0.03)


@pytest.mark.parametrize("ending", ["timeout", "cancelled"])
def test_giving_up_leaves_nothing_behind(tmp_path, ending):
    elf = build(tmp_path, CALLS="work(10)", ROUNDS=0)
    with VirtualBoard(elf) as board:
        before = [board.read(address) for address in SET_UP]
        words = ["stat", "--probe", "cmsis-dap", "--elf", elf, "--clock", "16M", "--json"]
        if ending == "timeout":
            done = run(*words, "--function", "unused", "--timeout", "0.3", status=3,
                       env=board.environment)
            output = done.stdout
            assert "was not reached" in done.stderr
        else:
            process = subprocess.Popen(
                [SWOSCOPE, *words, "--start", "main", "--stop", "unused", "--reset",
                 "--mask-interrupts"],
                env=board.environment, stdout=subprocess.PIPE, text=True)
            wait_for(lambda: board.read(DWT_CTRL) >> 17 & 1 and not board.read(DHCSR) & S_HALT)
            process.send_signal(signal.SIGINT)
            output = process.communicate(timeout=60)[0]
        assert f'"{ending}"' in output
        assert not any(board.read(address) & 1 for address in COMPARATORS)
        assert [board.read(address) for address in SET_UP] == before
        assert not board.read(DHCSR) & (S_HALT | MASKINTS)


def test_another_builds_elf_and_firmware_that_takes_the_counters(tmp_path):
    elf = build(tmp_path, CALLS="work(10); REGISTER(0xE0001000) = 0; nap()")
    assert stat(elf, "--start", "work", "--stop", "nap", status=3)["error"]["code"] == "overwritten"
    with VirtualBoard(build(tmp_path, name="other", core="m0plus"), core="m4") as board:
        error = stat(elf, *WORK, probe="cmsis-dap", env=board.environment, status=2)["error"]
    assert error["code"] == "wrong_elf"


@pytest.mark.parametrize("flags, text", [
    ((), "either --function"), (("--start", "work"), "either --function"),
    ((*WORK, "--repeat", "0"), "above 0"), (("--function", "wrok"), "'work'"),
])
def test_mistakes(tmp_path, flags, text):
    done = run("stat", "--probe", "virtual", "--elf", build(tmp_path), *flags, status=2)
    assert text in done.stderr
