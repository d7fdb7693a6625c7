"""Tasks and RTT text from a live target, through OpenOCD and a virtual probe."""

import subprocess

import pytest

from harness import FIRMWARE, SWOSCOPE, query, run, run_json, wait_for
from task_truth import DEMO_TASKS, Schedule, build, whole_runs
from virtual import ITM_TCR, OpenOcd, VirtualBoard, stop
from virtual_firmware import symbol

TASKS = FIRMWARE / "tasks.elf"
CLOCK = 4_000_000
HOOK_CYCLES = 400  # from the record of a switch until the task resumes, at most


def flags_for(path, source, *more):
    return ["record", "--probe", "cmsis-dap", "--clock", CLOCK, "--trace-source", source,
            "-o", path, "--force", *more]


def record_until(board, path, source, enough, *flags):
    """Records until enough(path) holds."""
    def ready():
        assert process.poll() is None, process.stderr.read()
        readable = run("query", "overview", "--recording", path, status=None).returncode == 0
        return readable and enough(path)

    with subprocess.Popen([SWOSCOPE, *map(str, flags_for(path, source, *flags))], text=True,
                          env=board.environment, stdout=subprocess.DEVNULL,
                          stderr=subprocess.PIPE) as process:
        try:
            wait_for(ready)
        finally:
            stop(process)
        assert process.returncode == 0, process.stderr.read()
    return path


def switches(count):
    return lambda path: query("tasks", path)["switches"] > count


def match(runs, schedule):
    """Where the recorded runs lie among the board's, every one of them to within the hook."""
    def fits(at):
        return all(name == task and abs(cycles - (end - begin)) < HOOK_CYCLES
                   for (name, _, cycles), (task, begin, end) in zip(runs, schedule.runs[at:]))

    return [at for at in range(len(schedule.runs) - len(runs)) if fits(at)]


@pytest.mark.parametrize("core, source, named", [
    ("m4", "swo", True), ("m4", "rtt", True), ("m4", "ram", False), ("m0plus", "rtt", False)])
def test_a_late_host_gets_names_and_times_that_match_the_board(tmp_path, core, source, named):
    elf = TASKS if core == "m4" else FIRMWARE / f"tasks-{core}.elf"
    events = tmp_path / "events.csv"
    with VirtualBoard(elf, core=core, clock=CLOCK, flags=["--events", events]) as board:
        board.wait_cycles(500_000)
        path = record_until(board, tmp_path / "live.swodb", source, switches(200),
                            *(["--elf", elf] if named else []))
        board.wait_cycles(200_000)
    view = query("tasks", path, "--events")
    assert sorted(task["name"] for task in view["tasks"]) == sorted(DEMO_TASKS)
    assert view["gaps"] == view["dropped"] == 0 and not view["post_mortem"]

    schedule, runs = Schedule(elf, events), whole_runs(view["events"])[1:-1]
    assert match(runs, schedule)
    truth = schedule.cycles()
    for task in view["tasks"]:
        share = truth[task["name"]] / sum(truth.values())
        assert task["share"]["value"] == pytest.approx(share, abs=0.025)
    overview = query("overview", path)
    assert overview["pc_samples"]["source"] == ("swo" if source == "swo" else "polling")
    if core == "m4":
        assert 0 < runs[0][1] and runs[-1][1] < overview["cycles"] and view["coverage"] > 0.7
    if source == "rtt":
        assert query("console", path)["lines"][0]["text"] == "setpoint 19 C"


@pytest.mark.parametrize("name, source, verdict", [
    ("tasks", "swo", "agree"), ("busy-wait", "swo", "idle_awake"),
    ("tasks", "rtt", "agree"), ("busy-wait", "ram", "idle_awake")])
def test_the_demos(tmp_path, name, source, verdict):
    path = tmp_path / "demo.swodb"
    run("demo", "--firmware", name, "--trace-source", source, "-o", path, "--duration", "1.5")
    view = query("tasks", path)
    assert len(view["tasks"]) == 4 and view["load_verdict"] == verdict
    assert (view["cpu_load"]["value"] is not None) == (source == "swo")


def test_the_recorder_opens_its_own_port_with_profiling_off(tmp_path):
    with VirtualBoard(TASKS, clock=CLOCK) as board:
        path = record_until(board, tmp_path / "off.swodb", "swo", switches(20),
                            "--profiling", "off", "--elf", TASKS)
        wait_for(lambda: board.read(ITM_TCR) & 1 == 0)
    assert query("overview", path)["pc_samples"]["count"] == 0


def test_the_pins_sources_are_refused(tmp_path):
    error = run_json("demo", "--firmware", "tasks", "--trace-source", "rtt", "--exceptions",
                     "-o", tmp_path / "no.swodb", "--duration", "1", status=2)["error"]
    assert error["code"] == "needs_swo"


