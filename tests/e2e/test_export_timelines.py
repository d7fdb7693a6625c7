"""Perfetto's JSON, and VCD through GTKWave's converters and sigrok."""

import json
import re
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from exports import AWKWARD_NAMES, awkward, export, read_with, tasks_demo
from harness import FIRMWARE, import_bytes, query, run
from itm_packets import OVERFLOW, SLEEP, after, exception, handler_run, text
from task_truth import build, run_alone

NESTED = "0E 0F 10 10 0E 25 10 C0 64 0E 25 20 0E 0F 30 C0 32 0E 0F 20 0E 00 30 C0 1E"
# SysTick runs from 100 to 150, is entered at 200, and after an overflow runs from 1,000 to 1,050.
BROKEN = (handler_run(15, 100, 50) + exception(15, 1) + after(50) + OVERFLOW + after(700)
          + handler_run(15, 100, 50))


def written(value):
    return b"\x8f" + value.to_bytes(4, "little")


def perfetto(recording, *flags):
    """The events by category, each with its track's name. Slices on a track must not overlap."""
    events = json.loads(export(recording, "perfetto", *flags).read_text(), parse_float=Decimal,
                        parse_constant=pytest.fail)["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    ends, found = Counter(), defaultdict(list)
    for event in sorted((e for e in events if e["ph"] != "M"), key=lambda e: e["ts"]):
        if event["ph"] == "X":
            assert event["ts"] >= ends[event["tid"]] and event["dur"] >= 0
            ends[event["tid"]] = event["ts"] + event["dur"]
        found[event.get("cat", "counter")].append(event | {"track": tracks.get(event["tid"])})
    return found


def spans(events):
    return [(event["name"], event["ts"], event.get("dur")) for event in events]


def total(events, name, key):
    return sum(event["args"].get(key, 0) for event in events if event["name"] == name)


def vcd(recording, *flags):
    """Each signal's changes as (tick, value), once GTKWave has converted the file and back."""
    fst = recording.with_suffix(".fst")
    read_with("vcd2fst", export(recording, "vcd", *flags), fst)
    head, body = read_with("fst2vcd", fst).split("$enddefinitions $end")
    names, signals = {}, defaultdict(list)
    for scope, variables in re.findall(r"\$scope module (\S+)(.*?)\$upscope", head, re.DOTALL):
        names |= {code: f"{scope}.{name}"
                  for code, name in re.findall(r"^\$var \w+ \d+ (\S+) (.*) \$end", variables, re.M)}
    for line in body.splitlines():
        if line.startswith("#"):
            tick = int(line[1:])
        elif line and line[0] != "$":
            value, code = line[1:].split() if line[0] in "br" else (line[0], line[1:])
            signals[names[code]].append((tick, "x" if value[0] in "xn" else
                                         float(value) if line[0] == "r" else int(value, 2)))
    return dict(signals)


def ticks_high(changes, end):
    return sum(until - tick for (tick, value), (until, _) in zip(changes, changes[1:] + [(end, 0)])
               if value == 1)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return tasks_demo(tmp_path_factory.mktemp("demo"))


def test_nested_handlers(tmp_path):
    recording = import_bytes(tmp_path, NESTED, "--clock", "1M")
    runs = perfetto(recording)["exception"]
    assert spans(runs) == [("SysTick", 2, 183), ("IRQ21", 103, 51)]
    assert runs[0]["args"]["self_cycles"] == 132
    signals = vcd(recording)
    assert signals["exceptions.SysTick"] == [(0, "x"), (2, 1), (185, 0)]
    assert signals["exceptions.IRQ21"] == [(0, "x"), (103, 1), (154, 0)]


@pytest.mark.sanitized
def test_nothing_is_drawn_across_a_gap(tmp_path):
    recording = import_bytes(tmp_path, BROKEN, "--clock", "1M")
    events = perfetto(recording)
    assert spans(events["gap"]) == [("overflow", 200, 700)]
    assert spans(events["exception"]) == [
        ("SysTick", 100, 50), ("entered (untimed)", 200, None), ("SysTick", 1000, 50)]
    signals = vcd(recording)
    assert signals["gaps.Packets_lost"] == [(0, 0), (201, 1), (900, 0)]
    assert signals["exceptions.SysTick"] == [
        (0, "x"), (100, 1), (150, 0), (200, 1), (201, "x"), (1000, 1), (1050, 0)]


def test_a_watch_shows_repeated_writes_and_is_unknown_after_a_gap(tmp_path):
    stream = (written(7) + after(10)) * 2 + OVERFLOW + after(10) + written(9) + after(10)
    recording = import_bytes(tmp_path, stream, "--clock", "1M", "--watch", "level@0x20000000")
    signals = vcd(recording)
    assert signals["watches.level"] == [(0, "x"), (10, 7), (21, "x"), (40, 9)]
    assert signals["watches.level_count"] == [(0, 0), (10, 1), (20, 2), (40, 3)]
    assert [(e["name"], e["ts"], e["args"]["value"]) for e in perfetto(recording)["counter"]] == [
        ("level", 10, 7), ("level", 20, 7), ("level", 40, 9)]


def test_a_float_that_is_not_finite_is_no_json_number(tmp_path):
    stream = b"".join(b"\x0b" + bytes.fromhex(word) + after(10)
                      for word in ("0000c03f", "0000c07f"))
    recording = import_bytes(tmp_path, stream, "--clock", "1M", "--port-format", "1=float")
    events = perfetto(recording)
    assert [event["args"]["value"] for event in events["counter"]] == [1.5]
    assert spans(events["port"]) == [("not finite", 20, None)]
    assert vcd(recording)["ports.Port_1"] == [(0, "x"), (10, 1.5), (20, "x")]


def test_the_load_has_both_limits_after_loss(tmp_path):
    naps = (SLEEP + after(1024)) * 640
    clean = perfetto(import_bytes(tmp_path, naps * 2, "--clock", "1M"))["counter"]
    assert len(clean) == 40 and all(abs(event["args"]["value"] - 75) < 1 for event in clean)
    stream = naps + OVERFLOW + after(100_000) + naps
    lossy = perfetto(import_bytes(tmp_path, stream, "--clock", "1M"))
    [gap] = lossy["gap"]
    during = [event["args"] for event in lossy["counter"]
              if gap["ts"] < event["ts"] < gap["ts"] + gap["dur"] - 35_000]
    assert during and all(limits["at least"] < 1 and limits["at most"] > 99 for limits in during)


def test_times_do_not_drift_or_overflow_after_a_day(tmp_path):
    waits = 60_000
    stream = (text(b"\0") + after(250_000_000)) * waits + handler_run(15, 170, 17)
    recording = import_bytes(tmp_path, stream, "--clock", "170M")
    cycle = 250_000_000 * waits + 170
    [event] = perfetto(recording)["exception"]
    assert abs(event["ts"] - Decimal(cycle) / 170) < Decimal("0.001")
    assert event["dur"] == Decimal("0.1")
    _, (rise, _), (fall, _) = vcd(recording, "--timescale", "1ns")["exceptions.SysTick"]
    assert (rise, fall - rise) == (round(cycle * 1000 / 170), 100)
    assert "coarser --timescale" in run("export", "--recording", recording, "--format", "vcd",
                                        "--timescale", "1fs", "-o", "-", status=2).stderr


@pytest.mark.parametrize("window", [[], ["--from", "203.7ms", "--to", "612.3ms"]])
def test_perfetto_has_the_totals_of_query(demo, window):
    events = perfetto(demo, *window)
    assert Counter(event["name"] for event in events["sample"]) == {
        row["name"]: row["samples"] for row in query("profile", demo, *window)["functions"]}
    handlers = [row for row in query("exceptions", demo, *window)["exceptions"] if row["number"]]
    assert len(handlers) == 2
    for row in handlers:
        assert total(events["exception"], row["name"], "self_cycles") == row["self_cycles"]["value"]
        assert 4 * sum(event["dur"] for event in events["exception"]
                       if event["name"] == row["name"]) == row["total_cycles"]["value"]
    tasks = query("tasks", demo, *window)
    for row in tasks["tasks"]:
        assert total(events["task"], row["name"], "cycles") == row["cycles"]["value"]
    assert total(events["span"], "frame", "cycles") == tasks["spans"][0]["total_cycles"]["value"]
    assert [event["name"] for event in events["console"]] == [
        line["text"] for line in query("console", demo, *window)["lines"]]


@pytest.mark.sanitized
def test_vcd_has_the_totals_of_query(demo):
    signals, end = vcd(demo), 25 * query("overview", demo)["cycles"]  # 25 ticks of 10 ns a cycle
    for row in query("exceptions", demo)["exceptions"]:
        if row["number"]:
            name = f"exceptions.{row['name']}"
            assert signals[f"{name}_count"][-1][1] == row["enters"]
            assert ticks_high(signals[name], end) == 25 * row["total_cycles"]["value"]
    # The first switches wait in the ring, so that their place in time is approximate.
    tasks, signals = query("tasks", demo, "--from", "100ms"), vcd(demo, "--from", "100ms")
    assert signals["values.temperature"][-1][1] == tasks["values"][0]["last"]
    assert sum(ticks_high(signals[f"tasks.{row['name']}"], end)
               for row in tasks["tasks"]) == 25 * tasks["covered_cycles"]


def test_regions_have_the_totals_of_query(tmp_path):
    stream, _ = run_alone(tmp_path, FIRMWARE / "regions.elf", dwt=1, cycles=1_000_000,
                          ports=1 << 25)
    recording = import_bytes(tmp_path, stream, "--clock", "1M")
    events, signals = perfetto(recording)["region"], vcd(recording)
    regions = query("regions", recording)["regions"]
    assert regions
    for row in regions:
        assert total(events, row["name"], "cycles") == row["cycles"]["value"]
        assert signals[f"regions.{row['name']}_count"][-1][1] == row["runs"]


def test_no_task_runs_while_its_records_were_dropped(tmp_path):
    elf = build(tmp_path / "flood.elf", "cases.c", "-DCASE=counted_flood",
                "-DSWOSCOPE_RING_WORDS=64")
    recording = import_bytes(tmp_path, run_alone(tmp_path, elf, divisor=16)[0], "--clock", "1M")
    events, signals = perfetto(recording), vcd(recording)
    assert len(events["task_gap"]) == query("tasks", recording)["gaps"] > 5
    for gap in events["task_gap"]:
        middle = gap["ts"] + gap["dur"] / 2
        assert not any(run["ts"] < middle < run["ts"] + run["dur"] for run in events["task"])
        assert {[value for tick, value in changes if tick <= middle][-1]
                for name, changes in signals.items() if name.startswith("tasks.")} == {"x"}


def test_sigrok_reads_the_wires_to_the_end(tmp_path):
    recording = import_bytes(tmp_path, (written(7) + handler_run(15, 70, 30)) * 20 + after(10),
                             "--clock", "1M")
    rows = read_with("sigrok-cli", "-I", "vcd", "-i", export(recording, "vcd", "--wires-only"),
                     "-C", "SysTick", "-O", "csv").splitlines()
    assert (rows.count("1"), rows.count("0")) == (600, 1410)


@pytest.mark.sanitized
def test_awkward_names_stay_text(tmp_path):
    recording = awkward(tmp_path)
    events = perfetto(recording)
    names = ["Fir<float, 8>::step(float)", *list(AWKWARD_NAMES)[1:]]
    assert Counter(event["name"] for event in events["sample"]) == {
        name: n + 1 for n, name in enumerate(names)}
    handlers = [row["name"] for row in query("exceptions", recording)["exceptions"]
                if row["number"]]
    assert sorted(event["track"] for event in events["exception"]) == sorted(handlers)
    assert any("$end" in name for name in handlers)
    assert [event["name"] for event in events["console"]] == ['"}]},\\ \x1b[2J\ufffd']
    signals = vcd(recording)
    assert len(signals) == 1 + 2 * len(names)
    assert all(re.fullmatch(r"exceptions\.\w+", name) for name in signals)
