"""Drives `perfcount` in the real GDB."""

import os
import subprocess

from harness import run


def gdb(folder, *commands, elf=None, program="gdb-multiarch"):
    """Sources the script, with swoscope on no PATH, and returns all that GDB printed."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "a cache")}
    script = run("gdbinit", env=environment).stdout.rstrip("\n")
    lines = ["set remotetimeout 120", f"source {script}", *commands]
    return subprocess.run(
        [program, "-batch", "-nx", *([str(elf)] if elf else []),
         *(word for line in lines for word in ("-ex", line))],
        env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT, text=True, timeout=300).stdout
