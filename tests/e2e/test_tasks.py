"""The recorder and the tasks view, on streams from the virtual board alone."""

import bisect
import csv

import pytest

from harness import FIRMWARE, holds, import_bytes, query, run, run_json
from task_truth import (DEMO_TASKS, EXCEPTIONS, FAST_SAMPLES, RECORDER, SAMPLES, SLEEP, Schedule,
                        build, run_alone, whole_runs)

TASKS = FIRMWARE / "tasks.elf"
# The switch is recorded inside PendSV, at most this long before the task resumes.
HOOK_CYCLES = 400


def record_demo(folder, elf=TASKS, flags=(), **board):
    stream, events = run_alone(folder, elf, **board)
    recording = import_bytes(folder, stream, "--elf", elf, "--clock", "4M", *flags)
    return recording, Schedule(elf, events)


def record_case(folder, case, *flags, **board):
    elf = build(folder / "case.elf", "cases.c", f"-DCASE={case}", *flags)
    return import_bytes(folder, run_alone(folder, elf, **board)[0])


def by_name(rows):
    return {row["name"]: row for row in rows}


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    return record_demo(tmp_path_factory.mktemp("traced"), dwt=SLEEP | EXCEPTIONS | SAMPLES,
                       flags=["--counters", "sleep", "--exceptions", "--pc-interval", "1024"])


@pytest.mark.sanitized
def test_task_times_without_handlers_match_the_board(traced):
    recording, schedule = traced
    view, truth = query("tasks", recording), schedule.cycles(with_handlers=False)
    scheduled = sum(schedule.cycles().values())
    assert view["interrupts_excluded"] and view["gaps"] == 0
    assert sorted(by_name(view["tasks"])) == sorted(DEMO_TASKS)
    for task in view["tasks"]:
        assert holds(task["cycles"], truth[task["name"]]), task
        assert holds(task["share"], truth[task["name"]] / 4e6), task
        assert task["share"]["value"] == pytest.approx(truth[task["name"]] / scheduled, abs=0.005)
        runs = [end - begin for name, begin, end in schedule.runs if name == task["name"]]
        assert abs(task["switches"] - len(runs)) <= 1
        assert task["longest_cycles"]["value"] == pytest.approx(max(runs), abs=HOOK_CYCLES)


@pytest.mark.sanitized
def test_a_window_cuts_the_slices_at_its_edges(traced):
    recording, schedule = traced
    view = query("tasks", recording, "--from", "203.7ms", "--to", "612.3ms")
    truth = schedule.cycles(814_800, 2_449_200, with_handlers=False)
    assert view["covered_cycles"] == pytest.approx(2_449_200 - 814_800, abs=20)
    for task in view["tasks"]:
        assert holds(task["cycles"], truth[task["name"]]), task
        assert task["cycles"]["value"] == pytest.approx(truth[task["name"]], rel=0.002)


def test_slices_lie_where_the_board_ran_them(traced):
    recording, schedule = traced
    runs = whole_runs(query("tasks", recording, "--events")["events"])
    assert len(runs) >= len(schedule.runs) - 1 > 200
    assert [run[0] for run in runs] == [run[0] for run in schedule.runs[:len(runs)]]
    # The first few wait in the ring behind the names, so that the ITM cannot date them.
    for (_, begin, _), (_, resumed, _) in zip(runs[10:], schedule.runs[10:]):
        assert 0 < resumed - begin < HOOK_CYCLES


def test_spans_values_and_messages(traced):
    recording, _ = traced
    view = query("tasks", recording, "--events")
    frame = by_name(view["spans"])["frame"]
    assert frame["runs"] == by_name(view["values"])["temperature"]["count"] == 10
    assert frame["min_cycles"]["value"] > by_name(view["tasks"])["display"]["cycles"]["value"] / 11
    messages = [(row["task"], row["text"]) for row in view["events"] if row["kind"] == "message"]
    assert messages == [("display", "night mode"), ("display", "day mode")]
    lines = query("console", recording)["lines"]
    assert [line["text"] for line in lines] == ["setpoint 19 C", "setpoint 21 C"]


def test_the_text_view_and_its_csv(traced):
    text = run("query", "tasks", "--recording", traced[0]).stdout
    assert all(word in text for word in [*DEMO_TASKS, "Busy", "frame", "temperature", "agree"])
    rows = run("query", "tasks", "--recording", traced[0], "--csv").stdout.splitlines()
    assert rows[0].startswith("name,") and len(rows) == 5


