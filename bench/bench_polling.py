"""The rate that --poll reaches, and what an hour of eight variables costs to keep and to show."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_import import BUILD, judge
from bench_timeline import WINDOW_MS, measure

ROOT = Path(__file__).parent.parent
DEMO = ROOT / "firmware/demo"
TARGET_HZ = 250
CAPTURES: dict[str, list[str]] = {
    "with the default profile": [],
    "alone": ["--profiling", "off"],
    "beside a pin that is 82 % full": ["--pc-interval", "5120"],
}


def cost(*command: object) -> str:
    child = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, command
    return f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss / 1000:.0f} MB"


def report_rates(folder: Path) -> None:
    elf, out = folder / "polled.elf", folder / "rate.swodb"
    subprocess.run(["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-O2", "-g", "-DTICK_CYCLES=168000",
                    "-T", DEMO / "board.ld", DEMO / "startup.c", DEMO / "console.c", "-I", DEMO,
                    "-nostartfiles", "--specs=nano.specs", "-Wl,--no-warn-rwx-segments",
                    ROOT / "tests/e2e/firmware/jobs/polled.c", "-o", elf], check=True)
    print("eight neighbouring floats, through a virtual ST-Link V2:")
    for title, flags in CAPTURES.items():
        subprocess.run([BUILD / "swoscope", "record", "--probe", "virtual:stlink", "--device",
                        "STM32F407VG", "--clock", "168M", "--elf", elf, "--poll", "loop.gains",
                        "--duration", "3s", "-o", out, "--force", *flags], capture_output=True,
                       check=True)
        data = json.loads(subprocess.run(
            [BUILD / "swoscope", "query", "data", "--recording", out, "--variable",
             "loop.gains[0]", "--json"], capture_output=True, check=True).stdout)
        times = [row["seconds"] for row in data["samples"]]
        gaps = [1000 * (later - earlier) for earlier, later in zip(times, times[1:])]
        rate = data["polled"][0]["rate_hz"]
        print(f"  {title}: {rate:.0f} a second, {statistics.median(gaps):.1f} ms apart at the "
              f"median and {max(gaps):.1f} at most; {'no' if data['lossless'] else 'SOME'} loss; "
              f"target {TARGET_HZ}, {'met' if rate >= TARGET_HZ else 'MISSED'}")


def report_length(path: Path, minutes: int) -> None:
    made = cost(BUILD / "bench/make-polled", path, 60 * minutes)
    print(f"{minutes} minutes of eight floats at 400 Hz, {path.stat().st_size / 1e6:.0f} MB:")
    print(f"  recording it: {made}")
    data = [BUILD / "swoscope", "query", "data", "--recording", path]
    print(f"  the totals of a window: {cost(*data, '--limit', 0, '--from', 10, '--to', 300)}")
    print("  searching it all for a crossing: "
          + cost(*data, "--variable", "wave[0]", "--rising", 9, "--tail", "--limit", 1))
    judge("  a window in CPU time, 95th percentile", measure(path).cpu, WINDOW_MS, "ms")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        for minutes in 6, 60:
            report_length(Path(folder, "long.swodb"), minutes)
        report_rates(Path(folder))
    return 0


if __name__ == "__main__":
    sys.exit(main())
