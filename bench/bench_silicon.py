"""The virtual board's counts against those that real chips gave for the same flash images.

usage: bench_silicon.py [CLONE] [--part instructions|benchmarks] [--chip NAME] [--verbose]

CLONE, or $CMEMU, is a clone of github.com/mimuw-distributed-systems-group/cmemu, whose authors
made the images and the measurements.
"""

import argparse
import ast
import io
import os
import re
import statistics
import struct
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack  # type: ignore[import]

RUN_IMAGE = Path(__file__).resolve().parents[1] / "build/bench/run-image"
LONGEST_BENCHMARK = 250_000_000
LONGEST_INSTRUCTION_TEST = 5_000_000
BKPT = b"\x00\xbe"
CELLS = {"cycles": "time|cyc", "cpi": "cpi", "lsu": "lsu", "fold": "fold"}


@dataclass
class Chip:
    folder: str
    core: str
    flash: int
    # The settings under which its memory has no wait states, or comes nearest to that.
    instructions: dict[str, object]
    benchmarks: dict[str, object]


CHIPS = {
    "STM32F100": Chip("stm32f100rbt6", "m3", 0x08000000, {"code": "flash"}, {"wbEn": True}),
    "CC2652": Chip("cc2652", "m4", 0, {"code": "sram"},
                   {"wbEn": True, "lbEn": True, "cache_enabled": True}),
}


@dataclass
class Image:
    name: str
    settings: dict[str, object]
    elf: bytes
    cells: list[tuple[str, int, list[int]]]  # a counter, an address and the chip's readings


def as_elf(flash: bytes, base: int, start: int, end: int) -> bytes:
    """One segment, which starts at `start` from reset and has a bkpt at `end`."""
    code = bytearray(flash)
    code[4:8] = struct.pack("<I", start | 1)
    code[end - base:end - base + 2] = BKPT
    header = struct.pack("<16sHHIIIIIHHHHHH", b"\x7fELF\1\1\1", 2, 40, 1, start, 52, 0, 0,
                         52, 32, 1, 0, 0, 0)
    return header + struct.pack("<8I", 1, 84, base, base, len(code), len(code), 7, 4) + code


def cells_of(dump: dict[str, Any]) -> list[tuple[str, int, list[int]]]:
    return [(counter, cell["addr"], [w for w, in struct.iter_unpack("<I", bytes(cell["content"]))])
            for cell in dump["mem_dump"] for counter, pattern in CELLS.items()
            if re.search(pattern, cell["symbol_name"]) and len(cell["content"]) % 4 == 0]


def images(archive: Path, chip: Chip, wanted: dict[str, object]) -> Iterator[Image]:
    tar = subprocess.run(["zstd", "-dc", archive], capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(tar)) as opened:
        files = {m.name: f.read() for m in opened if (f := opened.extractfile(m))}
    for name in sorted(name for name in files if name.endswith(".dump")):
        dump = msgpack.unpackb(files[name], strict_map_key=False)
        settings = ast.literal_eval(dump["configuration_name"])
        if all(settings.get(k) == v for k, v in wanted.items()):
            elf = as_elf(files[name.removesuffix("dump") + "flash"], chip.flash,
                         dump["emulator_main_addr"], dump["emulator_exit_addr"])
            yield Image(archive.stem, settings, elf, cells_of(dump))


def run(image: Image, chip: Chip, cycles: int) -> list[list[int]] | None:
    """What the board left in each cell; None if the image needs hardware that it lacks."""
    with tempfile.NamedTemporaryFile() as elf:
        elf.write(image.elf)
        elf.flush()
        ranges = [str(n) for _, address, words in image.cells for n in (address, len(words))]
        done = subprocess.run([str(RUN_IMAGE), elf.name, chip.core, str(cycles), *ranges],
                              capture_output=True, text=True)
    if done.returncode:
        return None
    return [[int(word) for word in line.split()] for line in done.stdout.splitlines()]


