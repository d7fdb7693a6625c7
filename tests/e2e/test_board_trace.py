"""The bytes on the virtual board's pin, worked out from the packet formats."""

import pytest

from standalone import (CYCCNT, DWT_COMP0, DWT_CTRL, EXCEPTIONS, FIVE_COUNTERS, ITM_TPR,
                        NO_TIMESTAMPS, TIMESTAMPS, assemble, run_board, trace_setup)

PORTS = "mov r0, #0xE0000000; movs r1, #'A'"  # two cycles
PUT = "strb r1, [r0]"


def pin(folder, code, *flags, extra=(), **setup):
    run = run_board(assemble(folder, code), *flags, writes=[*trace_setup(**setup), *extra])
    return run.pin.hex(" ").upper()


def test_a_stimulus_packet_has_the_port_and_size_of_the_store(tmp_path):
    code = f"{PORTS}; {PUT}; strh r1, [r0, #4]; str r1, [r0, #124]"
    assert pin(tmp_path, code) == "01 41 0A 41 00 FB 41 00 00 00"


@pytest.mark.parametrize("gap, tcr, want", [
    (3, TIMESTAMPS, "01 41 10 01 41 30"),  # at cycles 2 and 6
    (1000, TIMESTAMPS, "01 41 10 01 41 C0 E8 07"),  # 1001 cycles apart
    (639, TIMESTAMPS | 0x300, "01 41 C0 00 01 41 C0 0A"),  # 1, then 10 x 64 + 1
])
def test_timestamps_are_one_cycle_short(tmp_path, gap, tcr, want):
    code = f"{PORTS}; {PUT}; .rept {gap}; nop; .endr; {PUT}"
    assert pin(tmp_path, code, tcr=tcr) == want


def test_a_quiet_link_sends_lone_timestamps_and_syncs(tmp_path):
    assert pin(tmp_path, "wfi", "--cycles", 4_000_001, tcr=TIMESTAMPS) == " ".join(
        ["C0 FF 88 7A"] * 2)
    assert pin(tmp_path, "wfi", "--cycles", 2**24 + 1, tcr=NO_TIMESTAMPS | 4,
               dwt=CYCCNT | 1 << 10) == "00 00 00 00 00 80"


def test_exception_trace(tmp_path):
    assert pin(tmp_path, "svc 0", dwt=EXCEPTIONS) == "0E 0B 10 0E 0B 20 0E 00 30"


def test_postcnt_drives_samples_or_cycle_events(tmp_path):
    every_128 = CYCCNT | 1 << 1 | 1 << 5
    assert pin(tmp_path, "b .", "--cycles", 300, dwt=every_128 | 1 << 12) == " ".join(
        ["17 00 01 00 08"] * 2)
    assert pin(tmp_path, "wfi", "--cycles", 300, dwt=every_128 | 1 << 12) == "15 00 15 00"
    assert pin(tmp_path, "wfi", "--cycles", 300, dwt=every_128 | 1 << 22) == "05 20 05 20"


def test_counters_wrap_at_256_and_keep_the_rest(tmp_path):
    code = "ldr r0, =0xE0001008; movw r2, #401; 1: subs r2, #1; bne 1b; nop; nop; ldr r0, [r0]"
    run = run_board(assemble(tmp_path, code), writes=trace_setup(dwt=FIVE_COUNTERS))
    assert (run.pin.hex(), run.register(0)) == ("0501", 400 - 256)


def test_a_stimulus_write_overtakes_a_wrap_packet(tmp_path):
    code = f"{PORTS}; ldr r2, [sp]; {PUT}"
    assert pin(tmp_path, code, dwt=FIVE_COUNTERS, extra=[(0xE0001014, 255)]) == "01 41 05 08"


def test_a_burst_overflows_unless_the_firmware_polls(tmp_path):
    def burst(poll, *flags):
        code = f"{PORTS}; movs r2, #100; 1: {poll}; str r1, [r0]; subs r2, #1; bne 1b"
        return run_board(assemble(tmp_path, code), *flags, writes=trace_setup(acpr=7))

    lossy = burst("nop")
    assert 0x70 in lossy.pin
    assert lossy.truth["dropped_packets"] == 100 - lossy.pin.count(b"\x03A\0\0\0") > 50
    for whole in burst("ldr r3, [r0]; cmp r3, #0; beq 1b"), burst("nop", "--fifo", 500):
        assert (whole.pin, whole.truth["dropped_packets"]) == (b"\x03A\0\0\0" * 100, 0)


def test_the_pin_sends_ten_bits_a_byte_at_the_prescaled_rate(tmp_path):
    code = f"{PORTS}; 1: ldr r3, [r0]; cmp r3, #0; beq 1b; {PUT}; b 1b"
    run = run_board(assemble(tmp_path, code), "--cycles", 240_000, writes=trace_setup(acpr=23))
    assert 1000 <= len(run.pin) <= 1000 + 20  # the FIFO drains after the run


def test_a_privileged_port_ignores_unprivileged_code(tmp_path):
    code = f"{PORTS}; msr control, r1; isb; {PUT}; strb r1, [r0, #32]"
    assert pin(tmp_path, code, extra=[(ITM_TPR, 1)]) == "41 41"


def test_the_formatter_is_on_after_reset(tmp_path):
    writes = [write for write in trace_setup() if write[0] != 0xE0040304]
    run = run_board(assemble(tmp_path, f"{PORTS}; {PUT}"), writes=writes)
    assert run.pin.hex(" ") == "ff ff ff 7f 03 01 01 41" + " 00" * 11 + " 02"


