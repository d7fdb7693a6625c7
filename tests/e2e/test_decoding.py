"""Small streams that other decoders get wrong. Expected values are from the Arm manuals."""

import csv
import io
import subprocess

import pytest

from harness import import_bytes, query, run

pytestmark = pytest.mark.sanitized

SYNC = "00 00 00 00 00 80"


def lines(recording, *fields):
    return [tuple(line[field] for field in fields) for line in query("console", recording)["lines"]]


def packets(recording, *fields):
    return [tuple(row[field] for field in fields) for row in query("packets", recording)["packets"]]


def exceptions(recording):
    return {row["number"]: row for row in query("exceptions", recording)["exceptions"]}


def link(folder, symbols):
    """An ELF of function symbols: (name, address, size)."""
    source, elf = folder / "symbols.s", folder / "symbols.elf"
    source.write_text(".thumb\n" + "".join(
        f".org {address - 0x08000000}\n.global {name}\n.thumb_func\n"
        f"{name}: .space {size}\n.size {name}, {size}\n" for name, address, size in symbols)
        + ".space 64\n")
    subprocess.run(["arm-none-eabi-gcc", "-nostdlib", "-Wl,-Ttext=0x08000000,-e0", source,
                    "-o", elf], check=True)
    return elf


def samples_at(*addresses):
    return b"".join(b"\x17" + address.to_bytes(4, "little") for address in addresses)


def test_no_sync_is_needed(tmp_path):
    assert lines(import_bytes(tmp_path, "01 48 01 69"), "text", "cycle") == [("Hi", None)]


def test_a_timestamp_dates_what_came_before_and_is_one_short(tmp_path):
    assert lines(import_bytes(tmp_path, "01 41 C0 BF B8 02"), "text", "cycle") == [("A", 40000)]


def test_short_timestamps_add_up(tmp_path):
    rows = packets(import_bytes(tmp_path, "01 41 30 01 42 10"), "kind", "cycle")
    assert [cycle for kind, cycle in rows if kind == "stimulus"] == [4, 6]


@pytest.mark.parametrize("flags, cycle", [
    (["--timestamps", "16"], 3 * 16 + 1), (["--timestamp-bias", "0"], 3)])
def test_the_prescaler_and_bias_scale_time(tmp_path, flags, cycle):
    assert lines(import_bytes(tmp_path, "01 41 30", *flags), "cycle") == [(cycle,)]


def test_junk_is_reported_and_adds_no_time(tmp_path):
    recording = import_bytes(tmp_path, f"C0 FF FF FF FF FF FF {SYNC} 01 41")
    overview = query("overview", recording)
    assert (overview["undecoded_bytes"], overview["lossless"]) == (7, False)
    assert not overview["cycles"]
    assert lines(recording, "text") == [("A",)]


def test_ports_are_kept_apart(tmp_path):
    recording = import_bytes(tmp_path, "09 41 01 42 F9 43")
    assert lines(recording, "port", "text") == [(1, "A"), (0, "B"), (31, "C")]


def test_a_page_moves_the_ports_until_a_sync(tmp_path):
    recording = import_bytes(tmp_path, f"28 09 41 {SYNC} 09 42")
    assert lines(recording, "port", "text") == [(65, "A"), (1, "B")]


def test_wide_writes_are_text_and_raw_keeps_their_padding(tmp_path):
    recording = import_bytes(tmp_path, "03 48 69 21 0A 02 4F 4B 03 41 00 00 00")
    assert lines(recording, "text") == [("Hi!",), ("OKA",)]
    raw = run("query", "console", "--recording", recording, "--port", 0, "--raw").raw
    assert raw == b"Hi!\nOKA\0\0\0"


def test_a_payload_is_not_an_overflow(tmp_path):
    recording = import_bytes(tmp_path, "01 70 70")
    assert lines(recording, "text") == [("p",)]
    assert query("overview", recording)["overflows"] == 1