def test_a_reset_is_a_gap_and_the_tasks_come_back(tmp_path):
    def reset_then_more(path):
        count = query("tasks", path)["switches"]
        if count > 20 and not before:
            before.append(count)
            board.control("reset")
        return before and query("tasks", path)["gaps"] and count > before[0] + 150

    before = []
    with VirtualBoard(TASKS, clock=CLOCK) as board:
        path = record_until(board, tmp_path / "reset.swodb", "rtt", reset_then_more, "--elf", TASKS)
    view = query("tasks", path)
    assert max(task["longest_cycles"]["value"] for task in view["tasks"]) < 40_000  # one tick


@pytest.mark.parametrize("source, counted", [("rtt", "dropped"), ("ram", "overwritten_words")])
def test_a_ring_that_overflows_gives_gaps_and_no_invented_slices(tmp_path, source, counted):
    elf = build(tmp_path / "flood.elf", "cases.c", "-DCASE=endless_flood")
    with VirtualBoard(elf, clock=16_000_000) as board:
        path = record_until(board, tmp_path / "flood.swodb", source,
                            lambda path: (seen := query("tasks", path))["gaps"] > 3
                            and seen["switches"] > 200, "--elf", elf)
    view = query("tasks", path, "--events")
    assert view[counted] > 0 and view["busy"]["quality"] == "lower_bound"
    ids = {task["name"]: task["id"] for task in view["tasks"]}
    runs = whole_runs(view["events"])
    pairs = [(this, following) for this, following in zip(runs, runs[1:]) if this and following]
    assert len(pairs) > 100
    assert all((ids[following[0]] - ids[this[0]]) % 5 == 1 for this, following in pairs)


def test_what_led_to_a_crash_is_read_afterwards(tmp_path):
    elf, path = build(tmp_path / "crash.elf", "cases.c", "-DCASE=crash"), tmp_path / "crash.swodb"
    with VirtualBoard(elf) as board:
        wait_for(lambda: board.read(symbol(elf, "finished")))
        run(*flags_for(path, "ram", "--duration", "0.2"), env=board.environment)
    view = query("tasks", path, "--events")
    assert view["post_mortem"] and view["last_task"] == "doomed"
    assert (view["events"][-1]["text"], view["events"][-1]["task"]) == ("last words", "doomed")
    shares = {task["name"]: task["share"]["value"] for task in view["tasks"]}
    assert shares["steady"] == pytest.approx(0.72, abs=0.04) and view["switches"] > 490
    assert query("overview", path)["cycles"] >= view["covered_cycles"]


def test_a_halted_target_gives_its_history(tmp_path):
    path = tmp_path / "halted.swodb"
    with VirtualBoard(TASKS, clock=CLOCK) as board, OpenOcd(board) as openocd:
        board.wait_cycles(1_000_000)
        openocd.tcl("halt")
        run("record", "--openocd", f"127.0.0.1:{openocd.tcl_port}", "--clock", CLOCK,
            "--elf", TASKS, "--trace-source", "ram", "--duration", "0.2", "-o", path)
        assert board.read(0xE000EDF0) & 1 << 17
    view = query("tasks", path)
    assert view["post_mortem"] and view["covered_cycles"] > 900_000
    assert sorted(task["name"] for task in view["tasks"]) == sorted(DEMO_TASKS)


def test_any_firmwares_rtt_text_reaches_the_console(tmp_path):
    elf = build(tmp_path / "text.elf", "plain_rtt.c", recorder=False)
    with VirtualBoard(elf, clock=CLOCK) as board:
        path = record_until(board, tmp_path / "text.swodb", "rtt",
                            lambda path: len(query("console", path)["lines"]) > 100)
    lines = query("console", path)["lines"]
    numbered = [line["text"] for line in lines if line["port"] == 0][:-1]
    assert numbered == [f"line {number}" for number in range(len(numbered))]
    assert [line["text"] for line in lines if line["port"] == 2] == ["ready"]
    assert [(stream["number"], stream["name"]) for stream in query("overview", path)["streams"]
            if stream["carrier"] == "rtt"] == [(0, "Terminal"), (2, None)]


@pytest.mark.parametrize("source, block, offset, value, code, words", [
    ("rtt", "_SEGGER_RTT", 16, 0x10000, "rtt_corrupt", "65536 up"),
    ("rtt", "_SEGGER_RTT", 24 + 16, 9999, "rtt_corrupt", "read offset 9999"),
    ("rtt", "_SEGGER_RTT", 0, 0xDEAD, "rtt_not_found", "lacks its id"),
    ("ram", "swoscope_ring", 20, 1000, "ring_corrupt", "1000 words")])
def test_a_corrupt_control_block_gets_a_clear_error(tmp_path, source, block, offset, value, code,
                                                    words):
    with VirtualBoard(TASKS, clock=CLOCK) as board:
        board.wait_cycles(50_000)
        board.write(symbol(TASKS, block) + offset, value)
        flags = flags_for(tmp_path / "bad.swodb", source, "--elf", TASKS, "--duration", 0.2)
        error = run_json(*flags, status=2, env=board.environment)["error"]
    assert error["code"] == code and words in error["message"] and error["hint"]
    assert f"{symbol(TASKS, block):#010x}" in error["message"]
