"""The views of streams whose figures follow from arithmetic."""

import csv
import io
import random
import struct
from collections import Counter

import pytest

from harness import FIRMWARE, holds, import_bytes, query, run, run_json
from itm_packets import (CPI, CYC, EXC, FOLD, LSU, OVERFLOW, SLEEP, after, exception, handler_run,
                         sample, text)

pytestmark = pytest.mark.sanitized


def counter_stream(lossy=False):
    """2,560,000 cycles: 2,000 CPI wraps, 100 EXC, 3,296 SLEEP, 1,500 LSU and 200 FOLD."""
    wraps = [CPI] * 2000 + [EXC] * 100 + [SLEEP] * 3296 + [LSU] * 1500 + [FOLD] * 200
    random.Random(1).shuffle(wraps)
    gaps = [360] * (len(wraps) - 1)
    gaps.append(2_560_000 - sum(gaps))
    parts = [wrap + after(gap) for wrap, gap in zip(wraps, gaps)]
    if lossy:
        parts[1000] += OVERFLOW
        parts[4000] += OVERFLOW
    return b"".join(parts)


def table(view, recording, *flags):
    output = run("query", view, "--recording", recording, "--csv", *flags).stdout
    return list(csv.DictReader(io.StringIO(output, newline="")))


def test_counts_load_and_ipc_follow_from_the_wraps(tmp_path):
    view = query("dwt-counters", import_bytes(tmp_path, counter_stream(), "--clock", "1.28M"))
    sleep = view["counters"]["sleep"]
    assert (view["reliable"], view["seconds"], sleep["wraps"]) == (True, 2, 3296)
    assert [sleep["count"][key] for key in ("value", "low", "high", "quality")] == [
        843776, 843521, 844031, "bounded"]
    assert sleep["per_second"]["value"] == 843776 / 2
    assert view["cpu_load"]["value"] == pytest.approx(1 - 843776 / 2_560_000)
    instructions = 2_560_000 - 256 * (2000 + 100 + 3296 + 1500 - 200)
    assert view["instructions"]["value"] == instructions
    assert holds(view["instructions"], instructions - 5 * 255)
    assert holds(view["instructions"], instructions + 5 * 255)
    assert view["ipc"]["value"] == pytest.approx(instructions / 2_560_000)
    assert view["ipc_awake"]["value"] == pytest.approx(instructions / (2_560_000 - 843776))
    assert view["counters"]["cyc"]["count"]["value"] is None


def test_an_overflow_says_which_way_each_figure_errs(tmp_path):
    recording = import_bytes(tmp_path, counter_stream(lossy=True))
    view = query("dwt-counters", recording)
    assert (view["reliable"], view["overflows"]) == (False, 2)
    assert view["counters"]["cpi"]["count"]["quality"] == "lower_bound"
    assert view["cpu_load"]["quality"] == view["ipc"]["quality"] == "upper_bound"
    shown = run("query", "dwt-counters", "--recording", recording)
    assert "2 overflows" in shown.stdout + shown.stderr and "at most" in shown.stdout
    assert query("dwt-counters", recording, "--from", "1600000cycles")["reliable"]


def test_a_counter_that_was_on_and_never_wrapped_is_below_256(tmp_path):
    recording = import_bytes(tmp_path, (CPI + after(1000)) * 10, "--counters", "all")
    count = query("dwt-counters", recording)["counters"]["lsu"]["count"]
    assert (count["value"], count["low"], count["high"]) == (0, 0, 255)


def test_a_cycle_event_is_worth_what_the_timestamps_show(tmp_path):
    recording = import_bytes(tmp_path, (CYC + after(2048)) * 100)
    assert query("dwt-counters", recording)["counters"]["cyc"]["count"]["value"] == 204800


def test_handler_statistics(tmp_path):
    lengths = [100] * 198 + [150, 400]
    stream = b"".join(handler_run(15, 1000 - before, cycles)
                      for before, cycles in zip([0] + lengths, lengths))
    [row] = [row for row in query("exceptions", import_bytes(tmp_path, stream))["exceptions"]
             if row["number"] == 15]
    assert [row[f"{key}_cycles"]["value"] for key in ("total", "min", "max", "period", "jitter")
            ] == [sum(lengths), 100, 400, 1000, 0]
    assert row["mean_cycles"]["value"] == sum(lengths) / 200
    assert holds(row["p99_cycles"], 100) and row["worst"]["cycle"] == 200 * 1000


def test_a_tail_chain_is_not_a_pre_emption(tmp_path):
    stream = (exception(15, 1) + after(50) + exception(15, 2) + after(100) + exception(14, 1)
              + after(6) + exception(14, 2) + exception(0, 3) + after(30))
    rows = {row["number"]: row
            for row in query("exceptions", import_bytes(tmp_path, stream))["exceptions"]}
    assert (rows[14]["name"], rows[14]["tail_chained"], rows[15]["preempted"]) == ("PendSV", 1, 0)


