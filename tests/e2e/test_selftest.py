"""`swoscope selftest` passes on a sound board, and each check fails on one that breaks it."""

import re

import pytest

from harness import run, run_json
from virtual import DWT_CTRL, ITM_TCR, ITM_TER, OpenOcd, VirtualBoard, wait_until
from virtual_firmware import FLASH, LOOPS, build_probe_target

# The switches of one row do not disturb each other's checks, so they share a run.
BREAKS = [
    {"instruction_formula": "--quirk dead-lsu-counter",
     "counters_in_halt": "--quirk counts-in-halt",
     "debugger_stimulus": "--quirk no-debugger-stimulus",
     "timestamp_bias": "--quirk exact-timestamps",
     "exception_packets": "--quirk no-return-packets",
     "watch_packets": "--quirk no-value-packets",
     "counter_preset": "--quirk read-only-counters",
     "counters_in_step": ""},  # steps differ by what is counted in the halts between them
    {"counters_in_step": "--quirk no-count-in-step",
     "counters_in_sleep": "--quirk dead-sleep-counter",
     "wrap_packets": "--quirk lost-wraps",
     "counter_windows": "",  # half of the wraps are missing
     "forwarding_off": "--quirk always-forwards",
     "time_across_overflow": "--quirk overflow-loses-time",
     "fifo_depth": "--fifo 8",
     "probe_rate": "--probe-buffer 256"},
]
CHECKS = {"pin", *BREAKS[0], *BREAKS[1]}


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build_probe_target(tmp_path_factory.mktemp("selftest") / "target.elf", "cortex-m0plus")


def selftest(board, *flags, status=0):
    kind = board.probe.removesuffix("-no-swo")
    result = run_json("selftest", "--yes", "--probe", kind, *flags, env=board.environment,
                      status=status)
    assert {check["id"] for check in result["checks"]} == CHECKS
    return result


def having(result, ok):
    return {check["id"]: check["measured"] for check in result["checks"] if check["ok"] is ok}


def test_a_sound_chip_passes_through_a_stock_openocd_and_runs_its_firmware_again(elf):
    with VirtualBoard(elf, "stlink", device="STM32F407VG", serial="SECRET") as board, \
            OpenOcd(board, "target/stm32f4x.cfg", hla=True) as openocd:
        kept = [*range(FLASH, FLASH + 0x100, 4), DWT_CTRL, ITM_TCR, ITM_TER]
        before, start = [board.read(address) for address in kept], int(board.control("time"))
        text = run("selftest", "--openocd", f"127.0.0.1:{openocd.tcl_port}", "--clock", "168M",
                   stdin=b"y\n").stdout
        assert int(board.control("time")) - start < 60e9
        assert [board.read(address) for address in kept] == before
        board.write(LOOPS, 0)
        wait_until(lambda: board.read(LOOPS), "the firmware to run")
    assert f"{len(CHECKS)} passed, 0 failed" in text and re.search("Clock +16 MHz", text)
    assert not re.search("SECRET|127.0.0.1|/", text)


@pytest.mark.parametrize("breaks", BREAKS)
def test_each_check_fails_on_a_board_that_breaks_it(elf, breaks):
    with VirtualBoard(elf, "stlink", clock=8_000_000,
                      flags=" ".join(breaks.values()).split()) as board:
        assert set(having(selftest(board, status=1), False)) == set(breaks)


def test_a_cut_wire_fails_the_pin_and_leaves_its_checks_untried(elf):
    with VirtualBoard(elf, "stlink", clock=4_000_000) as board:
        board.control("unwire")
        result = selftest(board, status=1)
    assert list(having(result, False)) == ["pin"]
    assert set(having(result, None).values()) == {"the pin does not work"}


@pytest.mark.parametrize("core, fifo", [("m7", 24), ("m33", 40)])
def test_it_measures_the_fifo_of_other_cores(elf, core, fifo):
    with VirtualBoard(elf, core=core, clock=4_000_000, flags=["--fifo", fifo]) as board:
        depth = having(selftest(board), True)["fifo_depth"]
    assert abs(int(depth.split()[1]) - fifo) <= 2


def test_what_is_missing_is_untried(elf):
    with VirtualBoard(elf, "cmsis-dap-no-swo", clock=4_000_000) as board:
        assert all(name.startswith(("counters", "counter_preset", "instr"))
               for name in having(selftest(board), True))
    with VirtualBoard(elf, core="m0plus", clock=4_000_000) as board:
        assert set(having(selftest(board), None)) == CHECKS
        assert board.truth()["resets"] == 0


def test_it_asks_first(elf, tmp_path):
    config = tmp_path / "swoscope.conf"
    config.write_text("[selftest]\nyes = true\n")
    with VirtualBoard(elf, clock=1_000_000) as board:
        for answer, flags in (b"", []), (b"n\n", []), (b"\n", ["--config", config]):
            done = run("selftest", "--probe", "cmsis-dap", *flags, stdin=answer, status=2,
                       env=board.environment)
            assert "resets the chip" in done.stderr and "left alone" in done.stderr
        assert board.truth()["resets"] == 0


@pytest.mark.parametrize("ram, message", [(FLASH, "not the start"), (0x2F000000, "no RAM")])
def test_it_runs_only_in_ram(elf, ram, message):
    with VirtualBoard(elf, clock=1_000_000) as board:
        assert message in run("selftest", "--yes", "--probe", "cmsis-dap", "--ram", hex(ram),
                              status=2, env=board.environment).stderr
        assert board.truth()["state"] != "halted"
