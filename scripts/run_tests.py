"""Runs every suite on the programs in build/, then prints "N passed, N failed".

Name suites to run only those: unit, e2e, web, sanitized.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SANITIZED = "build-asan"
CORES = len(os.sched_getaffinity(0))

Tally = Counter[str]


def run(*command: str, cwd: str = ".", **env: str) -> tuple[bool, str]:
    done = subprocess.run(command, cwd=ROOT / cwd, env=os.environ | env, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return done.returncode == 0, done.stdout.decode(errors="replace")


def settle(ok: bool, output: str, tally: Tally) -> Tally:
    """A program that crashed or ran no test has failed, whatever it printed."""
    if not ok or not tally.total():
        tally["failed"] = max(tally["failed"], 1)
    if tally["failed"]:
        print(output, flush=True)
    return tally


def count_tap(ok: bool, output: str) -> Tally:
    tally: Tally = Counter()
    for verdict, rest in re.findall(r"^\s*(ok|not ok) \d+(.*)", output, re.MULTILINE):
        tally["skipped" if "# SKIP" in rest else "passed" if verdict == "ok" else "failed"] += 1
    return settle(ok, output, tally)


def run_unit_test(test: dict[str, Any]) -> Tally:
    ok, output = run(*test["cmd"], cwd=test["workdir"] or ".", CMOCKA_MESSAGE_OUTPUT="TAP")
    if "swoscope:fuzz" in test["suite"]:  # one test: the target gets through its seeds
        return settle(ok, output, Counter(passed=int(ok)))
    return count_tap(ok, output)


def unit(build: str = "build") -> Tally:
    tests = json.loads(run("meson", "introspect", "--tests", build)[1])
    ok, output = run("ninja", "-C", build, "swoscope", "meson-test-prereq")
    if not ok or not tests:
        return settle(False, output, Counter())
    with ThreadPoolExecutor(CORES) as pool:
        return sum(pool.map(run_unit_test, tests), Counter())


def e2e(*selection: str, **env: str) -> Tally:
    # Live captures mostly wait for the board, which keeps to real time.
    ok, output = run(sys.executable, "-m", "pytest", "-q", "-rfEs", "-n", str(CORES + 1),
                     *selection, **env)
    tally: Tally = Counter()
    for count, verdict in re.findall(r"(\d+) (passed|failed|error|skipped)", output[-200:]):
        tally["failed" if verdict == "error" else verdict] += int(count)
    for reason in re.findall(r"^SKIPPED.*", output, re.MULTILINE):
        print(reason)
    return settle(ok, output, tally)


def web() -> Tally:
    ok, output = run("node", "scripts/install.js", "dev", cwd="web")
    if not ok:
        return settle(False, output, Counter())
    files = sorted(map(str, (ROOT / "web/tests").glob("*.test.js")))
    return count_tap(*run("node", "--test", "--test-reporter=tap", *files, cwd="web"))


def sanitized() -> Tally:
    if not (ROOT / SANITIZED / "build.ninja").exists():
        ok, output = run("meson", "setup", SANITIZED, "-Db_sanitize=address,undefined",
                         "-Doptimization=1", "-Dc_args=-fno-sanitize-recover=all")
        if not ok:
            return settle(False, output, Counter())
    # swoscope looks beside itself for the board, which need not be sanitized.
    firmware = [f"firmware/{elf.name}" for elf in (ROOT / "build/firmware").glob("*.elf")]
    for name in "swoscope-board", "libswoscope-usb.so", *firmware:
        (ROOT / SANITIZED / name).unlink(missing_ok=True)
        (ROOT / SANITIZED / name).symlink_to(ROOT / "build" / name)
    return unit(SANITIZED) + e2e("-m", "sanitized", SWOSCOPE=str(ROOT / SANITIZED / "swoscope"),
                                 ASAN_OPTIONS="verify_asan_link_order=0")  # the probes preload


SUITES: dict[str, Callable[[], Tally]] = {
    "unit": unit, "e2e": e2e, "web": web, "sanitized": sanitized,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(SUITES):
        sys.exit(f"There is no suite called {min(unknown)}. Choose from: {', '.join(SUITES)}.")
    total: Tally = Counter()
    for name in names or SUITES:
        started = time.monotonic()
        tally = SUITES[name]()
        total += tally
        print(f"{name}: {tally['passed']} ok, {tally['failed']} not ok, "
              f"{tally['skipped']} skipped, in {time.monotonic() - started:.0f} s", flush=True)
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
