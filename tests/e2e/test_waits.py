"""Why tasks waited, in the demos on the virtual board alone. The board's log tells the tasks apart
by their stacks, and knows nothing of the recorder."""

import gzip
import json
from pathlib import Path

import pytest

from harness import FIRMWARE, holds, import_bytes, query, run, run_json
from task_truth import DEMO, EXCEPTIONS, Schedule, build, run_alone

INVERSION, DEADLOCK = FIRMWARE / "inversion.elf", FIRMWARE / "deadlock.elf"
TASKS = ["control", "display", "logger", "idle"]  # in the order of their stacks
MILLISECOND = 4000
# From a hook to the exception that it leads to, or from the tick's entry to its hook.
HOOK_CYCLES = 400


def by_name(rows):
    return {row["name"]: row for row in rows}


def record(folder, elf, skipped=0, **board):
    stream, events = run_alone(folder, elf, **board)
    flags = "--elf", elf, "--clock", "4M", "--timestamps", "1"
    return import_bytes(folder, stream[int(skipped * len(stream)):], *flags), events


def build_demo(folder, *flags):
    return build(folder / "demo.elf", DEMO / "inversion.c", DEMO / "scheduler.c", "-DTICK_HZ=1000",
                 "-DSWOSCOPE_ANNOUNCE_CYCLES=200000", "-O2", *flags)


@pytest.fixture(scope="module")
def inverted(tmp_path_factory):
    recording, events = record(tmp_path_factory.mktemp("inverted"), INVERSION, dwt=EXCEPTIONS,
                               cycles=700 * MILLISECOND)
    return recording, Schedule(INVERSION, events, TASKS)


def inversions_on_the_board(schedule):
    """Control gives way at once to the display, and runs again right after the logger."""
    runs = schedule.runs
    return [(first[2], fourth[1], second[2] - second[1])
            for first, second, third, fourth in zip(runs, runs[1:], runs[2:], runs[3:])
            if [first[0], second[0], third[0], fourth[0]] == [*TASKS[:3], "control"]
            and first[2] - first[1] < 2 * HOOK_CYCLES]


@pytest.mark.sanitized
def test_each_inversion_that_the_board_ran_is_found(inverted):
    recording, schedule = inverted
    view, truths = query("waits", recording), inversions_on_the_board(schedule)
    assert view["inversion_count"]["quality"] == "exact"
    assert view["inversion_count"]["value"] == len(view["inversions"]) == len(truths) == 3
    for row, (begin, end, instead) in zip(sorted(view["inversions"], key=lambda row: row["cycle"]),
                                          truths):
        assert [row[key] for key in ("task", "object", "holder", "ran_instead")] == [
            "control", "bus", "logger", "display"]
        assert 0 < begin - row["cycle"] < HOOK_CYCLES
        assert row["cycles"]["value"] == pytest.approx(end - begin, abs=HOOK_CYCLES)
        assert row["instead_cycles"]["value"] == pytest.approx(instead, abs=20)
    overview = query("overview", recording)
    assert not overview["incidents"]
    [told] = overview["inversions"]
    assert view["inversions"][0]["text"] in told["text"]
    assert "semaphore bus, which logger held" in " ".join(
        run("query", "waits", "--recording", recording).stdout.split())


def test_the_worst_response_is_accounted_for(inverted):
    recording, schedule = inverted
    worst = query("waits", recording, "--task", "control")["worst"][0]
    begin, length = worst["cycle"], worst["cycles"]["value"]
    assert worst["kind"] == "response" and length > 5 * MILLISECOND
    parts = by_name(worst["spent"])
    truth = schedule.cycles(begin, begin + length, with_handlers=False)
    for task in TASKS[:3]:
        assert holds(parts[task]["cycles"], truth[task]), task
        assert parts[task]["cycles"]["value"] == pytest.approx(truth[task], abs=HOOK_CYCLES)
    handlers = parts["SysTick"]["cycles"]["value"] + parts["PendSV"]["cycles"]["value"]
    assert handlers == pytest.approx(length - sum(truth.values()), abs=HOOK_CYCLES)
    assert [(row["name"], row["holder"]) for row in worst["blocked_on"]] == [("bus", "logger")]
    assert sum(bucket["count"] for bucket in worst["histogram"]) == worst["count"]


def test_a_tasks_states_fill_its_time(inverted):
    recording, _ = inverted
    rows = by_name(query("tasks", recording, "--from", "100ms", "--to", "400ms")["tasks"])
    parts = "cycles", "interrupt_cycles", "ready_cycles", "blocked_cycles"
    for name in TASKS[:3]:
        assert sum(rows[name][key]["value"] for key in parts) == pytest.approx(300 * MILLISECOND,
                                                                               abs=20)
    rows = by_name(query("tasks", recording)["tasks"])
    assert [rows[name]["priority"] for name in TASKS] == [4, 3, 2, None]


def test_rules_gate_on_response_times_and_inversions(inverted):
    def verdict(rule, *flags):
        return run("check", "--recording", inverted[0], "--require", rule, *flags,
                   status=None).returncode
    assert verdict("tasks.control.max_response_cycles < 5ms") == 1
    assert verdict("tasks.control.max_response_cycles < 10ms") == 0
    assert verdict("objects.bus.max_wait_cycles < 5ms") == 1
    assert verdict("inversion_count < 1") == 1
    assert verdict("inversion_count < 1", "--from", "50ms", "--to", "300ms") == 0


