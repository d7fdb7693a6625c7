"""`record` and `demo` through the real OpenOCD, on the virtual board."""

import os
import signal

import pytest

from harness import FIRMWARE, holds, query, run, run_json, wait_for
from recording import Recorder, breaks, is_running, words
from virtual import DEMCR, DWT_CTRL, ITM_TCR, ITM_TER, VirtualBoard, probe_environment
from virtual_firmware import BUSY, LOOPS, build_probe_target

MOTOR = FIRMWARE / "motor.elf"
ACPR, SPPR, FFCR, DBGMCU_CR = 0xE0040010, 0xE00400F0, 0xE0040304, 0xE0042004
DWT_COMP0, DWT_FUNCTION0 = 0xE0001020, 0xE0001028
TRCENA, MON_EN = 1 << 24, 1 << 16


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.swodb"


@pytest.fixture(scope="module")
def ticker(tmp_path_factory):
    """Sleeps, and on each SysTick (16,000 cycles) sends the next number on port 1."""
    return build_probe_target(tmp_path_factory.mktemp("firmware") / "ticker.elf")


def recorder_on(board, out, *flags):
    kind = board.probe.removesuffix("-v3").removesuffix("-no-swo")
    return Recorder(out, "--probe", kind, *flags, env=board.environment)


def codes(result):
    return [note["code"] for note in result.get("notes", [])]


@pytest.mark.parametrize("probe, firmware, core", [
    ("stlink", "motor", "Cortex-M4"),
    ("jlink", "motor-m7", "Cortex-M7"),
    pytest.param("cmsis-dap", "motor-m33", "Cortex-M33", marks=pytest.mark.sanitized),
])
def test_the_demo_shows_every_source_without_loss(out, probe, firmware, core):
    result = run_json("demo", "--firmware", firmware, "--probe", f"virtual:{probe}", "-o", out,
                      "--duration", "1.5s")
    assert core in result["source"] and not codes(result)
    overview = query("overview", out)
    assert overview["lossless"] and overview["time_base"] == "cyccnt"
    assert overview["console_bytes"] and overview["data_samples"] and overview["exception_events"]
    assert abs(overview["pc_samples"]["count"] - overview["cycles"] / 4096) < 3 + (
        overview["cycles"] / 4096) * 0.05
    counters = query("dwt-counters", out)
    assert counters["reliable"]
    assert all(counters["counters"][name]["wraps"] for name in ("cpi", "exc", "sleep", "lsu"))
    assert result["mean_load"] == pytest.approx(overview["swo_load"]["value"], rel=0.1)
    data = query("data", out)
    assert data["watches"][0]["name"] == "motor_speed"
    assert {row["function"] for row in data["samples"]} == {"Reset_Handler", "SysTick_Handler"}


def test_counts_hold_the_boards_truth(out):
    """The board waits at reset until trace is on, and its clock stops at the limit."""
    flags = ["--halted", "--cycles", 2_000_000, "--fifo", 64]
    with VirtualBoard(MOTOR, "stlink", clock=4_000_000, flags=flags) as board:
        with recorder_on(board, out, "--clock", "4M", "--counters", "all", "--reset") as recorder:
            wait_for(lambda: board.cycles() == 2_000_000)
            recorder.stop()
        truth = board.truth()
    counters = query("dwt-counters", out)
    assert counters["reliable"] and holds(counters["cycles"], truth["cycles"])
    assert holds(counters["instructions"], truth["instructions"])
    for name in "cpi", "exc", "sleep", "lsu", "fold":
        assert holds(counters["counters"][name]["count"], truth[name]), name


@pytest.mark.parametrize("probe, firmware, flags", [
    pytest.param("stlink", "motor-m0plus", [], marks=pytest.mark.sanitized),
    ("cmsis-dap-no-swo", "motor", []),
    ("jlink", "motor", ["--data-path", "polling"]),
])
def test_the_profile_is_polled_where_it_must_be(out, probe, firmware, flags):
    elf = FIRMWARE / f"{firmware}.elf"
    core = "Cortex-M0+" if "m0" in firmware else "Cortex-M4"
    with VirtualBoard(elf, probe, core=core, clock=4_000_000) as board:
        with recorder_on(board, out, "--elf", elf, *flags) as recorder:
            recorder.wait_for_samples(300)
            assert "polled through the" in recorder.stop()["profile_line"]
    samples = query("overview", out)["pc_samples"]
    assert samples["source"] == "polling" and 0 < samples["asleep"] < samples["count"]
    assert "fir_filter" in [row["name"] for row in query("profile", out)["functions"]]


