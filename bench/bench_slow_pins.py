"""The error of --multiplex and --vary-interval, through OpenOCD, against the board's truth."""

import random
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from harness import holds, query  # type: ignore[import]  # noqa: E402
from stall_truth import random_shape, shape  # type: ignore[import]  # noqa: E402
from standalone import compile_program  # type: ignore[import]  # noqa: E402
from turn_truth import CLOCK, pairs, record  # type: ignore[import]  # noqa: E402

RUNS = 20
CYCLES = 3 * CLOCK

Results = dict[str, list[tuple[dict[str, Any], float]]]


def report(title: str, results: Results) -> None:
    print(f"slow pins, {title}: median error (worst), and ± the median interval, of the truth")
    for name, found in results.items():
        told = [(figure, truth) for figure, truth in found if truth and figure["high"] is not None]
        if not told:
            continue
        errors = [abs(figure["value"] / truth - 1) for figure, truth in told]
        width = statistics.median((one["high"] - one["low"]) / 2 / truth for one, truth in told)
        print(f"  {name}: {sum(holds(*pair) for pair in told)} of {len(told)} hold; "
              f"{statistics.median(errors):.1%} ({max(errors):.1%}) ±{width:.1%}", flush=True)


def multiplexed(out: Path, elf: Path) -> Results:
    results: Results = defaultdict(list)
    for seed in range(RUNS):
        truth = record(out, elf, CYCLES, "--multiplex", "--swo-freq", "250k", "--timestamps", "off",
                       words=random_shape(random.Random(seed), periodic=seed % 2))
        for name, pair in pairs(out, truth).items():
            results[name].append(pair)
    return results


def in_step(out: Path, elf: Path, *flags: str) -> Results:
    results: Results = defaultdict(list)
    for turns in range(20, 20 + 4 * RUNS, 8):
        truth = record(out, elf, CYCLES, "--pc-interval", 4096, *flags,
                       words=shape(0, systick=4096, turns=turns))
        results["cpu_load"].append((query("dwt-counters", out)["cpu_load_sampled"],
                                    1 - truth["sleep"] / truth["cycles"]))
    return results


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        elf, out = compile_program(Path(name), "stalls"), Path(name) / "run.swodb"
        report("--multiplex", multiplexed(out, elf))
        report("samples in step with SysTick", in_step(out, elf))
        report("the same with --vary-interval", in_step(out, elf, "--vary-interval"))
    return 0


if __name__ == "__main__":
    sys.exit(main())
