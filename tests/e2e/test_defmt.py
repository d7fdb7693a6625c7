"""defmt over ITM port 0: upstream's own test programs, and frames made by hand."""

import struct
import subprocess

import pytest

from defmt_elf import build_elf, markers, statement
from harness import CAPTURES, import_bytes, needs_captures, query, run, run_json
from itm_packets import text


def upstream(folder, name):
    """Its ELF, its stream and the text that upstream expects."""
    base = CAPTURES / "defmt"
    rows = (base / f"{name}.symbols.txt").read_text().splitlines()
    elf = build_elf(folder / "app.elf", {int(row[:8], 16): row[9:] for row in rows})
    return elf, (base / f"{name}.bin").read_bytes(), (base / f"{name}.out").read_text()


def log(folder, elf, stream, *flags, **options):
    (folder / "pin.bin").write_bytes(text(stream))
    return run("log", "--swo", folder / "pin.bin", "--elf", elf, *flags, **options)


@needs_captures
@pytest.mark.parametrize("name", ["log", "hints", "timestamp"])
def test_upstreams_programs_read_as_upstream_prints_them(tmp_path, name):
    elf, stream, expected = upstream(tmp_path, name)
    assert log(tmp_path, elf, stream).stdout == expected
    lines = query("console", import_bytes(tmp_path, text(stream), "--elf", elf))["lines"]
    parts = [(line["timestamp"], line["level"] and f"{line['level'].upper():5}", line["text"])
             for line in lines]
    assert [" ".join(filter(None, line)) for line in parts] == expected.splitlines()


@needs_captures
def test_a_damaged_frame_costs_one_line(tmp_path):
    elf, stream, expected = upstream(tmp_path, "log")
    frames, wanted = [frame for frame in stream.split(b"\0") if frame], expected.splitlines()
    for at, damage in ((20, b"\xff"), (60, frames[60][:-2] + b"\x90"), (90, b"\x7f\x70\x7c")):
        frames[at], wanted[at] = damage, "(a defmt frame that is damaged, or of another build)"
    cut_off = b"\x33\x90\0"  # the end of a frame from before the capture
    assert log(tmp_path, elf, cut_off + b"\0".join(frames) + b"\0\5").stdout.splitlines() == wanted


def cbor(hexadecimal):
    data = bytes.fromhex(hexadecimal)
    return struct.pack("<I", len(data)) + data


FLAGS = "{=u8:__internal_bitflags_Flags@app@7@app}"
# From defmt's book, the ryu crate's tests, and appendix A of RFC 8949.
CASES = [
    ("{=f32} {=f32} {=f32}", struct.pack("<3f", 0.1, 1e13, 1e12), "0.1 1e13 1000000000000.0"),
    ("{=f64} {=f64} {=f64}", struct.pack("<3d", 1e16, 1e-5, -1.5e-7), "1e16 0.00001 -1.5e-7"),
    ("{=f64} {=f64} {=f32}", struct.pack("<2df", float("nan"), -0.0, float("-inf")),
     "NaN -0.0 -inf"),
    ("{0=i8:#x} {0=i8:05} {1=u16:#010b}", b"\xfe\x05\x00", "0xfe -0002 0b00000101"),
    ("{=i128}", (-2 ** 127).to_bytes(16, "little", signed=True), str(-2 ** 127)),
    ("{1=u8} {{{0=char}}}", struct.pack("<IB", 0x1F980, 7), "7 {\U0001F980}"),
    ("{0=8..12:#b} {0=20..32}", b"\x06\x10\x02\x00", "0b110 33"),
    ("{=str:?}", b'\4\0\0\0a"\n\1', r'"a\"\n\u{1}"'),
    ("{=u64:iso8601ms}", struct.pack("<Q", 1618910624804), "2021-04-20T09:23:44.804Z"),
    ("{=u32:ts}", struct.pack("<I", 90061), "1:01:01:01"),
    ("{=u8:from_a_later_defmt}", b"\x09", "9"),
    (FLAGS, b"\x03", "A | BOTH"),
    (FLAGS, b"\x04", "(empty)"),
    ("{=[u8]:cbor}", cbor("a104446b696431"), "{4: 'kid1'}"),
    ("{=[u8]:cbor}", cbor("9f01820203f93e00ffc11a514b67b03903e74401020304f6"),
     "[_ 1, [2, 3], 1.5], 1(1363896240), -1000, h'01020304', null"),
    ("{=[u8]:cbor}", cbor("8201"), "invalid CBOR (bytes: [82, 01])"),
]
LEVELS = ["trace", "debug", "info", "warn", "error", "println"]


