"""A capture keeps time by the virtual board, however slowly the host runs it."""

import signal
import time

from harness import FIRMWARE, query, run
from recording import Recorder
from virtual import VirtualBoard

MOTOR = FIRMWARE / "motor.elf"


def test_a_duration_is_the_target_s(tmp_path):
    """At 168 MHz the board runs slower than the host's clock."""
    run("record", "--probe", "virtual:stlink", "--elf", MOTOR, "--clock", "168M",
        "--duration", "150ms", "-o", tmp_path / "run.swodb")
    assert 0.15 <= query("overview", tmp_path / "run.swodb")["seconds"] < 0.3


def test_a_host_that_stalls_the_board_costs_no_time(tmp_path):
    with VirtualBoard(MOTOR, probe="stlink", clock=4_000_000) as board:
        with Recorder(tmp_path / "run.swodb", "--probe", "stlink", "--clock", "4M",
                      "--duration", "1s", env=board.environment) as recorder:
            recorder.wait_for_log("Recording from")
            board.process.send_signal(signal.SIGSTOP)
            time.sleep(0.7)
            board.process.send_signal(signal.SIGCONT)
            assert recorder.finish()["breaks"] == 0
    assert 1 <= query("overview", tmp_path / "run.swodb")["seconds"] < 1.3
