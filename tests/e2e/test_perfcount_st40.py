"""`perfcount` on SH-4 code in QEMU. Expected counts are worked out in firmware/sh4_loop.s."""

import re
import subprocess
from pathlib import Path

import pytest

from perfcount import gdb
from sh4_model import Counters, Sh4

PMCR1 = 0xFF000084
TRIGGER_BOTH = ["perfcount trigger counter1 on", "perfcount trigger counter2 on"]


def session(folder, *commands, laps=3, counters=None):
    source, elf = Path(__file__).parent / "firmware/sh4_loop.s", folder / "loop.elf"
    for tool, *words in (["as", "-g", f"--defsym=LAPS={laps}", source, "-o", folder / "loop.o"],
                         ["ld", "-Ttext=0xac800000", folder / "loop.o", "-o", elf],
                         ["objcopy", "-Obinary", elf, folder / "loop.bin"]):
        subprocess.run([f"sh4-linux-gnu-{tool}", *words], check=True)
    with Sh4(folder / "loop.bin", counters or Counters()) as core:
        return gdb(folder, "set architecture sh4", f"target remote 127.0.0.1:{core.port}",
                   *commands, elf=elf)


def counts(output):
    return [int(count) for count in re.findall(r"^counter[12]: (\d+)", output, re.M)]


def test_modes_are_listed_with_no_target(tmp_path):
    lines = gdb(tmp_path, "perfcount modes").splitlines()
    unused = {0x0C, *range(0x1B, 0x21), 0x26}
    assert [int(line.split()[0], 16) for line in lines] == sorted(set(range(0x2A)) - unused)
    assert len({line.split()[1] for line in lines}) == 34


def test_help_and_mistakes_with_no_target(tmp_path):
    output = gdb(tmp_path, "help perfcount", "help perfcount trigger", "perfcount shwo",
                 "perfcount show", "perfcount mode counter1", f"perfcount clock `>{tmp_path}/ran`")
    for text in ("perfcount mode -- Choose", "Usage: perfcount trigger START STOP",
                 "did you mean 'show'?", "no target is connected",
                 "usage: perfcount mode COUNTER MODE", "is not a rate"):
        assert text in output
    assert not (tmp_path / "ran").exists()


def test_a_refusal_stops_a_script(tmp_path):
    (tmp_path / "script").write_text("perfcount modes\necho one\\n\nperfcount bad\necho two\\n\n")
    output = gdb(tmp_path, f"source {tmp_path}/script")
    assert "\none\n" in output and "two" not in output


def test_connecting_touches_no_counter(tmp_path):
    counters = Counters()
    output = session(tmp_path, "perfcount modes", "break *stop", "continue", counters=counters)
    assert "Breakpoint 1," in output and counters.log == []


@pytest.mark.parametrize("laps, start, instructions", [(1, "lap", 10), (1000, "start", 10_001)])
def test_triggered_counts_equal_the_assembly(tmp_path, laps, start, instructions):
    output = session(tmp_path, "perfcount mode counter1 issue", "perfcount mode counter2 0x11",
                     f"perfcount trigger {start} stop", *TRIGGER_BOTH, "break *done", "continue",
                     "perfcount show", laps=laps)
    assert counts(output) == [instructions, laps - 1], output
    assert "warning" not in output.lower()


def test_each_derivable_mode(tmp_path):
    expected = {"read": 3, "write": 3, "access": 6, "access-all": 12, "io": 3, "ocram": 0,
                "branch": 3, "taken": 2, "call": 3, "fpu": 3, "trapa": 1, "issue": 34}
    names, commands = list(expected), []
    for first, second in zip(names[::2], names[1::2]):
        commands += [f"perfcount mode counter1 {first}", f"perfcount mode counter2 {second}",
                     "perfcount reset", "continue", "perfcount show"]
    output = session(tmp_path, "perfcount trigger start done", *TRIGGER_BOTH, "break *done",
                     *commands)
    assert counts(output) == list(expected.values()), output


def test_by_hand_and_opting_in(tmp_path):
    output = session(
        tmp_path, "perfcount mode counter1 19", "perfcount mode counter2 ISSUE",
        "perfcount trigger call back", "perfcount trigger counter2 on", "tbreak *start", "continue",
        "perfcount start counter1", "tbreak *stop", "continue", "perfcount stop", "perfcount show",
        "tbreak *start", "continue", "perfcount start counter1", "stepi 2", "perfcount show",
        "perfcount reset counter1", "perfcount trigger off", "tbreak *stop", "continue",
        "perfcount show")
    assert counts(output) == [31, 12, 33, 12, 29, 12], output


def test_triggers_at_the_pc_and_after_delete(tmp_path):
    output = session(tmp_path, "perfcount mode counter1 issue", "break *start", "continue",
                     "perfcount trigger counter1 on", "perfcount trigger *start sh4_loop.s:23",
                     "delete", "break *done", "continue", "perfcount show counter1", "disable",
                     "perfcount show counter1")
    assert counts(output) == [31, 31], output
    assert output.count("warning: a trigger's breakpoint is disabled") == 1


def test_reset_stops_clears_and_starts_with_16_bit_writes(tmp_path):
    counters = Counters(counts=(5, 0))
    counters.control[0] = 0xC013
    output = session(tmp_path, "perfcount reset counter1", "perfcount show 1", counters=counters)
    assert [entry[1:] for entry in counters.log if entry[0] == "write"] == [
        (PMCR1, 2, 0x0013), (PMCR1, 2, 0x2013), (PMCR1, 2, 0xC013)]
    assert counts(output) == [0]


def test_a_carry_between_the_halves_is_not_misread(tmp_path):
    counters = Counters(counts=(0xABCD_FFFF_FFFF, 2**48 - 1), drift=1)
    counters.control = [0xC013, 0x0013]
    first, second = counts(session(tmp_path, "perfcount show", counters=counters))
    assert 0 <= first - 0xABCD_FFFF_FFFF < 6 and second == 2**48 - 1


@pytest.mark.parametrize("bus, increment", [("100M", 12), ("66.7M", 8), ("50M", 6), ("33M", 4),
                                            ("25M", 3)])
def test_bus_counting_on_a_synthetic_clock(tmp_path, bus, increment):
    output = session(tmp_path, f"perfcount clock 200MHz {bus}", "perfcount mode 1 elapsed bus",
                     "perfcount mode 2 elapsed cpu", "perfcount trigger lap stop", *TRIGGER_BOTH,
                     "break *done", "continue", "perfcount show", laps=2,
                     counters=Counters(bus_increment=increment))
    assert counts(output) == [20 * increment, 20], output
    assert f"increment {increment}: 20 CPU cycles" in output
    times = [float(time) for time in re.findall(r"([\d.]+) ns", output)]
    assert times == pytest.approx([100, 100], rel=0.011)


def test_refusals_write_nothing_or_say_so(tmp_path):
    counters = Counters()
    output = session(tmp_path, "perfcount mode counter1 call bus", "perfcount mode counter1 0x0c",
                     "perfcount mode counter3 call", "perfcount clock 200M 40M", "perfcount start",
                     "perfcount pin off", "perfcount trigger nowhere stop",
                     "perfcount mode counter1 icache-miss", counters=counters)
    for text in ("BUS counting is only for cycle modes", "unknown mode 0x0c", "unknown counter",
                 "no clock ratio of 5:1", "nothing to count", "only for a Cortex-M",
                 'No symbol "nowhere"', "PMCR1 reads back 0x0000, not 0x0008"):
        assert text in output
    assert [entry[3] for entry in counters.log if entry[0] == "write"] == [0x0008]
