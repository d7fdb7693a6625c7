"""Import and decoding against `zstd -1`, on two streams: one that mixes every kind of packet, and
the demo firmware's own trace with every source on.

Set DECODER to another decoder's command line, with {} for the file, to time it beside them.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
MIXED_BYTES = 200_000_000
DEMO_CYCLES = 1_700_000_000  # some 50 MB
MOTOR = BUILD / "firmware" / "motor.elf"
# A pin at the core's clock, with timestamps, five counters, exceptions, PC samples and printf.
DEMO_TRACE = ["0xE000EDFC=0x01000000", "0xE00400F0=2", "0xE0040010=0", "0xE0040304=0x100",
              "0xE0000E80=0x1000F", "0xE0000E00=1", "0xE0001000=0x003F141F"]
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


def make_mixed(stream: Path) -> None:
    with stream.open("wb") as out:
        subprocess.run([BUILD / "bench/make-stream", "mixed", str(MIXED_BYTES)], stdout=out,
                       check=True)


def make_demo(stream: Path) -> None:
    """Comparator 0 also traces writes to motor_speed, with their PC."""
    symbols = subprocess.run(["arm-none-eabi-nm", MOTOR], capture_output=True, text=True,
                             check=True).stdout.splitlines()
    address = next(line.split()[0] for line in symbols if line.endswith(" motor_speed"))
    writes = [*DEMO_TRACE, f"0xE0001020=0x{address}", "0xE0001028=0xF"]
    subprocess.run([BUILD / "swoscope-board", MOTOR, f"--cycles={DEMO_CYCLES}", "--fifo=64",
                    "--swo-out", stream, *(f"--write={write}" for write in writes)], check=True)


def measure(make: Callable[[Path], None], cpu_target: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stream, packed, recording = (Path(folder, name) for name in ("swo", "zst", "swodb"))
        make(stream)
        size = stream.stat().st_size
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
        print(f"{name}: {size / 1e6 / cost.wall:.0f} MB/s, {cost.wall:.2f} s wall, "
              f"{cost.cpu:.2f} s CPU")
    zstd, ours = costs["zstd -1"], costs["import"]
    judge("import, wall time", ours.wall / zstd.wall, 1.6, "times zstd's")
    judge("import, CPU time", ours.cpu / zstd.cpu, cpu_target, "times zstd's")
    judge("decoding alone, CPU time", costs["decoding alone"].cpu / zstd.cpu, 1.3, "times zstd's")
    judge("import, memory", ours.megabytes, 50, "MB")
    judge("slowest whole-recording summary", 1000 * max(cost.wall for cost in queries.values()),
          50, "ms")
    if decoder:
        print(f"import is {costs[decoder].wall / ours.wall:.1f} times as fast as {decoder}")


def main() -> int:
    for name, make, cpu_target in (("mixed", make_mixed, 3), ("demo", make_demo, 2)):
        if name in (sys.argv[1:] or [name]):
            print(f"The {name} stream")
            measure(make, cpu_target)
    return 0


if __name__ == "__main__":
    sys.exit(main())
