"""How fast the virtual board runs the demo firmware, in CPU time."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
CYCLES = 200_000_000
REPEATS = 3
TARGET_MIPS = 25

# A 2 Mbaud pin with timestamps, all five counters, exceptions, PC samples and printf.
TRACE = ["0xE000EDFC=0x01000000", "0xE00400F0=2", "0xE0040010=1", "0xE0040304=0x100",
         "0xE0000E80=0x1000F", "0xE0000E00=1", "0xE0001000=0x003F17FF"]


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name: str, writes: list[str]) -> float:
    """Prints the best of a few runs, and returns its millions of instructions a second."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(REPEATS):
            before = child_seconds()
            subprocess.run(
                [f"{BUILD}/swoscope-board", f"{BUILD}/firmware/motor.elf", f"--cycles={CYCLES}",
                 f"--swo-out={folder}/pin", f"--truth={folder}/truth", "--force",
                 *(f"--write={write}" for write in writes)], check=True)
            times.append(child_seconds() - before)
        truth = json.loads(Path(folder, "truth").read_text())
    mips: float = truth["instructions"] / min(times) / 1e6
    speedup = truth["cycles"] / truth["clock_hz"] / min(times)
    print(f"board, {name}: {mips:.1f} million instructions a second, {speedup:.0f} times real "
          f"time, {truth['pin_bytes']:,} bytes sent, {truth['dropped_packets']} packets dropped")
    return mips


def main() -> int:
    measure("trace off", [])
    if measure("trace on", TRACE) < TARGET_MIPS:
        print(f"board: below the target of {TARGET_MIPS} million with trace on")
    return 0


if __name__ == "__main__":
    sys.exit(main())
