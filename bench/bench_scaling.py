"""Whether ten times the stream costs at most ten times the CPU time, and no more memory."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_import import BUILD, Cost, cost_of, judge

SWOSCOPE = str(BUILD / "swoscope")
# Twenty seconds of a 2 Mbaud pin.
USUAL_BYTES = 4_000_000
FACTOR = 10
KINDS = ["mixed", "new-addresses", "endless-line"]
# With room for the noise of a single run. Square growth would be 100.
TIME_TARGET, MEMORY_TARGET = 15, 1.5
# Ratios of times shorter than this say more about the clock than about the program.
SHORTEST_SECONDS = 0.02
SQL = "SELECT count(*) FROM console"
MORE_VIEWS = ["exceptions --events", "profile --by address", "console --raw",
              "console --limit 20 --tail", "overview --from 1cycles"]


def views() -> list[list[str]]:
    text = subprocess.run([SWOSCOPE, "query", "--help"], capture_output=True, text=True).stdout
    names = re.findall(r"^  ([a-z-]+) ", text.partition("Views:")[2].partition("Flags:")[0], re.M)
    # Without an ELF, annotate has nothing to show.
    return ([[name, SQL] if name == "sql" else [name, "--csv"] for name in names
             if name != "annotate"] + [view.split() for view in MORE_VIEWS])


def measure(folder: Path, kind: str, size: int) -> dict[str, Cost]:
    stream, text, recording = (str(folder / name) for name in ("swo", "hex", "swodb"))
    with open(stream, "wb") as out:
        subprocess.run([BUILD / "bench" / "make-stream", kind, str(size)], stdout=out, check=True)
    with open(stream, "rb") as source, open(text, "w") as lines:
        while block := source.read(1 << 16):
            print(block.hex("\n", -32), file=lines)
    costs = {name: cost_of([SWOSCOPE, "import", path, "-o", recording, "--force", "--clock=100M"])
             for name, path in (("import hex text", text), ("import", stream))}
    for view in views():
        if kind != "endless-line" or not {"timeline", "--from"} & set(view):
            costs[" ".join(view)] = cost_of([SWOSCOPE, "query", *view, "--recording", recording])
    return costs


def main() -> int:
    worst_time = worst_memory = 0.0
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as folder:
            usual, large = (measure(Path(folder), kind, USUAL_BYTES * n) for n in (1, FACTOR))
        print(f"scaling, {kind}, {USUAL_BYTES / 1e6:g} MB and {FACTOR} times that:")
        for name, small in usual.items():
            big = large[name]
            print(f"  {name:34} {small.cpu:6.2f} and {big.cpu:6.2f} CPU seconds, "
                  f"{small.megabytes:4.0f} and {big.megabytes:4.0f} MB")
            worst_time = max(worst_time, big.cpu / max(small.cpu, SHORTEST_SECONDS))
            worst_memory = max(worst_memory, big.megabytes / small.megabytes)
    judge("scaling, worst growth of time", worst_time, TIME_TARGET, "times")
    judge("scaling, worst growth of memory", worst_memory, MEMORY_TARGET, "times")
    return 0


if __name__ == "__main__":
    sys.exit(main())