def hand_made(folder, **options):
    names = [statement(LEVELS[n % 6], case[0], disambiguator=str(n))
             for n, case in enumerate(CASES)]
    symbols = dict(enumerate(names + markers(**options), 1))
    symbols[0x60] = statement("bitflags_value", "Flags::1::BOTH"), (3).to_bytes(16, "little")
    symbols[0x70] = statement("bitflags_value", "Flags::0::A"), (1).to_bytes(16, "little")
    return build_elf(folder / "app.elf", symbols)


FRAMES = [struct.pack("<H", n) + case[1] for n, case in enumerate(CASES, 1)]


def test_raw_frames_of_each_type_and_hint(tmp_path):
    elf = hand_made(tmp_path, encoding="raw")
    stream = b"".join(FRAMES[:3]) + b"\xee" * 5 + b"".join(FRAMES[3:])
    recording = import_bytes(tmp_path, text(stream))
    lines = query("console", recording, "--elf", elf)["lines"]
    assert lines.pop(3)["lossy"]
    assert [line["text"] for line in lines] == [case[2] for case in CASES]
    assert [line["level"] for line in lines[:6]] == [*LEVELS[:5], None]
    lines = query("console", recording, "--elf", elf, "--level", "warn")["lines"]
    assert {line["level"] for line in lines} == {"warn", "error", None}
    printed = log(tmp_path, elf, b"".join(FRAMES[:6]), "--level", "error").stdout
    assert printed == f"ERROR {CASES[4][2]}\n{CASES[5][2]}\n"


@pytest.mark.parametrize("options, named", [
    ({"version": "5"}, "version 5"), ({"encoding": "cobs"}, "'cobs'")])
def test_an_unknown_version_is_refused_by_name(tmp_path, options, named):
    elf = hand_made(tmp_path, **options)
    assert named in log(tmp_path, elf, FRAMES[0], status=2).stderr
    recording = import_bytes(tmp_path, text(FRAMES[0]) + text(b"other\n", 1), "--elf", elf)
    error = run_json("query", "console", "--recording", recording, status=2)["error"]
    assert error["code"] == "defmt_version" and named in error["message"]
    assert query("console", recording, "--port", 1)["lines"][0]["text"] == "other"


def test_plain_text_on_port_0_stays_text(tmp_path):
    assert log(tmp_path, hand_made(tmp_path), b"hello\r\nworld\n").stdout == "hello\nworld\n"


def test_a_statement_has_its_file_and_line(tmp_path):
    """As rustc does, this declares a static variable whose linkage name is the symbol."""
    name, elf = statement("info", "here"), tmp_path / "app.elf"
    (tmp_path / "main.c").write_text(
        '\n\nchar DEFMT_LOG_STATEMENT __asm__("' + "_" * len(name) + '") '
        '__attribute__((section(".defmt")));\n'
        '__asm__("\\"_defmt_version_ = 4\\" = 9; \\"_defmt_encoding_ = raw\\" = 9");\n'
        "void _start(void) {}\n")
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-g", "-nostdlib", "main.c", "-o", elf,
                    "-Wl,-Ttext=0x8000000,--section-start=.defmt=1"], cwd=tmp_path, check=True)
    elf.write_bytes(elf.read_bytes().replace(b"_" * len(name), name.encode()))
    assert log(tmp_path, elf, b"\1\0").stdout == "INFO  here  (main.c:3)\n"
    line, = query("console", import_bytes(tmp_path, text(b"\1\0"), "--elf", elf))["lines"]
    assert line["file"].endswith("main.c") and line["line"] == 3
