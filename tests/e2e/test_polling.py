"""--poll, against firmware whose variables are known functions of its ticks."""

import csv
import json
import re

import pytest

from harness import holds, query, run, run_json, wait_for
from jobs import build, named
from recording import Recorder
from virtual import OpenOcd, VirtualBoard

CLOCK = 168_000_000
# As firmware/jobs/polled.c gives them.
CONSTANTS = {
    "loop.flags.ready": 1, "loop.flags.trim": -7, "loop.flags.mode": -1, "loop.flags.code": 0xABC,
    "loop.packed.tag": 9, "loop.packed.odd": -123456, "loop.packed.across": 0x2AAAAAAA,
    "loop.packed.on": 13, "loop.grid[0][1]": -2, "loop.grid[1][0]": 3, "loop.debt": -5 * 10**9,
    "loop.level": 0.1, "loop.mode": 1, "loop.self": 0x20001234}
SVD = """<device><size>32</size><peripherals>
<peripheral><name>TIM3</name><baseAddress>0x40000400</baseAddress><registers>
  <register><name>EGR</name><addressOffset>0x14</addressOffset>
    <access>write-only</access></register>
  <register><name>CNT</name><addressOffset>0x24</addressOffset></register>
  <register><name>PSC</name><addressOffset>0x28</addressOffset></register>
  <register><name>ARR</name><addressOffset>0x2C</addressOffset><fields>
    <field><name>MID</name><bitRange>[11:4]</bitRange></field>
    <field><name>TOP</name><bitOffset>16</bitOffset><bitWidth>4</bitWidth></field>
    <field><name>N%s</name><dim>2</dim><dimIncrement>4</dimIncrement><dimIndex>A,B</dimIndex>
      <lsb>0</lsb><msb>3</msb></field></fields></register>
  <cluster><name>CH[%s]</name><dim>4</dim><dimIncrement>8</dimIncrement>
    <addressOffset>0x10</addressOffset>
    <register><name>HIGH</name><addressOffset>4</addressOffset></register></cluster>
</registers></peripheral>
<peripheral derivedFrom="TIM3"><name>TIM2</name><baseAddress>0x40000000</baseAddress></peripheral>
</peripherals></device>"""
REGISTERS = {"TIM2.ARR": 0x12345, "tim2->arr.mid": 0x34, "TIM2.ARR.TOP": 1, "TIM2.ARR.NB": 4,
             "TIM2.CH[3].HIGH": 0x12345}


def firmware(folder, *flags, clock=CLOCK, name="polled.elf"):
    return build(folder / name, "polled.c", f"-DTICK_CYCLES={clock // 1000}", *flags)


def polls(*specs):
    return [word for spec in specs for word in ("--poll", spec)]


def triangle(ticks):
    return 50 - abs(ticks % 200 - 100)


def columns(recording, *args):
    found = {}
    for row in query("data", recording, *args)["samples"]:
        found.setdefault(row["name"], []).append(row)
    return found


