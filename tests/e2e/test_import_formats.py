"""Every input format gives the bytes that were put into it."""

import random
import shutil
import subprocess

import pytest

import saved_streams as saved
from harness import CAPTURES, needs_captures, query, run, run_json

pytestmark = pytest.mark.sanitized

# Every byte value, text that looks like hex, and a run that dumps abbreviate; of odd length.
STREAM = (saved.console("deadbeef 12 34\n") + b"".join(bytes([1, n]) for n in range(256))
          + saved.console("-" * 60) + bytes.fromhex("02 0a 0a"))


def imported(folder, content, *args, **options):
    source = folder / "input"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    return run_json("import", source, "-o", folder / "out.swodb", "--force", *args, **options)


def port_0(folder):
    return run("query", "console", "--recording", folder / "out.swodb", "--port", 0, "--raw").raw


def assert_gives_stream(folder, content, name, *args):
    result = imported(folder, content, *args)
    assert (result["format"], result["bytes"], result.get("gaps", 0)) == (name, len(STREAM), 0)
    assert port_0(folder) == STREAM[1:-3:2] + b"\n\n"
    return result


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, input=STREAM, capture_output=True, check=True).stdout


def crowd(swo):
    """The SWO pin among a clock, a UART that prints text, and noise."""
    noise = random.Random(1)
    return {"D0": (0, [n * 1e-6 for n in range(1, 3000)]),
            "D1": (1, saved.nrz_edges(b"the quick brown fox jumps\r\n" * 9, 921600, 1e-5)[0]),
            "D2": (0, sorted(noise.uniform(0, 3e-3) for _ in range(900))),
            "D3": swo, "D4": (1, [])}


PIN = (1, saved.nrz_edges(STREAM, 2e6, 1e-5)[0])


@pytest.mark.parametrize("command", [
    "xxd", "xxd -u -g1", "xxd -p", "xxd -p -c0", "xxd -i", "xxd -i -n trace", "xxd -c 32 -g 4",
    "hexdump", "hexdump -C", "hexdump -Cv", "od -Ax -tx1z", "od -tx1", "od -An -v -tx1"])
def test_dumps_by_the_real_tools(tmp_path, command):
    assert_gives_stream(tmp_path, tool(*command.split()), "hex")


@pytest.mark.parametrize("text", [
    STREAM.hex(" "), STREAM.hex(":").upper(), ", ".join(map(hex, STREAM)), repr(STREAM),
    "".join(f"\\x{byte:02x}" for byte in STREAM),
    "".join(f"uart-1: Start bit\nuart-1: 0\nuart-1: {byte:02X}\n" for byte in STREAM),
    f"type target_trace data {STREAM[:9].hex()}\r\n\x1atype target_event halted\r\n\x1a"
    f"type target_trace data {STREAM[9:].hex()}\r\n\x1a",
    *("".join(map(form.format, STREAM)) for form in ("{{{:02X}}}", "<{:02x}>", "{:02X}h ")),
    "".join(f"{0x20000000 + at:#x} <log+{at}>:"
            + "".join(f"\t{byte:#04x}" for byte in STREAM[at:][:8]) + "\n"
            for at in range(0, len(STREAM), 8)),
    f"\n{'Path: trace.bin':>26}\n\n{bytes(range(16)).hex(' ').upper():>58}\n\n" + "".join(
        f"{at:08X}   {STREAM[at:][:16].hex(' ').upper():47}  ....\n"
        for at in range(0, len(STREAM), 16)),
], ids=["pairs", "colons", "list", "python", "escapes", "sigrok-cli", "tcl", "braces", "angles",
        "suffix", "gdb", "powershell"])
def test_hex_spellings(tmp_path, text):
    assert_gives_stream(tmp_path, text, "hex")


@pytest.mark.parametrize("text", [
    saved.saleae_export(STREAM), saved.saleae_export(STREAM, str),
    saved.saleae_export(STREAM, lambda byte: f"0b  {byte >> 4:04b}  {byte & 15:04b}"),
    saved.saleae_export(STREAM, saved.logic_1_ascii),
    saved.saleae_export(STREAM, lambda byte: f"{saved.logic_1_ascii(byte)} (0x{byte:02X})"),
    saved.saleae_table({"Async Serial": STREAM}, saved.logic_2_ascii),
    saved.saleae_table({"A log": b"some text on a UART\r\n" * 40, "B": STREAM}),
], ids=["hex", "decimal", "binary", "ascii", "ascii and hex", "table", "two analysers"])
def test_saleae_serial_in_every_radix(tmp_path, text):
    assert_gives_stream(tmp_path, text, "saleae-serial")


