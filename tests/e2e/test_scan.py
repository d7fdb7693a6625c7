"""`swoscope scan` through OpenOCD, against parts that the virtual board models."""

import pytest

from harness import FIRMWARE, run, run_json
from virtual import DWT_CTRL, VirtualBoard

DHCSR, S_HALT = 0xE000EDF0, 1 << 17


def scan(board, *flags):
    kind = next(k for k in ("stlink", "jlink", "cmsis-dap") if board.probe.startswith(k))
    return run_json("scan", "--probe", kind, *flags, env=board.environment)


@pytest.mark.parametrize("device, elf, probe, core, family, console", [
    ("STM32F103", "motor-m3", "stlink", "Cortex-M3", "STM32F1", None),
    ("STM32G474", "motor", "jlink", "Cortex-M4", "STM32G4", None),
    ("STM32H743", "motor-m7", "cmsis-dap", "Cortex-M7", "STM32H7", None),
    ("STM32H723", "motor-m7", "stlink", "Cortex-M7", "STM32H72", None),
    ("STM32H563", "motor-m33", "stlink", "Cortex-M33", "STM32H5", None),
    ("nRF52840", "motor", "cmsis-dap", "Cortex-M4", "nRF52", None),
    ("MK64FN1M0", "motor", "cmsis-dap-no-swo", "Cortex-M4", "MK64", "probe_no_swo"),
    ("STM32G071", "motor-m0plus", "stlink", "Cortex-M0+", "STM32G0", "no_itm"),
    ("LPC55S69", "motor-m33", "cmsis-dap", "Cortex-M33", None, None),
])
def test_the_chip_says_what_it_is(device, elf, probe, core, family, console):
    with VirtualBoard(FIRMWARE / f"{elf}.elf", probe, device=device, clock=1_000_000) as board:
        result = scan(board)
        assert not board.read(DHCSR) & S_HALT and not board.read(DWT_CTRL) & 0xFFFFFF
    assert (result["core"], result["family"]) == (core, family)
    assert result["capability_source"] == "scan"
    assert result["comparators"] == (2 if core == "Cortex-M0+" else 4)
    assert result["controls"]["console"]["code"] == console
    assert result["controls"]["pc_polling"]["available"]
    assert result["controls"]["manchester"]["available"] == (probe == "cmsis-dap")


def test_the_chip_overrules_a_wrong_part_number():
    with VirtualBoard(FIRMWARE / "motor.elf", device="STM32G474", clock=1_000_000) as board:
        result = scan(board, "--device", "nRF52840")
    assert result["family"] == "STM32G4"
    assert [note["code"] for note in result["notes"]] == ["device_conflict"]


def test_without_a_probe_it_points_to_plan():
    assert "swoscope plan" in run("scan", status=2).stderr
