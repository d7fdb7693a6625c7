"""The profile formats, through pprof and callgrind_annotate. speedscope is in web/tests."""

import json
import re
from collections import Counter

import pytest

from exports import AWKWARD_NAMES, awkward, export, read_with, tasks_demo
from harness import import_bytes, query, run_json
from itm_packets import OVERFLOW, after, exception, sample

ASLEEP, PROHIBITED = b"\x15\x00", b"\x15\xff"


def pprof(recording, report, *flags):
    return read_with("go", "tool", "pprof", "-symbolize=none", "-nodefraction=0", *report.split(),
                     export(recording, "pprof", *flags))


def by_pprof(recording, *flags):
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +\d+ +\S+%  (.*)",
                      pprof(recording, "-top -noinlines", *flags), re.MULTILINE)
    return Counter({name: int(count) for count, name in rows})


def by_callgrind(recording, *flags):
    shown = read_with("callgrind_annotate", "--auto=no", "--threshold=100", "--show-percs=no",
                      export(recording, "callgrind", *flags))
    totals = Counter()
    for count, name in re.findall(r"^ *([\d,]+)  [^:\n]+:(.*?)(?: \[/.*\]| \[\?+\])?$", shown,
                                  re.MULTILINE):
        totals[name] += int(count.replace(",", ""))
    assert f"{totals.total():,}  PROGRAM TOTALS" in shown
    return totals


def by_function(stacks):
    totals = Counter()
    for stack, count in stacks:
        function = next(name for name in stack if not name.startswith(("[task", "[exception")))
        totals[function] += count
    return totals


def folded(recording, *flags):
    lines = export(recording, "folded", *flags).read_text().splitlines()
    return [(stack.split(";"), int(count)) for stack, count in (x.rsplit(" ", 1) for x in lines)]


def by_folded(recording, *flags):
    return by_function(folded(recording, *flags))


def by_speedscope(recording, *flags):
    file = json.loads(export(recording, "speedscope", *flags).read_text())
    profile, names = file["profiles"][0], [frame["name"] for frame in file["shared"]["frames"]]
    assert profile["endValue"] == sum(profile["weights"])
    return by_function(zip(([names[i] for i in stack] for stack in profile["samples"]),
                           profile["weights"], strict=True))


each_reader = pytest.mark.parametrize("read", [by_pprof, by_callgrind, by_folded, by_speedscope])


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return tasks_demo(tmp_path_factory.mktemp("demo"))


@each_reader
@pytest.mark.parametrize("window", [[], ["--from", "203.7ms", "--to", "612.3ms"]])
def test_each_function_has_the_samples_that_query_gives(demo, read, window):
    expected = Counter()
    for row in query("profile", demo, *window)["functions"]:
        expected[row["name"]] += row["samples"]
    assert len(expected) > 10 and read(demo, *window) == expected


@each_reader
def test_sleep_and_unknown_samples_are_named_rows(tmp_path, read):
    stream = sample(0) * 3 + ASLEEP * 2 + OVERFLOW + PROHIBITED + sample(0x08000100)
    assert read(import_bytes(tmp_path, stream)) == {
        "(unknown)": 4, "(sleep)": 2, "(trace prohibited)": 1}


@each_reader
@pytest.mark.sanitized
def test_awkward_names_stay_whole(tmp_path, read):
    names = list(AWKWARD_NAMES.values())
    if read is by_folded:
        names[2] = "(1) [u8: 4]_12"  # the format has no escapes
    assert read(awkward(tmp_path)) == {name: n + 1 for n, name in enumerate(names)}


def test_pprof_has_lines_tasks_and_cycles(demo):
    lines = [row for row in query("profile", demo, "--by", "line")["lines"] if row["line"]]
    assert re.search(rf"^ *{lines[0]['samples']} .*/{lines[0]['name']}$",
                     pprof(demo, "-top -lines"), re.MULTILINE)
    samples = query("profile", demo)["samples"]
    assert f"Total samples = {1024 * samples} " in pprof(demo, "-top -sample_index=cycles")
    tags = pprof(demo, "-tags")
    for task in ("control", "sensor", "display"):
        in_task = query("profile", demo, "--task", task)["samples"]
        assert re.search(rf" {in_task}.0 .*: {task}\n", tags)


def test_a_sample_is_under_its_handler_unless_loss_hides_it(tmp_path):
    stream = (sample(0x100) + exception(15, 1) + sample(0x200) + exception(14, 1) + sample(0x300)
              + exception(14, 2) + exception(15, 3) + sample(0x200) + OVERFLOW + sample(0x400)
              + after(10))
    assert sorted(folded(import_bytes(tmp_path, stream))) == [
        (["(unknown)", "0x00000100"], 1), (["(unknown)", "0x00000400"], 1),
        (["[exception PendSV]", "(unknown)", "0x00000300"], 1),
        (["[exception SysTick]", "(unknown)", "0x00000200"], 2)]


@pytest.mark.parametrize("name", ["pprof", "callgrind", "speedscope", "folded"])
def test_loss_is_told(tmp_path, name):
    recording = import_bytes(tmp_path, sample(0x100) + OVERFLOW + sample(0x100))
    path = tmp_path / "out"
    notes = run_json("export", "--recording", recording, "--format", name, "-o", path)["notes"]
    assert "1 overflow" in notes[0]["text"]
    if name != "folded":
        assert "may be missing, after 1 overflow" in (
            pprof(recording, "-top") if name == "pprof" else path.read_text())
