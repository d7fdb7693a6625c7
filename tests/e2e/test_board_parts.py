"""OpenOCD's own script for each chip accepts the virtual board, and GDB can debug through it."""

import pytest

from harness import FIRMWARE
from virtual import OpenOcd, VirtualBoard


@pytest.mark.parametrize("device, script, firmware, core", [
    ("STM32F103C8", "stm32f1x", "motor-m3", "Cortex-M3 r1p1"),
    ("STM32G474RE", "stm32g4x", "motor", "Cortex-M4"),
    ("STM32F746ZG", "stm32f7x", "motor-m7", "Cortex-M7"),
    ("STM32H743ZI", "stm32h7x", "motor-m7", "Cortex-M7"),
    ("STM32L552ZE", "stm32l5x", "motor-m33", "Cortex-M33"),
    ("STM32G071RB", "stm32g0x", "motor-m0plus", "Cortex-M0+"),
    ("nRF52840", "nrf52", "motor", "Cortex-M4"),
])
def test_gdb_breaks_and_watches(device, script, firmware, core):
    elf = FIRMWARE / f"{firmware}.elf"
    with VirtualBoard(elf, device=device) as board, \
            OpenOcd(board, script=f"target/{script}.cfg") as openocd:
        output = openocd.gdb(elf, "tbreak fir_filter", "continue", "backtrace 3", "watch ticks",
                             "continue", "detach")
        assert core in openocd.log and "flash size failed" not in openocd.log
    assert "in TIM2_IRQHandler" in output and "<signal handler called>" in output
    assert "New value" in output