@pytest.mark.parametrize("save", [
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    lambda text: text.replace("\n", "\r").encode("utf-16-be"),
    lambda text: text.replace(",", ";").replace(".", ",").upper(),
    lambda text: "Bench capture, second try\n\n" + text.replace("\n", "\n\n", 5).lower().rstrip(),
], ids=["bom", "utf-16", "cr", "semicolons", "title"])
@pytest.mark.parametrize("name, text", [
    ("saleae-serial", saved.saleae_export(STREAM)),
    ("saleae-digital", saved.saleae_digital({"Channel 0": PIN}, 25e6)),
    ("hex", STREAM.hex("\n", -16) + "\n"),
], ids=["serial", "digital", "hex"])
def test_text_as_people_save_it(tmp_path, name, text, save):
    assert_gives_stream(tmp_path, save(text), name)


@pytest.mark.parametrize("name, content", [
    ("sigrok", saved.sigrok(crowd(PIN), 24e6)),
    ("sigrok", saved.sigrok({**{f"A{n}": (0, []) for n in range(9)}, **crowd(PIN)}, 6.25e6, 2)),
    ("saleae-digital", saved.saleae_digital(crowd(PIN), 24e6)),
], ids=["sigrok", "sixteen channels", "saleae"])
def test_the_channel_and_rate_are_found(tmp_path, name, content):
    result = assert_gives_stream(tmp_path, content, name)
    assert (result["channel"], result["protocol"]) == ("D3", "nrz")
    assert result["swo_hz"] == pytest.approx(2e6, rel=0.01)


def test_a_column_of_remarks_is_no_channel(tmp_path):
    header, first, rest = saved.saleae_digital({"SWO": PIN}, 25e6).split("\n", 2)
    assert_gives_stream(tmp_path, f"{header},Remark\n{first},reset\n{rest}", "saleae-digital")


def test_rows_of_other_analysers_are_not_dropped_silently(tmp_path):
    result = imported(tmp_path, saved.saleae_table({"SWO": STREAM, "Log": b"ok\n"}))
    assert result["notes"][0]["text"].endswith("another analyser: 3")


def test_rows_of_other_types_are_not_dropped_silently(tmp_path):
    table = saved.saleae_table({"SWO": STREAM})
    result = imported(tmp_path, table.replace('"data",0', '"result",0', 2))
    assert result["notes"][0]["text"].endswith("not 'data': 2")
    error = imported(tmp_path, table.replace('"data",0', '"result",0'), status=2)["error"]
    assert "has the type 'data'" in error["message"]


def test_manchester_is_found(tmp_path):
    pin = (0, saved.manchester_edges(STREAM, 1.5e6, 1e-5)[0])
    result = assert_gives_stream(tmp_path, saved.sigrok(crowd(pin), 12e6), "sigrok")
    assert result["protocol"] == "manchester"
    assert result["swo_hz"] == pytest.approx(1.5e6, rel=0.005)


def test_a_channel_can_be_named(tmp_path):
    other = (1, saved.nrz_edges(saved.console("other\n"), 1e6, 1e-5)[0])
    capture = saved.sigrok({"main": PIN, "Second": other}, 24e6)
    for name in ("second", "1"):
        imported(tmp_path, capture, "--channel", name)
        assert port_0(tmp_path) == b"other\n"
    error = imported(tmp_path, capture, "--channel", "third", status=2)["error"]
    assert "'main', 'Second'" in error["hint"]


def test_vcd_written_by_sigrok(tmp_path):
    (tmp_path / "in.sr").write_bytes(saved.sigrok(crowd(PIN), 24e6))
    dump = tool("sigrok-cli", "-i", tmp_path / "in.sr", "-O", "vcd")
    assert assert_gives_stream(tmp_path, dump, "vcd")["channel"] == "D3"


