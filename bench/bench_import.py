"""Import and decoding against `zstd -1`, on a stream that mixes every kind of packet.

Set DECODER to another decoder's command line, with {} for the file, to time it beside them.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
STREAM_BYTES = 200_000_000
REPEATS = 5
SUMMARIES = ["overview", "dwt-counters", "exceptions", "profile"]


@dataclass
class Cost:
    wall: float
    cpu: float
    megabytes: float


def cost_of(command: list[str]) -> Cost:
    started = time.perf_counter()
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                                 stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{shlex.join(command)} failed:\n{errors.read().decode(errors='replace')}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def best_costs(commands: dict[str, list[str]], outputs: list[Path]) -> dict[str, Cost]:
    """Takes turns, so that a slow spell on the machine falls on all of them."""
    runs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(REPEATS):
        for output in outputs:
            output.unlink(missing_ok=True)
        for name, command in commands.items():
            runs[name].append(cost_of(command))
    return {name: Cost(min(run.wall for run in costs), min(run.cpu for run in costs),
                       max(run.megabytes for run in costs)) for name, costs in runs.items()}


def judge(what: str, figure: float, target: float, unit: str) -> None:
    verdict = "met" if figure <= target else "MISSED"
    print(f"{what}: {figure:.2f} {unit}; target {target:g}, {verdict}")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        stream, packed, recording = (Path(folder, name) for name in ("swo", "zst", "swodb"))
        with stream.open("wb") as out:
            subprocess.run([BUILD / "bench/make-stream", "mixed", str(STREAM_BYTES)], stdout=out,
                           check=True)
        commands = {
            "zstd -1": ["zstd", "-q", "-1", "--single-thread", str(stream), "-o", str(packed)],
            "import": [f"{BUILD}/swoscope", "import", str(stream), "-o", str(recording)],
            "decoding alone": [f"{BUILD}/bench/decode-only", str(stream)],
        }
        if decoder := os.environ.get("DECODER"):
            words = shlex.split(decoder if "{}" in decoder else decoder + " {}")
            commands[decoder] = [word.replace("{}", str(stream)) for word in words]
        costs = best_costs(commands, [packed, recording])
        queries = best_costs({view: [f"{BUILD}/swoscope", "query", view, "--json", "--recording",
                                     str(recording)] for view in SUMMARIES}, [])

    for name, cost in costs.items():
        print(f"{name}: {STREAM_BYTES / 1e6 / cost.wall:.0f} MB/s, {cost.wall:.2f} s wall, "
              f"{cost.cpu:.2f} s CPU")
    zstd, ours = costs["zstd -1"], costs["import"]
    judge("import, wall time", ours.wall / zstd.wall, 1.6, "times zstd's")
    judge("import, CPU time", ours.cpu / zstd.cpu, 3, "times zstd's")
    judge("decoding alone, CPU time", costs["decoding alone"].cpu / zstd.cpu, 1.3, "times zstd's")
    judge("import, memory", ours.megabytes, 100, "MB")
    judge("slowest whole-recording summary", 1000 * max(cost.wall for cost in queries.values()),
          50, "ms")
    if decoder:
        print(f"import is {costs[decoder].wall / ours.wall:.1f} times as fast as {decoder}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
