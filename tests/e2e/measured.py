"""Builds the firmware in firmware/measure, and asks the board alone what its kernels cost."""

import subprocess

from harness import ROOT
from standalone import CPU_FLAGS, run_board

SOURCES, DEMO = ROOT / "tests/e2e/firmware/measure", ROOT / "firmware/demo"
COUNTERS = ("cpi", "exc", "sleep", "lsu", "fold")
DESK = ("--probe", "virtual:stlink", "--device", "STM32F407VG", "--clock", "168M")


def build(folder, main="caller.c", core="m4", flags=("-O2",), name="target", **defines):
    elf = folder / f"{name}.elf"
    subprocess.run(
        ["arm-none-eabi-gcc", *CPU_FLAGS[core], "-g", "-Wall", "-Wextra", "-Werror",
         "-nostartfiles", "--specs=nano.specs", "-Wl,--no-warn-rwx-segments", "-T",
         DEMO / "board.ld", "-I", DEMO, "-I", DEMO.parent, DEMO / "startup.c",
         *(f"-D{key}={value}" for key, value in defines.items()), SOURCES / "kernels.S",
         *flags, SOURCES / main, "-o", elf], check=True)
    return elf


def true_counts(elf, *flags):
    """The board's own account of each function, less its callees, from a run with no debugger."""
    return {row["name"]: {name: row.get(name, 0) for name in ("cycles", "instructions", *COUNTERS)}
            for row in run_board(elf, *flags).truth["functions"]}


def true_work(folder, laps, core="m4", flags=()):
    """The board's own account of one work(laps), from a run with no debugger and no counters."""
    elf = build(folder, core=core, name="truth", CALLS=f"work({laps})")
    truth = true_counts(elf, "--core", core, "--cycles", 40 * laps + 5000, *flags)["work"]
    assert truth["instructions"] == 8 * laps + 2
    return truth


def codes(result):
    return {note["code"] for note in result["notes"]}


def figures(result):
    return ({name: result[name] for name in ("cycles", "instructions")}
            | {name: result["counters"][name]["count"] for name in COUNTERS})


def exact_values(result):
    """Each count, or its whole figure where that is not exact."""
    return {name: figure["value"] if figure["quality"] == "exact" else figure
            for name, figure in figures(result).items()}