def test_a_long_saleae_binary_export_through_a_pipe(tmp_path):
    text = "".join(f"line {n}\n" for n in range(1000))
    export = saved.saleae_binary(1, saved.nrz_edges(saved.console(text), 2e6, 1e-3)[0])
    result = run_json("import", "-", "-o", tmp_path / "out.swodb", stdin=export)
    assert (result["format"], result["swo_hz"]) == ("saleae-binary", 2000000)
    assert port_0(tmp_path) == text.encode()


def test_it_prints_garbage(tmp_path):
    """The firmware starts at 8 MHz and switches to 72 MHz, with the prescaler unchanged."""
    slow, end = saved.nrz_edges(saved.console("boot at 8 MHz\n"), 8e6 / 36, 1e-4)
    fast, _ = saved.nrz_edges(saved.console("now at 72 MHz\n"), 72e6 / 36, end + 2e-4)
    result = imported(tmp_path, saved.sigrok(crowd((1, slow + fast)), 24e6))
    assert result["channel"] == "D3"
    assert [rate["hz"] for rate in result["rates"]] == pytest.approx([222222, 2e6], rel=0.002)
    assert result["rates"][1]["seconds"] == pytest.approx(end + 2e-4, abs=1e-7)
    assert result["rates"][1]["offset"] == 28
    lines = query("console", tmp_path / "out.swodb")["lines"]
    assert [line["text"] for line in lines] == ["boot at 8 MHz", "now at 72 MHz"]
    said = run("import", tmp_path / "input", "-o", tmp_path / "again.swodb").stdout
    assert "NRZ at 222," in said and "2,000," in said and "0.001560 s" in said


@needs_captures
@pytest.mark.parametrize("name, baud", [("stm32f105-tpiu-itm-etm", 8e6),
                                        ("smoothieware-stimulus", 4e6)])
def test_public_logic_captures_give_their_published_bytes(tmp_path, name, baud):
    result = run_json("import", CAPTURES / f"{name}.sr", "-o", tmp_path / "pin.swodb")
    run("import", CAPTURES / f"{name}.bin", "-o", tmp_path / "bytes.swodb")
    assert result["swo_hz"] == pytest.approx(baud, rel=0.01)
    assert (result["bytes"], result["gaps"]) == ((CAPTURES / f"{name}.bin").stat().st_size, 0)
    pin, known = (query("packets", tmp_path / file, "--limit", 1000)["packets"]
                  for file in ("pin.swodb", "bytes.swodb"))
    for packet in pin + known:
        del packet["position"]  # the marks that time the edges take positions too
    assert pin == known and len(pin) >= 470


@needs_captures
def test_the_public_etm_capture_is_read_and_holds_no_itm(tmp_path):
    error = run_json("import", CAPTURES / "lpc1769-tpiu-etm.sr", "-o", tmp_path / "out.swodb",
                     status=2)["error"]
    assert error["code"] == "no_itm" and "43,664" in error["message"]


def test_a_framing_error_is_a_gap(tmp_path):
    rows = saved.saleae_export(saved.console("one\ntwo\n")).splitlines(True)
    rows.insert(9, "0.00004,0xFF,,Error\n")
    assert imported(tmp_path, "".join(rows))["gaps"] == 1
    assert port_0(tmp_path) == b"one\ntwo\n"
    assert not query("overview", tmp_path / "out.swodb")["lossless"]


def test_oflow_as_orbuculum_encodes_it(tmp_path):
    imported(tmp_path, b"%%ORBFLOW1.0.0%%" + bytes.fromhex("05 01 01 41 BD 00"))
    assert port_0(tmp_path) == b"A"


@pytest.mark.parametrize("start", [b"%%ORBFLOW1.0.0%%", b"", b"\x41\x07\0"],
                         ids=["file", "tcp", "cut off"])
def test_oflow_joins_one_tag(tmp_path, start):
    frames = [saved.oflow_frame(STREAM[:7]), saved.oflow_frame(b"other", 2),
              saved.oflow_frame(STREAM[7:])]
    assert_gives_stream(tmp_path, start + b"".join(frames), "oflow")


def test_a_bad_oflow_checksum_is_a_gap(tmp_path):
    one, lost, two = (saved.oflow_frame(saved.console(text)) for text in ("1\n", "x\n", "2\n"))
    result = imported(tmp_path, b"%%ORBFLOW1.0.0%%" + one + lost.replace(b"x", b"y") + two)
    assert result["gaps"] == 1 and port_0(tmp_path) == b"1\n2\n"
