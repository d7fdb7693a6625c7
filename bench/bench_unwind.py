"""The unwinder against GDB at random stops, and against probe-rs on dumps from real chips.

UNWIND_FIRMWARE lists CORE=ELF, with spaces between; the default is the tasks demo.
PROBE_RS is a clone of github.com/probe-rs/probe-rs.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))

import msgpack  # type: ignore[import]  # noqa: E402
from backtraces import (  # type: ignore[import]  # noqa: E402
    random_stops, snapshot, unwind, verdict, without)
from harness import FIRMWARE  # type: ignore[import]  # noqa: E402

STOPS = 350
HANDLERS = "SysTick_Handler", "PendSV_Handler"


def against_gdb(core: str, elf: str, folder: str) -> None:
    names = subprocess.run(["arm-none-eabi-nm", elf], check=True, text=True,
                           stdout=subprocess.PIPE).stdout
    handlers = [name for name in HANDLERS if f" T {name}\n" in names]
    stops = [stop for seed in range(STOPS // 50)
             for stop in random_stops(elf, folder, 50, core, handlers, seed)]
    for label, image in [("as built", elf),
                         ("no .debug_frame", without(elf, folder, ".debug_frame")),
                         ("no frame data", without(elf, folder, ".debug_frame", ".ARM.exidx"))]:
        stacks = unwind(image, [stop["snapshot"] for stop in stops])
        tally = Counter(verdict(stack, stop["gdb"]) for stack, stop in zip(stacks, stops))
        print(f"unwind, {Path(elf).name}, {label}: {dict(tally.most_common())}")


def against_probe_rs(clone: Path) -> None:
    tests = clone / "probe-rs-debug"
    for path in sorted((tests / "tests" / "debug-unwind-tests").glob("*.coredump")):
        if path.name.startswith("esp"):
            continue
        dump = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
        registers = [dump["registers"].get(number, {"U32": 0})["U32"] for number in range(19)]
        blocks = [(place["start"], bytes(data)) for place, data in dump["data"]]
        stack, = unwind(path.with_suffix(".elf"), [snapshot(registers, blocks)])
        ours = [name for entry in stack["entries"] for name in entry["functions"]]
        listing, = (tests / "src" / "snapshots").glob(f"*__{path.stem}.snap")
        theirs = re.findall(r'^- function_name: "?(\w*)', listing.read_text(), re.MULTILINE)
        # probe-rs adds a row for each exception, and names a handler by its Rust name.
        theirs = [name.removeprefix("__cortex_m_rt_").removesuffix("_trampoline")
                  for name in theirs[:1] + [name for name in theirs[1:]
                                            if name not in ("SVC", "SysTick", "HardFault")]
                  if name != "Reset"]
        left = iter(ours)
        missing = [name for name in theirs if not any(name in one for one in left)]
        print(f"unwind, {path.stem}: {len(ours)} frames {stack['end'] or 'to the start'}; "
              f"of probe-rs's {len(theirs)}, we lack {missing or 'none'}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for entry in os.environ.get("UNWIND_FIRMWARE", f"m4={FIRMWARE / 'tasks.elf'}").split():
            core, _, elf = entry.partition("=")
            against_gdb(core, elf, folder)
    if clone := os.environ.get("PROBE_RS"):
        against_probe_rs(Path(clone))
    else:
        print("unwind: the dumps from real chips are skipped; set PROBE_RS to a clone")


if __name__ == "__main__":
    main()
