"""Counters in turns, load from samples, clean stretches and beats, against the board's truth."""

import pytest

from harness import FIRMWARE, holds, import_bytes, query, run, run_json
from measured import codes
from recording import Recorder, breaks
from stall_truth import capture, shape
from standalone import FIVE_COUNTERS, TIMESTAMPS, compile_program, run_board, trace_setup
from turn_truth import CLOCK, COUNTERS, nearly_holds, pairs, record
from virtual import DWT_CTRL, VirtualBoard

MOTOR = FIRMWARE / "motor.elf"
# Too slow for the sleep counter (625 kbaud at 4 MHz), and for CPI and LSU together.
SLOW = ("--swo-freq", "200k", "--itm-ports", 0)
IN_STEP = shape(0, systick=4096, turns=90)


@pytest.fixture(scope="module")
def elf(tmp_path_factory):
    return compile_program(tmp_path_factory.mktemp("firmware"), "stalls")


def plan(*flags):
    return run_json("plan", "--clock", "48M", *flags)


@pytest.mark.sanitized
def test_the_plan_shares_the_counters_out():
    # Awake, CPI is assumed to wrap 45,000 times a second and LSU 37,500: at 2 bytes each, 45 % and
    # 37.5 % of the pin. Sleep wraps 187,500 times.
    slow = plan("--probe", "stlink", "--multiplex")
    sources = slow["sources"]
    assert sources["left_out"] == ["sleep"] and sources["pc_interval"]
    assert sorted(sum(sources["turns"], [])) == ["cpi", "exc", "fold", "lsu"]
    assert not any({"cpi", "lsu"} <= set(turn) for turn in sources["turns"])
    assert sources["timestamps"] is None and not slow["budget"]["will_overflow"]
    assert {"multiplexed", "sleep_sampled", "timestamps_yield"} <= codes(slow)
    first = sum(1 << 17 + COUNTERS.index(name) for name in sources["turns"][0])
    assert slow["registers"][-1]["value"] & FIVE_COUNTERS == first

    fast = plan("--swo-freq", "24M", "--multiplex")
    assert fast["sources"]["counters"] == list(COUNTERS) and not fast["sources"]["turns"]
    timed = plan("--probe", "stlink", "--multiplex", "--timestamps", 1)
    assert timed["sources"]["timestamps"] == 1 and "cpi" in timed["sources"]["left_out"]
    assert "counters_left_out" in codes(timed)


def test_turns_are_proposed_and_can_be_configured(tmp_path):
    proposals = plan("--probe", "stlink", "--counters", "all")["proposals"]
    proposed, = [row for row in proposals if row["flags"] == "--multiplex --timestamps off"]
    config = tmp_path / "swoscope.ini"
    config.write_text("probe = stlink\nmultiplex = yes\n")
    assert plan("--config", config)["budget"]["share"] == proposed["share"]
    assert plan("--config", config, "--profiling", "sampling")["sources"]["counters"] == []
    assert plan("--core", "m0plus", "--multiplex")["refusals"][0]["code"] == "no_itm"


@pytest.mark.sanitized
def test_counts_from_turns_hold_the_truth(tmp_path):
    out = tmp_path / "run.swodb"
    truth = record(out, MOTOR, 3 * CLOCK, "--multiplex", *SLOW)
    view = query("dwt-counters", out)
    assert view["multiplexed"] and view["reliable"] and not truth["dropped_packets"]
    for name, (figure, true) in pairs(out, truth).items():
        assert figure["quality"] == "estimate" and nearly_holds(figure, true), (name, true, figure)
    rows = view["counters"]
    assert 0.1 < rows["cpi"]["coverage"] < 0.9 and rows["sleep"]["coverage"] is None
    assert 0.5 < rows["cpi"]["coverage"] + rows["lsu"]["coverage"] <= 1.001
    assert rows["cpi"]["count"]["low"] > 256 * rows["cpi"]["wraps"]
    assert "sleep samples" in rows["sleep"]["count"]["reason"]
    assert view["cpu_load"]["value"] is None and "sleep_sampled" in codes(view)
    assert "Time on" in run("query", "dwt-counters", "--recording", out).stdout

    brief = query("dwt-counters", out, "--from", "1s", "--to", "1.02s")
    assert "too few turns" in brief["counters"]["cpi"]["count"]["reason"]
    assert "stalls_from_samples" in codes(query("profile", out, "--stalls"))
    like = run_json("plan", "--like", out, "--counters", "cpi")["budget"]["sources"][0]
    assert like["events_per_second"] == pytest.approx(truth["cpi"] / 3 / 256, rel=0.3)


