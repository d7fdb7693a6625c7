"""Slips that a new user makes: each is named, and none passes for something else."""

import csv
import re

import pytest

from harness import import_bytes, query, run, run_json
from itm_packets import after, handler_run, text

LOG = b"hello, this is a log\nline two\n"
G4 = ["--device", "STM32G474RE", "--clock", "170M"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds stream.bin, its recording of 1,000 cycles, a log, a hex dump and an empty file."""
    folder = tmp_path_factory.mktemp("usage")
    import_bytes(folder, handler_run(15, 100, 50) + text(b"A") + after(850))
    (folder / "app.log").write_bytes(LOG)
    (folder / "dump.txt").write_text("01 48 01 69 01 0A 01 48 01 69 01 0A\n")
    (folder / "empty").touch()
    return folder


@pytest.mark.parametrize(("words", "expected"), [
    ("--csv query", "the command comes first"),
    ("import", "missing its INPUT"),
    ("diff stream.swodb", "missing its AFTER"),
    ("scan -x", "no flag -x;"),
    ("record -orun.swodb", "-o FILE"),
    ("query stream.swodb", "query overview --recording stream.swodb"),
    ("query overview --recording .", "it is a folder"),
    ("query overview --recording empty", "it is empty"),
    ("query profile --recording stream.swodb --elf app.log", "app.log is not an ELF"),
    ("query profile --recording stream.swodb --svd app.log", "app.log, line 1"),
    ("query exceptions --recording stream.swodb --task idle", "--task is for the profile"),
    ("query packets --recording stream.swodb --port 1", "--port is for the console"),
    ("query overview --recording stream.swodb --clock 72", "72MHz"),
    ("plan --swo-freq 2", "2MHz"),
    ("plan --recorder-port 25", "cannot share ITM port 25"),
    ("check --recording stream.swodb cpu_load<1", "a rule with --require"),
    ("import stream.bin -o new.swodb --core m99", "no core 'm99'"),
    ("import stream.bin -o -", "standard output"),
    ("record --swo stream.bin -o -", "standard output"),
    ("record --swo app.log -o new.swodb", "already decoded"),
    ("record --swo dump.txt -o new.swodb", "swoscope import"),
    ("record --swo stream.swodb -o new.swodb", "not an SWO stream"),
])
def test_a_slip_is_named_and_leaves_no_file(folder, words, expected):
    assert expected in run(*words.split(), status=2, cwd=folder).stderr
    assert not (folder / "new.swodb").exists()
    assert not (folder / "-").exists()


def test_a_piped_log_is_refused_as_already_decoded(tmp_path):
    result = run_json("record", "--swo", "-", "-o", tmp_path / "x.swodb", stdin=LOG, status=2)
    assert result["error"]["code"] == "already_decoded"


def test_a_config_file_may_hold_flags_for_other_views(folder, tmp_path):
    (tmp_path / "swoscope.ini").write_text("[query]\nby = line\n")
    run("query", "overview", "--recording", folder / "stream.swodb", cwd=tmp_path)


def test_one_require_takes_several_rules(folder, tmp_path):
    holds, fails = (f"exceptions.SysTick.max_cycles {rule}" for rule in ("== 50", "< 50"))
    check = ["check", "--recording", import_bytes(tmp_path, (folder / "stream.bin").read_bytes(),
                                                  "--timestamps", 1), "--require"]
    run(*check, holds, holds)
    run(*check, holds, fails, status=1)


def test_an_empty_result_says_why(folder):
    recording = folder / "stream.swodb"
    assert "Port 5 has no" in query("console", recording, "--port", 5)["notes"][0]["text"]
    assert not query("console", recording, "--port", 0)["notes"]
    late = run("query", "profile", "--recording", recording, "--from", "2000cycles")
    assert "past the end of the recording, at cycle 1,000" in late.stderr


def test_one_byte_is_singular(folder):
    shown = run("query", "overview", "--recording", folder / "stream.swodb").stdout
    assert re.search(r"Console +1 byte\n", shown)


def test_csv_has_no_column_for_an_object(folder):
    shown = run("query", "exceptions", "--recording", folder / "stream.swodb", "--csv").stdout
    row = next(csv.DictReader(shown.splitlines()))
    assert row["worst.cycles"] == "50"
    assert "worst" not in row


@pytest.mark.parametrize(("level", "code"), [("sampling", "sampling_displaced"),
                                             ("off", "sources_not_started")])
def test_a_level_at_odds_with_a_named_source_draws_a_warning(level, code):
    def codes(*flags):
        return [note["code"] for note in run_json("plan", *G4, *flags)["notes"]]

    assert code in codes("--profiling", level, "--exceptions")
    assert code not in codes("--profiling", level) + codes("--exceptions")


def test_help_lists_the_commands_in_one_voice():
    for summary in re.findall(r"^  \S+ +(.*)", run("--help").stdout, re.MULTILINE):
        assert not summary.endswith(".")
        assert not summary.split()[0].endswith("s")
    assert "Usage: swoscope plan [flags]" in run("plan", "--help").stdout
