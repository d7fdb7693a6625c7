"""The SH-4's counter registers, modelled between GDB and QEMU, which has none.

The model answers the six registers, runs the core one instruction at a time, and decodes each.
A mode that needs a cache, TLB, pipeline or interrupt model is refused: PMCR ignores the write.
`elapsed` runs only on a declared synthetic clock, of one CPU cycle an instruction.
"""

import socket
import struct
import subprocess
import threading

from harness import wait_for

PMCR = {0xFF000084: 0, 0xFF000088: 1}
PMCTR = {0xFF100004: (0, "high"), 0xFF100008: (0, "low"),
         0xFF10000C: (1, "high"), 0xFF100010: (1, "low")}
RUN, CLEAR, BUS, MODE, READABLE = 0xC000, 0x2000, 0x0100, 0x003F, 0xC13F
READ, WRITE, ALL_ACCESS, OCRAM, IO, ACCESS = 0x01, 0x02, 0x09, 0x0B, 0x0D, 0x0E
BRANCH, TAKEN, CALL, ISSUE, FPU, TRAPA, ELAPSED = 0x10, 0x11, 0x12, 0x13, 0x15, 0x18, 0x23
DERIVABLE = {0, READ, WRITE, ALL_ACCESS, OCRAM, IO, ACCESS, BRANCH, TAKEN, CALL, ISSUE, FPU, TRAPA}
PC, SR = 16, 22

# Opcodes as (mask, value), from the SH-4 software manual.
CALLS = [(0xF000, 0xB000), (0xF0FF, 0x0003), (0xF0FF, 0x400B)]  # BSR, BSRF, JSR
JUMPS = [(0xF000, 0xA000), (0xF0FF, 0x0023), (0xF0FF, 0x402B)]  # BRA, BRAF, JMP
CONDITIONAL = [(0xF900, 0x8900)]  # BT, BF, BT/S, BF/S
ARITHMETIC = [(0xF00C, 0xF000)]  # FADD, FSUB, FMUL, FDIV
PLAIN = [(0xFFFF, 0x0009), (0xFFFF, 0x000B), (0xFFFF, 0x002B),  # NOP, RTS, RTE
         (0xF00F, 0x6003), (0xF0FF, 0x4010), (0xF0CF, 0x400E)]  # MOV Rm,Rn, DT, LDC


def matches(opcode, patterns):
    return any(opcode & mask == value for mask, value in patterns)


def access_events(address, direction):
    if address >= 0xE0000000:
        return {ALL_ACCESS, IO}
    if 0x7C000000 <= address < 0x80000000:
        return {ALL_ACCESS, OCRAM}
    return {ALL_ACCESS} if 0xA0000000 <= address < 0xC0000000 else {ALL_ACCESS, ACCESS, direction}


def events_of(opcode, registers):
    """The modes that count this instruction. One that the model does not know is an error."""
    if opcode & 0xF00F == 0x6002:  # MOV.L @Rm,Rn
        return access_events(registers[opcode >> 4 & 15], READ)
    if opcode & 0xF00F == 0x2002:  # MOV.L Rm,@Rn
        return access_events(registers[opcode >> 8 & 15], WRITE)
    if opcode & 0xF000 == 0xD000:  # MOV.L @(disp,PC),Rn
        return access_events(registers[PC], READ)
    if matches(opcode, CONDITIONAL):
        taken = registers[SR] & 1 != opcode >> 9 & 1
        return {BRANCH, TAKEN} if taken else {BRANCH}
    for patterns, events in ((CALLS, {CALL}), (JUMPS, {BRANCH, TAKEN}), (ARITHMETIC, {FPU}),
                             ([(0xFF00, 0xC300)], {TRAPA}), (PLAIN, set())):
        if matches(opcode, patterns):
            return events
    raise NotImplementedError(f"opcode {opcode:#06x}")


