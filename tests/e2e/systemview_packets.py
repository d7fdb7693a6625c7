"""SystemView packets, written from the format's description in SEGGER's target sources."""

OVERFLOW, ISR_ENTER, ISR_EXIT, RUNS, STOPS, READY, BLOCKED, CREATED, INFO = range(1, 10)
START, STOP = 10, 11
DESCRIPTION, MARKER_START, MARKER_STOP, IDLE, TO_SCHEDULER = range(14, 19)
STACK, SAMPLE, INIT, PRINT, EXTENDED = 21, 23, 24, 26, 31
HEADER = b";\n; Version     SEGGER SystemViewer V2.42\n;\n"


def number(value):
    more = value >> 7
    return bytes([value & 0x7F | 0x80]) + number(more) if more else bytes([value])


def field(value):
    return bytes([len(value)]) + value.encode() if isinstance(value, str) else number(value)


def packet(ticks, kind, *fields):
    payload = b"".join(map(field, fields))
    return number(kind) + (number(len(payload)) if kind >= INIT else b"") + payload + number(ticks)


def start(tick_hz=1_000_000, core_hz=100_000_000):
    return (bytes(10) + packet(123456, START) + packet(0, INIT, tick_hz, core_hz, 0x20000000, 2)
            + packet(0, DESCRIPTION, "N=test,O=FreeRTOS,I#44=Timer")
            + packet(0, INFO, 16, 3, "high") + packet(0, INFO, 32, 1, "low"))


def period():
    """1000 ticks. An interrupt of 10 wakes `high`, which waits 5 more and runs for 100."""
    return b"".join([
        packet(0, RUNS, 32), packet(50, MARKER_START, 7), packet(30, MARKER_STOP, 7),
        packet(120, ISR_ENTER, 44), packet(4, READY, 16), packet(6, TO_SCHEDULER),
        packet(5, RUNS, 16), packet(40, 50, 1, 2, 3), packet(58, BLOCKED, 16, 4),
        packet(2, RUNS, 32), packet(185, IDLE), packet(499, READY, 32), packet(1, 60)])


def everything():
    return (start() + period() + packet(0, EXTENDED, 1, 7, "filter") + packet(0, EXTENDED, 0, 9)
            + packet(0, SAMPLE, 2, 0x3FC00000) + packet(0, STACK, 16, 0x20001000, 512, 200)
            + packet(0, PRINT, "%-4d|%04x|%c|%5u%%\n", 1, 4, 2**32 - 7, 0xBE, 65, 12)
            + period() + packet(300, OVERFLOW, 17) + period() + packet(0, STOP))
