"""Drives the board's virtual J-Link directly, as board/probe/usb_wire.h describes."""

import socket
import struct

DESCRIBE, OPEN, CLAIM, BULK_OUT, BULK_IN = range(5)
SEGGER = 0x1366
DP_READ_ID, DP_ABORT, DP_CTRL_STAT, DP_SELECT, DP_READ_BUFFER = 0x2, 0x0, 0x4, 0x8, 0xE
AP_WRITE_CSW, AP_WRITE_TAR, AP_WRITE_DRW, AP_READ_DRW = 0x1, 0x5, 0xD, 0xF
TRANSFER_BITS = 46


class ProbeLost(Exception):
    pass


class TargetFault(Exception):
    pass


def parity(value):
    return bin(value).count("1") & 1


class VirtualJLink:
    def __init__(self, path, serial=None):
        self.usb = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        if self.usb.connect_ex(path) != 0:
            raise ProbeLost
        vendor, found = struct.unpack("<H136x64s", self._ask(DESCRIBE))
        if vendor != SEGGER:
            raise ProbeLost
        self.serial = int(found.partition(b"\0")[0])
        if serial not in (None, self.serial):
            raise ProbeLost
        self._ask(OPEN)
        self._ask(CLAIM)

    def _send(self, operation, endpoint, length, data=b""):
        try:
            self.usb.send(struct.pack("<BBH", operation, endpoint, length) + data)
        except OSError as error:
            raise ProbeLost from error

    def _ask(self, operation):
        self._send(operation, 0x81, 16384)
        try:
            reply = self.usb.recv(20000)
        except OSError as error:
            raise ProbeLost from error
        if reply[:4] != bytes(4):
            raise ProbeLost
        return reply[4:]

    def _command(self, data):
        self._send(BULK_OUT, 0x02, len(data), data)
        return self._ask(BULK_IN)

    def _swd(self, transfers):
        """Runs (request, value) pairs and returns what each read."""
        driven = out = 0
        for request, value in reversed(transfers):
            header = 0x81 | request << 1 | parity(request) << 5
            data = 0 if request & 2 else value | parity(value) << 32
            out = out << TRANSFER_BITS | header | data << 13
            driven = driven << TRANSFER_BITS | 0xFF | (0 if request & 2 else (2**33 - 1) << 13)
        bits = TRANSFER_BITS * len(transfers)
        size = (bits + 7) // 8
        reply = int.from_bytes(self._command(
            struct.pack("<BxH", 0xCF, bits) + driven.to_bytes(size, "little")
            + out.to_bytes(size, "little")), "little")
        answers = [reply >> TRANSFER_BITS * i + 8 for i in range(len(transfers))]
        if any(answer & 7 != 1 for answer in answers):
            raise TargetFault
        return [answer >> 3 & 0xFFFFFFFF for answer in answers]

    def connect(self):
        self._swd([(DP_READ_ID, 0), (DP_ABORT, 0x1E), (DP_SELECT, 0), (DP_CTRL_STAT, 0x50000000)])

    def _access(self, address, size, data=None):
        width = next(w for w in (4, 2, 1) if (address | size) % w == 0)
        result = b""
        for start in range(0, size, 64 * width):
            places = range(address + start, address + min(size, start + 64 * width), width)
            transfers = [(DP_ABORT, 0x1E), (AP_WRITE_CSW, 0x23000000 | width // 2)]
            for place in places:
                chunk = data and data[place - address:place - address + width]
                move = ((AP_WRITE_DRW, int.from_bytes(chunk, "little") << 8 * (place & 3))
                        if data else (AP_READ_DRW, 0))
                transfers += [(AP_WRITE_TAR, place), move, (DP_READ_BUFFER, 0)]
            for place, word in zip(places, self._swd(transfers)[4::3]):
                result += word.to_bytes(4, "little")[place & 3:(place & 3) + width]
        return result

    def read(self, address, size):
        return self._access(address, size)

    def write(self, address, data):
        self._access(address, len(data), data)

    def read_word(self, address):
        return int.from_bytes(self.read(address, 4), "little")

    def write_word(self, address, value):
        self.write(address, value.to_bytes(4, "little"))

    def _swo(self, command, tag=1, value=0):
        return self._command(struct.pack("<BBBBIx", 0xEB, command, 4, tag, value))

    def swo_speeds(self):
        """Returns the base frequency and the least divisor."""
        self._swo(0x6E)
        return struct.unpack_from("<4xII", self._ask(BULK_IN))

    def swo_start(self, baud):
        self._swo(0x64, 2, baud)

    def swo_stop(self):
        self._swo(0x65)

    def swo_read(self):
        size = struct.unpack("<4xI", self._swo(0x66, 3, 16384))[0]
        return self._ask(BULK_IN) if size else b""