ACCESSES = "ldr r0, =0x20000010; movs r1, #7; str r1, [r0]; ldrb r1, [r0, #2]; str r1, [r0, #16]"
STORE_PC, WRITTEN, READ = "47 04 01 00 08", "8F 07 00 00 00", "85 00"


@pytest.mark.parametrize("core, registers, want", [
    ("m4", [2, 0x02], f"{WRITTEN} {READ}"),
    ("m4", [2, 0x0F], f"{STORE_PC} {WRITTEN}"),
    ("m4", [2, 0x0C], READ),
    ("m4", [2, 0x21], "4E 10 00 4E 12 00"),
    ("m4", [0, 0x02], WRITTEN),
    ("m33", [0, 0x82C], f"{WRITTEN} {READ}"),
    ("m33", [0, 0x83D], f"{STORE_PC} {WRITTEN}"),
    ("m33", [0, 0x825], "45 01"),
    ("m33", [0, 0x05, 0, 0x20000020, 0, 0x37], "5E 10 00 5E 20 00"),
    ("m33", [0, 0x0D], ""),  # the Armv7-M encoding of a write watch
])
def test_comparators(tmp_path, core, registers, want):
    extra = [(DWT_COMP0 + 4 * i, value) for i, value in enumerate([0x20000010, *registers])]
    assert pin(tmp_path, ACCESSES, "--core", core, extra=extra) == want


def test_a_watch_set_by_running_firmware_sees_code_that_has_already_run(tmp_path):
    code = f"""ldr r0, =0x20000010; movs r1, #7; bl 1f
               store {DWT_COMP0}, 0x20000010; store {DWT_COMP0 + 8}, 2; bl 1f; bkpt
               1: cmp r0, r0; ite eq; ldreq r2, [r0]; movne r2, #0; str r1, [r0]; bx lr"""
    assert pin(tmp_path, code) == f"87 07 00 00 00 {WRITTEN}"


def test_the_m7_ignores_firmware_until_unlocked(tmp_path):
    def dwt_ctrl_after(unlock):
        code = f"store 0xE000EDFC, 1 << 24; {unlock}; store {DWT_CTRL}, 1; ldr r0, [r6]"
        return run_board(assemble(tmp_path, code), "--core", "m7").register(0)

    assert dwt_ctrl_after("store 0xE0000FB0, 0xC5ACCE55") == 0x40000000
    assert dwt_ctrl_after("store 0xE0001FB0, 0xC5ACCE55") == 0x40000001


@pytest.mark.parametrize("flags, ctrl", [
    (["--no-trace-packets"], 0x48020001),
    (["--no-cycle-counter"], 0x42030000),
    (["--no-profiling-counters", "--comparators", 1], 0x11010001),
    (["--core", "m0+"], 0x20000000),
])
def test_a_dwt_that_lacks_something_says_so(tmp_path, flags, ctrl):
    elf = assemble(tmp_path, f"ldr r0, ={DWT_CTRL}; ldr r0, [r0]", core="m0plus")
    assert run_board(elf, *flags, writes=trace_setup(dwt=0x30001)).register(0) == ctrl


H7_SWO = [(0x5C001004, 7 << 20), (0x5C003FB0, 0xC5ACCE55), (0x5C0030F0, 2)]


@pytest.mark.parametrize("device, steps", [
    ("STM32F103C8", [(0xE0042004, 0x20)]),
    ("stm32g474re", [(0xE0042004, 0x20)]),
    ("STM32U575", [(0xE0044004, 0x30)]),
    ("STM32H563", [(0x44024004, 0x30)]),
    ("STM32H743ZI", [*H7_SWO, (0x5C004FB0, 0xC5ACCE55), (0x5C004000, 1)]),
    ("nRF52840", [(0x4000055C, 1 << 16)]),
])
def test_a_part_is_silent_until_its_vendors_last_step(tmp_path, device, steps):
    elf = assemble(tmp_path, f"{PORTS}; {PUT}")
    for done, want in (steps[:-1], b""), (steps, b"\x01A"):
        assert run_board(elf, "--device", device, writes=[*trace_setup(), *done]).pin == want


@pytest.mark.parametrize("device, dbgmcu_cr, cyccnt_sleeps, cpi_sleeps", [
    ("STM32F407", 0, False, False), ("STM32F407", 1, True, False), ("STM32F103", 1, True, True)])
def test_what_counts_in_sleep(tmp_path, device, dbgmcu_cr, cyccnt_sleeps, cpi_sleeps):
    code = f"""cpsid i; store 0xE000E014, 199; store 0xE000E010, 7; wfi
               ldr r0, ={DWT_CTRL}; ldr r1, [r0, #8]; ldr r2, [r0, #16]; ldr r0, [r0, #4]"""
    writes = [*trace_setup(dwt=CYCCNT | FIVE_COUNTERS), (0xE0042004, dbgmcu_cr)]
    run = run_board(assemble(tmp_path, code), "--device", device, writes=writes)
    asleep = run.register(2)
    assert asleep == run.truth["sleep"] > 190
    assert run.register(0) == run.truth["cycles"] - 2 - (0 if cyccnt_sleeps else asleep)
    assert run.register(1) == (asleep if cpi_sleeps else 0)
