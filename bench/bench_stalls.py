"""The error of `query profile --stalls`, and how often its intervals hold the board's truth."""

import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from stall_truth import coverage, trial  # type: ignore[import]  # noqa: E402
from standalone import compile_program  # type: ignore[import]  # noqa: E402

CYCLES = 16_000_000
SEEDS = range(1000, 1020)
TARGET = 0.93
SETUPS: dict[str, dict[str, Any]] = {
    "varying work": {},
    "exactly periodic work": {"periodic": True},
    "timestamps in steps of 16": {"timestamps": 16},
    "no timestamps": {"timestamps": 0, "interval": 128},
    "a pin that overflows": {"divisor": 4, "fifo": 16, "interval": 1024},
}


def report(label: str, verdicts: list[Any]) -> bool:
    told = [verdict for verdict in verdicts if verdict.available]
    if not told:
        print(f"  {label}: none of {len(verdicts)} figures told")
        return True
    line = f"  {label}: {len(told)} of {len(verdicts)} figures told, {coverage(told):.1%} hold"
    for name, figures in ("IPC", ["ipc"]), ("share", ["cpi_share", "lsu_share"]):
        chosen = [verdict for verdict in told if verdict.figure in figures]
        if chosen:
            errors = sorted(verdict.error for verdict in chosen)
            line += (f"; {name} error {statistics.median(errors):.3f} "
                     f"({errors[len(errors) * 19 // 20]:.3f}) "
                     f"±{statistics.median(verdict.half_width for verdict in chosen):.3f}")
    print(line)
    return bool(coverage(told) >= TARGET)


def main() -> int:
    print("stalls: median error (19 in 20 are below), and ± the median interval")
    met = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        elf = compile_program(folder, "stalls")
        for setup, options in SETUPS.items():
            verdicts = [verdict for seed in SEEDS
                        for verdict in trial(folder, elf, seed, CYCLES, **options)]
            print(f"stalls, {setup}:")
            for kind in "function", "exception":
                met &= report(kind + "s", [one for one in verdicts if one.kind == kind])
    print(f"stalls: target {TARGET:.0%} of intervals in every line: {'met' if met else 'missed'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
