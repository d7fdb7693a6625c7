"""ITM and DWT packets, for streams whose content a test chooses."""

CPI, EXC, SLEEP, LSU, FOLD, CYC = (bytes([0x05, 1 << bit]) for bit in range(6))
OVERFLOW = b"\x70"


def after(cycles):
    """A local timestamp."""
    payload, out = cycles - 1, bytearray(b"\xc0")
    while payload > 0x7F:
        out.append(0x80 | payload & 0x7F)
        payload >>= 7
    return bytes(out) + bytes([payload])


def text(words, port=0):
    return b"".join(bytes([port << 3 | 1, byte]) for byte in words)


def exception(number, action):
    return bytes([0x0E, number & 0xFF, action << 4 | number >> 8])


def handler_run(number, wait, cycles):
    return (exception(number, 1) + after(wait) + exception(number, 2) + exception(0, 3)
            + after(cycles))


def sample(address):
    return b"\x17" + address.to_bytes(4, "little")
