"""Runs `swoscope export`, and makes the recordings that its tests share."""

import subprocess

from harness import FIRMWARE, import_bytes, run
from itm_packets import after, exception, sample, text
from task_truth import EXCEPTIONS, SAMPLES, SLEEP, run_alone

FORMATS = ["perfetto", "speedscope", "pprof", "callgrind", "folded", "vcd", "html", "raw"]

# A symbol, and the name that a reader should show for it.
AWKWARD_NAMES = {
    "_ZN3FirIfLi8EE4stepEf": "Fir<float, 8>::step(float)",
    '</script><img src=x onerror="alert(1)">': '</script><img src=x onerror="alert(1)">',
    "(1) [u8; 4] 12": "(1) [u8; 4] 12",
    "a\nfn=b\x1b[2J": r"a\x0afn=b\x1b[2J",
    'x $end "\\ %s%n': 'x $end "\\ %s%n',
}
AWKWARD_LINE = b'"}]},\\ \x1b[2J\xff'


def export(recording, name, *flags):
    path = recording.with_suffix(f".{name}")
    run("export", "--recording", recording, "--format", name, "-o", path, "--force", *flags)
    return path


def read_with(*command):
    """A reader's output. It must have no complaint."""
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert done.stderr == ""
    return done.stdout


def tasks_demo(folder, **board):
    """A second at 4 MHz, with tasks, exceptions, samples and the sleep counter."""
    elf = FIRMWARE / "tasks.elf"
    stream, _ = run_alone(folder, elf, dwt=SLEEP | EXCEPTIONS | SAMPLES, **board)
    return import_bytes(folder, stream, "--elf", elf, "--clock", "4M", "--counters", "sleep",
                        "--exceptions", "--pc-interval", "1024")


def awkward(folder):
    """Name n, from 0, has n + 1 samples, and is the handler of exception 16 + n."""
    numbers = range(len(AWKWARD_NAMES))
    source, elf = folder / "names.s", folder / "names.elf"
    source.write_text(
        ".thumb\n.section .isr_vector, \"a\"\n"
        "vectors: .word 0x20001000\n.rept 15\n.word start\n.endr\n"
        + "".join(f".word f{n}\n" for n in numbers) + ".size vectors, . - vectors\n.text\n"
        + "".join(f".thumb_func\n{name}: .space 16\n.size {name}, 16\n"
                  for name in [*(f"f{n}" for n in numbers), "start"]))
    subprocess.run(["arm-none-eabi-gcc", "-nostdlib", source, "-o", elf,
                    "-Wl,-Ttext=0x08000100,--section-start=.isr_vector=0x08000000,-e0"], check=True)
    subprocess.run(["arm-none-eabi-objcopy", elf, *(
        f"--redefine-sym=f{n}={name}" for n, name in enumerate(AWKWARD_NAMES))], check=True)
    stream = b"".join((sample(0x08000100 + 16 * n) + after(64)) * (n + 1) + exception(16 + n, 1)
                      + after(10) + exception(16 + n, 2) + exception(0, 3) + after(10)
                      for n in numbers)
    return import_bytes(folder, stream + text(AWKWARD_LINE + b"\n") + after(10), "--elf", elf,
                        "--clock", "1M")
