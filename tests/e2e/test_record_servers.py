"""`record` on a server that is not our own OpenOCD: a shared one, a GDB port, and SEGGER's."""

import socket
from pathlib import Path

import pytest

from harness import query, run_json
from recording import Recorder, breaks, is_running, words
from virtual import ITM_TCR, OpenOcd, VirtualBoard
from virtual_firmware import BUSY, LOOPS, build_probe_target

STAND_IN = Path(__file__).parent / "jlink_server"
ACPR, DWT_FUNCTION0, DHCSR, AIRCR = 0xE0040010, 0xE0001028, 0xE000EDF0, 0xE000ED0C
S_HALT = 1 << 17
WATCH = f"loops@{LOOPS:#x}"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run.swodb"


@pytest.fixture(scope="module")
def ticker(tmp_path_factory):
    return build_probe_target(tmp_path_factory.mktemp("firmware") / "ticker.elf")


@pytest.fixture
def openocd(ticker):
    with VirtualBoard(ticker, "stlink") as board, OpenOcd(board) as server:
        yield server


def sharing(openocd, out, *flags):
    return Recorder(out, "--openocd", f"127.0.0.1:{openocd.tcl_port}", *flags)


def tpiu_state(openocd):
    options = "protocol", "traceclk", "pin-freq", "formatter", "output"
    return [openocd.tcl("tpiu names"), *(openocd.tcl(f"chip.tpiu cget -{o}") for o in options)]


@pytest.mark.sanitized
def test_a_shared_openocd_serves_gdb_meanwhile_and_is_left_as_found(out, openocd, ticker):
    before = tpiu_state(openocd), openocd.read(ITM_TCR)
    with sharing(openocd, out) as recorder:
        recorder.wait_for_samples()
        assert "Breakpoint 1," in openocd.gdb(ticker, "break tick", "continue", "delete",
                                              "monitor resume", "detach")
        recorder.wait_for_samples()
        result = recorder.stop()
    assert (result["clock_hz"], result["breaks"]) == (16e6, 0)
    assert (tpiu_state(openocd), openocd.read(ITM_TCR)) == before
    assert openocd.tcl("chip.cpu curstate") == "running"
    assert len(openocd.lines) < 100, "our polling must not fill its log"


def test_an_open_trace_port_is_joined_and_stays_open(out, openocd):
    port = openocd.start_trace(1_000_000)
    with socket.create_connection(("127.0.0.1", port), 60) as other:
        with sharing(openocd, out) as recorder:
            recorder.wait_for_samples()
            result = recorder.stop()
        assert (result["clock_hz"], result["swo_hz"]) == (16e6, 1e6)
        assert other.recv(1)
    assert openocd.tcl("chip.tpiu cget -output") == f":{port}" and openocd.read(ACPR) == 15


@pytest.mark.parametrize("reset", [
    lambda openocd: openocd.board.control("reset"),
    lambda openocd: openocd.board.write(AIRCR, 0x05FA0004),
    lambda openocd: openocd.tcl("reset run"),
], ids=["button", "firmware", "debugger"])
def test_a_reset_is_noticed_though_openocd_takes_the_flag(out, openocd, reset):
    with sharing(openocd, out, "--clock", "16M") as recorder:
        recorder.wait_for_samples(300)
        reset(openocd)
        recorder.wait_for_log("re-arming")
        recorder.wait_for_samples(300)
        recorder.stop()
    assert set(breaks(out)) == {"reset"}


def test_a_slow_probe_adds_no_time_in_which_the_counters_were_off(out, ticker):
    """The ticker wakes for under 160 cycles in 16,000. Here a write takes 120,000 cycles."""
    with VirtualBoard(ticker, clock=4_000_000) as board, OpenOcd(board) as openocd:
        with sharing(openocd, out, "--clock", "4M", "--counters", "sleep") as recorder:
            recorder.wait_until(lambda seen: seen["console_bytes"])
            openocd.tcl("rename write_memory quick_write; "
                        "proc write_memory args {quick_write {*}$args; sleep 30}")
            recorder.stop()
    counters = query("dwt-counters", out)
    assert counters["reliable"] and counters["cpu_load"]["high"] < 0.01


