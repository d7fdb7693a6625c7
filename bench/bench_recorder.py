"""What the firmware recorder costs, on the virtual board.

Each cost is the difference between a run that makes the calls and one that does not, so it
includes the call itself. The board's cycle counts are a model, with no flash wait states.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FIRMWARE = ROOT / "firmware"
RECORDER = FIRMWARE / "recorder" / "swoscope_recorder.c"
CALLS = 1000
SWITCH = "swoscope_task_switch(id)"
CYCLE_TARGET, BYTE_TARGET, FLASH_TARGET = 100, 6, 2048
CASES = [("cortex-m4", "SWO"), ("cortex-m4", "RTT"), ("cortex-m4", "RAM"), ("cortex-m33", "SWO"),
         ("cortex-m0plus", "RTT"), ("cortex-m0plus", "RAM")]
EVENT_BYTE_TARGET = 8
BURST = "swoscope_object_give(object, 3); swoscope_object_give(object, 4)"
EVENTS = {"take, with no detail": "swoscope_object_take(object, 0)",
          "take, in two words": "swoscope_object_take(object, 5)",
          "give, in two words": "swoscope_object_give(object, 5)"}
ITM_ON, WITH_TIMESTAMPS = 0x10001, 0x10003


def compile_for(core: str, *arguments: object) -> None:
    subprocess.run(["arm-none-eabi-gcc", f"-mcpu={core}", "-mthumb", "-Os", f"-I{FIRMWARE}",
                    *map(str, arguments)], check=True)


def flash_bytes(folder: Path, core: str, *flags: str) -> int:
    """All of the recorder, with nothing left out by the linker."""
    compile_for(core, *flags, "-c", RECORDER, "-o", folder / "recorder.o")
    sizes = subprocess.run(["arm-none-eabi-size", folder / "recorder.o"], check=True, text=True,
                           capture_output=True).stdout.splitlines()[1].split()
    return int(sizes[0]) + int(sizes[1])


def run(folder: Path, core: str, source: str, call: str, control: int,
        before: str | None = None) -> tuple[int, int]:
    """Returns the cycles that passed, and the bytes on the pin. With code to run `before` each
    call, the cycles are those of the longest call, times CALLS."""
    program = "recorder_cost.c" if before is None else "wait_cost.c"
    elf, truth, pin = folder / "cost.elf", folder / "truth.json", folder / "pin.bin"
    compile_for(core, f"-DCALL={call}", f"-DCALLS={CALLS}", f"-DSOURCE=SWOSCOPE_SOURCE_{source}",
                f"-DBEFORE={before}", "-DSWOSCOPE_ANNOUNCE_CYCLES=(1ul << 30)",
                "-nostartfiles", "--specs=nano.specs", "-T", FIRMWARE / "demo" / "board.ld",
                ROOT / "bench" / "firmware" / program, FIRMWARE / "demo" / "startup.c",
                RECORDER, "-o", elf)
    writes = {0xE000EDFC: 1 << 24, 0xE00400F0: 2, 0xE0040010: 1, 0xE0040304: 0x100,
              0xE0000E80: control} if source == "SWO" else {}
    subprocess.run(
        [ROOT / "build" / "swoscope-board", elf, "--core", core, "--cycles", "100000000", "--force",
         "--truth", truth, "--swo-out", pin,
         *(f"--write={address:#x}={value:#x}" for address, value in writes.items())],
        check=True, capture_output=True)
    ended = json.loads(truth.read_text())
    cycles = ended["cycles"] if before is None else ended["registers"][1] * CALLS
    return int(cycles), pin.stat().st_size


def cost(folder: Path, core: str, source: str, call: str,
         control: int = ITM_ON, before: str | None = None) -> tuple[float, float]:
    cycles, size = run(folder, core, source, call, control, before)
    base_cycles, base_size = run(folder, core, source, "", control, before)
    return (cycles - base_cycles) / CALLS, (size - base_size) / CALLS


def report(label: str, value: float, unit: str, target: int | None = None) -> bool:
    met = target is None or value < target
    verdict = "" if target is None else f"  (target: under {target}{'' if met else ', MISSED'})"
    print(f"  {label:48} {value:8.1f} {unit}{verdict}")
    return met


def report_waits(folder: Path) -> list[bool]:
    met = [report("task switch, in a burst", cost(folder, *CASES[0], SWITCH, before=BURST)[0],
                  "cycles", CYCLE_TARGET)]
    for name, call in EVENTS.items():
        for place, source, before in (("SWO", "SWO", ""), ("SWO in a burst", "SWO", BURST),
                                      ("RAM", "RAM", "")):
            cycles, size = cost(folder, "cortex-m4", source, call, before=before)
            met.append(report(f"{name}, {place}", cycles, "cycles", CYCLE_TARGET + 1))
            if place == "SWO":
                report(f"{name}, on the pin", size, "bytes")
                met.append(report(f"{name}, in the ring", size * 4 / 5, "bytes",
                                  EVENT_BYTE_TARGET + 1))
    return met


def main() -> int:
    print("The firmware recorder, built with -Os")
    met = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for core, source in CASES:
            cycles, size = cost(folder, core, source, SWITCH)
            met.append(report(f"task switch, {core}, {source}", cycles, "cycles", CYCLE_TARGET))
            if (core, source) == CASES[0]:
                met.append(report("task switch, on the pin", size, "bytes", BYTE_TARGET))
        report("task switch, on the pin with an ITM timestamp",
               cost(folder, *CASES[0], SWITCH, WITH_TIMESTAMPS)[1], "bytes")
        for call in ("swoscope_poll()", "swoscope_span_begin(id)", "swoscope_value(id, i)"):
            report(f"{call}, cortex-m4, SWO", cost(folder, *CASES[0], call)[0], "cycles")
        met += report_waits(folder)
        for core in ("cortex-m0plus", "cortex-m4", "cortex-m33"):
            report(f"flash, {core}", flash_bytes(folder, core), "bytes")
            met.append(report(f"flash without waits, {core}",
                              flash_bytes(folder, core, "-DSWOSCOPE_WAITS=0"), "bytes",
                              FLASH_TARGET))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
