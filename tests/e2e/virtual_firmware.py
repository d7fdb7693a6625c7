"""Builds firmware/probe_target.c, which sends numbered words on ITM port 1."""

import subprocess
from pathlib import Path

FLASH = 0x08000000
BUSY, LOOPS = 0x20000000, 0x20000004


def build_probe_target(path, cpu="cortex-m4", first_word=0):
    subprocess.run(
        ["arm-none-eabi-gcc", f"-mcpu={cpu}", "-O1", "-g", "-nostdlib", "-ereset",
         f"-DFIRST_WORD={first_word}", f"-Wl,-n,--section-start=.vectors={FLASH:#x}",
         f"-Wl,-Ttext={FLASH + 0x40:#x}", Path(__file__).parent / "firmware/probe_target.c",
         "-o", path], check=True)
    return path


def symbol(elf, name):
    table = subprocess.check_output(["arm-none-eabi-nm", elf], text=True)
    return next(int(line.split()[0], 16) for line in table.splitlines() if line.split()[-1] == name)
