"""What `export` does with files, wrong usage and long recordings; the report; raw bytes."""

import random
import re
import resource

import pytest

import saved_streams as saved
from exports import FORMATS, export
from harness import CAPTURES, FIRMWARE, import_bytes, needs_captures, query, run, run_json
from itm_packets import SLEEP, after, handler_run, sample, text
from standalone import EXCEPTIONS, FIVE_COUNTERS
from task_truth import SAMPLES, run_alone

BUSY = sample(0x08000100) + SLEEP + handler_run(15, 700, 324)


@pytest.fixture
def recording(tmp_path):
    return import_bytes(tmp_path, BUSY * 100, "--clock", "1M")


def attempt(recording, name, output, *flags, **options):
    return run("export", "--recording", recording, "--format", name, "-o", output, *flags,
               **options)


@pytest.mark.sanitized
@pytest.mark.parametrize("name", FORMATS)
def test_the_standard_output_gets_what_a_file_does(recording, name):
    path = recording.with_name("out")
    result = run_json("export", "--recording", recording, "--format", name, "-o", path)
    assert (result["format"], result["bytes"]) == (name, path.stat().st_size)
    assert attempt(recording, name, "-").raw == path.read_bytes()
    assert name in run("complete", "--", "export", "--format", "").stdout.split()


def test_a_file_is_replaced_only_with_force_and_only_by_a_whole_one(recording):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    path = recording.with_name("out")
    path.write_text("old")
    before = set(path.parent.iterdir())
    assert "--force" in attempt(recording, "perfetto", path, status=2).stderr
    failed = attempt(recording, "perfetto", path, "--force", status=3, preexec_fn=small_disk)
    assert "too large" in failed.stderr
    assert "both an input" in attempt(recording, "raw", recording, "--force", status=2).stderr
    assert path.read_text() == "old" and set(path.parent.iterdir()) == before
    attempt(recording, "raw", path, "--force")
    assert path.read_bytes() == BUSY * 100


@pytest.mark.parametrize("stream, flags, said", [
    (BUSY, "prof", "did you mean 'pprof'"),
    (BUSY, "perfetto", "add --clock"),
    (BUSY, "html --from 9000cycles", "none of the recording"),
    (BUSY, "html --wires-only", "is for --format vcd"),
    (BUSY, "vcd --clock 1M --timescale 3ns", "1, 10 or 100"),
    (text(b"Hi\n"), "perfetto --clock 1M", "record with timestamps"),
    (text(b"Hi\n") + after(9), "vcd --clock 1M", "--exceptions or --watch"),
    (text(b"Hi\n"), "pprof", "--profiling sampling"),
    (text(b"Hi\n"), "speedscope", "--profiling sampling"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_refusal_names_the_fix_and_leaves_no_file(tmp_path, stream, flags, said):
    recording, (name, *rest) = import_bytes(tmp_path, stream), flags.split()
    before = set(tmp_path.iterdir())
    assert said in attempt(recording, name, tmp_path / "out", *rest, status=2).stderr
    assert set(tmp_path.iterdir()) == before


@pytest.mark.sanitized
def test_the_report_has_the_ipc_and_the_stalls_of_query(tmp_path):
    elf = FIRMWARE / "motor.elf"
    stream, _ = run_alone(tmp_path, elf, dwt=FIVE_COUNTERS | EXCEPTIONS | SAMPLES, divisor=1)
    recording = import_bytes(tmp_path, stream, "--elf", elf, "--counters", "all")
    page = " ".join(re.sub("<[^>]*>", " ", export(recording, "html").read_text()).split())
    assert f"IPC {query('dwt-counters', recording)['ipc']['value']:.3f}" in page
    [row] = [row for row in query("profile", recording, "--stalls")["stalls"]
             if row["name"] == "TIM2"]
    assert re.search(rf"TIM2 exception [^a-z]* to [^a-z]* {row['ipc']['value']:.3f} ≈", page)


@pytest.mark.sanitized
def test_raw_gives_back_every_byte(tmp_path):
    stream = b"\xff\xff" + BUSY * 20_000 + random.Random(1).randbytes(999) + BUSY * 50 + b"\x17\x00"
    assert export(import_bytes(tmp_path, stream), "raw").read_bytes() == stream


@pytest.mark.sanitized
def test_raw_cuts_a_window_between_packets(recording):
    window = ["--from", "10240cycles", "--to", "20480cycles"]
    cut = export(recording, "raw", *window).read_bytes()
    expected = query("overview", recording, *window)["packets"]
    assert cut in BUSY * 100 and expected["pc_sample"] == 10
    assert query("overview", import_bytes(recording.parent, cut))["packets"] == expected


@pytest.mark.sanitized
def test_raw_marks_a_gap_that_the_bytes_do_not_show(tmp_path):
    rows = saved.saleae_export(text(b"one\n") + b"\x17\x00" + text(b"two\n")).splitlines(True)
    rows.insert(11, "0.00005,0xFF,,Error\n")
    raw = export(import_bytes(tmp_path, "".join(rows).encode()), "raw").read_bytes()
    assert raw == text(b"one\n") + bytes.fromhex("00 00 00 00 00 80 70") + text(b"two\n")


@needs_captures
def test_a_public_capture_with_frames_and_overflows(tmp_path):
    recording = tmp_path / "real.swodb"
    run("import", next(CAPTURES.glob("stm32f105*.sr")), "-o", recording)
    again = import_bytes(tmp_path, export(recording, "raw").read_bytes())
    assert query("overview", again)["packets"] == query("overview", recording)["packets"]
    stacks = export(recording, "folded").read_text().splitlines()
    assert sum(int(line.split()[-1]) for line in stacks) == 393
    assert "14 overflows" in export(recording, "html").read_text()


def test_an_export_may_be_larger_than_memory(tmp_path):
    def little_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (24 << 20, 24 << 20))

    recording = import_bytes(tmp_path, handler_run(15, 700, 324) * 200_000, "--clock", "3M")
    assert len(attempt(recording, "perfetto", "-", preexec_fn=little_memory).raw) > 24 << 20
