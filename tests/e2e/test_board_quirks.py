"""What real chips and probes do to a debugger, seen through OpenOCD and its stock scripts."""

import os
import socket
import struct
import subprocess

import pytest

from harness import BOARD
from standalone import TPIU_ACPR, assemble, board as run_alone, run_board
from virtual import (DEMCR, ITM_TCR, ITM_TER, PATIENCE, OpenOcd, OpenOcdError, VirtualBoard,
                     wait_until)
from virtual_firmware import BUSY, build_probe_target

DHCSR, DCRSR, SCR, CCR, ISER, ISPR = (0xE000EDF0, 0xE000EDF4, 0xE000ED10, 0xE000ED14, 0xE000E100,
                                      0xE000E200)
DBGMCU_CR, DBGMCU_FREEZE, IWDG, RAM = 0xE0042004, 0xE0042008, 0x40003000, 0x20000100
START, HANDLER = 0x08000100, 0x08001000
F4 = "STM32F407VG"


def wait_seconds(board, seconds):
    goal = int(board.control("time")) + seconds * 1e9
    wait_until(lambda: int(board.control("time")) >= goal, "the board's time")


def test_ter_takes_writes_only_while_the_itm_is_on(tmp_path):
    elf = assemble(tmp_path, f"ldr r0, ={ITM_TER}; ldr r0, [r0]")
    for order, kept in ((ITM_TER, ITM_TCR), 0), ((ITM_TCR, ITM_TER), 1):
        writes = [(DEMCR, 1 << 24), *((address, 1) for address in order)]
        assert run_board(elf, writes=writes).register(0) == kept


@pytest.mark.parametrize("before, key, address", [
    ([], (DEMCR, 1 << 24), TPIU_ACPR), ([(DEMCR, 1 << 24)], (0xE0000FB0, 0xC5ACCE55), ITM_TCR)])
def test_a_write_that_comes_too_early_is_ignored(tmp_path, before, key, address):
    elf = assemble(tmp_path, f"ldr r0, ={address}; ldr r0, [r0]")
    for writes, kept in ([(address, 1), key], 0), ([key, (address, 1)], 1):
        assert run_board(elf, "--quirk", "itm-locked", writes=before + writes).register(0) == kept


def test_interrupts_are_masked_only_in_a_write_that_keeps_the_halt(tmp_path):
    pending = [(DHCSR, 0xA05F0003), (ISER, 1), (ISPR, 1)]
    run = run_board(assemble(tmp_path, "nop"), writes=[*pending, (DHCSR, 0xA05F000D)])
    assert run.truth["pc"] == HANDLER


def test_a_core_register_takes_time(tmp_path):
    with VirtualBoard(assemble(tmp_path, "b ."), clock=100_000) as board:
        board.control("halt")
        board.write(DCRSR, 15)
        wait_until(lambda: board.read(DHCSR) & 1 << 16, "S_REGRDY")
        assert board.read(DCRSR + 4) == START
    early = run_board(assemble(tmp_path, "nop"), writes=[(DHCSR, 0xA05F0003), (DCRSR + 4, 7),
                                                         (DCRSR, 1 << 16), (DHCSR, 0xA05F0001)])
    assert early.register(0) == 0  # resumed before the write was ready


def test_a_sleeping_stm32_hides_its_ram_and_a_stopped_one_its_port(tmp_path):
    elf = assemble(tmp_path, f"store {RAM}, 7; 1: wfi; b 1b")
    with VirtualBoard(elf, device=F4) as board:
        with OpenOcd(board) as openocd:
            assert (board.read(RAM), openocd.read(RAM)) == (7, 0)
            openocd.write(0x40023830, 1 << 21)  # RCC_AHB1ENR.DMA1EN
            assert openocd.read(RAM) == 7
        board.write(SCR, 4)
        with pytest.raises(OpenOcdError, match="cannot read IDR"):
            OpenOcd(board)
        board.write(DBGMCU_CR, 2)
        with OpenOcd(board) as openocd:
            assert openocd.read(RAM) == 7