def test_a_share_has_its_binomial_interval(tmp_path):
    stream = (sample(0x08000100) * 3 + b"\x15\x00") * 250
    [awake, asleep] = query("profile", import_bytes(tmp_path, stream))["functions"]
    assert (awake["samples"], asleep["samples"], asleep["share"]["quality"]) == (
        750, 250, "estimate")
    # Wilson's interval for 250 of 1,000.
    assert [asleep["share"]["low"], asleep["share"]["high"]] == pytest.approx(
        [0.2242, 0.2778], abs=0.001)


def test_an_elf_that_does_not_fit_draws_a_warning(tmp_path):
    stream = b"".join(sample(0x00400000 + 2 * i) for i in range(200))
    recording = import_bytes(tmp_path, stream, "--elf", FIRMWARE / "motor.elf")
    assert any("ELF" in note["text"] for note in query("profile", recording)["notes"])


@pytest.mark.parametrize("form, packet, shown", [
    ("u16", b"\x0a" + struct.pack("<H", 65000), "65000"),
    ("i32", b"\x0b" + struct.pack("<i", -7), "-7"),
    ("float", b"\x0b" + struct.pack("<f", 1.5), "1.5"),
    ("hex", b"\x0b" + struct.pack("<I", 0xDEADBEEF), "0xdeadbeef"),
])
def test_a_port_can_carry_values(tmp_path, form, packet, shown):
    recording = import_bytes(tmp_path, packet * 2)
    lines = query("console", recording, "--port-format", f"1={form}")["lines"]
    assert [line["text"] for line in lines] == [shown] * 2


def test_a_line_whose_timestamp_was_lost_keeps_its_place(tmp_path):
    stream = (text(b"one\n") + after(100) + text(b"two\n") + OVERFLOW + text(b"three\n")
              + after(900))
    lines = query("console", import_bytes(tmp_path, stream))["lines"]
    assert [(line["text"], line["approximate"]) for line in lines][:2] == [
        ("one", False), ("two", True)]
    assert lines[2]["text"] == "three" and 100 <= lines[1]["cycle"] <= lines[2]["cycle"] == 1000


def test_firmware_text_stays_text(tmp_path):
    recording = import_bytes(tmp_path, text(b'=cmd|"a",b\n\x1b]0;title\x07\xff\xfe\n'))
    assert table("console", recording)[0]["text"] == '\'=cmd|"a",b'
    shown = run("query", "console", "--recording", recording).raw
    assert b"\x1b" not in shown and b"\x07" not in shown and "title" in shown.decode()
    assert query("console", recording)["lines"][1]["text"].startswith("\x1b]0;title")


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """Several chunks of events, and each event's (cycle, kind)."""
    chance, events, parts, now = random.Random(7), [], [], 0
    for _ in range(200_000):
        gap, kind = chance.randrange(200, 400), chance.choice(["sample", "wrap", "line", "run"])
        now += gap
        events.append((now, kind))
        if kind == "run":
            parts.append(handler_run(15, gap, 50))
            now += 50
        else:
            parts.append({"sample": sample(0x08000000 + 2 * chance.randrange(64)), "wrap": CPI,
                          "line": text(b"ok\n")}[kind] + after(gap))
    return import_bytes(tmp_path_factory.mktemp("long"), b"".join(parts), "--clock", "10M"), events


@pytest.mark.parametrize("seed", range(4))
def test_a_window_holds_exactly_its_events(long_run, seed):
    recording, events = long_run
    chance = random.Random(seed)
    start, end = sorted(chance.choice(events)[0] for _ in range(2))
    window = ["--from", f"{start}cycles", "--to", f"{end}cycles"]
    inside = Counter(kind for cycle, kind in events if start <= cycle < end)
    assert query("profile", recording, *window)["samples"] == inside["sample"]
    counters = query("dwt-counters", recording, *window)
    assert counters["counters"]["cpi"]["wraps"] == inside["wrap"]
    assert counters["seconds"] == pytest.approx((end - start) / 1e7)
    assert len(table("console", recording, *window)) == inside["line"]
    [row] = [row for row in query("exceptions", recording, *window)["exceptions"]
             if row["number"] == 15]
    assert (row["enters"], row["total_cycles"]["value"]) == (inside["run"], 50 * inside["run"])


def test_sql_reads_every_event(long_run):
    recording, events = long_run
    result = run_json("query", "sql", "SELECT count(*) AS n, max(cycle) FROM packets "
                      "WHERE kind = 'pc_sample'", "--recording", recording)
    cycles = [cycle for cycle, kind in events if kind == "sample"]
    assert (result["columns"][0], result["rows"]) == ("n", [[len(cycles), max(cycles)]])


