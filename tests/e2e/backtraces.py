"""Our unwinder beside GDB's, at random stops of firmware on the board."""

import json
import subprocess
from pathlib import Path

from harness import BUILD
from virtual import OpenOcd, VirtualBoard

REGISTERS = [*(f"r{n}" for n in range(13)), "sp", "lr", "pc", "xPSR", "msp", "psp"]
STACK_BYTES = 3072

# Runs inside GDB.
STOPS = """
import json, random
import gdb

def stack_at(sp):
    for size in range({stack_bytes}, 0, -32):
        try:
            return [sp, bytes(gdb.selected_inferior().read_memory(sp, size)).hex()]
        except gdb.MemoryError:
            pass
    return [sp, ""]

def frames():
    frame = gdb.newest_frame()
    for _ in range(100):
        if frame.type() == gdb.NORMAL_FRAME:
            if not frame.name():  # GDB has lost its way
                return
            yield frame.pc()
        try:
            frame = frame.older()
        except gdb.error:
            frame = None
        if not frame:
            return

random.seed({seed})
gdb.execute("set backtrace past-main on")
stops = []
for _ in range({count}):
    handler = random.choice([*{handlers}, *[None] * 4])
    if handler:
        gdb.execute(f"tbreak *{{handler}}", to_string=True)
        gdb.execute("continue", to_string=True)
        gdb.execute(f"stepi {{random.randrange(1, 30)}}", to_string=True)
    else:
        gdb.execute(f"monitor resume; sleep {{random.randrange(3)}}; halt", to_string=True)
        gdb.execute("maintenance flush register-cache", to_string=True)
        gdb.execute("maintenance flush dcache", to_string=True)
    values = [int(gdb.newest_frame().read_register(name)) % 2**32 for name in {registers}]
    stops.append({{"registers": values, "blocks": [stack_at(sp) for sp in values[-2:] if sp],
                  "gdb": list(frames())}})
json.dump(stops, open({output!r}, "w"))
"""


def leb128(number):
    more = number > 127
    return bytes([number & 127 | more << 7]) + (leb128(number >> 7) if more else b"")


def snapshot(registers, blocks):
    """As docs/internals/recording-format.md has it."""
    return (leb128((1 << len(registers)) - 1) + b"".join(map(leb128, registers))
            + leb128(len(blocks))
            + b"".join(leb128(address) + leb128(len(data)) + data for address, data in blocks))


def unwind(elf, snapshots):
    done = subprocess.run([BUILD / "bench" / "unwind-snapshots", elf], check=True,
                          input=b"".join(leb128(len(one)) + one for one in snapshots),
                          stdout=subprocess.PIPE, timeout=120)
    return [json.loads(line) for line in done.stdout.splitlines()]


def random_stops(elf, folder, count, core="m4", handlers=(), seed=1):
    """A stop in five or so is a few instructions into one of `handlers`."""
    script, output = Path(folder) / "stops.py", Path(folder) / "stops.json"
    script.write_text(STOPS.format(stack_bytes=STACK_BYTES, seed=seed, count=count,
                                   handlers=list(handlers), registers=REGISTERS,
                                   output=str(output)))
    output.unlink(missing_ok=True)
    with VirtualBoard(elf, core=core, clock=4_000_000) as board, OpenOcd(board) as openocd:
        board.wait_cycles(200_000)
        log = openocd.gdb(elf, f"source {script}")
    assert output.exists(), log
    stops = json.loads(output.read_text())
    for stop in stops:
        stop["snapshot"] = snapshot(
            stop["registers"], [(sp, bytes.fromhex(data)) for sp, data in stop["blocks"]])
    return stops


def verdict(stack, gdb_pcs):
    """"same", "shorter" (we stopped early, with a mark), "longer" (GDB did) or "different".

    GDB gives a return address where we give its call. Past a thread's first function it goes on
    into whatever the kernel left in LR, so what it has beyond a complete stack does not count.
    """
    ours = [entry for entry in stack["entries"]
            if entry["kind"] in ("running", "interrupted", "call")]
    for entry, pc in zip(ours, gdb_pcs):
        if pc - entry["address"] not in ((2, 4) if entry["kind"] == "call" else (0,)):
            return "different"
    if stack["end"]:
        return "shorter"
    if len(set(gdb_pcs[len(ours):])) > 1:
        return "different"
    return "longer" if len(ours) > len(gdb_pcs) else "same"


def without(elf, folder, *sections):
    """A copy that lacks some frame data."""
    copy = Path(folder) / f"without{len(sections)}.elf"
    subprocess.run(["arm-none-eabi-objcopy", *(f"--remove-section={name}" for name in sections),
                    elf, copy], check=True)
    return copy