@pytest.mark.parametrize("probe, megahertz, pin_hz", [
    ("stlink", 168, 2e6), ("stlink-v3", 170, pytest.approx(170e6 / 15)),
    ("jlink", 48, 24e6), ("cmsis-dap", 8, 8e6),
])
def test_the_clock_is_measured_and_the_fastest_rate_agreed(out, ticker, probe, megahertz, pin_hz):
    """Spinning at 168 MHz, the board is far slower than real time."""
    with VirtualBoard(ticker, probe, clock=megahertz * 1_000_000) as board:
        board.wait_cycles(1000)
        board.write(BUSY, int(megahertz == 168))
        with recorder_on(board, out) as recorder:
            recorder.wait_for_samples()
            result = recorder.stop()
    assert (result["clock_hz"], result["swo_hz"]) == (megahertz * 1e6, pin_hz)
    assert result["breaks"] == 0
    numbers = words(out)
    assert numbers == list(range(numbers[0], numbers[-1] + 1))


def test_a_wrong_clock_is_corrected(out, ticker):
    with VirtualBoard(ticker, "stlink") as board:
        with recorder_on(board, out, "--clock", "72M") as recorder:
            recorder.wait_for_samples()
            result = recorder.stop()
    assert result["clock_hz"] == 16e6 and "wrong_clock" in codes(result)


def test_an_stlink_v2_stops_at_2_mbaud(out, ticker):
    with VirtualBoard(ticker, "stlink") as board:
        with recorder_on(board, out, "--clock", "16M", "--swo-freq", "4M") as recorder:
            error = recorder.finish(status=2)["error"]
        assert (board.read(DEMCR), board.read(ITM_TCR)) == (0, 0)
    assert "at most 2 MHz" in error["message"] and not out.exists()


def test_manchester_where_the_probe_offers_it(out, ticker):
    flags = ["--elf", ticker, "--protocol", "manchester", "-o", out, "--duration", "500ms"]
    error = run_json("record", "--probe", "virtual:stlink", *flags, status=2)["error"]
    assert error["code"] == "manchester_unsupported"
    run("record", "--probe", "virtual:cmsis-dap", *flags)
    assert words(out)[:3] == [0, 1, 2]


def test_it_neither_halts_nor_resets_and_undoes_its_writes(out, ticker):
    registers = [DEMCR, DBGMCU_CR, ITM_TCR, ITM_TER, DWT_COMP0, ACPR, SPPR, FFCR]
    with VirtualBoard(ticker, "stlink", device="STM32F407VG") as board:
        board.write(DEMCR, TRCENA | MON_EN)
        board.write(DBGMCU_CR, 6)
        board.write(DWT_COMP0, 0x20000100)
        board.wait_cycles(160_000)
        before, loops = [board.read(at) for at in registers], board.read(LOOPS)
        with recorder_on(board, out, "--watch", f"loops@{LOOPS:#x}", "--exceptions") as recorder:
            recorder.wait_until(lambda seen: seen["data_samples"])
            assert board.read(DBGMCU_CR) == 0x27 and board.read(DEMCR) == TRCENA | MON_EN
            assert "STM32F4" in recorder.stop()["source"]
        assert [board.read(at) for at in registers] == before
        assert board.read(DWT_CTRL) & 0x7F1FFF == 0 and board.read(DWT_FUNCTION0) & 0xFFF == 0
    assert query("data", out)["samples"][0]["value"] > loops


def test_profiling_off_leaves_the_firmwares_set_up_alone(out, ticker):
    with VirtualBoard(ticker, "jlink") as board:
        for address, value in (DEMCR, TRCENA), (ITM_TCR, 0x20001), (ITM_TER, 2):
            board.write(address, value)
        with recorder_on(board, out, "--profiling", "off", "--clock", "16M") as recorder:
            recorder.wait_until(lambda seen: seen["console_bytes"] > 100)
            assert board.read(ITM_TCR) & 0x7FFFFF == 0x20001 and board.read(ITM_TER) == 2
            assert board.read(DWT_CTRL) & 0x7FFFFF == 0
            recorder.stop()
    assert query("overview", out)["pc_samples"]["count"] == 0