def compare_instructions(name: str, chip: Chip, tests: Path, verbose: bool) -> None:
    """Each test file weighs the same, since some hold thousands of readings and some two."""
    shares: dict[str, list[tuple[float, float]]] = {counter: [] for counter in CELLS}
    readings = 0
    cycle_errors = []
    for archive in sorted(tests.glob("instructions/**/*.tzst")):
        errors: dict[str, list[int]] = {counter: [] for counter in CELLS}
        cycles = 0
        for image in images(archive, chip, chip.instructions):
            board = run(image, chip, LONGEST_INSTRUCTION_TEST) or []
            for (counter, _, real), ours in zip(image.cells, board):
                errors[counter] += [abs((a - b + 128) % 256 - 128) for a, b in zip(ours, real)]
                # Some tests subtract the later reading from the earlier.
                cycles += sum(min(n, -n % 2**32) for n in real) if counter == "cycles" else 0
        if cycles:
            cycle_errors.append(sum(errors["cycles"]) / cycles)
        for counter, found in errors.items():
            readings += len(found)
            if found:
                shares[counter].append((found.count(0) / len(found),
                                        sum(error <= 1 for error in found) / len(found)))
                if verbose:
                    print(f"  {archive.stem} {counter}: {found.count(0)} of {len(found)} equal")
    print(f"silicon, {name}, instructions: {readings:,} readings; equal (within 1): " + ", ".join(
        f"{counter} {statistics.mean(s[0] for s in found):.0%} "
        f"({statistics.mean(s[1] for s in found):.0%})" for counter, found in shares.items()))
    print(f"silicon, {name}, instructions: {len(cycle_errors)} tests; cycles are off by "
          f"{statistics.median(cycle_errors):.2%} at the median and {max(cycle_errors):.2%} at "
          "worst")


def low_bits_of_instructions(counts: dict[str, int]) -> int:
    return (counts["cycles"] - counts["cpi"] - counts["lsu"] + counts["fold"]) % 256


def compare_benchmarks(name: str, chip: Chip, tests: Path, verbose: bool) -> None:
    errors: dict[str, list[float]] = {}
    formula = left_out = 0
    equal = dict.fromkeys(CELLS, 0)
    for archive in sorted(tests.glob("benchmarks/**/*.tzst")):
        for image in images(archive, chip, chip.benchmarks):
            real = {counter: words[0] for counter, _, words in image.cells}
            usable = len(real) == len(CELLS) and real["cycles"] <= LONGEST_BENCHMARK
            board = run(image, chip, 3 * real["cycles"] + 1_000_000) if usable else None
            if not board:
                left_out += 1
                continue
            ours = {counter: words[0] for (counter, _, _), words in zip(image.cells, board)}
            error = ours["cycles"] / real["cycles"] - 1
            for suite in "all", archive.parent.name:
                errors.setdefault(suite, []).append(abs(error))
            formula += low_bits_of_instructions(ours) == low_bits_of_instructions(real)
            for counter in CELLS:
                equal[counter] += ours[counter] == real[counter]
            if verbose:
                print(f"  {image.name} {image.settings.get('BENCHMARK_OPT_LEVEL', '')}: "
                      f"chip {real}, board {ours}, {error:+.2%}")
    for suite, found in errors.items():
        print(f"silicon, {name}, benchmarks, {suite}: {len(found)} builds; cycles are off by "
              f"{statistics.median(found):.2%} at the median and {max(found):.2%} at worst")
    print(f"silicon, {name}, benchmarks: the instruction formula holds in {formula}; equal: "
          + ", ".join(f"{counter} in {count}" for counter, count in equal.items())
          + f"; {left_out} left out as too long, short of a counter or needing the chip's ROM")


def main() -> int:
    parts = {"instructions": compare_instructions, "benchmarks": compare_benchmarks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", nargs="?", default=os.environ.get("CMEMU"))
    parser.add_argument("--part", choices=parts)
    parser.add_argument("--chip", choices=CHIPS)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    if not arguments.clone:
        print("silicon: skipped; set CMEMU to a clone of mimuw-distributed-systems-group/cmemu")
        return 0
    tests = Path(arguments.clone, "cmemu-tests/tests")
    if not tests.is_dir():
        parser.error(f"{arguments.clone} is no clone of cmemu: it has no cmemu-tests/tests")
    for name, chip in CHIPS.items():
        for part, compare in parts.items():
            if arguments.chip in (None, name) and arguments.part in (None, part):
                compare(name, chip, tests / chip.folder, arguments.verbose)
    return 0


if __name__ == "__main__":
    sys.exit(main())
