"""`stat` at 168 MHz on an ST-Link V2's 2 MHz pin, and as a benchmark runner with no hardware."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from harness import run_json  # type: ignore[import]  # noqa: E402
from measured import DESK, build, exact_values, true_counts  # type: ignore[import]  # noqa: E402
from virtual import VirtualBoard  # type: ignore[import]  # noqa: E402


def verdict(rows: list[dict[str, Any]], elf: Path) -> str:
    truth = true_counts(elf)
    equal = all(exact_values(row) == truth[row["name"]] for row in rows)
    return "equal to the truth" if equal else "NOT EQUAL to the truth"


def paced(folder: Path, laps: int) -> None:
    """The board's clock includes the probe's USB delays, so it says what a real desk would take."""
    elf = build(folder, "awkward.c", CALLS=f'divides({laps}); __asm("bkpt")')
    with VirtualBoard(elf, "stlink", device="STM32F407VG", clock=168_000_000,
                      flags=["--halted"]) as board:
        began, target_began = time.monotonic(), int(board.control("time"))
        result = run_json("stat", "--probe", "stlink", *DESK[2:], "--elf", elf, "--reset",
                          "--function", "divides", env=board.environment)
        seconds = time.monotonic() - began
        target = (int(board.control("time")) - target_began) / 1e9
    print(f"stat, {result['method']}: {result['instructions']['value']:,} instructions in "
          f"{result['cycles']['value']:,} cycles, {verdict(result['regions'], elf)}; "
          f"{seconds:.1f} s here, {target:.1f} s by the board's clock")


def twenty_functions(folder: Path) -> None:
    elf, began = build(folder, "benchmarks.c"), time.monotonic()
    result = run_json("stat", "--probe", "virtual", "--elf", elf, "-o", folder / "run.swodb",
                      "--function", ",".join(f"f{n}" for n in range(20)))
    seconds = time.monotonic() - began
    print(f"stat, twenty functions: {seconds:.1f} s, {verdict(result['regions'], elf)}")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        paced(Path(name), 1000)
        paced(Path(name), 5500)
        twenty_functions(Path(name))
    return 0


if __name__ == "__main__":
    sys.exit(main())