def test_the_loads_agree_when_idle_sleeps_and_differ_on_a_busy_wait(traced, tmp_path):
    view = query("tasks", traced[0])
    assert view["load_verdict"] == "agree"
    assert view["busy"]["value"] == pytest.approx(view["cpu_load"]["value"], abs=0.01)

    recording, _ = record_demo(tmp_path, FIRMWARE / "busy-wait.elf", ["--counters", "sleep"],
                               dwt=SLEEP)
    spinning = query("tasks", recording)
    assert spinning["load_verdict"] == "idle_awake" and "busy-wait" in spinning["explanation"]
    assert spinning["cpu_load"]["value"] == 1
    assert spinning["busy"]["value"] == pytest.approx(view["busy"]["value"], abs=0.02)


@pytest.mark.parametrize("timestamps", [True, False])
def test_task_times_with_handlers_need_no_other_trace(tmp_path, timestamps):
    recording, schedule = record_demo(tmp_path, timestamps=timestamps,
                                      flags=[] if timestamps else ["--timestamps", "off"])
    view, truth = query("tasks", recording), schedule.cycles()
    assert not view["interrupts_excluded"] and view["gaps"] == 0
    for task in view["tasks"]:
        assert task["share"]["value"] == pytest.approx(
            truth[task["name"]] / sum(truth.values()), abs=0.005)


def test_hardware_overflow_costs_no_slice(tmp_path):
    recording, schedule = record_demo(tmp_path, dwt=SLEEP | EXCEPTIONS | FAST_SAMPLES, fifo=16,
                                      cycles=2_000_000)
    assert query("overview", recording)["overflows"] > 1000
    view, truth = query("tasks", recording), schedule.cycles(with_handlers=False)
    assert len(view["tasks"]) == 4
    for task in view["tasks"]:
        assert holds(task["cycles"], truth[task["name"]]), task


@pytest.mark.sanitized
def test_lost_bytes_give_gaps_and_no_invented_slices(tmp_path):
    stream, events = run_alone(tmp_path, TASKS, cycles=8_000_000)
    schedule = Schedule(TASKS, events)
    pieces = [stream[at:at + 380 - at % 23] for at in range(0, len(stream), 400)]
    recording = import_bytes(tmp_path, (b"\x00" * 5 + b"\x80").join(pieces))
    view = query("tasks", recording, "--events")
    assert view["gaps"] >= len(pieces) // 2 and view["busy"]["quality"] == "lower_bound"
    lengths = {name: sorted(end - begin for task, begin, end in schedule.runs if task == name)
               for name in DEMO_TASKS}
    runs = whole_runs(view["events"])
    inner = [run for before, run, after in zip(runs, runs[1:], runs[2:])
             if before and run and after]
    assert len(inner) > 200
    for name, _, cycles in inner:
        nearest = lengths[name][bisect.bisect(lengths[name], cycles - HOOK_CYCLES)]
        assert abs(nearest - cycles) < HOOK_CYCLES


def test_a_late_listener_learns_the_names(tmp_path):
    stream, _ = run_alone(tmp_path, TASKS, timestamps=False)
    view = query("tasks", import_bytes(tmp_path, stream[1000:]))
    assert sorted(by_name(view["tasks"])) == sorted(DEMO_TASKS) and view["gaps"] == 0


def test_what_a_slow_pin_drops_is_counted(tmp_path):
    recording = record_case(tmp_path, "counted_flood", "-DSWOSCOPE_RING_WORDS=64", divisor=16)
    view = query("tasks", recording, "--events")
    said = int(query("console", recording)["lines"][0]["text"])
    assert view["dropped"] == said > 1000 and view["gaps"] > 5
    assert 3000 - said - 1 <= view["switches"] <= 3000 - said
    assert view["gap_cycles"]["quality"] == "exact"
    assert "records_dropped" in [note["code"] for note in view["notes"]]
    runs = whole_runs(view["events"])
    for this, following in zip(runs, runs[1:]):
        assert not (this and following) or (ord(following[0]) - ord(this[0])) % 5 == 1


def test_a_pin_that_is_all_but_stuck_does_not_hang_the_firmware(tmp_path):
    elf = build(tmp_path / "case.elf", "cases.c", "-DCASE=flood")
    _, events = run_alone(tmp_path, elf, divisor=8192, cycles=3_000_000)
    # Waiting for each of its words, at 400,000 cycles, would take a thousand times as long.
    assert ",halt," in events.read_text()


@pytest.mark.sanitized
def test_names_are_reused_cut_and_kept_as_text(tmp_path):
    recording = record_case(tmp_path, "names")
    view = query("tasks", recording)
    assert sorted((task["id"], task["name"], task["switches"]) for task in view["tasks"]) == [
        (0, "(other)", 1), (2, "worker", 2), (3, "worker", 1), (4, "=\x1b[2J\ufffd<b>", 1),
        (5, "a name that is l", 1)]
    assert [(row["name"], row["min"], row["max"]) for row in view["values"]] == [("gain", -7, 1.5)]
    assert "names_full" in [note["code"] for note in view["notes"]]
    for flags in [[], ["--events"]]:
        assert "\x1b" not in run("query", "tasks", "--recording", recording, *flags).stdout
    assert [(line["port"], line["text"]) for line in query("console", recording)["lines"]] == [
        (24, "xext")]


