"""Public captures, against the counts that OpenCSD, Orbuculum and sigrok agree on."""

import hashlib
import json
from collections import Counter

import pytest

from harness import CAPTURES, import_bytes, needs_captures, query, run

pytestmark = [needs_captures, pytest.mark.sanitized]

AGREED = ["stm32f105-tpiu-itm-etm", "smoothieware-stimulus", "arm-reset-counters",
          "rtic-exceptions", "orbtrace-parallel-halfsync"]


def load(name):
    stream = (CAPTURES / f"{name}.bin").read_bytes()
    expected = json.loads((CAPTURES / f"{name}.expected.json").read_text())
    assert hashlib.sha256(stream).hexdigest() == expected["sha256"]
    return stream, expected


def counts_of(packets):
    """In the shape of the expected files."""
    def of(kind):
        return [packet for packet in packets if packet["kind"] == kind]

    counts = {kind: len(of(kind)) for kind in (
        "sync", "overflow", "local_timestamp", "global_timestamp", "event_counter", "extension")}
    counts["local_timestamp_sum"] = sum(packet["value"] for packet in of("local_timestamp"))
    counts["pc_sample"] = sum(packet["detail"] != "asleep" for packet in of("pc_sample"))
    counts["pc_sleep"] = len(of("pc_sample")) - counts["pc_sample"]
    counts["event_counter_wraps"] = {
        name: sum(packet["value"] >> bit & 1 for packet in of("event_counter"))
        for bit, name in enumerate(["cpi", "exc", "sleep", "lsu", "fold", "cyc"])}
    counts.update(stimulus={}, exception={}, data_trace={})
    for packet in of("stimulus"):
        counts["stimulus"].setdefault(str(packet["port"]), Counter()).update(
            packets=1, bytes=packet["size"])
    for packet in of("exception"):
        counts["exception"].setdefault(
            str(packet["number"]), {"enter": 0, "exit": 0, "return": 0})[packet["action"]] += 1
    for packet in of("data_pc") + of("data_address") + of("data_value"):
        what = "_".join(filter(None, [packet["kind"].removeprefix("data_"), packet["action"]]))
        counts["data_trace"].setdefault(str(packet["comparator"]), Counter())[what] += 1
    return counts


def test_every_capture_has_a_test():
    assert {path.stem for path in CAPTURES.glob("*.bin")} == {
        *AGREED, "arm-dual-core", "lpc1769-tpiu-etm", "opencsd-synthetic"}


@pytest.mark.parametrize("name", AGREED)
def test_packets_equal_three_other_decoders(tmp_path, name):
    stream, expected = load(name)
    [agreed] = [source["agreed"] for source in expected["itm"].values()]
    recording = import_bytes(tmp_path, stream)
    counts = counts_of([
        packet for packet in query("packets", recording)["packets"]
        if any(start <= packet["offset"] < end for start, end in agreed["itm_byte_ranges"])])
    assert counts == {key: agreed["counts"][key] for key in counts}
    addresses = query("profile", recording, "--by", "address")["addresses"]
    assert {f"0x{row['address']:08x}": row["samples"] for row in addresses} == (
        agreed["pc_histogram"])


def test_lost_exits_time_nothing(tmp_path):
    recording = import_bytes(tmp_path, load("stm32f105-tpiu-itm-etm")[0])
    overview = query("overview", recording)
    assert (overview["pc_samples"]["count"], overview["overflows"]) == (393, 14)
    assert (overview["undecoded_bytes"], overview["lossless"]) == (0, False)
    [row] = [row for row in query("exceptions", recording)["exceptions"] if row["number"] == 44]
    assert (row["enters"], row["exits"], row["max_cycles"]["value"]) == (8, 0, None)


def test_cycle_events_reveal_their_interval_past_the_noise_of_a_reset(tmp_path):
    recording = import_bytes(tmp_path, load("arm-reset-counters")[0], "--clock", "280M")
    view = query("dwt-counters", recording)
    events = view["counters"]["cyc"]
    # One event lies among the noise, where the other decoders differ.
    assert events["wraps"] in (26131, 26132)
    assert events["count"]["value"] == events["wraps"] * 16384
    assert not view["reliable"]
    assert abs(view["cycles"]["value"] - (428083273 + 26189)) <= 2 * 16384
    assert view["cpu_load"]["quality"] == "unavailable"
    assert 80 <= query("overview", recording)["undecoded_bytes"] <= 92


def test_etm_alone_is_named(tmp_path):
    stream, expected = load("lpc1769-tpiu-etm")
    done = run("import", "-", "-o", tmp_path / "etm.swodb", stdin=stream, status=2)
    assert f"source 2 ({expected['bytes_by_source_id']['2']:,} bytes" in done.stderr
    assert "ETM" in done.stderr and done.stderr.count("bytes") == 1


def test_opencsd_s_own_test_stream(tmp_path):
    stream, expected = load("opencsd-synthetic")
    theirs = expected["itm"]["raw"]["whole_stream"]["opencsd-1.8.0"]
    # It opens with deliberate noise, where OpenCSD finds some packets of the other kinds.
    start = stream.index(bytes.fromhex("00 00 00 00 00 80"))
    packets = query("packets", import_bytes(tmp_path, stream))["packets"]
    ours = counts_of([packet for packet in packets if packet["offset"] >= start])
    for key in ("overflow", "local_timestamp_sum", "global_timestamp",
                "event_counter_wraps", "exception", "pc_sample", "pc_sleep"):
        assert ours[key] == theirs[key], key
