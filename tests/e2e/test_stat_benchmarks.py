"""`stat` as a gate: several functions, saved, compared and judged, with no hardware."""

import csv
import io
import sqlite3

import pytest

from harness import query, run, run_json
from measured import build, codes, exact_values, true_counts

NAMES = [f"f{n}" for n in range(20)]
SEMIHOSTING = dict(flags=("-O2", "--specs=rdimon.specs", "-Wl,--defsym=end=bss_end"), PRINTS=1)


def stat(elf, *flags, **options):
    return run_json("stat", "--probe", "virtual", "--elf", elf, *flags, **options)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("benchmarks")
    elf, recording = build(folder, "benchmarks.c"), folder / "base.swodb"
    (folder / "swoscope.ini").write_text(
        f"[stat]\nfunction = {', '.join(NAMES[:19])}\nfunction = f19\nfunction = f0\n")
    return elf, recording, stat(elf, "-o", recording, "--config", folder / "swoscope.ini")


def test_each_function_equals_the_truth_and_is_labelled_a_models(base):
    elf, recording, result = base
    truth, view = true_counts(elf), query("regions", recording, "--limit", 100)
    for rows in result["regions"], view["regions"]:
        assert [(row["name"], exact_values(row)) for row in rows] == [
            (name, truth[name]) for name in NAMES]
    assert "model" in codes(result) & codes(view) & codes(query("overview", recording))


def test_every_reader_takes_the_recording(base, tmp_path):
    _, recording, result = base
    cycles = result["regions"][19]["cycles"]["value"]
    runs = query("regions", recording, "--events")["events"]
    assert [(row["name"], row["cycle"]) for row in runs] == [(name, None) for name in NAMES]
    assert runs[19]["cycles"] == cycles
    run("check", "--recording", recording, "--require", f"regions.f19.cycles == {cycles}")
    run("export", "--recording", recording, "--format", "html", "-o", tmp_path / "report.html")
    assert "f19" in (tmp_path / "report.html").read_text()


def test_a_recording_whose_regions_are_damaged_passes_nothing(base, tmp_path):
    damaged = tmp_path / "damaged.swodb"
    damaged.write_bytes(base[1].read_bytes())
    with sqlite3.connect(damaged) as database:
        database.execute("UPDATE files SET data = x'00' WHERE name = 'stat'")
    assert "damaged" in codes(query("regions", damaged))
    run("check", "--recording", damaged, "--baseline", base[1], status=4)


def test_no_tolerance_passes_the_same_build_and_names_what_got_slower(base, tmp_path):
    elf, recording, _ = base
    three, before, after = ("--function", "f4,f3", "--function", "f2"), *(
        tmp_path / f"{name}.swodb" for name in ("before", "after"))
    stat(elf, *three, "-o", before)
    run("check", "--recording", recording, "--baseline", before, "--tolerance", "0%")
    stat(build(tmp_path, "benchmarks.c", SLOWER=20), *three, "-o", after)
    checks = run_json("check", "--recording", after, "--baseline", before, "--tolerance", "0%",
                      status=1)["checks"]
    assert [row["name"] for row in checks if row["verdict"] != "pass"] == [
        "regions.f3.per_run.cycles.mean"]
    table = [[cell.strip() for cell in line.split("|")[1:-1]]
             for line in run("diff", before, after, "--markdown").stdout.splitlines()
             if line.startswith("| ")]
    assert [row[0].split("`")[1] for row in table[1:]] == ["f3", "f4", "f2"]
    assert "worse" in table[1][3] and table[1][4].startswith("`cpi`") and table[2][3:] == ["", ""]
    # A function that the baseline has and the new recording lacks cannot pass.
    partial = run_json("check", "--recording", before, "--baseline", recording, status=4)
    assert partial["passed"] == 3


def test_require_gates_in_one_step(base):
    elf, _, result = base
    limit = result["regions"][1]["cycles"]["value"]
    failed = stat(elf, "--function", "f1,f2", "--require", f"cycles <= {limit}",
                  "--require", "f2.ipc > 0.1", status=1)
    assert [row["verdict"] for row in failed["check"]["checks"]] == ["pass", "fail", "pass"]
    text = run("stat", "--probe", "virtual", "--elf", elf, "--function", "f1,f2", "--csv",
               "--require", f"regions.f1.cycles == {limit}").stdout
    assert [row["name"] for row in csv.DictReader(io.StringIO(text))] == ["f1", "f2"]


def test_mistakes_cost_no_file(base):
    elf, recording, _ = base
    held = recording.read_bytes()
    for flags, text in [(("-o", recording), "--force"), (("-o", elf, "--force"), "input"),
                        (("--require", "cycles"), "cycles"), (("--function", "f99"), "f99"),
                        (("--function", "f2,f3", "--repeat", 10_000), "20000 runs")]:
        assert text in run("stat", "--probe", "virtual", "--elf", elf, "--function", "f1", *flags,
                           status=2).stderr
    failed = stat(elf, "--function", "f1,never_called", "-o", recording, "--force", status=3)
    assert "never_called was not reached: the program stopped" in failed["error"]["message"]
    assert recording.read_bytes() == held


def test_main_ends_at_a_bkpt_and_is_repeated_from_reset(base):
    result, truth = stat(base[0], "--function", "main", "--repeat", 2), true_counts(base[0])
    cycles = sum(truth[name]["cycles"] for name in ("main", *NAMES))
    assert [each["cycles"]["value"] for each in result["runs"]] == [cycles] * 2
    assert {"program_ended", "reset_every_run"} <= codes(result)


@pytest.mark.parametrize("function, options, text", [
    ("main", dict(ENDING="exit(3)", **SEMIHOSTING), "exited with status 3"),
    ("asserts", dict(ENDING="asserts()"), "did not reach its end"),
])
def test_a_program_that_fails_gives_no_count(tmp_path, function, options, text):
    elf = build(tmp_path, "benchmarks.c", **options)
    assert text in stat(elf, "--function", function, status=3)["error"]["message"]


def test_a_program_may_print_and_exit_through_semihosting(base, tmp_path):
    elf = build(tmp_path, "benchmarks.c", ENDING="exit(0)", **SEMIHOSTING)
    f5, main = stat(elf, "--function", "f5,main")["regions"]
    assert exact_values(f5)["instructions"] == true_counts(base[0])["f5"]["instructions"]
    assert main["cycles"]["quality"] == "exact" and codes(main) == {"program_ended"}


def test_a_capture_with_no_duration_ends_with_the_program(tmp_path):
    ending = 'for (int i = 0; i < 500; i++) f19(); __asm("bkpt")'
    elf = build(tmp_path, "benchmarks.c", ENDING=ending)
    run("record", "--probe", "virtual", "--elf", elf, "-o", tmp_path / "run.swodb")
    overview = query("overview", tmp_path / "run.swodb")
    assert overview["facts"]["ended"] == "end of stream" and "model" in codes(overview)