def test_an_nrf52_divides_its_own_trace_clock(out, ticker):
    with VirtualBoard(ticker, "jlink", device="nRF52840", clock=64_000_000) as board:
        with recorder_on(board, out, "--swo-freq", "2M") as recorder:
            recorder.wait_for_samples()
            assert board.read(ACPR) == 15
            recorder.stop()
    overview = query("overview", out)
    assert overview["seconds"] == pytest.approx(overview["cycles"] / 64e6)


def test_an_stm32h7_has_its_swo_unit_and_funnel_programmed(out, ticker):
    with VirtualBoard(ticker, "stlink", device="STM32H743ZI") as board:
        with recorder_on(board, out) as recorder:
            recorder.wait_for_samples()
            assert (board.read(0x5C003010), board.read(0x5C0030F0)) == (7, 2)
            assert board.read(0x5C004000) & 1
            assert recorder.stop()["breaks"] == 0


def test_a_cortex_m7_has_its_dwt_unlocked_as_well_as_its_itm(out, ticker):
    with VirtualBoard(ticker, core="Cortex-M7") as board:
        with recorder_on(board, out, "--clock", "16M") as recorder:
            recorder.wait_for_samples()
            assert [board.read(unit + 0xFB4) & 2 for unit in (0xE0000000, 0xE0001000)] == [0, 0]


def test_a_clock_change_moves_the_divisor(out, ticker):
    with VirtualBoard(ticker, "stlink", clock=48_000_000) as board:
        with recorder_on(board, out, "--clock", "48M", "--swo-freq", "2M") as recorder:
            recorder.wait_for_samples()
            assert board.read(ACPR) == 23
            board.control("clock 72M")
            recorder.wait_for_log("from 48 MHz to 72 MHz")
            recorder.wait_for_samples()
            assert board.read(ACPR) == 35
            recorder.stop()
    assert breaks(out) == ["clock_change"]


def test_an_overwritten_set_up_is_reported_and_re_armed(out, ticker):
    with VirtualBoard(ticker) as board, recorder_on(board, out, "--clock", "16M") as recorder:
        recorder.wait_for_samples()
        board.write(DWT_CTRL, 0x400003FE)
        recorder.wait_for_log("CYCCNTENA is off, so no PC samples")
        recorder.wait_for_samples(300)
        recorder.stop()
    assert breaks(out) == ["overwritten"]


def test_the_reset_button_makes_a_break(out, ticker):
    with VirtualBoard(ticker, "stlink", device="STM32F407VG") as board:
        with recorder_on(board, out, "--clock", "16M") as recorder:
            recorder.wait_for_samples(300)
            board.control("reset")
            recorder.wait_for_log("was reset")
            recorder.wait_for_samples(300)
            recorder.stop()
    assert breaks(out) == ["reset"]
    assert words(out).count(1) == 2


@pytest.mark.parametrize("probe", ["stlink", "jlink", "cmsis-dap"])
def test_an_unplugged_probe_leaves_a_whole_recording(out, ticker, probe):
    flags = "--clock", "16M"
    with VirtualBoard(ticker, probe) as board, recorder_on(board, out, *flags) as recorder:
        count = recorder.wait_for_samples()["pc_samples"]["count"]
        openocd = recorder.children()["openocd"]
        board.control("unplug")
        assert recorder.finish(status=3)["error"]["code"] == "probe_lost"
    assert query("overview", out)["pc_samples"]["count"] >= count
    assert breaks(out) == ["probe_lost"] and query("overview", out)["cut_short"]
    assert not is_running(openocd)


def test_a_killed_openocd_leaves_a_whole_recording(out):
    with Recorder(out, "--probe", "virtual", "--elf", MOTOR) as recorder:
        count = recorder.wait_for_samples()["pc_samples"]["count"]
        os.kill(recorder.children()["openocd"], signal.SIGKILL)
        assert recorder.finish(status=3)["error"]["code"] == "probe_lost"
    assert query("overview", out)["pc_samples"]["count"] >= count


