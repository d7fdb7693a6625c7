"""What it costs to record a full 24 MHz pin (2.4 MB/s), in swoscope's own CPU time.

One run replays the demo firmware's trace over TCP, a millisecond at a time as OpenOCD sends it.
The other goes through the real OpenOCD and a virtual probe, whose own CPU time is left out.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"
MOTOR = BUILD / "firmware" / "motor.elf"
BYTES_PER_SECOND = 2_400_000
SECONDS = 10
TARGET_SHARE = 0.10

# Timestamps, all five counters, exceptions, PC samples and printf.
TRACE = ["0xE000EDFC=0x01000000", "0xE00400F0=2", "0xE0040010=0", "0xE0040304=0x100",
         "0xE0000E80=0x1000F", "0xE0000E00=1", "0xE0001000=0x003F141F"]


def make_stream(folder: Path) -> bytes:
    subprocess.run([BUILD / "swoscope-board", MOTOR, "--cycles=800000000", "--swo-out",
                    folder / "pin", *(f"--write={write}" for write in TRACE)], check=True)
    return (folder / "pin").read_bytes()[:BYTES_PER_SECOND * SECONDS]


def start(folder: Path, *flags: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [f"{BUILD}/swoscope", "record", "-o", f"{folder}/run.swodb", "--force", "--json", "--elf",
         str(MOTOR), "--swo-freq", "24M", *flags],
        stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def own_cpu_seconds(process: "subprocess.Popen[bytes]") -> float:
    """Waits for it to end. Unlike getrusage, this leaves out the programs that it started."""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def report(name: str, process: "subprocess.Popen[bytes]") -> bool:
    cpu_seconds = own_cpu_seconds(process)
    result = json.loads(process.communicate()[0])
    if "error" in result:
        print(f"capture, {name}: {result['error']['message']}")
        return False
    # A board that lags sends less, so the cost is also scaled up to the full rate.
    share = cpu_seconds / min(result["host_seconds"], result["bytes"] / BYTES_PER_SECOND)
    met: bool = share < TARGET_SHARE and result["lost_bytes"] == 0
    print(f"capture, {name}: {result['bytes'] / result['host_seconds'] / 1e6:.2f} MB/s, "
          f"{result['lost_bytes']} bytes lost, {share:.1%} of a core at 2.4 MB/s "
          f"(target: under {TARGET_SHARE:.0%}{'' if met else ', MISSED'})")
    return met


def replay(folder: Path) -> bool:
    stream, lump = make_stream(folder), BYTES_PER_SECOND // 1000
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        process = start(folder, "--swo", f"tcp://127.0.0.1:{server.getsockname()[1]}")
        with server.accept()[0] as sender:
            sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            began = time.monotonic()
            for at in range(0, len(stream), lump):
                time.sleep(max(0.0, began + at / BYTES_PER_SECOND - time.monotonic()))
                sender.sendall(stream[at:at + lump])
    return report("TCP", process)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        met = [replay(Path(name)),
               report("through OpenOCD", start(
                   Path(name), "--probe", "virtual", "--clock", "48M", "--pc-interval", "64",
                   "--duration", str(SECONDS)))]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
