"""Several cores in one stream. The counts of the public capture are Arm's."""

import pytest

from harness import CAPTURES, import_bytes, needs_captures, query, run, run_json
from itm_packets import after, handler_run, sample
from saved_streams import frames

ARM_COUNTS = [(121, 165), (129, 84)]  # PC samples and exception events


def samples(count):
    return (sample(0x08000124) + after(999)) * count


@pytest.fixture(scope="module")
def dual(tmp_path_factory):
    recording = tmp_path_factory.mktemp("cores") / "dual.swodb"
    assert run_json("import", CAPTURES / "arm-dual-core.bin", "-o", recording)["cores"] == 2
    return recording


@needs_captures
def test_each_core_has_its_own_counts(dual):
    default = query("overview", dual)
    assert default["cores"] == [{"index": 0, "trace_id": 1}, {"index": 1, "trace_id": 2}]
    assert default["pc_samples"]["count"] == ARM_COUNTS[0][0]
    assert "several_cores" in [note["code"] for note in query("profile", dual)["notes"]]
    for index, counts in enumerate(ARM_COUNTS):
        overview = query("overview", dual, "--core-index", index)
        assert (overview["pc_samples"]["count"], overview["exception_events"]) == counts
        assert overview["core_index"] == index and overview["cores"] == default["cores"]
    error = run_json("query", "overview", "--recording", dual, "--core-index", 2, status=2)["error"]
    assert error["code"] == "no_such_core" and "0 or 1" in error["hint"]


@needs_captures
def test_export_check_and_diff_take_a_core(dual, tmp_path):
    for index, (count, _) in enumerate(ARM_COUNTS):
        folded = tmp_path / f"{index}.folded"
        run("export", "--recording", dual, "--format", "folded", "-o", folded,
            "--core-index", index)
        assert sum(int(line.split()[-1]) for line in folded.read_text().splitlines()) == count
        run("check", "--recording", dual, "--require", "samples > 125", "--core-index", index,
            status=0 if count > 125 else 1)
    assert run_json("diff", dual, dual, "--core-index", 1)["changes"]


def test_a_fault_on_any_core_fails_check_and_top_tells_of_the_others(tmp_path):
    ticks = handler_run(15, 1000, 500) * 200
    stream = b"\xff\xff\xff\x7f" + frames(1, ticks) + frames(2, ticks + handler_run(3, 1000, 500))
    recording = import_bytes(tmp_path, stream)
    [incident] = run_json("check", "--recording", recording, status=1)["incidents"]
    assert (incident["name"], incident["core_index"]) == ("HardFault", 1)
    run("check", "--recording", recording, "--core-index", 0)
    run("check", "--recording", recording, "--allow", "HardFault")
    assert "several cores" in run("top", "--swo", "-", stdin=stream).stderr


def test_cores_are_numbered_by_source_whichever_is_heard_first(tmp_path):
    stream = b"\xff\xff\xff\x7f" + frames(5, samples(40_000)) + frames(3, samples(700))
    recording = import_bytes(tmp_path, stream)
    assert [core["trace_id"] for core in query("overview", recording)["cores"]] == [3, 5]
    assert query("profile", recording)["samples"] == 700
    assert query("profile", recording, "--core-index", 1)["samples"] == 40_000
    late = query("profile", recording, "--core-index", 1, "--from", "39000000cycles")
    assert late["samples"] == 40_000 - (39_000_000 - 1) // 999


@needs_captures
def test_a_source_that_is_no_itm_is_named_with_its_size(tmp_path):
    recording = import_bytes(tmp_path, (CAPTURES / "stm32f105-tpiu-itm-etm.bin").read_bytes())
    overview = query("overview", recording)
    assert overview["cores"] == [{"index": 0, "trace_id": 1}]
    etm = next(source for source in overview["sources"] if not source["decoded"])
    note = next(note for note in overview["notes"] if note["code"] == "other_sources")
    assert f"source 2 ({etm['bytes']} bytes" in note["text"] and "ETM" in note["text"]
