"""The libusb stand-in keeps OpenOCD away from real probes and from the network.

Nothing here starts a probe driver, so a broken guard fails a test without sending a packet.
"""

import errno
import os
import re
import shutil
import subprocess
import sys

from virtual import SHIM, probe_environment


def preloaded(code, *libraries):
    environment = {**os.environ, "LD_PRELOAD": " ".join(map(str, libraries))}
    return subprocess.check_output(
        [sys.executable, "-c", "from ctypes import *; c = CDLL(None, use_errno=True); " + code],
        env=environment, text=True).strip()


def test_jlink_discovery_is_narrowed_to_usb(tmp_path):
    echo = tmp_path / "echo.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", echo], check=True, text=True,
                   input="int jaylink_discovery_scan(void *c, unsigned asked) { return asked; }")
    # libjaylink: 1 is USB, 2 is TCP, and 0 means both.
    code = "print([c.jaylink_discovery_scan(None, asked) for asked in (0, 1, 2, 3)])"
    assert preloaded(code, echo) == "[0, 1, 2, 3]"
    assert preloaded(code, SHIM, echo) == "[1, 1, 1, 1]"


def test_udp_sockets_are_refused_and_tcp_is_not():
    code = ("from socket import *; "
            "print(c.socket(AF_INET, SOCK_DGRAM, 0), c.socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC,"
            " 0), get_errno(), c.socket(AF_INET, SOCK_STREAM, 0) > 0)")
    assert preloaded(code, SHIM) == f"-1 -1 {errno.EACCES} True"


def test_openocd_and_libjaylink_bind_to_the_shim():
    environment = {**probe_environment(), "LD_BIND_NOW": "1", "LD_DEBUG": "bindings"}
    log = subprocess.run([shutil.which("openocd"), "--version"], env=environment,
                         capture_output=True, text=True).stderr
    bindings = re.findall(r"binding file \S*(openocd|libjaylink)\S* .* to (\S+) .*`(\w+)'", log)
    assert ("openocd", str(SHIM), "jaylink_discovery_scan") in bindings
    assert ("openocd", str(SHIM), "hid_enumerate") in bindings
    assert ("libjaylink", str(SHIM), "socket") in bindings
    left_to_libusb = {name for _, library, name in bindings if "libusb-1.0" in library}
    assert left_to_libusb <= {"libusb_error_name", "libusb_strerror"}
