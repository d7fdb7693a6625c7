"""How long a line takes from the firmware to the standard output of `swoscope log`.

The firmware writes line N at a known cycle. The delay is by the board's clock, which is read as the
line arrives, on a sleeping STM32F407 at 168 MHz behind a virtual ST-Link V2.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from harness import SWOSCOPE  # type: ignore[import]  # noqa: E402
from task_truth import build  # type: ignore[import]  # noqa: E402
from virtual import VirtualBoard  # type: ignore[import]  # noqa: E402

CYCLES_PER_MS = 168_000
FIRST_LINE_MS, LINE_MS = 120, 20
TARGET_MS = 100


def measure(elf: Path) -> dict[str, list[float]]:
    delays: dict[str, list[float]] = {"pin": [], "rtt": []}
    seen = 0
    with VirtualBoard(elf, "stlink", device="STM32F407VG", clock=1000 * CYCLES_PER_MS) as board:
        with subprocess.Popen([SWOSCOPE, "log", "--probe", "stlink", "--elf", elf, "--duration=10"],
                              env=board.environment, stdout=subprocess.PIPE, text=True) as process:
            for line in process.stdout or []:
                carrier, _, number = line.partition(" ")
                # The first lines have waited for the capture to begin.
                seen += carrier == "pin"
                if seen > 10 and carrier in delays:
                    written = FIRST_LINE_MS + LINE_MS * int(number)
                    delays[carrier].append(board.cycles() / CYCLES_PER_MS - written)
    return delays


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        delays = measure(build(Path(folder) / "logger.elf", "logger.c", recorder=False))
    for carrier, found in delays.items():
        found.sort()
        print(f"log, {carrier}: {len(found)} lines; median {found[len(found) // 2]:.0f} ms, "
              f"99th percentile {found[len(found) * 99 // 100]:.0f} ms, longest {found[-1]:.0f} ms "
              f"(target {TARGET_MS} ms)")


if __name__ == "__main__":
    main()
