"""What is publicly described of SEGGER's JLinkGDBServerCLExe, on the virtual board.

It serves the virtual J-Link that SWOSCOPE_PROBE_SOCKET names, and was written without the real
program at hand. It is strict where that is reported to be: a device is required, the core halts
unless -nohalt is given, and `SWO EnableTarget` overwrites the ITM and TPIU set-up. If
JLINK_STAND_IN_LOG names a file, the arguments and every packet are appended to it.
"""

import argparse
import os
import re
import select
import socket
import sys

from virtual_jlink import ProbeLost, TargetFault, VirtualJLink

AIRCR, DHCSR, DCRSR, DCRDR, DEMCR = 0xE000ED0C, 0xE000EDF0, 0xE000EDF4, 0xE000EDF8, 0xE000EDFC
ITM_TER, ITM_TCR, ITM_LAR = 0xE0000E00, 0xE0000E80, 0xE0000FB0
TPIU_ACPR, TPIU_SPPR, TPIU_FFCR = 0xE0040010, 0xE00400F0, 0xE0040304
RUN, HALT, STEP, S_HALT = 0xA05F0001, 0xA05F0003, 0xA05F0005, 1 << 17

REGISTERS = [f"r{n}" for n in range(13)] + ["sp", "lr", "pc", "xpsr"]
TARGET_XML = ('<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">'
              + "".join(f'<reg name="{name}" bitsize="32"/>' for name in REGISTERS)
              + "</feature></target>")


def say(text):
    print(text, flush=True)


def log(text):
    if path := os.environ.get("JLINK_STAND_IN_LOG"):
        with open(path, "a") as file:
            print(text, file=file)


