"""The error of counter windows, and of stalls from the samples alone, against the board's truth.

`bench_windows.py ELF...` instead records each ELF at the commonest desk, which takes minutes each.
"""

import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from harness import holds, query  # type: ignore[import]  # noqa: E402
from stall_truth import (capture, figures_of, judge,  # type: ignore[import]  # noqa: E402
                         random_shape)
from standalone import compile_program  # type: ignore[import]  # noqa: E402
from window_truth import (DESK, SHAPES, desk, pairs,  # type: ignore[import]  # noqa: E402
                          record, wait_for_windows)

SECONDS = 10
WINDOWS = 800  # about as many as that gives, for runs at a tenth of the clock and of the pin
FIFOS = 8, 16
STALL_RUNS = 10

Pair = tuple[dict[str, Any], float]


def describe(found: list[Pair]) -> str:
    told = [(figure, truth) for figure, truth in found if figure["value"] is not None]
    if not told:
        return "none is given"
    errors = [abs(figure["value"] - truth) for figure, truth in told]
    width = statistics.median((figure["high"] - figure["low"]) / 2 for figure, _ in told)
    return (f"{len(told)} of {len(found)} given, {sum(holds(*pair) for pair in told)} hold; error "
            f"{statistics.median(errors):.3f} (worst {max(errors):.3f}) ±{width:.3f}")


def report(out: Path, title: str, truth: dict[str, Any]) -> None:
    found = pairs(out, truth)
    ipc, true = found["ipc"]
    print(f"windows, {title}: {query('dwt-counters', out)['windows']} windows; IPC {true:.3f} read "
          f"{ipc['value']:.3f} ({ipc['low']:.3f} to {ipc['high']:.3f}); all rates: "
          f"{describe(list(found.values()))}", flush=True)
    for name, (figure, true) in found.items():
        if figure["value"] is not None and not holds(figure, true):
            print(f"  {name} is {true:.4f}, outside {figure['low']:.4f} to {figure['high']:.4f}")


def stalls(folder: Path, elf: Path, periodic: bool) -> None:
    verdicts = []
    for seed in range(STALL_RUNS):
        chance = random.Random(seed)
        verdicts += judge(*capture(folder, elf, random_shape(chance, periodic), 8_000_000, 256, 0,
                                   exceptions=False, counters=False,
                                   board=("--wait-states", chance.choice([0, 2]))))
    large = [(one.told, one.truth) for one in verdicts if one.figure == "ipc" and one.time > 0.1]
    print(f"stalls from samples, {'periodic' if periodic else 'varied'} work: IPC above 10 %: "
          f"{describe(large)}; all: {describe([(one.told, one.truth) for one in verdicts])}",
          flush=True)


def at_the_desk(out: Path, elf: Path) -> None:
    for fifo in FIFOS:
        truth = record(out, elf, SECONDS, fifo=fifo)
        report(out, f"{elf.name}, FIFO {fifo}", truth)
        parts = {row["name"]: row for row in truth["functions"]}
        large = [(row["ipc"], figures_of(parts[row["name"]], truth)["ipc"])
                 for row in query("profile", out, "--stalls")["stalls"]
                 if row["share"]["value"] > 0.1]
        print(f"  IPC of functions above 10 %: {describe(large)}")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder, out = Path(name), Path(name) / "run.swodb"
        for given in sys.argv[1:]:
            at_the_desk(out, Path(given))
        if sys.argv[1:]:
            return 0
        elf = compile_program(folder, "stalls")
        for periodic in False, True:
            stalls(folder, elf, periodic)
        for shape, words in SHAPES.items():
            for fifo in FIFOS:
                out.unlink(missing_ok=True)
                with desk(out, elf, words=words, fifo=fifo, clock=DESK // 10) as (board, recorder):
                    wait_for_windows(recorder, out, WINDOWS)
                    recorder.stop()
                    report(out, f"{shape}, FIFO {fifo}", board.truth())
    return 0


if __name__ == "__main__":
    sys.exit(main())