@pytest.mark.parametrize("view", [
    "overview", "dwt-counters", "console", "exceptions", "data", "profile", "packets"])
def test_every_view_has_a_rectangular_csv(tmp_path, view):
    stream = (text(b"a,b\n") + CPI + sample(0x08000100) + bytes.fromhex("8F 01 00 00 00")
              + handler_run(15, 100, 300))
    rows = table(view, import_bytes(tmp_path, stream))
    assert rows and all(None not in row and None not in row.values() for row in rows)


@pytest.mark.parametrize("flags, words", [
    (["profil"], "profile"),
    (["profile", "--limt", "3"], "--limit"),
    (["profile", "--from", "1s"], "--clock"),
    (["profile", "--from", "9cycles", "--to", "3cycles"], "--to"),
    (["console", "--port-format", "1=u17"], "u16"),
    (["sql", "DELETE FROM packets"], "read-only"),
])
def test_a_mistake_names_the_fix(tmp_path, flags, words):
    recording = import_bytes(tmp_path, sample(0x08000100) + after(100))
    error = run_json("query", *flags, "--recording", recording, status=2)["error"]
    assert words in f"{error['message']} {error['hint']}"


def test_a_window_that_ends_inside_a_loss_knows_of_it(tmp_path):
    """Half asleep throughout, but the wraps of cycles 512,000 to 1,024,000 were lost."""
    half = (SLEEP + after(512)) * 1000
    recording = import_bytes(tmp_path, half + OVERFLOW + after(512_000) + half, "--counters=sleep")
    for start, end in (600_000, 900_000), (100_000, 900_000):
        window = f"--from={start}cycles", f"--to={end}cycles"
        view = query("dwt-counters", recording, *window)
        assert not view["reliable"] and holds(view["cpu_load"], 0.5)
        assert not query("overview", recording, *window)["lossless"]
    for window in "--to=500000cycles", "--from=1030000cycles":
        assert query("dwt-counters", recording, window)["reliable"]


def test_late_wraps_may_be_on_either_side_of_an_edge(tmp_path):
    """Three wraps share one timestamp, sent late: they fell anywhere in cycles 1,000 to 3,000."""
    late = b"\xd0" + after(2000)[1:]
    stream = SLEEP + after(1000) + SLEEP * 3 + late + (SLEEP + after(1000)) * 5
    recording = import_bytes(tmp_path, stream, "--counters=sleep")

    def count(window):
        return query("dwt-counters", recording, window)["counters"]["sleep"]["count"]

    assert all(holds(count("--to=2000cycles"), 256 * wraps) for wraps in (1, 4))
    assert all(holds(count("--from=2000cycles"), 256 * wraps) for wraps in (5, 8))
    assert not holds(count("--from=3500cycles"), 256 * 4)


def test_a_full_pin_is_not_more_than_full(tmp_path):
    """Each 5 bytes take 50 bits in 1,000 cycles of a 1 MHz clock; the pin has 49,500 a second."""
    stream = (SLEEP + after(1000)) * 2000
    load = query("overview", import_bytes(tmp_path, stream, "--clock=1M", "--swo-freq=49500"))
    assert load["swo_load"]["value"] == load["swo_load"]["high"] == 1


def test_import_warns_of_a_watch_that_it_cannot_name(tmp_path):
    (tmp_path / "pin").write_bytes(text(b"hello\n"))
    result = run_json("import", tmp_path / "pin", "-o", tmp_path / "run.swodb", "--watch=x@nowhere")
    assert [note["code"] for note in result["notes"]] == ["unnamed_watches"]


@pytest.mark.parametrize("cycles", [512, 1024, 2560, 1536])
@pytest.mark.parametrize("wrap", [CPI, SLEEP, CYC])
def test_a_stream_that_repeats_itself_is_read_from_its_first_byte(tmp_path, wrap, cycles):
    """Each timestamp's last byte is also the header of a 5-byte packet, so two readings fit."""
    overview = query("overview", import_bytes(tmp_path, (wrap + after(cycles)) * 100))
    assert overview["lossless"] and overview["cycles"] == 100 * cycles


@pytest.mark.parametrize(("runs", "low", "high"), [(1, 0, None), (5, 0, None), (6, 50, 50)])
def test_a_few_surviving_runs_do_not_pin_the_mean_down(tmp_path, runs, low, high):
    recording = import_bytes(tmp_path, handler_run(15, 100, 50) * runs + OVERFLOW + after(100))
    mean = query("exceptions", recording)["exceptions"][0]["mean_cycles"]
    assert (mean["quality"], mean["value"], mean["low"], mean["high"]) == (
        "estimate", 50, low, high)
