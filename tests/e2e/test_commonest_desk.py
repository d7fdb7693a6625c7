"""An STM32F407 or G474 at full speed, an ST-Link V2 with its 2 MHz pin, and stock scripts."""

import contextlib
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, query, run, run_json
from virtual import OpenOcd, VirtualBoard

CLOCKS = {"STM32F407VG": 168_000_000, "STM32G474RE": 170_000_000}
TICK_CYCLES = 70_000  # 2,400 interrupts a second, where a plan assumes 1,000


def build(folder, tick_cycles):
    subprocess.run(
        ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-O1", "-g", "-nostdlib", "-ereset",
         f"-DTICK_CYCLES={tick_cycles}", "-Wl,-n,--section-start=.vectors=0x8000000",
         "-Wl,-Ttext=0x8000040,-Tbss=0x20000000", Path(__file__).parent / "firmware/steady.c",
         "-o", folder / "steady.elf"], check=True)
    return folder / "steady.elf"


@contextlib.contextmanager
def desk(elf, device, script=None):
    """Gives a function that runs a command there, for its JSON."""
    with VirtualBoard(elf, "stlink", device=device, clock=CLOCKS[device]) as board:
        with OpenOcd(board, script, hla=True) if script else contextlib.nullcontext() as openocd:
            link = ["--openocd", openocd.tcl_port] if script else ["--probe", "stlink"]
            yield lambda *words: run_json(*words, *link, "--elf", elf, env=board.environment)


@pytest.mark.parametrize("device, script", [
    ("STM32F407VG", "target/stm32f4x.cfg"), ("STM32G474RE", None)])
def test_every_command_answers(tmp_path, device, script):
    out, clock = tmp_path / "run.swodb", CLOCKS[device]
    with desk(build(tmp_path, TICK_CYCLES), device, script) as command:
        report = command("doctor")
        assert report["ok"] and report["measured_clock_hz"] == clock
        assert command("scan")["family"] == device[:7]
        counted = command("stat", "--function", "SysTick_Handler", "--clock", clock)
        recorded = command("record", "--profiling", "on-chip", "--counters", "none",
                           "--clock", clock, "--duration", "0.5", "-o", out)
        planned = command("plan", "--measure", "--clock", clock, "--exceptions", "--watch", "ticks",
                          "--counters", "sleep")

    assert counted["instructions"]["quality"] == "exact"
    assert recorded["swo_hz"] == planned["swo_hz"] == 2e6
    assert query("overview", out)["lossless"]
    assert query("profile", out)["functions"][0]["name"] in ("(sleep)", "work")
    tick = query("exceptions", out)["exceptions"][0]
    assert tick["enters"] >= 0.45 * clock / TICK_CYCLES

    rates = {line["source"]: line["events_per_second"] for line in planned["budget"]["sources"]}
    assert rates["exceptions"] == pytest.approx(clock / TICK_CYCLES, rel=0.3)
    assert rates["watch_0"] == pytest.approx(clock / TICK_CYCLES, rel=0.3)
    assert rates["sleep"] == pytest.approx(clock / 256, rel=0.05)
    assert planned["proposals"] and not any(row["guessed"] for row in planned["proposals"])


def test_interrupts_that_outrun_the_pin_are_not_chosen(tmp_path):
    """40,000 a second need 360 kB/s, where 1,000 would have been assumed."""
    with desk(build(tmp_path, 4200), "STM32F407VG") as command:
        shown = command("top", "--counters", "none", "--clock", "168M", "--duration", "0.2")
    assert shown["overflows"] == 0 and shown["profile"]["samples"]


def test_a_proposal_from_assumed_rates_says_so():
    plan = run_json("plan", "--device", "STM32F407VG", "--clock", "168M", "--probe", "stlink",
                    "--exceptions", "--pc-interval", "1024")
    assert plan["proposals"]
    for row in plan["proposals"]:  # only the rate of interrupts is assumed
        assert row["guessed"] == ("--exceptions=no" not in row["flags"])
        assert row["guessed"] == ("guess" in row["effect"])
    assert plan["proposals"][0]["guessed"]


def test_default_samples_fit_an_stlink_at_480_mhz(tmp_path):
    """29,297 samples a second take 146 kB/s of the pin's 200, and with timestamps 234."""
    run("record", "--probe", "virtual:stlink", "--device", "STM32H743ZI", "--clock", "480M",
        "--elf", build(tmp_path, 480_000), "--duration", "0.2", "-o", tmp_path / "run.swodb")
    overview = query("overview", tmp_path / "run.swodb")
    assert overview["lossless"] and overview["pc_samples"]["count"] > 5000


def test_the_examples_for_an_stlink_fit_its_pin():
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    text = "\n".join([*(page.read_text() for page in pages),
                      *(run(name, "--help").stdout for name in ("record", "top"))])
    examples = re.findall(r"swoscope (?:record|top) ([^`|#\n]*)", text.replace("\\\n", " "))
    examples = [words for words in examples if re.search("--probe stlink|--openocd", words)]
    assert len(examples) > 10
    for example in examples:
        sources = re.findall(r"--(?:exceptions|multiplex|(?:counters|pc-interval|cycle-interval"
                             r"|timestamps|swo-freq) \S+)", example)
        plan = run_json("plan", "--device", "STM32F407VG", "--clock", "168M", "--probe", "stlink",
                        *shlex.split(" ".join(sources)))
        assert not plan["budget"]["will_overflow"], example
