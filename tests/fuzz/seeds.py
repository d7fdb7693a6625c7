"""Writes the first inputs of each fuzz target into FOLDER/TARGET. Each says what it takes."""

import io
import shutil
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "e2e"))
import saved_streams as saved  # noqa: E402
import systemview_packets as systemview  # noqa: E402

END = b"\xfd\xfd\xfd"
RAM = 0x20000000


def numbers(*values):
    out = bytearray()
    for value in values:
        while value >= 0x80:
            out.append(value & 0x7f | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def note(kind, id=0, value=0, cycles=-1, data=b""):
    return b"\xfe\xfe" + numbers(kind, id, value, cycles + 1, max(cycles, 0), len(data)) + data


def edit(place, cut, data):
    return numbers(place, cut, len(data)) + data


def pack(*words):
    return struct.pack(f"<{len(words)}I", *words)


def on_port(port, words):
    return b"".join(bytes([port << 3 | 3]) + pack(word) + b"\x30" for word in words)


def recorder_words():
    """The example of docs/internals/recorder-format.md, then a record of each other kind."""
    words = [0xc3315753, 0xc6000000, 0xc80003e8, 0xcd000701, 0xd1000000, 0xd5000001, 0x982007d0,
             0x9c100bb8]
    for kind, payload in enumerate([bytes(7), b"main", b"", b"", pack(7), pack(1 << 30), b"hi"], 2):
        body = bytes([2, len(payload)]) + payload + bytes(2)
        data = [1 << 24 | int.from_bytes(body[at:at + 3], "little")
                for at in range(0, len(body) - 2, 3)]
        for word in [kind << 20 | 1000 * (kind + 2)] + data:
            words.append(0xc0000000 | len(words) % 8 << 26 | word)
    return words


def marker_words():
    words, check = [0xf8000001, 0xfa006261] + [0xfb000010 + n for n in range(6)], 0
    for word in words:
        check = (check ^ word ^ check >> 15) * 0x9e3779b1 & 0xffffffff
    return words + [0xf9000000 | check >> 12]


def framed(stream):
    """Formatter frames of source 1."""
    frames = b"\xff\xff\xff\x7f"
    for at in range(0, len(stream) - 13, 14):
        frame = b"\x03" + stream[at:at + 14]
        frames += bytes(byte & 0xfe if n % 2 == 0 < n else byte for n, byte in enumerate(frame))
        frames += bytes([sum((frame[n] & 1) << n // 2 for n in range(2, 15, 2))])
    return frames


TEXT = saved.console("speed 15\n")
HARDWARE = bytes.fromhex(
    "00 00 00 00 00 80 0e 0f 10 c0 85 01 17 34 12 00 08 30 0e 1c 10 d0 05 0e 1c 20 0e 0f 30 20 "
    "0e 0f 20 0e 00 30 c0 40 15 00 05 01 05 24 47 00 01 00 08 8f 01 00 00 00 5e 10 00 94 81 01 "
    "b4 81 80 80 00 18 01 41 08 1d 01 10")
STREAMS = [
    b"\n" + TEXT,
    b"clock=1M counters=all,cyc cycle-interval=64 watch=v@0x20000000\n" + HARDWARE + TEXT,
    b"clock=8M port-format=0=u16\n" + HARDWARE + b"\x70" + HARDWARE + b"\x04\xff\x04" + HARDWARE,
    b"timestamps=off pc-interval=1024\n" + b"\x17\x34\x12\x00\x08\x15\x00" + note(0, 7, 700),
    b"clock=1M\n" + framed(HARDWARE * 4),
    b"clock=1M\n" + on_port(24, recorder_words()) + HARDWARE,
    b"counters=all\n" + on_port(25, marker_words()) + HARDWARE,
    b"clock=1M\n" + note(56, data=b"\x01a\x01a\x01t" + numbers(0x20000000, 4, 1, 5, 1))
    + note(57, cycles=90, data=numbers(1, 3, 10, 0x7fc00000, 19, 1 << 62)) + note(1, 0, 0, 200),
    b"clock=1M trace-source=ram\n" + note(5, 24, data=pack(0xe0000010, 0xe1000000))
    + note(5, 24, data=pack(*recorder_words())) + note(1, 1, 5, 20000) + note(5, 0, data=b"a\n"),
    b"clock=1M counters=all\n" + note(1, 2, 9, 0) + HARDWARE + note(1, 1, 9, 500) + note(2, 0, 3)
    + note(4, data=pack(0x100, 0xffffffff)) + note(6, 0, 1) + note(3, 1, 2000000, 900) + HARDWARE
    + note(1, 3, 9, 2000),
]


def edited_streams():
    return STREAMS + [stream + (END + edit(20 + 50 * n, 1, b"\x02")) * 4 + END + b"\1\1\0"
                      for n, stream in enumerate(STREAMS)]


PIN = (1, saved.nrz_edges(TEXT, 2e6, 1e-6)[0])
MANCHESTER = (0, saved.manchester_edges(TEXT, 1e6, 1e-6)[0])


def text_imports():
    vcd = ("$timescale 10 ns $end $scope module a $end $var wire 1 ! SWO $end\n"
           "$var wire 4 % bus $end $upscope $end $enddefinitions $end\n#0 1! b01x1 %\n"
           + "".join(f"#{edge * 1e8:.0f}\n{n % 2}!\n" for n, edge in enumerate(PIN[1])))
    texts = [
        [TEXT.hex(" "), repr(TEXT), "char a[] = {\n0x01, 0x41, /* A */\n};\n",
         "00000000: 0141 0142  .A.B\n00000004: 010a  ..\n",
         "00000000  01 41 01 42  |.A.B|\n*\n0000000c  01 0a  |..|\n0000000e\n",
         "0000000 4101 4201\n0000004\n", "uart-1: Start bit\nuart-1: 01\nuart-1: 41\n",
         "type target_trace data 0141\r\n\x1a"],
        [vcd],
        [saved.saleae_export(TEXT), saved.saleae_export(TEXT, saved.logic_1_ascii),
         saved.saleae_table({"A": TEXT, "B": b"ok\n"}, saved.logic_2_ascii)],
        [saved.saleae_digital({"SWO": PIN, "D1": MANCHESTER}, 8e6).replace(",", ";")],
    ]
    return [bytes([choice]) + text.encode()
            for n, group in enumerate(texts) for text in group for choice in (n, 4)]


def binary_imports():
    oflow = b"\0" + b"".join(saved.oflow_frame(HARDWARE, tag) for tag in (1, 2, 1, 1, 1))
    seeds = [b"\0" + HARDWARE, b"\0" + oflow, b"\1" + oflow, b"\2" + saved.saleae_binary(*PIN),
             b"\2" + saved.saleae_chunks([(0, 0, 1, MANCHESTER[1]), (1, 2, 3, [2.5])])]
    for pin in PIN, MANCHESTER:
        session = saved.sigrok({"SWO": pin}, 8e6)
        archive = zipfile.ZipFile(io.BytesIO(session))
        seeds += [b"\0" + session,
                  b"\3" + archive.read("metadata") + b"\f\f" + archive.read("logic-1-1")[:-1900]]
    return seeds


CONFIGS = [
    "# board\ndevice = STM32G474RE\nclock = 170 MHz ; core\nswo-freq: 2M\nexceptions\n"
    "counters = all,cyc\nwatch = 'a@0x20000000:4:data-rw:pc'\n[record]\nduration = 1.5s\n",
    "core=Cortex-M33\r\nprobe=jlink\r\npc-interval=64\r\nwatch=0x20000001:8:address\r\n"
    "protocol=manchester\r\nport-format=3=float\r\nitm-ports=0xff\r\ntimestamps=16\r\n",
    "openocd = [::1]:6666\nswo = tcp://localhost:1\nflash = no\ntrace-source = rtt\n"
    "trace-clock = 48M\nprofiling = sampling\ndata-path = polling\ncycle_interval = 1024\n",
]
SVD = ('<?xml version="1.0" encoding="utf-8"?>\n<!DOCTYPE device>\n<device><peripherals>'
       '<peripheral derivedFrom="A"><interrupt><name> TIM2 </name><value>0x1c</value></interrupt>'
       '<interrupt><value>-1</value><name><![CDATA[T]]>&amp;</name></interrupt><!-- c -->'
       '</peripheral><peripheral><name>A</name><baseAddress>0x40</baseAddress><register>'
       '<name>R</name><size>16</size><field><name>F%s</name><dim>2</dim><dimIndex>A-B</dimIndex>'
       '<bitRange>[3:1]</bitRange></field></register><cluster><name>C[%s]</name><dim>2</dim>'
       '<register derivedFrom="A.R"><name>R</name></register></cluster></peripheral>'
       '<peripheral derivedFrom="A"><name>B</name></peripheral></peripherals></device>\n')


def elves():
    seeds = [b"_ZN3dsp6FilterIfLi4EE4stepEf", b"_ZN4core3fmt5write17h0123456789abcdefE",
             b"_RINvNtCs1234_4core3mem4swapFG_RL0_hEuTjB2_EECs5678_3app"]
    source = TESTS / "unit" / "symbols"
    with tempfile.TemporaryDirectory() as folder:
        for version in 3, 5:
            subprocess.run(
                f"arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -O2 -gdwarf-{version} "
                "-ffreestanding -ffunction-sections -fno-exceptions -nostdlib -o seed.elf "
                "-Wl,-n,--gc-sections,--no-warn-rwx-segments,-z,noexecstack "
                "-Wl,--defsym=FLASH_AT=0x08000000,--defsym=FAST_AT=0x20000000".split()
                + ["-T", *(source / name for name in ("link.ld", "startup.S", "program.c",
                                                      "filter.cpp"))], cwd=folder, check=True)
            subprocess.run("arm-none-eabi-objcopy --dump-section .debug_line=lines seed.elf copy"
                           .split(), cwd=folder, check=True)
            seeds += [Path(folder, name).read_bytes() for name in ("seed.elf", "lines")]
    return seeds


def replies():
    word = "00000001"
    remote = ["PacketSize=4000;QStartNoAckMode+", "OK", "O" + b"Open On-Chip Debugger".hex(), "OK",
              word, "T05thread:1;", "0*\"00" + word, word, word, word, "OK", word, "E01"]
    tcl = ["0 Open On-Chip Debugger 0.12.0", "0 1", "0 swd", "0 st-link", "0 1", "0 0x410fc241",
           "0 ", "type target_event halted", "0 0x1 0x2 0x3", "0 0x4 0x5", "0 ", "0 0x22", "0 ",
           "0 0x6", "0 running", "0 0x01000000", "1 Error: no\nError: target", "0 cpu.tpiu",
           "1 enabled", "0 uart", "0 :3344", "0 2000000"]
    return [b"\0" + "".join(f"+${packet}#00" for packet in remote).encode(),
            b"\1" + "".join(reply + "\x1a" for reply in tcl).encode(),
            b"\2\nvalue=1\nvalue=2\nvalue=3\n\f\nvalue=4\nvalue=5\n"]


def memories():
    words = recorder_words()
    ring = (b"swoscope ring 1\0" + pack(RAM + 64, 64, RAM + 48, 0x10802, 8, 0, 0, 0)
            + b"main\0\0\0\0work\0\0\0\0" + pack(*words)).ljust(320, b"\0")
    rtt = (b"SEGGER RTT".ljust(16, b"\0") + pack(2, 0) + pack(0, RAM + 400, 16, 2, 12, 0)
           + pack(RAM, RAM + 64, 256, 32, 0, 0))

    def polls(source):
        return edit(40, 4, pack(0x100 | source)) + END + edit(32, 4, pack(len(words))) + END

    return [ring.ljust(1024, b"\0") + polls(2), (ring + rtt).ljust(1024, b"a") + polls(1)]


def requests():
    views = ["overview?from=100us&to=200cycles", "profile?by=address&limit=1&task=idle",
             "console?port=0&search=H&tail=yes&limit=2", "exceptions?events=&number=15",
             "packets?from-position=4&to-position=0x20", "annotate?function=0x100", "data", "tasks",
             "dwt-counters", "timeline?from=0", "regions"]
    form = '{"settings": {"clock": "8M", "watch": ["a", "b"], "exceptions": "yes"}}'
    return [f"localhost:80 http://localhost:80 {'0123456789abcdef' * 2}\n{view}\n{form}".encode()
            for view in views]


def arguments():
    lines = ["cpu_load < 60%|--json|--clock|8M|-o|x", "--tolerance=5%|--compare|exceptions.*|a!=1",
             "exceptions.SysTick.max_cycles <= 50us|--csv=no|--|functions.'*'.share >= -1e3"]
    return [line.replace("|", "\n").encode() for line in lines]


def perfcount_sessions():
    arm, sh = (f'thread=1\n(currently "{name}")' for name in ("armv7e-m", "sh4"))
    sums, hooks = "sums=1 1 2 3 4 5 1000 3 1 0", 'User command "hook-stop":\necho'
    # CPUID, DEMCR, and DWT_CTRL twice.
    first = [hooks] + [f"\nvalue={word}" for word in (0x410fc241, 0, 1, 1)] + [sums] * 2
    table = "\n1 breakpoint keep y\n2 breakpoint keep n"
    sessions = [
        ['"modes"', '"clock 200M 100M"', '"shw"', '"@mend"'],
        ['"start"', arm, *first, '"@stopped"', arm, sums, '"show"', arm, hooks, sums],
        ['"trigger main a.c:3"', arm, "at address 2", "at address 8", *first[:-1], "number=1",
         "number=2", hooks, table, '"@mend"', table],
        ['"pin serial:x 2M"', arm, *first],
    ] + [[f'"{command}"', sh] + ["\nvalue=8227" * 3] * 6 for command in
         ("show", "mode counter1 0x23 bus", "trigger counter2 on", "start counter2", "reset")]
    return ["\f".join(session).encode() for session in sessions]


def defmt_logs():
    """Format strings, which are numbered from 1, and then frames."""
    return [
        b"{=u8:#x} {=f32} {=bool}\n\n\1\0\7\0\0\x80\x3f\1" + b"\1\7\x7a\0",
        b"{1=str:?} {0=[?]}\nA|B({=i16})\n\n\1\0\2\0\0\0\2\0\0\1\xff\xff\1\0\0\0a",
        b"{0=0..4:b} {0=4..20:a} {1=[u8;3]:cbor} {2=u64:iso8601ms}\n\n\1\0abcd\x82\1\2" + bytes(8),
        b"{=__internal_FormatSequence}\n{=__internal_Debug}{=istr}{=u8:__internal_bitflags_F@a@1}"
        b"\n\n\1\0\2\0a\xff\1\0\1\0\0",
        b"{0}{0}\n{=[?;4000000000]}\n()\n\n" + b"\1\0" * 40 + b"\3\0\2\0\3\0",
    ]


def main(folder):
    shutil.rmtree(folder, ignore_errors=True)
    for target, seeds in {
        "stream": STREAMS,
        "checkpoint": edited_streams(),
        "recording": [bytes([view, 5 * (n % 2)]) + stream for view in range(12)
                      for n, stream in enumerate(edited_streams(), view) if n % 3 == 0],
        "text_import": text_imports(),
        "binary_import": binary_imports(),
        "systemview": [systemview.everything(), systemview.HEADER + systemview.everything(),
                       b"; Offset Core0 0\n; Offset Core1 90\n" + 2 * systemview.everything()],
        "settings": [text.encode() for text in CONFIGS] + [CONFIGS[0].encode("utf-16")],
        "svd": [SVD.encode(), SVD.encode("utf-16")],
        "elf": elves(),
        "defmt": defmt_logs(),
        "replies": replies(),
        "target_memory": memories(),
        "requests": requests(),
        "arguments": arguments(),
        "perfcount": perfcount_sessions(),
    }.items():
        (folder / target).mkdir(parents=True)
        for number, seed in enumerate([*seeds, b""]):
            (folder / target / str(number)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
