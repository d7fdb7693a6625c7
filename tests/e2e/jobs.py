"""Builds the firmware in firmware/jobs, and records it on the stand-alone board."""

import subprocess
from pathlib import Path

from harness import ROOT, run
from standalone import CPU_FLAGS, run_board

SOURCES = Path(__file__).parent / "firmware" / "jobs"
DEMO = ROOT / "firmware" / "demo"
DEMO_RUNTIME = ["-T", DEMO / "board.ld", DEMO / "startup.c", DEMO / "console.c", "-I", DEMO,
                "-nostartfiles", "--specs=nano.specs", "-ffunction-sections", "-Wl,--gc-sections"]


def build(elf, source, *flags, runtime=DEMO_RUNTIME):
    subprocess.run(["arm-none-eabi-gcc", *CPU_FLAGS["m4"], "-O2", "-g", "-fno-exceptions",
                    "-Wl,--no-warn-rwx-segments", *runtime, *flags, SOURCES / source, "-o", elf],
                   check=True)
    return elf


def record(elf, clock, cycles, setup, settings, board=()):
    """Returns the recording and the board's truth. `settings` describe `setup` to swoscope."""
    truth = run_board(elf, "--clock", clock, "--cycles", cycles, *board, writes=setup).truth
    recording = elf.with_suffix(".swodb")
    run("import", elf.with_suffix(".bin"), "--elf", elf, "--clock", clock, *settings,
        "-o", recording, "--force")
    return recording, truth


def named(rows, name):
    row, = (row for row in rows if row["name"] == name)
    return row