def test_turns_go_on_after_a_reset_and_end_with_the_capture(tmp_path):
    out = tmp_path / "run.swodb"

    def turns():
        rows = query("packets", out, "--events")["packets"]
        return [row["kind"] for row in rows if row["kind"] in ("counters_set", "break")]

    with VirtualBoard(MOTOR, "stlink", clock=CLOCK) as board:
        with Recorder(out, "--probe", "stlink", "--clock", CLOCK, "--multiplex", *SLOW,
                      env=board.environment) as recorder:
            recorder.wait_for_samples()
            board.control("reset")
            recorder.wait_until(lambda seen: seen["breaks"] and "break" not in turns()[-4:])
            recorder.stop()
        assert not board.read(DWT_CTRL) & FIVE_COUNTERS
    assert breaks(out) == ["reset"]


def test_a_bare_stream_of_turns_is_not_taken_for_whole_counts(tmp_path):
    recording = import_bytes(tmp_path, "05 01 c0 ff 07" * 50, "--counters", "cpi", "--multiplex")
    assert "does not say when" in query("dwt-counters", recording)["counters"]["cpi"]["count"][
        "reason"]


def test_where_no_counter_fits_the_load_is_sampled_and_says_so(tmp_path):
    out = tmp_path / "run.swodb"
    truth = record(out, MOTOR, CLOCK, "--counters", "sleep", "--multiplex", *SLOW)
    view = query("dwt-counters", out)
    assert view["reliable"] and not view["multiplexed"] and view["cpu_load"]["value"] is None
    assert nearly_holds(view["cpu_load_sampled"], 1 - truth["sleep"] / truth["cycles"])
    text = run("query", "dwt-counters", "--recording", out).stdout
    assert "CPU load, sampled" in text and "from the sleep samples" in text


@pytest.mark.sanitized
def test_clean_stretches_add_up_across_chunks(tmp_path):
    """A sleep wrap every 1,024 cycles, so a load of 0.75; each overflow hides 99 more cycles."""
    wrap, gap = "05 04 c0 ff 07", "70 d0 62"
    lengths = [300_000, 10, 101, 500_000, 17]
    recording = import_bytes(tmp_path, gap.join(wrap * count for count in lengths),
                             "--counters", "sleep")
    view = query("dwt-counters", recording)
    clean, kept = view["clean"], [count - 1 for count in lengths if count > 16]
    assert view["cpu_load"]["quality"] == "upper_bound" and clean["stretches"] == len(kept)
    assert clean["cycles"]["value"] == 1024 * sum(kept)
    assert clean["counters"]["sleep"]["count"]["value"] == 256 * sum(kept)
    assert (clean["cpu_load"]["quality"], clean["cpu_load"]["value"]) == ("bounded", 0.75)
    assert clean["longest"]["to"] - clean["longest"]["from"] == 1024 * 499_999
    assert query("dwt-counters", recording, "--to", "1000000cycles")["clean"] is None