def test_a_queues_depth_and_the_arrows_reach_the_timeline_and_the_exports(inverted, tmp_path):
    recording, _ = inverted
    events = query("waits", recording, "--events", "--object", "samples")["events"]
    depth = events[0]["items"]
    for event in events[1:]:
        depth += {"give": 1, "take": -1}[event["kind"]]
        assert event["items"] == depth
    window = "--from", "20ms", "--to", "50ms", "--events", "--width", 500
    lanes = {(lane["kind"], lane["name"]): lane
             for lane in query("timeline", recording, *window)["lanes"]}
    assert lanes["depth", "samples"]["max"] == 2
    assert set(lanes["blocked", "control"]["events"]["text"]) == {"sleep", "bus"}
    assert set(lanes["wake", "control"]["events"]["text"]) == {"SysTick", "logger"}

    run("export", "--recording", recording, "--format", "perfetto", "-o", tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    threads = {(row["pid"], row["tid"]): row["args"]["name"] for row in trace
               if row["name"] == "thread_name"}
    flows = [threads[row["pid"], row["tid"]] for row in trace if row["ph"] in "sf"]
    assert {("SysTick", "control"), ("logger", "control")} <= set(zip(flows[::2], flows[1::2]))
    assert sum(row["name"].startswith("inversion: control waits for bus") for row in trace) == 3
    run("export", "--recording", recording, "--format", "html", "-o", tmp_path / "report.html")
    assert query("waits", recording)["inversions"][2]["text"] in (
        tmp_path / "report.html").read_text()


def test_a_mutex_ends_the_inversions(tmp_path):
    """With the firmware's own clock, the recorder uses C in place of its assembly."""
    elf = build_demo(tmp_path, "-DBUS_IS_MUTEX", "-DSWOSCOPE_CLOCK()=SWOSCOPE_DWT_CYCCNT")
    view = query("waits", record(tmp_path, elf, dwt=1, cycles=400 * MILLISECOND)[0])
    assert not view["inversions"] and view["inversion_count"]["high"] == 0
    assert by_name(view["objects"])["bus"]["waits"] > 3
    assert by_name(view["tasks"])["control"]["max_response_cycles"]["high"] < 3 * MILLISECOND


@pytest.mark.sanitized
@pytest.mark.parametrize("skipped", [0, 0.6], ids=["from the start", "attached afterwards"])
def test_a_deadlock_fails_a_check(tmp_path, skipped):
    recording, _ = record(tmp_path, DEADLOCK, skipped, dwt=EXCEPTIONS, cycles=1600 * MILLISECOND)
    [deadlock] = query("waits", recording)["deadlocks"]
    assert [tuple(wait.values()) for wait in deadlock["waits"]] == [
        ("display", "bus", "logger"), ("logger", "card", "display")]
    assert deadlock["cycles"]["quality"] == "lower_bound" and not deadlock["ended"]
    assert ("begun earlier" in deadlock["text"]) == bool(skipped)
    [incident] = run_json("check", "--recording", recording, status=1)["incidents"]
    assert incident["kind"] == "deadlock"


def test_on_a_slow_pin_waits_give_way_and_no_switch_is_lost(tmp_path):
    elf = build_demo(tmp_path, "-DSWOSCOPE_RING_WORDS=128")
    recording, events = record(tmp_path, elf, divisor=30, fifo=16, cycles=700 * MILLISECOND)
    tasks, waits = query("tasks", recording), query("waits", recording)
    assert tasks["gaps"] == 0 and waits["gaps"] > 2
    assert tasks["switches"] == pytest.approx(len(Schedule(elf, events, TASKS).runs), abs=20)
    assert waits["inversion_count"]["quality"] == "lower_bound"
    assert by_name(waits["tasks"])["control"]["max_response_cycles"]["high"] is None
    run("check", "--recording", recording, "--require", "tasks.control.max_response_cycles < 1s",
        status=4)


def test_without_object_events_no_inversion_is_ruled_out(tmp_path):
    elf = build_demo(tmp_path, "-DSWOSCOPE_OBJECT_EVENTS=0")
    view = query("waits", record(tmp_path, elf, cycles=100 * MILLISECOND)[0])
    assert by_name(view["objects"])["bus"]["waits"] > 0
    assert view["inversion_count"]["quality"] == "lower_bound"


def test_firmware_with_the_released_recorder_reads_as_it_did(tmp_path):
    """The pin's bytes are of the first release's tasks demo, and the figures are that release's."""
    folder = Path(__file__).parent / "released" / "recorder"
    recording = import_bytes(tmp_path, gzip.decompress((folder / "tasks.bin.gz").read_bytes()))
    view = query("tasks", recording)
    assert {row["name"]: [row["switches"], row["cycles"]["value"], row["longest_cycles"]["value"]]
            for row in view["tasks"]} == json.loads((folder / "expected.json").read_text())
    assert view["tasks"][0]["max_response_cycles"]["quality"] == "unavailable"
    assert not query("waits", recording)["available"]
