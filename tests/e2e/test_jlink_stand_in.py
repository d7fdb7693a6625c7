"""The stand-in for SEGGER's GDB server is one that the real GDB can use."""

import socket
import struct
import subprocess
from pathlib import Path

from virtual import PATIENCE, VirtualBoard, free_port, stop
from virtual_firmware import build_probe_target

SERVER = Path(__file__).parent / "jlink_server/JLinkGDBServerCLExe"
FLAGS = ["-device", "Cortex-M4", "-if", "SWD", "-speed", "4000", "-nohalt", "-noir", "-nogui"]


def test_gdb_reads_writes_and_starts_swo_while_the_core_runs(tmp_path):
    elf = build_probe_target(tmp_path / "target.elf")
    gdb_port, swo_port = free_port(), free_port()
    commands = ["set remotetimeout 60", f"target remote 127.0.0.1:{gdb_port}",
                "set *(int *)0x20000100 = 0x11223344", "set *(char *)0x20000101 = 0x55",
                "x/xh 0x20000102", "monitor SWO GetSpeedInfo",
                "monitor SWO EnableTarget 16000000 2000000 2 0", "disconnect"]
    with VirtualBoard(elf, "jlink", serial="42") as board:
        server = subprocess.Popen(
            [SERVER, *FLAGS, "-select", "usb=42", "-port", str(gdb_port), "-swoport",
             str(swo_port)], env=board.environment, stdout=subprocess.PIPE, text=True)
        try:
            assert any(line.startswith("Waiting for GDB") for line in server.stdout)
            with socket.create_connection(("127.0.0.1", swo_port), PATIENCE) as stream:
                output = subprocess.check_output(
                    ["gdb-multiarch", "-batch", "-nx", elf,
                     *(word for line in commands for word in ("-ex", line))],
                    stderr=subprocess.STDOUT, text=True, timeout=PATIENCE)
                assert "0x1122" in output and "Base frequency: 240000000 Hz, MinDiv: 8" in output
                assert board.read(0x20000100) == 0x11225544
                with stream.makefile("rb") as swo:
                    assert swo.read(100) == b"".join(struct.pack("<BI", 11, i) for i in range(20))
        finally:
            stop(server)
            server.stdout.close()


def test_another_serial_number_finds_no_probe(tmp_path):
    with VirtualBoard(build_probe_target(tmp_path / "target.elf"), "jlink") as board:
        result = subprocess.run([SERVER, *FLAGS, "-select", "usb=7"], env=board.environment,
                                capture_output=True, text=True, timeout=PATIENCE)
    assert result.returncode == 1 and "Connecting to J-Link failed" in result.stdout
