"""`swoscope doctor` names each fault that the virtual board can be given, and no other."""

import socket

import pytest

from harness import FIRMWARE, ROOT, run, run_json
from virtual import DEMCR, DWT_CTRL, ITM_TCR, ITM_TER, OpenOcd, VirtualBoard, free_port

ACPR, SPPR, FFCR, DBGMCU_CR = 0xE0040010, 0xE00400F0, 0xE0040304, 0xE0042004
CLOCK = 8_000_000
# What firmware that sets trace up by itself writes, for 2 Mbaud.
OWN_SETUP = {DEMCR: 1 << 24, DBGMCU_CR: 0x20, SPPR: 2, ACPR: 3, FFCR: 0x100, ITM_TCR: 0x10001,
             ITM_TER: 1}


def make_board(elf="motor", probe="stlink", device="STM32G474"):
    return VirtualBoard(FIRMWARE / f"{elf}.elf", probe, device=device, clock=CLOCK)


def examine(*flags, **options):
    """Returns the result, and the text of each fault by its id."""
    done = run_json("doctor", *flags, **options)
    faults = {c["id"]: f"{c['finding']} {c['fix']}" for c in done["checks"] if not c["ok"]}
    assert all(check["finding"] and (check["ok"] or check["fix"]) for check in done["checks"])
    return done, faults


def faults_of(board, *flags):
    kind = "cmsis-dap" if board.probe.startswith("cmsis-dap") else board.probe
    return examine("--probe", kind, *flags, status=1, env=board.environment)[1]


def set_up(board, registers):
    for address, value in registers.items():
        board.write(address, value)


@pytest.mark.parametrize("elf, probe, device", [
    ("motor", "stlink", "STM32G474"), ("motor-m7", "cmsis-dap", "STM32H743"),
    ("motor-m33", "jlink", "STM32U575")])
def test_unmodified_firmware_is_healthy_and_left_as_it_was(elf, probe, device):
    with make_board(elf, probe, device) as board:
        result, _ = examine("--probe", probe, env=board.environment)
        assert (board.read(ITM_TCR), board.read(DWT_CTRL) & 0xFFFFFF) == (0, 0)
    assert "pin" in [check["id"] for check in result["checks"]]
    if device != "STM32H743":  # whose pin cannot vouch for the core's clock
        assert result["measured_clock_hz"] == pytest.approx(CLOCK, rel=0.02)


@pytest.mark.parametrize("command, fault, words", [
    ("unplug", "probe", "no ST-Link"), ("deny", "usb_permission", "udev"),
    ("disconnect", "target", "SWDIO"), ("unwire", "pin", "PB3")])
def test_a_fault_on_the_way_to_the_pin(command, fault, words):
    with make_board() as board:
        board.control(command)
        faults = faults_of(board)
    assert list(faults) == [fault] and words in faults[fault]


def test_a_wrong_clock_comes_with_the_right_one():
    with make_board() as board:
        faults = faults_of(board, "--clock", "48M")
    assert list(faults) == ["clock"] and f"--clock {CLOCK}" in faults["clock"]


def test_the_firmware_s_own_set_up_is_judged():
    with make_board() as board:
        set_up(board, OWN_SETUP)
        examine("--probe", "stlink", "--swo-freq", "2M", env=board.environment)
        set_up(board, {DBGMCU_CR: 0, FFCR: 0x102, ACPR: 23})
        faults = faults_of(board, "--swo-freq", "2M")
    assert set(faults) == {"vendor_pin", "formatter", "pin_rate"}
    assert "TRACE_IOEN" in faults["vendor_pin"] and "0xE0042004" in faults["vendor_pin"]
    assert "a clock of 48 MHz" in faults["pin_rate"] and "ACPR to 3" in faults["pin_rate"]


def test_firmware_that_forgets_the_m7_s_lock():
    with make_board("motor-m7", device="STM32F746") as board:
        set_up(board, OWN_SETUP)
        faults = faults_of(board)
    assert list(faults) == ["lock"] and "0xC5ACCE55" in faults["lock"]


def test_a_core_without_trace_is_no_fault_once_the_pin_is_not_wanted():
    with make_board("motor-m0plus", device="STM32G071") as board:
        faults = faults_of(board)
        examine("--probe", "stlink", "--data-path", "polling", env=board.environment)
    assert list(faults) == ["core_trace"] and "--data-path polling" in faults["core_trace"]


def test_a_probe_without_trace():
    with make_board(probe="cmsis-dap-no-swo") as board:
        assert list(faults_of(board)) == ["probe_trace"]


def test_a_halted_core_and_a_refused_setting_on_a_shared_server():
    with make_board() as board, OpenOcd(board) as openocd:
        openocd.tcl("halt")
        _, faults = examine("--openocd", f"127.0.0.1:{openocd.tcl_port}", "--counters", "cyc",
                            "--pc-interval", 16384, status=1)
    assert list(faults) == ["core_state", "settings"]


def test_openocd_missing_or_too_old(tmp_path):
    flags = ("--probe", "stlink", "--openocd-path", tmp_path / "openocd")
    assert "Install" in examine(*flags, status=1)[1]["openocd"]
    (tmp_path / "openocd").write_text("#!/bin/sh\necho 'Open On-Chip Debugger 0.10.0'\nexit 1\n")
    (tmp_path / "openocd").chmod(0o755)
    assert "too old" in examine(*flags, status=1)[1]["openocd"]


def test_a_server_that_is_not_there():
    assert list(examine("--openocd", f"127.0.0.1:{free_port()}", status=1)[1]) == ["server"]


def test_a_silent_stream():
    with socket.create_server(("127.0.0.1", 0)) as server:
        _, faults = examine("--swo", f"tcp://127.0.0.1:{server.getsockname()[1]}", status=1)
    assert list(faults) == ["pin"]


@pytest.mark.sanitized
def test_a_stream_or_a_file_is_judged_by_its_bytes(tmp_path):
    examine("--swo", "-", stdin=b"\x01H\x01i\x01\n" * 50)
    (tmp_path / "log").write_text("Hello from the firmware\n" * 20)
    assert "already_decoded" in examine(tmp_path / "log", status=1)[1]
    assert "FAULT" in run("doctor", tmp_path / "log", status=1).stdout


def test_with_no_flags_it_asks_for_a_probe():
    assert list(examine(status=1)[1]) == ["probe"]


def test_through_segger_s_server():
    with make_board(probe="jlink") as board:
        flags = ("--probe", "jlink", "--jlink-path", ROOT / "tests" / "e2e" / "jlink_server")
        result, _ = examine(*flags, env=board.environment)
    assert result["measured_clock_hz"] == pytest.approx(CLOCK, rel=0.02)