def test_a_fold_wrap_is_counted_and_the_others_are_not_zero(tmp_path):
    counters = query("dwt-counters", import_bytes(tmp_path, "05 10"))["counters"]
    count = counters.pop("fold")["count"]
    assert (count["value"], count["low"], count["high"]) == (256, 1, 511)
    assert {other["count"]["quality"] for other in counters.values()} == {"unavailable"}


@pytest.mark.parametrize("stream, asleep, addresses", [
    ("15 00", 1, []), ("15 FF", 0, []), ("17 00 00 00 00", 0, [0])])
def test_only_a_sleep_sample_is_asleep(tmp_path, stream, asleep, addresses):
    profile = query("profile", import_bytes(tmp_path, stream), "--by", "address")
    assert profile["asleep"] == asleep
    assert [row["address"] for row in profile["addresses"]
            if row["address"] is not None] == addresses


def test_a_write_of_zero_has_its_instruction(tmp_path):
    [sample] = query("data", import_bytes(tmp_path, "47 00 01 00 08 8F 00 00 00 00 10"))["samples"]
    assert [sample[key] for key in ("comparator", "access", "size", "value", "pc", "cycle")] == [
        0, "write", 4, 0, 0x08000100, 2]


def test_exception_numbers_have_nine_bits(tmp_path):
    row = exceptions(import_bytes(tmp_path, "0E 2C 11"))[300]
    assert (row["name"], row["enters"]) == ("IRQ284", 1)


def test_self_time_leaves_out_a_nested_handler(tmp_path):
    rows = exceptions(import_bytes(
        tmp_path,
        "0E 0F 10 10 0E 25 10 C0 64 0E 25 20 0E 0F 30 C0 32 0E 0F 20 0E 00 30 C0 1E"))
    assert (rows[15]["total_cycles"]["value"], rows[15]["self_cycles"]["value"]) == (183, 132)
    assert rows[37]["total_cycles"]["value"] == 51
    assert [cause["number"] for cause in rows[15]["worst"]["preempted_by"]] == [37]


def test_a_lost_exit_makes_no_false_worst_case(tmp_path):
    recording = import_bytes(tmp_path, "0E 0F 10 10 70 0E 0F 10 C0 64 0E 0F 20 0E 00 30 C0 32")
    row = exceptions(recording)[15]
    assert (row["enters"], row["timed_runs"], row["max_depth"]) == (2, 1, 1)
    assert (row["max_cycles"]["value"], row["max_cycles"]["quality"]) == (51, "lower_bound")
    assert query("overview", recording)["overflows"] == 1


def test_one_formatter_frame_is_enough(tmp_path):
    recording = import_bytes(
        tmp_path, "FF FF FF 7F 03 01 40 01 42 01 01 0A 00 00 00 00 00 00 00 0A")
    assert lines(recording, "text") == [("AB",)]


def test_a_text_log_is_refused(tmp_path):
    done = run("import", "-", "-o", tmp_path / "log.swodb", status=2,
               stdin=b"boot ok\r\nspeed 1500 rpm\r\n" * 20)
    assert "decoded" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_template_name_stays_whole(tmp_path):
    name = "Fir<float, 8>::step(float)"
    elf = link(tmp_path, [("_ZN3FirIfLi8EE4stepEf", 0x08000100, 16)])
    recording = import_bytes(tmp_path, samples_at(0x08000104), "--elf", elf)
    assert [row["name"] for row in query("profile", recording)["functions"]] == [name]
    table = run("query", "profile", "--recording", recording, "--csv").stdout
    assert [row["name"] for row in csv.DictReader(io.StringIO(table))] == [name]


def test_a_function_ends_at_its_size(tmp_path):
    elf = link(tmp_path, [("f", 0x08000100, 16), ("g", 0x08000110, 4)])
    stream = samples_at(*[0x08000100] * 3, *[0x08000110] * 2, 0x08000114)
    profile = query("profile", import_bytes(tmp_path, stream, "--elf", elf))
    assert [(row["name"], row["samples"]) for row in profile["functions"]] == [
        ("f", 3), ("g", 2), ("(unknown)", 1)]
