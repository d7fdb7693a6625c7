"""The virtual board behind a virtual probe, with the real OpenOCD attached.

    with VirtualBoard(elf, probe="stlink", clock=16_000_000) as board, OpenOcd(board) as openocd:
        openocd.tcl("halt")
        board.control("unwire")

Everything listens on loopback or in a private directory, and stops when the block ends.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import BOARD, BUILD

# LD_PRELOAD cannot hold a space or a colon, and the checkout's path may.
SHIM_FOLDER = tempfile.TemporaryDirectory(prefix="swo", dir="/tmp")
SHIM = Path(SHIM_FOLDER.name) / "libswoscope-usb.so"
SHIM.symlink_to(BUILD / SHIM.name)
PATIENCE = 60  # seconds; only a failing test waits this long

ADAPTERS = {
    "cmsis-dap": ["adapter driver cmsis-dap", "transport select swd"],
    "stlink": ["source [find interface/stlink-dap.cfg]", "transport select dapdirect_swd"],
    "stlink-hla": ["source [find interface/stlink.cfg]", "transport select hla_swd"],
    "jlink": ["adapter driver jlink", "transport select swd"],
}

DEMCR, DWT_CTRL, ITM_TER, ITM_TCR = 0xE000EDFC, 0xE0001000, 0xE0000E00, 0xE0000E80


def wait_until(condition, what):
    """Returns the first true result of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def stop(process):
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def probe_environment(*boards):
    """For a program whose USB bus should hold these boards' probes and nothing else."""
    sockets = ":".join(str(board.socket) for board in boards)
    assert SHIM.exists(), "the shim is not built, and OpenOCD must not run without it"
    return {**os.environ, "LD_PRELOAD": str(SHIM), "SWOSCOPE_PROBE_SOCKET": sockets}


class Closing:
    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()


class VirtualBoard(Closing):
    """A running swoscope-board. `flags` are added to its command line."""

    def __init__(self, elf, probe="cmsis-dap", core=None, device=None, clock=16_000_000,
                 serial=None, flags=()):
        self.probe, self.clock = probe, clock
        self.directory = Path(tempfile.mkdtemp(prefix="swo"))  # socket paths must be short
        self.socket = self.directory / "usb"
        self.control_path = self.directory / "control"
        options = {"--probe": probe, "--core": core, "--device": device, "--clock": clock,
                   "--probe-serial": serial, "--probe-socket": self.socket,
                   "--control": self.control_path}
        named = [word for option in options.items() if option[1] is not None for word in option]
        self.process = subprocess.Popen(
            [str(word) for word in (BOARD, elf, *named, *flags)], stdout=subprocess.PIPE, text=True)
        if self.process.stdout.readline() != "ready\n":
            self.close()
            raise RuntimeError(f"the board exited with status {self.process.returncode}")

    @property
    def environment(self):
        """With this, `swoscope record --probe KIND` finds this board as it would a real one."""
        return probe_environment(self)

    def control(self, line):
        """Runs a control command and returns what follows "ok"."""
        with socket.socket(socket.AF_UNIX) as channel:
            channel.settimeout(PATIENCE)
            channel.connect(str(self.control_path))
            channel.sendall(line.encode() + b"\n")
            with channel.makefile() as replies:
                status, _, rest = replies.readline().rstrip("\n").partition(" ")
        if status != "ok":
            raise RuntimeError(f"{line}: {rest}")
        return rest

    def read(self, address):
        return int(self.control(f"read {address}"), 16)

    def write(self, address, value):
        self.control(f"write {address} {value}")

    def cycles(self):
        return int(self.control("cycles"))

    def wait_cycles(self, count):
        goal = self.cycles() + count
        wait_until(lambda: self.cycles() >= goal, f"{count} cycles to pass")

    def truth(self):
        path = self.directory / "truth.json"
        self.control(f"truth {path}")
        return json.loads(path.read_text())

    def close(self):
        stop(self.process)
        self.process.stdout.close()
        shutil.rmtree(self.directory, ignore_errors=True)


class OpenOcdError(RuntimeError):
    pass


