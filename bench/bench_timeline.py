"""How long the page waits for a window of the timeline, and for a recording to open.

The first recording has 100 million events, not counting timestamps. The second has ten times that,
and takes minutes and 4 GB in $TMPDIR; --quick leaves it out.
"""

import http.client
import json
import random
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench_import import BUILD, judge

STREAM_BYTES = 465_000_000
TASK_STREAM_BYTES = 87_000_000  # ten million events
WIDTH = 2000
COLUMNS = 2 * WIDTH  # as the page asks
WINDOWS = 300
WINDOW_MS = 50
SHORTEST_CYCLES = 2000


@dataclass
class Timing:
    """In milliseconds. Those of the windows are 95th percentiles."""

    opening: float
    wall: float
    cpu: float


def make_recording(path: Path, kind: str, stream_bytes: int) -> int:
    """Returns how many events it has."""
    with subprocess.Popen([BUILD / "bench/make-stream", kind, str(stream_bytes)],
                          stdout=subprocess.PIPE) as stream:
        subprocess.run([BUILD / "swoscope", "import", "-", "-o", path, "--force"],
                       stdin=stream.stdout, capture_output=True, check=True)
    overview = subprocess.run([BUILD / "swoscope", "query", "overview", "--recording", path,
                               "--json"], capture_output=True, check=True)
    packets: dict[str, int] = json.loads(overview.stdout)["packets"]
    events = sum(packets.values()) - packets["local_timestamp"]
    return events * 8 // 9 if kind == "tasks" else events  # one in eight takes two words


def cpu_seconds(pid: int) -> float:
    """Of another process, from the clock that clock_getcpuclockid would name."""
    return time.clock_gettime(~pid << 3 | 2)


def percentile_95(seconds: list[float]) -> float:
    return 1000 * statistics.quantiles(seconds, n=20)[-1]


def measure(path: Path) -> Timing:
    began = time.perf_counter()
    with subprocess.Popen([BUILD / "swoscope", "view", path, "--port", "0", "--no-open"],
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            url = urllib.parse.urlsplit(server.stdout.readline().strip())
            connection = http.client.HTTPConnection(url.netloc)

            def ask(window: str) -> bytes:
                connection.request("GET", f"/api/timeline?{url.query}&width={COLUMNS}&events=yes"
                                   + window)
                response = connection.getresponse()
                assert response.status == 200, response.read()
                return response.read()

            end = header_of(ask(""))["to"]
            opening = time.perf_counter() - began
            walls, cpus, columns = [], [], []
            draw = random.Random(1)
            for _ in range(WINDOWS):
                # Every zoom is as likely as any other.
                length = int(SHORTEST_CYCLES * (end / SHORTEST_CYCLES) ** draw.random())
                start = draw.randrange(end - length + 1)
                wall, cpu = time.perf_counter(), cpu_seconds(server.pid)
                body = ask(f"&from={start}cycles&to={start + length}cycles")
                walls.append(time.perf_counter() - wall)
                cpus.append(cpu_seconds(server.pid) - cpu)
                columns.append(header_of(body)["columns"])
            peak = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        finally:
            server.terminate()
    print(f"  windows had {min(columns)} to {max(columns)} columns; the slowest took "
          f"{1000 * max(walls):.1f} ms ({1000 * max(cpus):.1f} ms of the server's CPU time)")
    print(f"  the server's memory peaked at {int(peak) / 1000:.0f} MB")
    return Timing(1000 * opening, percentile_95(walls), percentile_95(cpus))


def header_of(body: bytes) -> Any:
    (doubles,) = struct.unpack("d", body[-8:])
    return json.loads(body[8 * int(doubles):-8])


def report(stream_bytes: int, target: float, kind: str = "mixed") -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.swodb")
        events = make_recording(path, kind, stream_bytes)
        print(f"timeline, {events:,} events ({kind}) in {path.stat().st_size / 1e6:,.0f} MB:")
        timing = measure(path)
    judge(f"  a window {WIDTH:,} pixels wide, 95th percentile", timing.wall, target, "ms")
    judge("  the same in the server's CPU time", timing.cpu, target, "ms")
    judge("  from starting to the first whole timeline", timing.opening, 1000, "ms")
    return timing


def main() -> int:
    report(TASK_STREAM_BYTES, WINDOW_MS, "tasks")
    small = report(STREAM_BYTES, WINDOW_MS)
    if "--quick" in sys.argv:
        return 0
    if shutil.disk_usage(tempfile.gettempdir()).free < 10 * STREAM_BYTES:
        print(f"timeline at ten times the size: skipped, for lack of room in "
              f"{tempfile.gettempdir()}; set TMPDIR")
        return 0
    large = report(10 * STREAM_BYTES, 2 * WINDOW_MS)
    print(f"  a window took {large.wall / small.wall:.2f} times as long as in the smaller one "
          f"({large.cpu / small.cpu:.2f} in CPU time)")
    return 0


if __name__ == "__main__":
    sys.exit(main())