def test_nothing_outlives_kill_9(out, tmp_path):
    (scratch := tmp_path / "t").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    with Recorder(out, "--probe", "virtual", "--elf", MOTOR, env=environment) as recorder:
        count = recorder.wait_for_samples()["pc_samples"]["count"]
        children = recorder.children()
    assert set(children) == {"openocd", "swoscope-board"}
    wait_for(lambda: not any(map(is_running, children.values())))
    assert query("overview", out)["pc_samples"]["count"] >= count
    assert query("overview", out)["cut_short"] and not list(scratch.iterdir())


def test_an_unwired_pin_exits_3_and_points_to_doctor(out, ticker):
    with VirtualBoard(ticker, "stlink") as board:
        board.control("unwire")
        with recorder_on(board, out, "--clock", "16M", "--duration", "300ms") as recorder:
            error = recorder.finish(status=3)["error"]
    assert error["code"] == "no_data" and "doctor" in error["hint"]
    assert not out.exists()


@pytest.mark.parametrize("probe", ["stlink", "jlink", "cmsis-dap"])
@pytest.mark.parametrize("fault, code", [
    ("unplug", "no_probe"), ("deny", "usb_permission"), ("disconnect", "no_target")])
def test_a_probe_that_will_not_attach_says_why(out, ticker, probe, fault, code):
    with VirtualBoard(ticker, probe) as board:
        board.control(fault)
        with recorder_on(board, out) as recorder:
            assert recorder.finish(status=3)["error"]["code"] == code


@pytest.mark.parametrize("probe, serial", [("jlink", "900000002"), ("cmsis-dap", 'a "[exit]" $b')])
def test_serial_picks_one_probe_of_several(out, ticker, probe, serial):
    with VirtualBoard(ticker, probe) as first:
        with VirtualBoard(ticker, probe, core="Cortex-M7", serial=serial) as second:
            result = run_json("record", "--probe", probe, "--serial", serial, "--clock", "16M",
                              "-o", out, "--duration", "300ms",
                              env=probe_environment(first, second))
    assert "Cortex-M7" in result["source"]


def fake_openocd(folder, script):
    (path := folder / "openocd").write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_jlink_serial_that_is_not_on_usb_never_reaches_openocd(out, tmp_path):
    openocd = fake_openocd(tmp_path, f"touch {tmp_path}/started")
    error = run_json("record", "--probe", "jlink", "--serial", "1", "--openocd-path", openocd, "-o",
                     out, status=3)["error"]
    assert error["code"] == "no_probe" and not (tmp_path / "started").exists()


def test_the_demo_takes_no_other_probe_for_its_own(out, ticker, tmp_path):
    """This OpenOCD sees another bus, where a board plays the user's own."""
    with VirtualBoard(ticker) as board:
        openocd = fake_openocd(tmp_path, f'SWOSCOPE_PROBE_SOCKET={board.socket} exec openocd "$@"')
        error = run_json("demo", "--openocd-path", openocd, "-o", out, "--duration", "300ms",
                         status=3)["error"]
    assert "did not load the virtual probe" in error["message"]


def test_a_missing_or_old_openocd_is_named(out, tmp_path):
    flags = ["record", "--probe", "stlink", "--openocd-path", tmp_path, "-o", out]
    assert run_json(*flags, status=3)["error"]["code"] == "no_openocd"
    fake_openocd(tmp_path, "echo Open On-Chip Debugger 0.10.0; exit 1")
    assert run_json(*flags, status=3)["error"]["code"] == "openocd_too_old"


@pytest.mark.parametrize("script", [
    None,
    "source [find target/stm32f4x.cfg]",
    "source [find interface/stlink.cfg]\ntransport select hla_swd\n"
    "source [find target/stm32f4x.cfg]",
])
def test_flash_then_record_from_the_first_instruction(out, ticker, tmp_path, script):
    elf = build_probe_target(tmp_path / "new [exit] $x.elf", first_word=7000)
    (config := tmp_path / "my {board.cfg").write_text(script or "")
    flags = ["--flash", "--elf", elf, *(["--openocd-config", config] if script else [])]
    with VirtualBoard(ticker, "stlink", device="STM32F407VG") as board:
        with recorder_on(board, out, "--clock", "16M", *flags) as recorder:
            recorder.wait_for_samples()
            assert recorder.stop()["breaks"] == 0
    assert words(out)[:2] == [7000, 7001]