def test_a_record_from_an_nmi_inside_the_recorder_is_dropped_and_counted(tmp_path):
    clock = "-DSWOSCOPE_CLOCK()=({ extern uint32_t interrupting_clock(); interrupting_clock(); })"
    view = query("tasks", record_case(tmp_path, "reentry", clock), "--events")
    assert view["dropped"] == 1
    assert [row["text"] for row in view["events"] if row["text"]] == ["interrupted", "afterwards"]


def test_the_zephyr_hooks(tmp_path):
    elf = build(tmp_path / "zephyr.elf", "zephyr_threads.c", "-D__ZEPHYR__",
                RECORDER / "zephyr" / "swoscope_zephyr.c")
    view = query("tasks", import_bytes(tmp_path, run_alone(tmp_path, elf)[0]), "--events")
    assert [run[0] for run in whole_runs(view["events"])] == [
        "main", "named late", "idle", "named late", "main", "same memory",
        *["even", "odd"] * 20]


def test_without_a_recorder_nothing_is_shown_as_zero(tmp_path):
    view = query("tasks", import_bytes(tmp_path, "01 41 01 0a c3 00 00 20 80"))
    assert view["tasks"] == [] and view["busy"]["quality"] == "unavailable"
    assert "docs/firmware/tasks.md" in view["busy"]["reason"]


def test_an_exception_names_the_task_that_it_preempted(traced):
    recording, schedule = traced
    view = query("exceptions", recording, "--events")
    ends = [end for _, _, end in schedule.stays]
    entries = [row for row in view["events"] if row["action"] == "enter" and row["task"]]
    assert len(entries) > 300
    for row in entries:
        assert row["task"] == schedule.stays[bisect.bisect(ends, row["cycle"] + 20) - 1][0]
    worst = by_name(view["exceptions"])["SysTick"]["worst"]
    assert worst["task"] in [None, schedule.stays[bisect.bisect(ends, worst["cycle"] + 20) - 1][0]]
    later = query("exceptions", recording, "--from", "100ms", "--to", "900ms")["exceptions"]
    assert by_name(later)["SysTick"]["worst"]["task"] in DEMO_TASKS


@pytest.mark.sanitized
def test_the_profile_splits_by_task(traced):
    recording, _ = traced
    hottest = {"control": "plan_heating", "sensor": "smooth", "display": "draw_graph",
               "idle": "(sleep)"}
    views = {task: query("profile", recording, "--task", task) for task in hottest}
    for task, view in views.items():
        assert view["functions"][0]["name"] == hottest[task]
        assert not {row["name"] for row in view["functions"][1:]} & set(hottest.values())
    total = query("profile", recording)["samples"]
    assert 0.94 * total < sum(view["samples"] for view in views.values()) <= total


def test_the_counters_split_by_task(tmp_path):
    stream, events = run_alone(tmp_path, TASKS, dwt=0x3E << 16)
    recording = import_bytes(tmp_path, stream, "--counters", "all")
    with open(events) as log:
        resumed = {int(row["cycle"]): row for row in csv.DictReader(log)
                   if row["event"] == "return"}
    schedule = Schedule(TASKS, events).runs[20:-2]
    window = ["--from", f"{schedule[0][1]}cycles", "--to", f"{schedule[-1][2]}cycles"]
    for task in query("tasks", recording)["tasks"]:
        view = query("dwt-counters", recording, "--task", task["name"], *window)
        runs = [(resumed[begin], resumed[end]) for name, begin, end in schedule
                if name == task["name"]]
        for counter in ["cpi", "sleep", "lsu"]:
            truth = sum(int(end[counter]) - int(begin[counter]) for begin, end in runs)
            count = view["counters"][counter]["count"]
            assert holds(count, truth), (task["name"], counter, count, truth)
            assert count["value"] == pytest.approx(truth, abs=0.02 * view["cycles"]["value"])


def test_a_task_that_cannot_be_split_out_gets_a_reason(traced, tmp_path):
    def refusal(recording, name):
        return run_json("query", "profile", "--recording", recording, "--task", name,
                        status=2)["error"]

    assert "'sensor'" in refusal(traced[0], "sensro")["hint"]
    untimed, _ = record_demo(tmp_path, timestamps=False, cycles=400_000)
    assert refusal(untimed, "sensor")["code"] == "no_time"
