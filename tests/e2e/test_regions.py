"""swoscope_counters.h on the board alone, and `query regions` on what its markers send."""

import csv
import io
import subprocess

import pytest

from harness import ROOT, holds, import_bytes, query, run
from measured import COUNTERS, build, codes, exact_values, figures, true_work
from standalone import (CPU_FLAGS, CYCCNT, DWT_CTRL, FIVE_COUNTERS, NO_TIMESTAMPS, TIMESTAMPS,
                        run_board, trace_setup)

UNKNOWN = 0xFFFFFFFF
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Wundef", "-Werror"]
CXX = ("-x", "c++", "-fno-exceptions")


def true_call(folder, laps, core="m4"):
    """WORK in marked.c adds two moves and a call, which takes two cycles on the board."""
    truth = true_work(folder, laps, core)
    return truth | {"instructions": 8 * laps + 5, "cycles": truth["cycles"] + 4,
                    "cpi": truth["cpi"] + 1}


def alone(folder, core="m4", board=(), dwt=0, **options):
    elf = build(folder, "marked.c", core, ALONE=1, **options)
    events = run_board(elf, "--core", core, *board, writes=trace_setup(dwt=dwt)).events
    names = ("enabled", "cycles", "instructions", "ipc", "cpi", "lsu", "fold", "on", "off")
    return dict(zip(names, (row["value"] for row in events if row["event"] == "stimulus")))


def marked(folder, core="m4", acpr=1, tcr=TIMESTAMPS, dwt=CYCCNT | FIVE_COUNTERS, board=(),
           **options):
    elf = build(folder, "marked.c", core, **options)
    pin = run_board(elf, "--core", core, *board, writes=trace_setup(tcr, dwt, acpr)).pin
    return import_bytes(folder, pin, "--clock", "16M")


def runs_of(recording, *flags):
    return query("regions", recording, "--events", *flags)["events"]


def assert_runs_equal(runs, count, truth):
    assert [{name: each[name] for name in (*truth, "quality")} for each in runs] == [
        truth | {"quality": "exact"}] * count