def test_the_watchdog_runs_in_a_halt_unless_frozen(tmp_path):
    # 80 ticks of 32 kHz / 4 are 10 ms.
    start = (f"store {IWDG}, 0xCCCC; store {IWDG}, 0x5555; store {IWDG + 8}, 79;"
             f"store {IWDG}, 0xAAAA")
    starved = run_board(assemble(tmp_path, f"{start}; wfi"), "--device", F4, "--cycles", 170_000)
    assert [row["cycle"] // 100 for row in starved.events] == [1600]
    elf = assemble(tmp_path, f"{start}; 1: str r7, [r6]; movs r0, 99; 2: subs r0, 1; bne 2b; b 1b")
    with VirtualBoard(elf, device=F4, clock=1_000_000) as board:
        for freeze, resets in (1 << 12, 0), (0, 1):
            board.write(DBGMCU_FREEZE, freeze)
            wait_seconds(board, 0.01)
            board.control("halt")
            wait_seconds(board, 0.05)
            board.control("resume")
            assert board.truth()["resets"] == resets


@pytest.mark.parametrize("probe", ["cmsis-dap", "stlink"])
def test_only_a_cacheable_read_sees_an_m7s_cache(tmp_path, probe):
    sram = 0x20030000
    elf = assemble(tmp_path, f"store {sram}, 1; store {CCR}, 1 << 16; store {sram}, 2; wfi")
    with VirtualBoard(elf, probe, device="STM32F746ZG") as board:
        with OpenOcd(board, "target/stm32f7x.cfg") as openocd:
            assert openocd.read(sram) == 2
        with OpenOcd(board) as openocd:
            assert openocd.read(sram) == 1
            board.write(0xE000EF68, sram)  # DCCMVAC
            assert openocd.read(sram) == 2


@pytest.mark.parametrize("device, step, breakpoint", [
    ("STM32F746ZG", HANDLER, HANDLER), ("STM32H743ZI", START + 2, HANDLER), (F4, START + 2, START)])
def test_the_m7_errata(tmp_path, device, step, breakpoint):
    def stop_after(*writes):
        pending = [(DHCSR, 0xA05F0003), (ISER, 1), (ISPR, 1)]
        return run_board(elf, "--device", device, writes=pending + list(writes)).truth["pc"]

    elf = assemble(tmp_path, "nop; nop")
    assert stop_after((DHCSR, 0xA05F000B), (DHCSR, 0xA05F000D)) == step
    comparator = START | 1 | (1 << 30 if device == F4 else 0)
    assert stop_after((0xE0002000, 3), (0xE0002008, comparator), (DHCSR, 0xA05F0001)) == breakpoint


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build_probe_target(tmp_path_factory.mktemp("quirks") / "target.elf", "cortex-m0plus")


def test_a_locked_nrf52_says_so(elf):
    with VirtualBoard(elf, device="nRF52840", flags=["--quirk", "locked"]) as board:
        with OpenOcd(board, "target/nrf52.cfg") as openocd:
            assert "AP lock engaged" in openocd.log


def test_an_rp2040_answers_only_by_multidrop(elf):
    with VirtualBoard(elf, device="RP2040", clock=1_000_000) as board:
        with pytest.raises(OpenOcdError):
            OpenOcd(board)
        with OpenOcd(board, "target/rp2040.cfg") as openocd:
            assert openocd.log.count("Cortex-M0+ r0p1") == 2 and "Error" not in openocd.log
            openocd.tcl("halt")
            assert board.truth()["state"] == "halted"


def test_an_old_stlink_serves_only_hla(elf):
    with VirtualBoard(elf, "stlink-old", clock=1_000_000) as board:
        with pytest.raises(OpenOcdError, match="does not support DAP direct"):
            OpenOcd(board)
        with OpenOcd(board, hla=True) as openocd:
            assert "V2J21" in openocd.log and "Cortex-M4" in openocd.log


def test_an_stlink_answers_pyocds_question_about_its_board_with_128_bytes(elf):
    claim, out, read = 2, 3, 4  # as in board/probe/usb_wire.h
    with VirtualBoard(elf, "stlink", clock=1_000_000) as board, \
            socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as usb:
        usb.connect(str(board.socket))
        usb.send(struct.pack("<BBH", claim, 0, 0))
        usb.recv(4)
        usb.send(struct.pack("<BBH", out, 0x02, 16) + b"\xF2\x56".ljust(16, b"\0"))
        usb.send(struct.pack("<BBH", read, 0x81, 128))
        assert usb.recv(256)[4:] == b"\x80".ljust(128, b"\0")


def test_a_probe_drops_in_silence_what_it_cannot_carry_and_what_it_is_told_to(elf):
    def words(stream, count):
        data = stream.read(5 * count)
        return [int.from_bytes(data[i + 1:i + 5], "little") for i in range(0, len(data), 5)]

    with VirtualBoard(elf, "stlink") as board, OpenOcd(board) as openocd:
        with socket.create_connection(("127.0.0.1", openocd.start_trace(2_000_000)),
                                      PATIENCE) as connection, connection.makefile("rb") as stream:
            openocd.wait_for_trace_client()
            board.control("drop 15")
            openocd.enable_itm(0x10001)
            assert words(stream, 3) == [3, 4, 5] and board.control("dropped") == "15"
            # 8,192 words at 4 MHz keep OpenOCD from the trace for 94 ms, or 18,800 bytes.
            openocd.write(BUSY, 1)
            openocd.tcl(f"read_memory {RAM} 32 8192")
            assert int(board.control("dropped")) > 18_800 - 4096


@pytest.mark.parametrize("device, code, hz", [
    # 8 MHz / 8 * 336 / 2, with PLLON set through its bit-band alias as ST's HAL does.
    (F4, """store 0x40023800, 0x10081; store 0x40023804, 0x405408; store 0x42470060, 1
            ldr r0, =0x40023800; ldr r0, [r0]; store 0x40023808, 2
            store 0x40004404, 'k'""", 168e6),
    # 24 MHz / 6 * 85 / 2.
    ("STM32G474RE", """store 0x4002100C, 0x5553; store 0x40021000, 0x1010100; ldr r0, [r6]
                       store 0x40021008, 3; store 0x40008028, 'k'""", 170e6)])
def test_rcc_changes_the_clock_and_a_uart_prints(tmp_path, device, code, hz):
    elf = assemble(tmp_path, code)
    run = run_board(elf, "--device", device)
    assert run.truth["clock_hz"] == hz and run.register(0) >> 16 == 0x0303  # HSE and PLL are ready
    assert run_board(elf, "--device", device, "--hse", "12M").truth["clock_hz"] in (252e6, 85e6)
    assert run_alone(elf, "--device", device).stdout == "k"


def test_quirks_are_switched_by_flag_and_by_variable(tmp_path):
    elf = assemble(tmp_path, "nop")
    assert "no quirk 'sleepy'" in run_alone(elf, "--quirk", "sleepy").stderr
    done = subprocess.run([BOARD, elf], env={**os.environ, "SWOSCOPE_BOARD_FLAGS": "--no-quirk x"},
                          capture_output=True, text=True)
    assert done.returncode == 2 and "no quirk 'x'" in done.stderr