def test_clean_stretches_hold_the_truth_of_their_own_time(tmp_path, elf):
    """The pin keeps up while the core works, and overflows once it sleeps."""
    def board(cycles):
        return run_board(elf, "--cycles", cycles, "--fifo", 16, writes=[
            *trace_setup(TIMESTAMPS, FIVE_COUNTERS, 5), *shape(systick=900_000, background=4000)])

    whole = board(500_000)
    recording = import_bytes(tmp_path, whole.pin, "--counters", "all")
    view = query("dwt-counters", recording)
    clean = view["clean"]
    assert whole.truth["dropped_packets"] and clean["stretches"] == 1
    start, end = (board(clean["longest"][edge]).truth for edge in ("from", "to"))
    true = {name: end[name] - start[name] for name in ("cycles", "instructions", *COUNTERS)}
    assert all(holds(clean["counters"][name]["count"], true[name]) for name in COUNTERS)
    assert holds(clean["ipc"], true["instructions"] / true["cycles"])
    assert clean["ipc"]["high"] - clean["ipc"]["low"] < 0.03
    assert clean["coverage"] == pytest.approx(true["cycles"] / 500_000, abs=0.01)
    assert "Over 1 clean stretch" in run("query", "dwt-counters", "--recording", recording).stdout


def shares(recording, truth):
    view = query("profile", recording)
    cycles = {row["name"]: row["cycles"] for row in truth["functions"]}
    return view, [(row["share"], cycles[row["name"]] / truth["cycles"])
                  for row in view["functions"] if row["name"] in ("divide", "two_halves")]


@pytest.mark.parametrize("exceptions", [False, True])
def test_a_beat_is_found_and_the_intervals_allow_for_it(tmp_path, elf, exceptions):
    board, recording = capture(tmp_path, elf, IN_STEP, 4_000_000,
                               exceptions=exceptions, counters=False)
    view, found = shares(recording, board.truth)
    assert view["beat"]["points"] == 4096 // 1024
    assert view["beat"]["exception"] == ("SysTick" if exceptions else None)
    assert any("--vary-interval" in note["text"] for note in view["notes"])
    assert found and all(holds(*pair) for pair in found)


def test_samples_that_miss_every_wake_are_doubted(tmp_path, elf):
    board, recording = capture(tmp_path, elf, shape(0, systick=4096), 2_000_000, 4096,
                               exceptions=False, counters=False)
    view = query("dwt-counters", recording)
    assert board.truth["sleep"] < 1_900_000 and view["cpu_load_sampled"]["value"] == 0
    assert "stuck" in codes(query("profile", recording))
    assert "stuck" in codes(view) and "in step" in view["cpu_load_sampled"]["reason"]
    assert holds(view["cpu_load_sampled"], 1 - board.truth["sleep"] / board.truth["cycles"])


def test_firmware_that_does_not_repeat_gets_no_warning(tmp_path, elf):
    """The period is 7.618 intervals, which no small fraction comes near."""
    _, recording = capture(tmp_path, elf, shape(7, 7801, jitter=15, background=30), 4_000_000,
                           counters=False)
    assert query("profile", recording)["beat"] is None


def test_a_varied_interval_sees_what_a_fixed_one_cannot(tmp_path, elf):
    out = tmp_path / "run.swodb"
    truth = record(out, elf, 3 * CLOCK, "--pc-interval", 4096, "--vary-interval", words=IN_STEP)
    view, found = shares(out, truth)
    assert view["beat"] is None and view["lossless"] and not breaks(out)
    # A fixed interval would sample one instruction for ever.
    assert len(query("profile", out, "--by", "address")["addresses"]) > 2
    assert found and all(nearly_holds(*pair) for pair in found), found
    counters = query("dwt-counters", out)
    assert nearly_holds(counters["cpu_load_sampled"], 1 - truth["sleep"] / truth["cycles"])


def test_varying_needs_timestamps_and_shuts_what_cyccnt_times():
    refused = run_json("plan", "--vary-interval", "--timestamps", "off", status=2)
    assert refused["error"]["code"] == "needs_timestamps"
    varied = plan("--vary-interval", "--elf", FIRMWARE / "tasks.elf")
    assert {row["name"]: row["value"] for row in varied["registers"]}["ITM_TER"] == 0xFCFFFFFF
    assert [note["level"] for note in varied["notes"] if note["code"] == "cyccnt_paused"] == [
        "warning"]