class Counters:
    """`bus_increment` declares the synthetic clock. `drift` is added at each read of a running
    counter, as though the core ran on."""

    def __init__(self, bus_increment=None, counts=(0, 0), drift=0):
        self.bus_increment, self.counts, self.drift = bus_increment, list(counts), drift
        self.control = [0, 0]
        self.log = []  # of ("read" or "write", address, size, value)

    def _add(self, counter, amount):
        if self.control[counter] & RUN == RUN:
            self.counts[counter] = (self.counts[counter] + amount) % 2**48

    def execute(self, events):
        for counter, control in enumerate(self.control):
            if control & MODE == ELAPSED:
                self._add(counter, self.bus_increment if control & BUS else 1)
            elif control & MODE in events | {ISSUE}:
                self._add(counter, 1)

    def read(self, address, size):
        if address in PMCR:
            value = self.control[PMCR[address]] if size == 2 else 0
        else:
            counter, half = PMCTR[address]
            count = self.counts[counter]
            value = count & 0xFFFFFFFF if half == "low" else 0xDEAD0000 | count >> 32
            self._add(counter, self.drift)
        self.log.append(("read", address, size, value))
        return value

    def write(self, address, size, value):
        self.log.append(("write", address, size, value))
        known = value & MODE in DERIVABLE or (value & MODE == ELAPSED and self.bus_increment)
        if address not in PMCR or size != 2 or not known:
            return
        counter = PMCR[address]
        if value == 0 or (value & CLEAR and not self.control[counter] & RUN):
            self.counts[counter] = 0
        self.control[counter] = value & READABLE


class Remote:
    """One end of GDB's remote protocol."""

    def __init__(self, connection):
        self.connection, self.pending = connection, b""

    def send(self, text):
        body = text.encode("latin-1")
        self.connection.sendall(b"+$%s#%02x" % (body, sum(body) % 256))

    def receive(self):
        while (end := self.pending.find(b"#")) < 0 or len(self.pending) < end + 3:
            if not (more := self.connection.recv(65536)):
                return None
            self.pending += more
        packet, self.pending = self.pending[:end], self.pending[end + 3:]
        return packet.partition(b"$")[2].decode("latin-1")

    def ask(self, text):
        self.send(text)
        return self.receive()


class Sh4:
    """QEMU's r2d running a raw `image`, with GDB served on `port`."""

    def __init__(self, image, counters):
        self.counters, self.breakpoints, self.opcodes, self.failure = counters, set(), {}, None
        path = image.with_suffix(".socket")
        self.qemu = subprocess.Popen(
            ["qemu-system-sh4", "-M", "r2d", "-kernel", image.name, "-S", "-nic", "none",
             "-display", "none", "-serial", "null", "-serial", "null", "-monitor", "none",
             "-gdb", f"unix:{path.name},server=on,wait=off"], cwd=image.parent)
        self.link = socket.socket(socket.AF_UNIX)
        wait_for(lambda: self.link.connect_ex(str(path)) == 0)
        self.core = Remote(self.link)
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self._serve, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.qemu.kill()
        self.qemu.wait()
        self.listener.close()
        self.link.close()
        assert self.failure is None, self.failure

    def _serve(self):
        with self.listener.accept()[0] as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            gdb = Remote(connection)
            try:
                while (packet := gdb.receive()) is not None:
                    connection.sendall(b"+")  # at once, or GDB sends a slow "continue" again
                    gdb.send(self._answer(packet))
            except NotImplementedError as unknown:
                self.failure = unknown
            except ConnectionError:
                pass  # GDB has left

    def _registers(self):
        return struct.unpack_from("<23I", bytes.fromhex(self.core.ask("g")))

    def _run(self, step):
        registers = self._registers()
        while step or registers[PC] not in self.breakpoints:
            if (pc := registers[PC]) not in self.opcodes:
                opcode = bytes.fromhex(self.core.ask(f"m{pc:x},2"))
                self.opcodes[pc] = int.from_bytes(opcode, "little")
            self.counters.execute(events_of(self.opcodes[pc], registers))
            self.core.ask("s")
            registers = self._registers()
            if step:
                break
        return "S05"

    def _answer(self, packet):
        kind, (place, _, data) = packet[0], packet[1:].partition(":")
        if kind in "cs":
            return self._run(kind == "s")
        if kind in "Zz":
            change = self.breakpoints.add if kind == "Z" else self.breakpoints.discard
            change(int(place.split(",")[1], 16))
            return "OK"
        if kind in "Dk":
            return "OK"
        if kind == "X" or packet.startswith(("vCont", "QStartNoAck")):
            return ""
        if kind in "mM":
            address, size = (int(number, 16) for number in place.split(","))
            if address in PMCR or address in PMCTR:
                if kind == "m":
                    return self.counters.read(address, size).to_bytes(size, "little").hex()
                self.counters.write(address, size, int.from_bytes(bytes.fromhex(data), "little"))
                return "OK"
        return self.core.ask(packet)