class Target:
    """Answers GDB packets."""

    def __init__(self, probe):
        self.probe = probe
        self.capturing = False
        self.awaiting_stop = False
        self.swo = bytearray()

    def halted(self):
        return bool(self.probe.read_word(DHCSR) & S_HALT)

    def register(self, number):
        self.probe.write_word(DCRSR, number)
        return self.probe.read(DCRDR, 4).hex()

    def start_swo(self, baud):
        self.probe.swo_start(baud)
        self.capturing = True

    def stop_swo(self):
        self.probe.swo_stop()
        self.capturing = False

    def enable_target(self, trace_hz, baud, mask):
        if not (trace_hz and mask):
            return "SWO could not be enabled."
        base, least = self.probe.swo_speeds()
        baud = base // max(least, round(base / (baud or trace_hz)))
        self.start_swo(baud)
        for address, value in [
                (DEMCR, self.probe.read_word(DEMCR) | 1 << 24), (TPIU_SPPR, 2),
                (TPIU_ACPR, max(1, round(trace_hz / baud)) - 1), (TPIU_FFCR, 0x100),
                (ITM_LAR, 0xC5ACCE55), (ITM_TCR, 0x1000D), (ITM_TER, mask)]:
            self.probe.write_word(address, value)
        return "SWO enabled successfully."

    def monitor(self, line):
        match line.lower().split():
            case ["swo", "getspeedinfo"]:
                return "Base frequency: %d Hz, MinDiv: %d" % self.probe.swo_speeds()
            case ["swo", "enabletarget", trace_hz, baud, mask, "0"]:
                return self.enable_target(int(trace_hz, 0), int(baud, 0), int(mask, 0))
            case ["swo", "disabletarget", mask]:
                self.probe.write_word(ITM_TER, self.probe.read_word(ITM_TER) & ~int(mask, 0))
                self.stop_swo()
                return "SWO disabled successfully."
            case ["swo", "start", "0", baud]:
                self.start_swo(int(baud, 0))
                return "SWO started."
            case ["swo", "stop"]:
                self.stop_swo()
                return "SWO stopped."
            case ["halt" | "go" as command]:
                self.probe.write_word(DHCSR, HALT if command == "halt" else RUN)
                return ""
            case ["reset"]:
                demcr = self.probe.read_word(DEMCR)
                for address, value in [(DHCSR, HALT), (DEMCR, demcr | 1), (AIRCR, 0x05FA0004),
                                       (DEMCR, demcr)]:
                    self.probe.write_word(address, value)
                return "Resetting target"
        return None

    def segger_swo(self, request):
        match re.split("[: ]", request):
            case ["start", "0", baud]:
                self.start_swo(int(baud, 16))
                return "OK"
            case ["stop"]:
                self.stop_swo()
                return "OK"
            case ["GetNumBytes"]:
                return f"{len(self.swo):x}"
            case ["read", count]:
                data = self.swo[:int(count, 16)]
                del self.swo[:len(data)]
                return data.hex()
        return ""

    def query(self, packet):
        if packet.startswith("qSupported"):
            return "PacketSize=4000;qXfer:features:read+;QStartNoAckMode+"
        if packet.startswith("qXfer:features:read:target.xml:"):
            offset, length = (int(field, 16) for field in packet.rpartition(":")[2].split(","))
            return "lm"[offset + length < len(TARGET_XML)] + TARGET_XML[offset:offset + length]
        if packet.startswith("qRcmd,"):
            output = self.monitor(bytes.fromhex(packet[6:]).decode())
            if output is None:
                return ""
            return (output + "\r\n").encode().hex() if output else "OK"
        if packet.startswith("qSeggerSWO:"):
            return self.segger_swo(packet.partition(":")[2])
        return "1" if packet == "qAttached" else ""

    def answer(self, packet):
        """Returns the reply, or None if it comes when the core stops."""
        numbers = [int(field, 16) for field in re.findall("[0-9a-fA-F]+", packet[1:])[:2]]
        match packet[:1]:
            case "q":
                return self.query(packet)
            case "?":
                return "S05"
            case "m":
                return self.probe.read(*numbers).hex()
            case "M":
                self.probe.write(numbers[0], bytes.fromhex(packet.partition(":")[2]))
                return "OK"
            case "g":
                return "".join(map(self.register, range(len(REGISTERS))))
            case "p":
                return self.register(numbers[0])
            case "c" | "s" | "\x03" as command:
                self.probe.write_word(DHCSR, {"c": RUN, "s": STEP, "\x03": HALT}[command])
                self.awaiting_stop = True
                return None
            case "D":
                self.probe.write_word(DHCSR, RUN)
                return "OK"
        return "OK" if packet == "QStartNoAckMode" or packet.startswith("H") else ""


class Session:
    """The framing of one GDB connection."""

    def __init__(self, connection, target):
        self.connection, self.target = connection, target
        self.pending, self.acknowledge = b"", True
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, reply):
        self.connection.sendall(f"${reply}#{sum(reply.encode()) % 256:02x}".encode())

    def run(self, packet):
        log(bytes.fromhex(packet[6:]).decode() if packet.startswith("qRcmd,") else packet)
        try:
            reply = self.target.answer(packet)
        except (TargetFault, ValueError, TypeError, IndexError):
            reply = "E01"
        if reply is not None:
            self.send(reply)
        self.acknowledge &= packet != "QStartNoAckMode"

    def receive(self):
        """Returns False once the client has gone."""
        data = self.connection.recv(65536)
        self.pending += data
        while found := re.match(rb"[+-]*(?:\$([^#]*)#(..)|\x03)", self.pending):
            self.pending = self.pending[found.end():]
            if found[1] is None:
                self.run("\x03")
                continue
            intact = f"{sum(found[1]) % 256:02x}".encode() == found[2].lower()
            if self.acknowledge:
                self.connection.sendall(b"+" if intact else b"-")
            if found[1] == b"k":
                return False
            if intact:
                self.run(found[1].decode("latin-1"))
        return bool(data)

    def report_stop(self):
        if self.target.awaiting_stop and self.target.halted():
            self.target.awaiting_stop = False
            self.send("S05")


