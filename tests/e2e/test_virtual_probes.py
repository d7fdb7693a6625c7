"""The real OpenOCD and GDB drive the virtual board through each virtual probe."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import time

import pytest

from harness import BOARD, FIRMWARE, SWOSCOPE
from virtual import DWT_CTRL, PATIENCE, OpenOcd, OpenOcdError, VirtualBoard, wait_until
from virtual_firmware import BUSY, FLASH, LOOPS, build_probe_target, symbol

CPUID, DWT_PCSR, SCRATCH = 0xE000ED00, 0xE000101C, 0x20000F00
ITM_ONLY = 0x00010001
DRIVERS = [("cmsis-dap", False), ("stlink", False), ("stlink", True), ("stlink-v3", False),
           ("jlink", False)]
PROBES = ["cmsis-dap", "stlink", "jlink"]


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return build_probe_target(tmp_path_factory.mktemp("probes") / "target.elf")


def connect_trace(openocd, baud, **options):
    port = openocd.start_trace(baud, **options)
    stream = socket.create_connection(("127.0.0.1", port), PATIENCE)
    openocd.wait_for_trace_client()
    openocd.enable_itm(ITM_ONLY)
    return stream


def receive(stream, size):
    data = b""
    while len(data) < size:
        more = stream.recv(size - len(data))
        assert more, "the trace port closed"
        data += more
    return data


def numbered_words(count, first=0):
    """A word on stimulus port 1 has the header 1 << 3 | 3."""
    return b"".join(struct.pack("<BI", 0x0B, first + i) for i in range(count))


def program_counter(openocd):
    return int(openocd.tcl("reg pc").split()[-1], 16)


@pytest.mark.parametrize("probe, hla", DRIVERS)
def test_memory_and_run_control(elf, probe, hla):
    with VirtualBoard(elf, probe) as board, OpenOcd(board, hla=hla) as openocd:
        assert "Cortex-M4" in openocd.log and "Error" not in openocd.log
        assert openocd.tcl("poll; chip.cpu curstate").endswith("running")

        # 600 words cross a 4 KiB boundary and fill several USB packets.
        words = [i * 0x01020305 & 0xFFFFFFFF for i in range(600)]
        openocd.tcl(f"write_memory {SCRATCH} 32 {{{' '.join(map(str, words))}}}")
        assert board.read(SCRATCH + 4 * 599) == words[599]
        assert [int(w, 16) for w in openocd.tcl(f"read_memory {SCRATCH} 32 600").split()] == words
        openocd.tcl(f"mwb {SCRATCH + 1} 0xAB; mwh {SCRATCH + 2} 0x1234")
        assert board.read(SCRATCH) == 0x1234AB00
        assert openocd.tcl(f"read_memory {SCRATCH + 1} 8 3") == "0xab 0x34 0x12"
        assert openocd.tcl(f"read_memory {SCRATCH + 2} 16 1") == "0x1234"

        with pytest.raises(OpenOcdError):
            openocd.read(0xF8000000)
        assert openocd.read(CPUID) >> 4 & 0xFFF == 0xC24

        openocd.tcl("reset halt")
        assert program_counter(openocd) == symbol(elf, "reset")
        openocd.tcl(f"bp {symbol(elf, 'choose')} 2 hw; resume; wait_halt {PATIENCE * 1000}")
        assert program_counter(openocd) == symbol(elf, "choose")


@pytest.mark.parametrize("probe, hla", DRIVERS)
def test_swo_arrives_whole(elf, probe, hla):
    with VirtualBoard(elf, probe) as board, OpenOcd(board, hla=hla) as openocd:
        with connect_trace(openocd, 2_000_000) as stream:
            openocd.write(BUSY, 1)
            assert receive(stream, 5 * 5000) == numbered_words(5000)


@pytest.mark.parametrize("probe, baud, protocol", [
    ("cmsis-dap", 24_000_000, "uart"), ("stlink-v3", 24_000_000, "uart"),
    ("jlink", 24_000_000, "uart"), ("cmsis-dap", 4_000_000, "manchester")])
def test_fast_and_manchester_pins(elf, probe, baud, protocol):
    with VirtualBoard(elf, probe, clock=24_000_000) as board, OpenOcd(board) as openocd:
        with connect_trace(openocd, baud, protocol=protocol) as stream:
            openocd.write(BUSY, 1)
            assert receive(stream, 5 * 20_000) == numbered_words(20_000)


@pytest.mark.parametrize("probe, baud, protocol", [
    ("cmsis-dap-no-swo", 2_000_000, "uart"), ("stlink", 4_000_000, "uart"),
    ("stlink", 2_000_000, "manchester"), ("jlink", 2_000_000, "manchester")])
def test_a_probe_refuses_what_it_cannot_receive(elf, probe, baud, protocol):
    with VirtualBoard(elf, probe) as board, OpenOcd(board) as openocd:
        with pytest.raises(OpenOcdError):
            openocd.start_trace(baud, protocol)


def test_a_stalled_host_holds_the_board_back_and_loses_nothing(elf):
    with VirtualBoard(elf, clock=24_000_000) as board, OpenOcd(board) as openocd:
        with connect_trace(openocd, 24_000_000) as stream:
            openocd.process.send_signal(signal.SIGSTOP)
            try:
                board.write(BUSY, 1)
                wait_until(lambda: board.read(LOOPS) > 8192 // 4 // 5, "a quarter of the buffer")
                wait_until(lambda: len({board.cycles() for _ in range(20)}) == 1, "a standstill")
            finally:
                openocd.process.send_signal(signal.SIGCONT)
            assert receive(stream, 5 * 20_000) == numbered_words(20_000)


def test_the_wrong_rate_gives_garbage(elf):
    with VirtualBoard(elf) as board, OpenOcd(board) as openocd:
        with connect_trace(openocd, 2_000_000) as stream:
            assert receive(stream, 50) == numbered_words(10)
            board.control("clock 10M")
            openocd.write(BUSY, 1)
            tail = receive(stream, 40_000)[-1000:]
    assert all(set(tail[start::5]) != {0x0B} for start in range(5))


def test_an_unwired_pin_loses_what_was_sent_meanwhile(elf):
    with VirtualBoard(elf) as board, OpenOcd(board) as openocd:
        board.control("unwire")
        with connect_trace(openocd, 2_000_000) as stream:
            board.wait_cycles(100 * 16_000)  # a word every 16,000 cycles
            board.control("wire")
            data = receive(stream, 100)
    assert any(numbered_words(10, first) in data for first in range(99, 70_000))
    assert numbered_words(1, 50) not in data


@pytest.mark.parametrize("probe", PROBES)
def test_swo_reaches_a_recording(elf, probe, tmp_path):
    recording = tmp_path / "run.swodb"
    with VirtualBoard(elf, probe) as board, OpenOcd(board) as openocd:
        port = openocd.start_trace(2_000_000)
        with subprocess.Popen([SWOSCOPE, "record", "--swo", f"tcp://127.0.0.1:{port}", "-o",
                               recording]) as record:
            try:
                openocd.wait_for_trace_client()
                openocd.enable_itm(ITM_ONLY)
                board.wait_cycles(200 * 16_000)
                openocd.tcl("halt")
                openocd.tcl("sleep 1")  # each command is followed by a fetch of trace
            finally:
                openocd.close()
            assert record.wait(PATIENCE) == 0
    raw = subprocess.check_output([SWOSCOPE, "query", "console", "--recording", recording,
                                   "--port", "1", "--raw"])
    words = [word for word, in struct.iter_unpack("<I", raw[:4 * 150])]
    assert words == list(range(150))


@pytest.mark.parametrize("probe", PROBES)
def test_gdb_breaks_and_steps_inside_an_it_block(elf, probe):
    show = 'printf "at %d r0=%d\\n", (int)$pc - (int)&choose, $r0'
    # GDB would move a breakpoint of its own back to the IT instruction.
    inside = f"monitor bp {symbol(elf, 'choose') + 4} 2 hw"
    with VirtualBoard(elf, probe, flags=["--halted"]) as board, OpenOcd(board) as openocd:
        output = openocd.gdb(elf, "hbreak *choose", "continue", show, *["stepi", show] * 5,
                             "delete", inside, "continue", show, "monitor rbp all", "stepi", show)
    stops = [tuple(map(int, stop)) for stop in re.findall(r"at (-?\d+) r0=(\d+)", output)]
    # cmp, itte, moveq, addeq, movne and bx are two bytes each. The calls pass 0, then 1.
    assert stops[:6] == [(0, 0), (2, 0), (4, 0), (6, 1), (8, 3), (10, 3)], output
    assert stops[6:] == [(4, 1), (6, 1)], output


@pytest.mark.parametrize("core, name", [("cortex-m0+", "Cortex-M0+"), ("cortex-m3", "Cortex-M3"),
                                        ("cortex-m7", "Cortex-M7"), ("cortex-m33", "Cortex-M33")])
def test_openocd_examines_each_core(core, name, tmp_path):
    elf = build_probe_target(tmp_path / "target.elf", cpu="cortex-m0plus")
    with VirtualBoard(elf, core=core) as board, OpenOcd(board) as openocd:
        assert f"{name} r" in openocd.log and "Error" not in openocd.log
        assert "ROM table" in openocd.tcl("dap info 0")
        openocd.tcl("reset halt")
        assert program_counter(openocd) == symbol(elf, "reset")


def test_the_core_moves_between_pc_samples(elf):
    with VirtualBoard(elf) as board, OpenOcd(board) as openocd:
        openocd.write(BUSY, 1)
        board.wait_cycles(32_000)
        samples = {openocd.read(DWT_PCSR) for _ in range(50)}
    assert len(samples) > 5 and all(FLASH <= pc < FLASH + 0x200 for pc in samples)


@pytest.mark.parametrize("probe", PROBES)
def test_the_reset_line(elf, probe):
    with VirtualBoard(elf, probe) as board:
        with OpenOcd(board, commands=["reset_config srst_only srst_nogate"]) as openocd:
            openocd.tcl("adapter assert srst")
            assert board.cycles() == board.cycles()
            openocd.tcl("adapter deassert srst; reset halt")
            assert program_counter(openocd) == symbol(elf, "reset")


@pytest.mark.parametrize("device, script", [
    ("STM32F103RB", "stm32f1x"), ("STM32G474RE", "stm32g4x"), ("STM32F746ZG", "stm32f7x"),
    ("STM32H743ZI", "stm32h7x"), ("STM32L552ZE", "stm32l5x"), ("nRF52840", "nrf52")])
def test_vendor_scripts_examine_their_parts(device, script, tmp_path):
    elf = build_probe_target(tmp_path / "target.elf", cpu="cortex-m3")
    with VirtualBoard(elf, "stlink-v3", device=device) as board:
        with OpenOcd(board, f"target/{script}.cfg") as openocd:
            openocd.tcl("reset halt")
            assert program_counter(openocd) == symbol(elf, "reset")
            assert "Error" not in openocd.log


@pytest.mark.parametrize("probe, hla", DRIVERS)
def test_the_stm32f4_script_programs_flash(elf, probe, hla, tmp_path):
    update = build_probe_target(tmp_path / "update.elf", first_word=0x12345678)
    with VirtualBoard(elf, probe, device="STM32F407VG") as board:
        with OpenOcd(board, "target/stm32f4x.cfg", hla=hla) as openocd:
            openocd.tcl(f"program {update} verify reset")
            assert "device id = 0x" in openocd.log and "Error" not in openocd.log
            with connect_trace(openocd, 2_000_000) as stream:
                assert receive(stream, 50) == numbered_words(10, 0x12345678)


def test_gdb_loads_other_firmware_into_flash(elf):
    demo = FIRMWARE / "motor.elf"
    with VirtualBoard(elf, "stlink", device="STM32F407VG") as board:
        board.wait_cycles(100_000)
        with OpenOcd(board, "target/stm32f4x.cfg") as openocd:
            output = openocd.gdb(demo, "load", "compare-sections", "break main", "continue")
    assert "matched" in output and "MIS-MATCHED" not in output, output
    assert "Breakpoint 1, main" in output, output


def test_stm32f4_flash_erases_by_sector(elf):
    with VirtualBoard(elf, device="STM32F407VG") as board:
        with OpenOcd(board, "target/stm32f4x.cfg") as openocd:
            # Sector 4 is the 64 KiB from 0x10000.
            edges = [FLASH + offset for offset in (0xFFFC, 0x10000, 0x1FFFC, 0x20000)]
            openocd.tcl("reset halt")
            for address in edges:
                openocd.tcl(f"flash fillw {address} 0x5A5A5A5A 1")
            openocd.tcl("flash erase_sector 0 4 4")
            assert [board.read(a) for a in edges] == [0x5A5A5A5A, 2**32 - 1, 2**32 - 1, 0x5A5A5A5A]


@pytest.mark.parametrize("probe", PROBES)
def test_unplugging_and_plugging_in(elf, probe):
    with VirtualBoard(elf, probe) as board:
        with OpenOcd(board) as openocd:
            board.control("unplug")
            # The log, because OpenOCD's J-Link driver reports no failure to the caller.
            wait_until(lambda: re.search("NO_DEVICE|No such device|Polling.* failed|Fail",
                                         openocd.log), "OpenOCD to miss the probe")
        with pytest.raises(OpenOcdError):
            OpenOcd(board)
        board.control("plug")
        with OpenOcd(board) as openocd:
            assert openocd.read(CPUID) == board.read(CPUID)


@pytest.mark.parametrize("probe, fault, message", [
    ("cmsis-dap", "disconnect", "cannot read IDR"), ("jlink", "disconnect", "cannot read IDR"),
    ("stlink", "disconnect", "unable to connect to the target"),
    ("stlink", "deny", "LIBUSB_ERROR_ACCESS"), ("jlink", "deny", "LIBUSB_ERROR_ACCESS")])
def test_openocd_reports_a_missing_target_or_permission(elf, probe, fault, message):
    with VirtualBoard(elf, probe) as board:
        board.control(fault)
        with pytest.raises(OpenOcdError, match=message):
            OpenOcd(board)


@pytest.mark.parametrize("probe", PROBES)
def test_a_serial_number_picks_one_probe_and_only_once(elf, probe):
    with VirtualBoard(elf, probe, serial="111") as other, \
            VirtualBoard(elf, probe, serial="222") as board:
        board.write(SCRATCH, 222)
        with OpenOcd(board, commands=["adapter serial 222"], others=[other]) as openocd:
            assert openocd.read(SCRATCH) == 222
            for serial in 222, 333:
                with pytest.raises(OpenOcdError):
                    OpenOcd(board, commands=[f"adapter serial {serial}"], others=[other])
            assert openocd.read(SCRATCH) == 222


def test_the_board_never_runs_ahead_of_real_time(elf):
    start = time.monotonic()
    with VirtualBoard(elf, clock=8_000_000) as board:
        board.wait_cycles(2_000_000)
        assert board.cycles() <= 8_000_000 * (time.monotonic() - start)


def test_control_commands(elf, tmp_path):
    truth = tmp_path / "truth.json"
    with VirtualBoard(elf, flags=["--truth", truth, "--cycles", 160_000]) as board:
        wait_until(lambda: board.cycles() >= 160_000, "the cycle limit")
        assert 160_000 <= board.truth()["cycles"] < 160_020
        for line in ("frobnicate", "clock fast", "read 1", "read", "write 0x20000000",
                     "read 0x100000000", "read 0xF8000000", "truth", f"truth {tmp_path}/no/t"):
            with pytest.raises(RuntimeError):
                board.control(line)
        board.control("quit")
        assert board.process.wait(PATIENCE) == 0
        assert not board.socket.exists() and not board.control_path.exists()
    assert 160_000 <= json.loads(truth.read_text())["cycles"] < 160_020


def test_a_lock_up_is_reported_and_a_debugger_recovers_from_it(elf, capfd):
    with VirtualBoard(elf) as board, OpenOcd(board) as openocd:
        openocd.tcl("halt; reg pc 0xF0000000; resume")  # the firmware has no fault handler
        wait_until(lambda: "locked up" in capfd.readouterr().err, "the warning")
        openocd.tcl("reset halt")
        assert program_counter(openocd) == symbol(elf, "reset")


def test_the_reset_button_restarts_the_firmware(elf):
    with VirtualBoard(elf) as board:
        board.wait_cycles(1000)
        board.write(BUSY, 1)
        board.control("reset")
        wait_until(lambda: board.read(BUSY) == 0, "the firmware to clear its flag")


def test_a_control_write_meets_the_m7_lock_as_firmware_would(elf):
    with VirtualBoard(elf, core="cortex-m7") as board, OpenOcd(board):
        board.write(DWT_CTRL, 1)
        assert board.read(DWT_CTRL) & 1 == 0
        board.write(0xE0001FB0, 0xC5ACCE55)
        board.write(DWT_CTRL, 1)
        assert board.read(DWT_CTRL) & 1 == 1


def test_the_board_ends_with_its_parent(elf):
    with VirtualBoard(elf) as neighbour:
        path = neighbour.directory / "orphan"
        parent = ("import subprocess, sys; "
                  "subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE).stdout.readline()")
        # The board inherits stderr, so this returns only when the board has gone too.
        subprocess.run([sys.executable, "-c", parent, BOARD, elf, "--clock", "1M", "--probe-socket",
                        path], stderr=subprocess.PIPE, timeout=PATIENCE, check=True)
        assert not path.exists()


@pytest.mark.parametrize("flags, message", [
    (["--probe", "stlink-v9"], "choose from cmsis-dap, cmsis-dap-full-speed,"),
    (["--probe", "jlink", "--probe-serial", "ABC"], "digits"),
    (["--control", "x" * 200], "107 bytes"),
    (["--control", "precious"], "something is there already")])
def test_bad_flags_are_explained(elf, tmp_path, flags, message):
    (tmp_path / "precious").write_text("keep")
    result = subprocess.run([BOARD, elf, "--clock", "1M", "--probe-socket", "usb", *flags],
                            cwd=tmp_path, capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 2 and message in result.stderr
    assert os.listdir(tmp_path) == ["precious"]
    assert (tmp_path / "precious").read_text() == "keep"