def assert_follows_the_firmware(rows):
    """A sample may fall between the handler's two stores, and a tick may pass during its read."""
    assert len(rows["triangle"]) > 5
    for ticks, value in zip(rows["loop.ticks"], rows["triangle"], strict=True):
        assert ticks["value"] < 2 or value["value"] in [
            triangle(ticks["value"] + later) for later in (-1, 0, 1)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("polling")
    (folder / "part.svd").write_text(SVD)
    firmware(folder)
    return folder


@pytest.fixture(scope="module")
def recording(folder):
    """The core sleeps nearly all the time, when its RAM reads as zero unless a DMA is clocked."""
    out = folder / "run.swodb"
    result = run_json(
        "record", "--probe", "virtual:stlink", "--device", "STM32F407VG", "--clock", CLOCK, "--elf",
        folder / "polled.elf", "--svd", folder / "part.svd", "-o", out, "--duration", "1s",
        *polls("loop", "triangle", "spike", "first@loop.grid:2", *REGISTERS), "--pc-interval",
        "16384")
    assert result["variable_samples"] == len(columns(out)["triangle"])
    return out


def test_every_shape_reads_as_the_firmware_wrote_it(recording):
    rows = columns(recording)
    assert_follows_the_firmware(rows)
    gains = {f"loop.gains[{i}]": (i + 1) / 4 for i in range(8)}
    for name, value in {**CONSTANTS, **REGISTERS, **gains, "first": 1}.items():
        assert {row["value"] for row in rows[name][1:]} == {value}, name
    last = {name: each[-1] for name, each in rows.items()}
    assert [last[name]["text"] for name in ("loop.mode", "loop.flags.mode", "loop.stamp")] == [
        "RUNNING", "FAULTED", str(2**64 - 2)]
    assert {name for name, row in last.items() if row["doubt"] == "torn"} == {
        "loop.debt", "loop.stamp", "loop.level", "loop.packed.odd", "loop.packed.across"}
    assert all(row["comparator"] is None and row["approximate"] for row in last.values())


def test_samples_are_dated_by_the_core_and_leave_the_pin_whole(recording):
    """Each is dated to the middle of its requests, which a busy host draws out."""
    errors = sorted(abs(row["cycle"] / (CLOCK / 1000) - row["value"])
                    for row in columns(recording, "--variable", "loop.ticks")["loop.ticks"])
    assert errors[len(errors) // 2] < 15
    overview = query("overview", recording)
    assert overview["lossless"] and overview["pc_samples"]["count"] > 10_000


def test_extremes_are_bounds_that_hold_what_no_sample_saw(recording):
    polled = query("data", recording, "--limit", 0)["polled"]
    spike, wave = named(polled, "spike"), named(polled, "triangle")
    assert holds(spike["max"], 1000) and holds(wave["min"], -50) and holds(wave["max"], 50)
    assert (wave["min"]["quality"], wave["max"]["quality"]) == ("upper_bound", "lower_bound")
    assert wave["max"]["low"] == wave["sample_max"] > 0
    assert named(polled, "loop.debt")["max"]["low"] is None
    for rule, status in {"polled.triangle.max < 0": 1, "polled.spike.max < 2000": 4,
                         "polled.triangle.max > 0": 0, "polled.loop.grid[0][1].last == -2": 0,
                         "polled.triangle.sample_max <= 50": 0,
                         f"polled.loop.stamp.last == {2**64 - 1}": 4,  # it is one less
                         "polled.triangel.max > 0": 2}.items():
        run("check", "--recording", recording, "--require", rule, status=status)


@pytest.mark.parametrize("start, end", [(0.3, 0.35), (0.05, 0.95), (0, 0.5)])
def test_a_window_totals_just_its_own_samples(recording, start, end):
    start, end = int(start * CLOCK), int(end * CLOCK)
    inside = [row["value"] for row in columns(recording)["loop.ticks"]
              if start <= row["cycle"] < end]
    window = "--from", f"{start}cycles", "--to", f"{end}cycles"
    result = query("data", recording, *window, "--variable", "loop.ticks")
    row = named(result["polled"], "loop.ticks")
    assert [sample["value"] for sample in result["samples"]] == inside
    assert (row["samples"], row["sample_min"], row["last"]) == (
        len(inside), min(inside, default=None), max(inside, default=None))


def test_pages_crossings_lanes_and_exports_hold_the_same_samples(recording, tmp_path):
    samples = query("data", recording)["samples"]
    positions = [row["position"] for row in samples]
    assert positions == sorted(set(positions))
    page = query("data", recording, "--from-position", positions[50], "--limit", 45)["samples"]
    assert page == samples[50:95]
    assert query("data", recording, "--tail", "--limit", 3)["samples"] == samples[-3:]

    rows = columns(recording)["triangle"]
    values = [row["value"] for row in rows]
    for flag, sign in ("--rising", 1), ("--falling", -1):
        assert query("data", recording, "--variable", "triangle", flag, 10)["samples"] == [
            b for a, b in zip(rows, rows[1:]) if sign * a["value"] < sign * 10 <= sign * b["value"]]

    lanes = query("timeline", recording)["lanes"]
    lane = named(lanes, "triangle")
    assert (lane["kind"], lane["count"], lane["min"], lane["max"]) == (
        "polled", len(values), min(values), max(values))
    assert named(lanes, "loop.debt")["min"] == -5 * 10**9

    text = run("query", "data", "--recording", recording, "--variable", "triangle", "--csv").stdout
    assert [int(row["value"]) for row in csv.DictReader(text.splitlines())] == values
    for kind in "perfetto", "vcd":
        run("export", "--recording", recording, "--format", kind, "-o", tmp_path / kind)
    events = json.loads((tmp_path / "perfetto").read_text())["traceEvents"]
    assert [[*event["args"].values()][0] for event in events
            if event["ph"] == "C" and event["name"] == "triangle"] == values
    dump = (tmp_path / "vcd").read_text()
    code = re.search(r"\$var real 64 (\S+) loop_debt ", dump)[1]
    assert "$scope module polled" in dump and f"\nr-5000000000 {code}\n" in dump


def test_a_cortex_m0_plus_with_the_oldest_dwarf(tmp_path):
    elf = firmware(tmp_path, "-mcpu=cortex-m0plus", "-mfloat-abi=soft", "-gdwarf-2",
                   "-gstrict-dwarf", clock=16_000_000)
    out = tmp_path / "run.swodb"
    run("record", "--probe", "virtual:stlink", "--device", "STM32G071RB", "--elf", elf, "-o", out,
        "--duration", "0.3s", *polls("loop", "triangle"))
    rows = columns(out)
    assert_follows_the_firmware(rows)
    assert {name: rows[name][-1]["value"] for name in CONSTANTS} == CONSTANTS
    assert query("profile", out)["samples"] > 0


def test_an_m7s_cache_is_read_through_or_refused(tmp_path):
    elf = firmware(tmp_path, "-DCACHED", "-Wl,--section-start=.cached=0x20020000")
    out = tmp_path / "run.swodb"
    flags = ["record", "--elf", elf, "--clock", CLOCK, "-o", out, "--duration", "0.3s", "--force"]
    with VirtualBoard(elf, "stlink", device="STM32F746", clock=CLOCK) as board:
        run(*flags, "--probe", "stlink", "--poll", "triangle", env=board.environment)
        assert len({row["value"] for row in columns(out)["triangle"]}) > 5
        with OpenOcd(board, hla=True) as openocd:
            error = run_json(*flags, "--openocd", openocd.tcl_port, "--poll", "triangle",
                             status=2)["error"]
    assert error["code"] == "stale_cache" and "stlink-dap.cfg" in error["hint"]


def test_no_zero_is_recorded_when_firmware_shuts_the_dma_clock(tmp_path):
    elf = firmware(tmp_path, "-DSHUTS_CLOCKS")
    out = tmp_path / "run.swodb"
    done = run("record", "--probe", "virtual:stlink", "--device", "STM32F407VG", "--clock", CLOCK,
               "--elf", elf, "-o", out, "--duration", "0.8s", *polls("loop.self"))
    assert "DMA clock" in done.stderr
    rows = columns(out)["loop.self"]
    assert {row["value"] for row in rows} == {0x20001234} and rows[-1]["seconds"] > 0.6


def test_polling_goes_on_after_a_reset_at_the_rate_asked_for(folder, tmp_path):
    elf, out = folder / "polled.elf", tmp_path / "run.swodb"
    with VirtualBoard(elf, "stlink", device="STM32F407VG", clock=CLOCK) as board, Recorder(
            out, "--probe", "stlink", "--clock", CLOCK, "--elf", elf, "--poll-rate", "20",
            *polls("loop.ticks", "loop.self"), env=board.environment) as recorder:
        def ticks():
            done = run("query", "data", "--recording", out, "--json", status=None)
            return [row["value"] for row in json.loads(done.stdout).get("samples", [])
                    if row["name"] == "loop.ticks"]
        wait_for(lambda: len(ticks()) > 10)
        board.control("reset")
        wait_for(lambda: (seen := ticks()) != sorted(seen))
        recorder.stop()
    rows = columns(out)["loop.self"]
    assert {row["value"] for row in rows} == {0x20001234}
    assert named(query("data", out)["polled"], "loop.self")["rate_hz"] < 21


def test_a_stale_elf_and_an_empty_address_are_refused(folder, tmp_path):
    stale = firmware(tmp_path, "-O0")
    with VirtualBoard(folder / "polled.elf", "stlink", device="STM32F407VG", clock=CLOCK) as board:
        for elf, spec, code in [(stale, "triangle", "stale_elf"),
                                (folder / "polled.elf", "x@0x2ff00000", "bad_poll")]:
            result = run_json("record", "--probe", "stlink", "--clock", CLOCK, "--elf", elf, "-o",
                              tmp_path / "run.swodb", "--poll", spec, "--duration", "0.1",
                              status=2, env=board.environment)
            assert result["error"]["code"] == code
    assert not (tmp_path / "run.swodb").exists()


def plan(folder, *flags, status=0):
    return run_json("plan", "--device", "STM32F407VG", "--clock", CLOCK, "--probe", "stlink",
                    "--elf", folder / "polled.elf", "--svd", folder / "part.svd", *flags,
                    status=status)


@pytest.mark.parametrize("specs, values, reads", [
    (["loop.gains"], 8, 1), (["loop.ticks", "loop.self", "loop.ticks"], 2, 1),
    (["0x20000000", "0x20001000"], 2, 2), (["TIM2.ARR.MID", "TIM2.ARR.TOP"], 2, 1),
    (["TIM2.CNT", "TIM2.PSC"], 2, 1), (["TIM2.CNT", "TIM2.ARR"], 2, 2),  # PSC lies between
    (["0x40000000:1", "0x40000002:2"], 2, 2), (["block@0x20000000:40"], 10, 1)])
def test_neighbours_share_a_read_and_no_other_register_is_touched(folder, specs, values, reads):
    sources = plan(folder, *polls(*specs))["sources"]
    assert (sources["polled_values"], sources["poll_reads"]) == (values, reads)


@pytest.mark.parametrize("spec, words", [
    ("loop.gain", "gains"), ("TIM2.CNTT", "'CNT'"), ("TIM2", "name each register"),
    ("TIM2.EGR", "write-only"), ("TIM2.CH[4].HIGH", "no 'CH[4]'"), ("0x40000001:2", "outside RAM"),
    ("0x20000000:0x10000", "limit is 1024"), ("loop.gains[8]", "only 8"), ("", "address")])
def test_a_bad_name_says_why(folder, spec, words):
    error = plan(folder, "--poll", spec, status=2)["error"]
    assert words in f"{error['message']} {error['hint']}"


def test_watches_that_cannot_run_offer_polling(folder):
    five = [word for i in range(5) for word in ("--watch", f"loop.gains[{i}]")]
    assert "--poll" in plan(folder, *five, status=2)["error"]["hint"]
    small = plan(folder, "--watch", "spike", "--device", "STM32G071RB")
    assert "--poll" in small["refusals"][0]["hint"]
    notes = plan(folder, "--watch", "spike", "--swo-freq", "50k")["notes"]
    assert "--poll" in next(note["text"] for note in notes if note["code"] == "will_overflow")