def forward_swo(target, client):
    """Returns the client, or None once it has gone."""
    if target.capturing:
        target.swo += target.probe.swo_read()
        del target.swo[:-(4 << 20)]
    if client and target.swo:
        data, target.swo = target.swo, bytearray()
        try:
            client.sendall(data)
        except OSError:
            return None
    return client


def serve(target, options, gdb_listener, swo_listener):
    session = swo_client = None
    while True:
        gdb = session.connection if session else gdb_listener
        busy = target.capturing or target.awaiting_stop
        ready = select.select([gdb, swo_listener], [], [], 0.003 if busy else None)[0]
        if swo_listener in ready:
            swo_client = swo_listener.accept()[0]
        swo_client = forward_swo(target, swo_client)
        if session is None and gdb in ready:
            session = Session(gdb.accept()[0], target)
            say("Connected to 127.0.0.1")
        elif session:
            try:
                session.report_stop()
                alive = gdb not in ready or session.receive()
            except OSError:
                alive = False
            if not alive:
                say("GDB closed TCP/IP connection")
                if options.singlerun:
                    return
                session.connection.close()
                session, target.awaiting_stop = None, False


def parse(arguments):
    def port(text):
        if not 0 < int(text) < 65536:
            raise ValueError
        return int(text)

    parser = argparse.ArgumentParser(prog="JLinkGDBServerCLExe", allow_abbrev=False)
    parser.add_argument("-device", required=True)
    parser.add_argument("-if", type=str.upper, choices=["SWD"], required=True)
    parser.add_argument("-speed")
    parser.add_argument("-select", default="usb", type=str.lower)
    parser.add_argument("-endian", choices=["little"])
    parser.add_argument("-localhostonly", "-LocalhostOnly", nargs="?")
    for name, default in ("-port", 2331), ("-swoport", 2332), ("-telnetport", 2333):
        parser.add_argument(name, type=port, default=default)
    parser.add_argument("-rtttelnetport", "-RTTTelnetPort", type=port)
    for name in "-nohalt", "-noir", "-singlerun", "-nogui", "-silent", "-noreset", "-strict":
        parser.add_argument(name, action="store_true")
    options = parser.parse_args(arguments)
    if not re.fullmatch(r"usb(=\d+)?", options.select):
        parser.error("-select takes usb or usb=SERIAL")
    if not re.fullmatch(r"Cortex-M\d+\+?|STM32[A-Z]\d{3}[A-Z]\w|nRF\d+_xxAA", options.device):
        sys.exit(f"Failed to get index for device name '{options.device}'.GDBServer will be closed")
    return options


def find_probe(selection):
    serial = int(selection[4:]) if "=" in selection else None
    for path in filter(None, os.environ.get("SWOSCOPE_PROBE_SOCKET", "").split(":")):
        try:
            return VirtualJLink(path, serial)
        except ProbeLost:
            continue
    return None


def main(arguments):
    log(" ".join(arguments))
    options = parse(arguments)
    say("Stand-in for the J-Link GDB Server")
    probe = find_probe(options.select)
    if not probe:
        say("Connecting to J-Link failed. Connected correctly?")
        return 1
    say(f"J-Link is connected.\nS/N: {probe.serial}")
    try:
        listeners = [socket.create_server(("127.0.0.1", port))
                     for port in (options.port, options.swoport)]
        say(f"Listening on TCP/IP port {options.port}")
        probe.connect()
        if not options.nohalt:
            probe.write_word(DHCSR, HALT)
        say("Connected to target\nWaiting for GDB connection...")
        serve(Target(probe), options, *listeners)
        return 0
    except OSError as error:
        say(f"Failed to open listener port: {error.strerror}")
    except TargetFault:
        say("ERROR: Could not connect to target.")
    except ProbeLost:
        say("ERROR: Communication with the J-Link was lost.")
    return 1