class OpenOcd(Closing):
    """OpenOCD attached to `board`, with `tcl_port` and `gdb_port` open.

    `script` is a target script such as "target/stm32f4x.cfg"; the default is a bare Cortex-M.
    `commands` run before `init`. `others` are more boards on the same USB bus.
    While it is open, every swoscope that the test starts keeps time by `board`.
    """

    def __init__(self, board, script=None, hla=False, commands=(), others=()):
        self.board, self.lines, self.connection = board, [], None
        adapter = "stlink-hla" if hla else next(a for a in ADAPTERS if board.probe.startswith(a))
        target = [f"source [find {script}]"] if script else self._bare_core(hla)
        lines = ["bindto 127.0.0.1", "telnet_port disabled", "tcl_port 0", "gdb_port 0",
                 *ADAPTERS[adapter], "adapter speed 4000", *target, *commands, "init",
                 "echo initialised"]
        self.process = subprocess.Popen(
            ["openocd", *(word for line in lines for word in ("-c", line))],
            env=probe_environment(*others, board), stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        self.reader = threading.Thread(target=self._read_log, daemon=True)
        self.reader.start()
        os.environ["SWOSCOPE_PROBE_SOCKET"] = str(board.socket)
        try:
            self.tcl_port = self._port("tcl")
            self.gdb_port = self._port("gdb") if "for gdb connections" in self.log else None
            self.connection = socket.create_connection(("127.0.0.1", self.tcl_port), PATIENCE)
        except BaseException:
            self.close()
            raise

    @staticmethod
    def _bare_core(hla):
        return ["swd newdap chip cpu -expected-id 0",
                "dap create chip.dap -chain-position chip.cpu",
                "target create chip.cpu cortex_m -dap chip.dap",
                *([] if hla else ["cortex_m reset_config sysresetreq"]),
                "tpiu create chip.tpiu -dap chip.dap -ap-num 0"]

    def _read_log(self):
        for line in self.process.stdout:
            if len(self.lines) < 10_000:  # it logs without end once the probe is gone
                self.lines.append(line)

    @property
    def log(self):
        return "".join(self.lines)

    def _port(self, service):
        pattern = rf"Listening on port (\d+) for {service} connections"
        wait_until(lambda: re.search(pattern, self.log) or not self.reader.is_alive(), "OpenOCD")
        found = re.search(pattern, self.log)
        if not found:
            raise OpenOcdError(self.log)
        return int(found[1])

    def tcl(self, command):
        """Returns the command's output, or raises OpenOcdError with it."""
        wrapped = f'format "%d %s" [catch {{capture {{{command}}}}} result] $result\x1a'
        self.connection.sendall(wrapped.encode())
        reply = b""
        while not reply.endswith(b"\x1a"):
            if not (more := self.connection.recv(65536)):
                raise OpenOcdError(self.log)
            reply += more
        code, _, output = reply[:-1].decode(errors="replace").partition(" ")
        if code != "0":
            raise OpenOcdError(f"{command}: {output}")
        return output.strip()

    def read(self, address):
        return int(self.tcl(f"read_memory {address} 32 1"), 16)

    def write(self, address, value):
        self.tcl(f"write_memory {address} 32 {value}")

    def start_trace(self, baud, protocol="uart", trace_clock=None):
        """Sets up the TPIU and the probe's receiver; returns the TCP port of the raw stream."""
        tpiu, port = self.tcl("tpiu names").split()[0], free_port()
        self.tcl(f"{tpiu} disable; {tpiu} configure -protocol {protocol} -pin-freq {baud}"
                 f" -traceclk {trace_clock or self.board.clock} -formatter 0 -output :{port};"
                 f" {tpiu} enable")
        return port

    def enable_itm(self, tcr=0x0001000F, dwt_ctrl=0):
        """Turns on every stimulus port. Bytes sent before a client connects are discarded."""
        self.write(DEMCR, self.read(DEMCR) | 1 << 24)
        self.write(ITM_TCR, tcr)
        self.write(DWT_CTRL, dwt_ctrl)
        self.write(ITM_TER, 0xFFFFFFFF)

    def wait_for_trace_client(self, count=1):
        pattern = r"accepting '[^']*(tpiu|swo)[^']*' connection"
        wait_until(lambda: len(re.findall(pattern, self.log)) >= count, "a trace client")

    def gdb(self, elf, *commands):
        """Runs gdb-multiarch, attached, and returns what it printed."""
        lines = ["set remotetimeout 60", f"target extended-remote 127.0.0.1:{self.gdb_port}",
                 *commands]
        return subprocess.run(
            ["gdb-multiarch", "-batch", "-nx", str(elf),
             *(word for line in lines for word in ("-ex", line))],
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=PATIENCE).stdout

    def close(self):
        os.environ.pop("SWOSCOPE_PROBE_SOCKET", None)
        if self.connection:
            self.connection.close()
        stop(self.process)
        self.reader.join()
        self.process.stdout.close()
