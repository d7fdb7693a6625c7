"""What --stacks costs with each probe at 168 MHz, and how often its intervals hold the truth."""

import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

from harness import FIRMWARE, ROOT, holds, query, run  # type: ignore[import]  # noqa: E402
from jobs import build  # type: ignore[import]  # noqa: E402

PROBES = "stlink", "stlink-v3", "cmsis-dap", "jlink"
CAPTURES = 20
TRUTH = {"heavy": 0.6, "by_tail_call": 0.3, "by_pointer": 0.1}  # see callers.c


def cost(path: Path, probe: str) -> None:
    done = run("record", "--probe", f"virtual:{probe}", "--device", "STM32F407VG",
               "--clock", "168M", "--elf", FIRMWARE / "busy-wait.elf", "--stacks", 20,
               "--duration", 1, "-o", path, "--force", "--json")
    taken = query("stacks", path)["stack_samples"]
    rate = taken["count"] / json.loads(done.stdout)["host_seconds"]
    print(f"stacks, {probe}: {rate:.0f} a second, "
          f"{1000 * taken['stop_seconds']:.1f} ms a stop, {taken['stopped_share']:.0%} stopped")


def coverage(path: Path) -> None:
    elf = build(path.with_suffix(".elf"), ROOT / "tests/e2e/firmware/callers.c")
    verdicts = []
    for _ in range(CAPTURES):
        run("record", "--probe", "virtual:stlink", "--clock", "1M", "--elf", elf, "--stacks", 60,
            "--pc-interval", 1024, "--duration", 1.5, "-o", path, "--force")
        rows = {row["name"]: row for row in query("profile", path)["functions"]}
        verdicts += [name in rows and holds(rows[name]["total_share"], share)
                     for name, share in TRUTH.items()]
    print(f"stacks: {sum(verdicts)} of {len(verdicts)} callers' intervals hold the truth")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.swodb"
        for probe in PROBES:
            cost(path, probe)
        coverage(path)


if __name__ == "__main__":
    main()
