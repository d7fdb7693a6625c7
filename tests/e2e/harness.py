"""Runs the built programs as a user would."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# The sanitised run points this at its own build.
SWOSCOPE = Path(os.environ.get("SWOSCOPE", BUILD / "swoscope"))
BOARD = BUILD / "swoscope-board"
FIRMWARE = BUILD / "firmware"
CAPTURES = ROOT.parent / "shared" / "captures"

needs_captures = pytest.mark.skipif(
    not CAPTURES.is_dir(), reason="the public captures are not in ../shared/captures")


def run(*args, status=0, stdin=None, timeout=120, **options):
    """Runs swoscope and checks its exit status, unless that is None. Output is text."""
    done = subprocess.run([SWOSCOPE, *map(str, args)], input=stdin, capture_output=True,
                          timeout=timeout, **options)
    done.raw = done.stdout
    done.stdout, done.stderr = (s.decode(errors="replace") for s in (done.stdout, done.stderr))
    assert status is None or done.returncode == status, f"{args}\n{done.stdout}\n{done.stderr}"
    return done


def run_json(*args, **options):
    result = json.loads(run(*args, "--json", **options).raw.decode())
    assert result["schema"] == 1
    return result


def query(view, recording, *args):
    return run_json("query", view, "--recording", recording, *args)


def import_bytes(folder, stream, *args):
    """Imports bytes, or hex such as "01 41", and returns the recording."""
    source, recording = folder / "stream.bin", folder / "stream.swodb"
    source.write_bytes(bytes.fromhex(stream) if isinstance(stream, str) else stream)
    run("import", source, "-o", recording, "--force", *args)
    return recording


def holds(figure, truth):
    """Whether a figure's range holds the truth."""
    return (figure["value"] is not None
            and (figure["low"] is None or figure["low"] <= truth + 1e-9)
            and (figure["high"] is None or truth - 1e-9 <= figure["high"]))


def wait_for(condition, timeout=60):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out waiting"
        time.sleep(0.05)
    return result
