"""Builds small programs and runs them on the virtual board, with no probe."""

import csv
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import BOARD

SOURCES = Path(__file__).parent / "firmware" / "board"

CPU_FLAGS = {
    "m0plus": ["-mcpu=cortex-m0plus"],
    "m3": ["-mcpu=cortex-m3"],
    "m4": ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
    "m7": ["-mcpu=cortex-m7", "-mfloat-abi=hard", "-mfpu=fpv5-d16"],
    "m33": ["-mcpu=cortex-m33", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"],
}

DEMCR, DWT_CTRL, DWT_COMP0 = 0xE000EDFC, 0xE0001000, 0xE0001020
ITM_TER, ITM_TPR, ITM_TCR = 0xE0000E00, 0xE0000E40, 0xE0000E80
TPIU_ACPR, TPIU_SPPR, TPIU_FFCR = 0xE0040010, 0xE00400F0, 0xE0040304
NO_TIMESTAMPS, TIMESTAMPS = 0x10009, 0x1000B
CYCCNT, EXCEPTIONS, FIVE_COUNTERS = 1, 1 << 16, 0x1F << 17


def trace_setup(tcr=NO_TIMESTAMPS, dwt=0, acpr=0, ffcr=0x100):
    """What a debugger would write, in order."""
    return [(DEMCR, 1 << 24), (TPIU_SPPR, 2), (TPIU_ACPR, acpr), (TPIU_FFCR, ffcr),
            (ITM_TCR, tcr), (ITM_TER, 0xFFFFFFFF), (DWT_CTRL, dwt)]


def compile_program(folder, name, core="m4", code=0x08000000, data=0x20000000):
    """Builds firmware/board/NAME.c."""
    elf = folder / f"{name}-{core}.elf"
    subprocess.run(
        ["arm-none-eabi-gcc", *CPU_FLAGS[core], "-O2", "-nostartfiles", "--specs=nano.specs",
         f"-Wl,--defsym=CODE={code},--defsym=DATA={data},--no-warn-rwx-segments",
         "-T", SOURCES / "rig.ld", SOURCES / "rig.c", SOURCES / f"{name}.c", "-o", elf], check=True)
    return elf


def assemble(folder, code, handler="bx lr", core="m4", vectors=True):
    """`code` runs from 0x08000100 to a bkpt; `handler`, at 0x08001000, takes every exception.

    `store ADDRESS, VALUE` is a macro that takes three instructions and r6 and r7.
    """
    table = ".word 0x20004000, start\n .rept 62\n .word handler\n .endr" if vectors else ""
    source, elf = folder / "program.s", folder / "program.elf"
    source.write_text(f"""
        .syntax unified
        .thumb
        .macro store address, value
        ldr r6, =\\address; ldr r7, =\\value; str r7, [r6]
        .endm
        {table}
        .org 0x100
        .global start
        .thumb_func
        start: {code}
        bkpt
        .ltorg
        .org 0x1000
        .thumb_func
        handler: {handler}
    """)
    subprocess.run(["arm-none-eabi-gcc", *CPU_FLAGS[core], "-nostdlib", "-estart",
                    "-Wl,-Ttext=0x08000000", source, "-o", elf], check=True)
    return elf


def board(*args):
    return subprocess.run([BOARD, *map(str, args)], capture_output=True, text=True, timeout=120)


@dataclass
class Run:
    truth: dict
    pin: bytes
    events: list
    stderr: str

    def register(self, number):
        return self.truth["registers"][number]


def run_board(elf, *flags, writes=(), status=0):
    pin, truth, events = (elf.with_suffix(suffix) for suffix in (".bin", ".json", ".csv"))
    early = [word for address, value in writes for word in ("--write", f"{address}={value}")]
    done = board(elf, "--swo-out", pin, "--truth", truth, "--events", events, "--force",
                 *early, *flags)
    assert done.returncode == status, done.stderr
    with events.open() as log:
        rows = [{key: text if key == "event" else int(text) for key, text in row.items()}
                for row in csv.DictReader(log)]
    result = Run(json.loads(truth.read_text()), pin.read_bytes(), rows, done.stderr)
    total = result.truth
    stalls = sum(total[counter] for counter in ("cpi", "exc", "sleep", "lsu"))
    assert total["instructions"] == total["cycles"] - stalls + total["fold"]
    return result
