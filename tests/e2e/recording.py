"""Runs `swoscope record` in the background, and reads its recording meanwhile."""

import json
import signal
import struct
import subprocess
from pathlib import Path

from harness import SWOSCOPE, query, run, wait_for
from virtual import Closing


class Recorder(Closing):
    """A capture into `path`. `options` go to Popen."""

    def __init__(self, path, *flags, **options):
        self.path, self.log_path = path, path.with_suffix(".log")
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [SWOSCOPE, "record", "-o", path, "--json", *map(str, flags)],
                stdout=subprocess.PIPE, stderr=log, **options)

    @property
    def log(self):
        return self.log_path.read_text()

    def peek(self):
        """The overview so far, or None while there is none."""
        assert self.process.poll() is None, self.log
        done = run("query", "overview", "--recording", self.path, "--json", status=None)
        return json.loads(done.stdout) if done.returncode == 0 else None

    def wait_until(self, condition):
        """Returns the first overview for which condition(overview) holds."""
        return wait_for(lambda: (seen := self.peek()) and condition(seen) and seen)

    def wait_for_samples(self, more=30):
        count = self.wait_until(lambda seen: True)["pc_samples"]["count"]
        return self.wait_until(lambda seen: seen["pc_samples"]["count"] >= count + more)

    def wait_for_log(self, text):
        wait_for(lambda: text in self.log or self.process.poll() is not None)
        assert text in self.log

    def finish(self, status=0):
        """Waits for it to end, and returns what it printed."""
        output = self.process.communicate(timeout=120)[0]
        assert self.process.returncode == status, self.log
        return json.loads(output)

    def stop(self, number=signal.SIGINT):
        self.process.send_signal(number)
        return self.finish()

    def children(self):
        """The programs that it has started, by name."""
        threads = Path(f"/proc/{self.process.pid}/task").iterdir()
        pids = [int(pid) for thread in threads for pid in (thread / "children").read_text().split()]
        return {Path(f"/proc/{pid}/comm").read_text().strip(): pid for pid in pids}

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


def words(recording):
    """The numbers that firmware/probe_target.c sent."""
    raw = run("query", "console", "--recording", recording, "--port", 1, "--raw").raw
    return [word for word, in struct.iter_unpack("<I", raw)]


def breaks(recording):
    """The cause of each."""
    return [entry["cause"] for entry in query("overview", recording)["breaks"]]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