def test_a_jlink_unplugged_under_a_shared_openocd_is_noticed(out, ticker):
    """OpenOCD's J-Link driver goes on reporting success, and we cannot see its log."""
    with VirtualBoard(ticker, "jlink") as board, OpenOcd(board) as openocd:
        with sharing(openocd, out, "--clock", "16M") as recorder:
            recorder.wait_for_samples()
            board.control("unplug")
            assert recorder.finish(status=3)["error"]["code"] == "probe_lost"
    assert breaks(out) == ["probe_lost"]


def test_a_shared_openocd_that_dies_leaves_a_whole_recording(out, openocd):
    with sharing(openocd, out, "--clock", "16M") as recorder:
        count = recorder.wait_for_samples()["pc_samples"]["count"]
        openocd.process.kill()
        assert recorder.finish(status=3)["error"]["code"] == "probe_lost"
    assert query("overview", out)["pc_samples"]["count"] >= count


def test_a_watch_is_refused_while_gdb_holds_its_comparator(out, openocd):
    openocd.tcl(f"halt; wp {BUSY} 4 w; resume")
    with sharing(openocd, out, "--watch", WATCH) as recorder:
        assert recorder.finish(status=2)["error"]["code"] == "comparator_busy"
    assert openocd.read(DWT_FUNCTION0) & 0xF == 6


def test_a_watchpoint_set_later_wins_the_comparator(out, openocd):
    flags = "--clock", "16M", "--watch", WATCH, "--pc-interval", 16384
    with sharing(openocd, out, *flags) as recorder:
        recorder.wait_until(lambda seen: seen["data_samples"])
        openocd.tcl(f"halt; wp {BUSY} 4 w; resume")
        recorder.wait_for_log("loops is no longer watched")
        recorder.wait_for_samples(300)
        recorder.stop()
    assert openocd.read(DWT_FUNCTION0) & 0xF == 6


@pytest.mark.sanitized
@pytest.mark.parametrize("flags", [["--swo-freq", "1M"], ["--clock", "16M", "--reset"]])
def test_any_gdb_server_with_its_trace_port(out, openocd, flags):
    port = openocd.start_trace(1_000_000)
    with Recorder(out, "--gdb", f"127.0.0.1:{openocd.gdb_port}", "--swo", f"tcp://127.0.0.1:{port}",
                  *flags) as recorder:
        recorder.wait_for_samples()
        result = recorder.stop()
    assert (result["clock_hz"], result["swo_hz"], result["breaks"]) == (16e6, 1e6, 0)
    assert query("overview", out)["lossless"]
    assert not openocd.read(DHCSR) & S_HALT


def test_a_gdb_server_alone_gives_a_polled_profile(out, openocd):
    with Recorder(out, "--gdb", f"127.0.0.1:{openocd.gdb_port}", "--clock", "16M") as recorder:
        assert recorder.wait_for_samples()["pc_samples"]["source"] == "polling"


@pytest.mark.parametrize("found_by", ["flag", "path"])
def test_seggers_server_stand_in(out, ticker, tmp_path, found_by):
    flags = ["--jlink-path", STAND_IN] if found_by == "flag" else []
    with VirtualBoard(ticker, "jlink") as board:
        environment = {**board.environment, "JLINK_STAND_IN_LOG": str(tmp_path / "packets")}
        if not flags:
            (tmp_path / "dirname").symlink_to("/usr/bin/dirname")
            environment["PATH"] = f"{STAND_IN}:{tmp_path}"
        with Recorder(out, "--probe", "jlink", *flags, env=environment) as recorder:
            recorder.wait_for_samples()
            server, = recorder.children().values()
            result = recorder.stop()
        assert board.read(ITM_TCR) == 0
    assert "SEGGER" in result["source"] and result["clock_hz"] == 16e6
    assert query("overview", out)["lossless"] and words(out)[:2] == [0, 1]
    assert "-nohalt" in (tmp_path / "packets").read_text() and not is_running(server)


def test_a_folder_without_seggers_server_is_named(out, tmp_path):
    error = run_json("record", "--probe", "jlink", "--jlink-path", tmp_path, "-o", out, status=3)
    assert str(tmp_path) in error["error"]["message"]