@pytest.mark.parametrize("compiler", [
    ["arm-none-eabi-gcc", "-std=c99", *CPU_FLAGS["m3"], "-O0"],
    ["arm-none-eabi-g++", "-std=c++11", "-x", "c++", *CPU_FLAGS["m33"], "-Os"],
    ["arm-none-eabi-gcc", "-std=c99", *CPU_FLAGS["m0plus"], "-O2"],
    ["clang", "--target=arm-none-eabi", "-std=c11", *CPU_FLAGS["m7"], "-O0"],
    ["clang", "--target=arm-none-eabi", "-std=c++20", "-x", "c++", *CPU_FLAGS["m4"], "-Oz"],
    ["gcc", "-std=c99", "-O2"],
], ids=lambda words: " ".join(words[:3]))
def test_the_header_compiles_cleanly_and_needs_no_library(tmp_path, compiler):
    (tmp_path / "use.c").write_text("""#include "swoscope_counters.h"
        uint32_t use(void) {
            struct swoscope_counters counters;
            struct swoscope_run run;
            swoscope_counters_enable();
            swoscope_counters_reset(&counters);
            swoscope_counters_start(&counters);
            swoscope_begin(&run, "name");
            swoscope_end(&run);
            swoscope_counters_stop(&counters);
            swoscope_counters_disable();
            return swoscope_counters_read(&counters).ipc_thousandths;
        }\n""")
    subprocess.run([*compiler, *STRICT, "-ffreestanding", "-fno-exceptions", "-I",
                    ROOT / "firmware", "-c", "use.c"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["nm", "-u", tmp_path / "use.o"], text=True) == ""


@pytest.mark.parametrize("core, flags", [("m4", ("-O0",)), ("m4", ("-Os", *CXX)), ("m3", ("-O2",))])
def test_alone_short_stretches_add_up_exactly(tmp_path, core, flags):
    counts, truth = alone(tmp_path, core, flags=flags, RUNS=50), true_call(tmp_path, 1, core)
    for name in ("cycles", "instructions", "cpi", "lsu", "fold"):
        assert counts[name] == 50 * truth[name], name
    assert counts["ipc"] == 1000 * truth["instructions"] // truth["cycles"]


@pytest.mark.parametrize("laps", [35, 36, 37, 128, 1000])
def test_alone_a_count_that_may_have_wrapped_is_unknown(tmp_path, laps):
    counts, truth = alone(tmp_path, LAPS=laps), true_call(tmp_path, laps)
    certain = truth["instructions"] - truth["fold"] < 256
    assert counts["cycles"] == truth["cycles"]
    for name in ("instructions", "cpi", "lsu", "fold"):
        assert counts[name] == (truth[name] if certain else UNKNOWN), name
    assert (counts["ipc"] != UNKNOWN) == certain


def test_alone_unlocks_an_m7_and_keeps_other_bits(tmp_path):
    sampling = 0x1000 | 0x200 | 15 << 1
    counts = alone(tmp_path, "m7", dwt=sampling)
    assert counts["enabled"] and counts["instructions"] == 13
    kept = 0x007F1E1F  # all that can be written, but for the live POSTCNT
    assert counts["on"] & kept == sampling | FIVE_COUNTERS | CYCCNT
    assert counts["off"] & kept == sampling | CYCCNT


def test_alone_says_what_a_core_lacks(tmp_path):
    counts = alone(tmp_path, board=["--no-profiling-counters"])
    assert not counts["enabled"] and counts["instructions"] == UNKNOWN
    assert counts["cycles"] == true_call(tmp_path, 1)["cycles"]
    assert alone(tmp_path, board=["--no-cycle-counter"])["cycles"] == UNKNOWN


@pytest.mark.parametrize("laps, runs, flags", [
    (1, 600, ("-O2",)), (1, 300, ("-O0",)), (125, 300, ("-Os", *CXX)), (12_500, 3, ("-O2",)),
    pytest.param(1_250_000, 1, ("-O2",), id="ten million")])
def test_every_run_equals_the_truth(tmp_path, laps, runs, flags):
    early = ["--write", f"{DWT_CTRL + 4}=0xFFFFF000"]  # CYCCNT wraps soon
    recording = marked(tmp_path, flags=flags, board=early, LAPS=laps, RUNS=runs)
    truth = true_call(tmp_path, laps)
    assert_runs_equal(runs_of(recording), runs, truth)
    result = query("regions", recording)
    region, = result["regions"]
    assert (region["name"], region["runs"], region["exact_runs"]) == ("work", runs, runs)
    assert exact_values(region) == {name: runs * count for name, count in truth.items()}
    assert result["notes"] == [] and query("overview", recording)["console_bytes"] == 0


@pytest.mark.parametrize("acpr, fifo, tcr", [
    (7, 8, NO_TIMESTAMPS), (15, 64, TIMESTAMPS), (31, 64, NO_TIMESTAMPS), (63, 16, TIMESTAMPS)])
def test_a_slow_pin_never_gives_a_wrong_count(tmp_path, acpr, fifo, tcr):
    recording = marked(tmp_path, acpr=acpr, tcr=tcr, board=["--fifo", fifo], LAPS=300, RUNS=150)
    truth, result = true_call(tmp_path, 300), query("regions", recording, "--events")
    assert len(result["events"]) == 150
    for each in result["events"]:
        assert each["cycles"] == truth["cycles"]
        assert each["instructions_low"] <= truth["instructions"] <= each["instructions_high"]
    region, = result["regions"]
    for name, figure in figures(region).items():
        assert holds(figure, 150 * truth[name]), (name, figure)
    assert (region["exact_runs"] < 150) == bool(result["notes"])
    assert region["exact_runs"] < 150 or acpr < 63


def test_without_the_five_counters_cycles_are_still_exact(tmp_path):
    result = query("regions", marked(tmp_path, dwt=CYCCNT, LAPS=1000))
    counts = exact_values(result["regions"][0])
    assert counts["cycles"] == true_call(tmp_path, 1000)["cycles"]
    assert counts["instructions"]["quality"] == "unavailable" and "no_counters" in codes(result)


def test_runs_before_and_after_the_counters_ran_do_not_spoil_the_totals(tmp_path):
    recording = marked(tmp_path, dwt=CYCCNT, LAPS=100, RUNS=10, COUNTED_FROM=2)
    result = query("regions", recording, "--events")
    region, = result["regions"]
    assert (region["name"], region["runs"], region["uncounted_runs"]) == ("work", 7, 3)
    assert exact_values(region) == {
        name: 7 * count for name, count in true_call(tmp_path, 100).items()}
    assert codes(result) == {"runs_uncounted"} and len(result["events"]) == 10


def test_sleep_inside_a_region(tmp_path):
    def counts(core, device, *vendor_steps):
        board = ["--device", device, *(word for step in vendor_steps for word in ("--write", step))]
        marked(tmp_path, core, board=board, LAPS=1000, NAP=2000)
        pin = (tmp_path / "stream.bin").read_bytes()
        recording = import_bytes(tmp_path, pin, "--device", device)
        return exact_values(query("regions", recording)["regions"][0])

    early, late = (counts("m3", device, "0xE0042004=0x21")
                   for device in ("STM32F103C8", "STM32F207ZG"))
    assert early == late and early["sleep"] > 1000 and early["instructions"] > 8005
    stopped = counts("m4", "nRF52832", "0x4000055C=0x10000")  # its CYCCNT stops in sleep
    assert stopped["cycles"]["quality"] == "lower_bound"
    assert stopped["instructions"]["quality"] == "unavailable"


def test_the_formula_is_not_called_exact_on_an_m33(tmp_path):
    result = query("regions", marked(tmp_path, "m33", LAPS=1000))
    assert exact_values(result["regions"][0])["instructions"]["value"] == 8005
    assert "formula" in codes(result)


def test_markers_do_not_wait_when_no_one_listens(tmp_path):
    elf = build(tmp_path, "marked.c", RUNS=9)
    assert run_board(elf, "--cycles", 100_000).truth["state"] == "halted"


@pytest.mark.sanitized
def test_nesting_windows_and_each_form(tmp_path):
    recording, truth = marked(tmp_path, NESTED=1, LAPS=50, RUNS=40), true_call(tmp_path, 50)
    result = query("regions", recording, "--events")
    outer, inner = result["regions"]
    assert outer["name"] == "outer <b>\x1b[31m" and "nested" in codes(result)
    assert outer["cycles"]["quality"] == "upper_bound"
    assert holds(outer["cycles"], 40 * truth["cycles"])
    assert_runs_equal(result["events"][::2], 40, truth)

    middle = f"{result['events'][40]['seconds']:.9f}s"
    for window, wanted in (("--to", result["events"][:40]), ("--from", result["events"][40:])):
        assert runs_of(recording, window, middle) == wanted
        rows = query("regions", recording, window, middle)["regions"]
        assert [row["runs"] for row in rows] == [20, 20]

    words = ("query", "regions", "--recording", recording)
    text = run(*words).stdout
    assert "\x1b" not in text
    assert ["work", "40", "40", *[str(truth["cycles"])] * 3, "405"] in [
        line.split()[:7] for line in text.splitlines()]
    row = list(csv.DictReader(io.StringIO(run(*words, "--csv").stdout)))[1]
    assert [int(row[f"counters.{name}.count"]) for name in COUNTERS] == [
        40 * truth[name] for name in COUNTERS]
    assert len(run(*words, "--csv", "--events").stdout.splitlines()) == 1 + 80


@pytest.mark.sanitized
def test_a_run_with_a_damaged_marker_is_left_out(tmp_path):
    marked(tmp_path, tcr=NO_TIMESTAMPS, RUNS=5)
    pin = bytearray((tmp_path / "stream.bin").read_bytes())
    data_words = [at for at in range(len(pin) - 4) if (pin[at], pin[at + 4]) == (25 << 3 | 3, 0xFB)]
    pin[data_words[12] + 1] ^= 1  # the third run's cycles
    result = query("regions", import_bytes(tmp_path, bytes(pin)), "--events")
    assert_runs_equal(result["events"], 4, true_call(tmp_path, 1))
    assert result["lost_runs"] == 1 and "runs_lost" in codes(result)


def test_a_recording_with_no_markers_says_how_to_add_them(tmp_path):
    recording = import_bytes(tmp_path, "c9 41" * 20)
    assert "swoscope_begin" in run("query", "regions", "--recording", recording).stdout
    assert query("overview", recording)["console_bytes"] == 20
