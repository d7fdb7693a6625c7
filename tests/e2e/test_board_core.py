"""The virtual board's core, against QEMU and against the cycle tables in Arm's manuals."""

import re
import subprocess

import pytest

from standalone import assemble, compile_program, run_board

# For each core: QEMU's machine, and where that has code and data.
MACHINES = {
    "m0plus": ("microbit", 0, 0x20000000),
    "m3": ("mps2-an385", 0, 0x20000000),
    "m4": ("mps2-an386", 0, 0x20000000),
    "m7": ("mps2-an500", 0, 0x20000000),
    "m33": ("mps2-an505", 0x10000000, 0x38000000),
}


def run_on_both(folder, name, core):
    """Returns the board's run, QEMU's result, and the address of each instruction QEMU began."""
    machine, code, data = MACHINES[core]
    elf, log = compile_program(folder, name, core, code, data), folder / "qemu.log"
    done = subprocess.run(
        ["qemu-system-arm", "-M", machine, "-display", "none", "-serial", "none", "-monitor",
         "none", "-nic", "none", "-semihosting-config", "enable=on,userspace=on", "-singlestep",
         "-d", "exec,nochain", "-D", log, "-kernel", elf],
        capture_output=True, text=True, timeout=120, check=True)
    begun = []
    for line in log.read_text().splitlines():
        if line.startswith("Trace"):
            begun.append(int(line.split("/")[1], 16))
        elif line.startswith("Stopped execution"):  # an interrupt came first
            begun.pop()
    result = re.search(r"[0-9a-f]{8}$", done.stderr)[0]
    return run_board(elf, "--core", core, "--cycles", 1_000_000), int(result, 16), begun


@pytest.mark.parametrize("name, core", [
    *(("compute", core) for core in MACHINES),
    *(("nesting", core) for core in ("m0plus", "m3", "m33")),
    *(("switching", core) for core in ("m3", "m4", "m7", "m33")),
])
def test_results_and_instruction_counts_equal_qemus(tmp_path, name, core):
    run, result, begun = run_on_both(tmp_path, name, core)
    assert run.truth["state"] == "halted" and not run.stderr
    assert run.register(4) == result
    assert run.truth["instructions"] == begun.index(run.truth["pc"]) > 200


@pytest.mark.parametrize("core", MACHINES)
def test_interrupts_change_no_result(tmp_path, core):
    elf = compile_program(tmp_path, "compute", core)
    quiet = run_board(elf, "--core", core)
    handler = run_board(elf, "--core", core, "--cycles", 20_000,
                        writes=[(0xE000E014, 4000), (0xE000E010, 7)]).truth["exceptions"][0]
    period = handler["max_cycles"] * 5 // 4 + 40  # leaves a few instructions between interrupts
    busy = run_board(elf, "--core", core, "--cycles", 20_000_000,
                     writes=[(0xE000E014, period), (0xE000E010, 7)])
    assert busy.truth["state"] == "halted" and busy.truth["exceptions"][0]["enters"] > 50
    assert busy.register(4) == quiet.register(4)


def test_faults_report_what_qemus_do(tmp_path):
    run, result, _ = run_on_both(tmp_path, "faults", "m4")
    assert run.register(4) == result
    assert {e["number"]: e["enters"] for e in run.truth["exceptions"]} == {3: 5, 4: 1, 5: 2, 6: 3}


def counts(run):
    names = ("cycles", "instructions", "cpi", "exc", "lsu", "fold")
    return {name: run.truth[name] for name in names if run.truth[name]}


@pytest.mark.parametrize("code, flags, want", [
    ("movs r0, #1; muls r0, r0", [], dict(cycles=2, instructions=2)),
    ("b 1f; nop; 1:", [], dict(cycles=2, instructions=1, cpi=1)),
    ("b 1f; nop; 1:", ["--wait-states", 5], dict(cycles=7, instructions=1, cpi=6)),
    ("ldr r0, =0x12345678", ["--wait-states", 5], dict(cycles=7, instructions=1, lsu=6)),
    ("ldr r0, [sp]; ldr r1, [sp]; str r0, [sp]", [], dict(cycles=3, instructions=3)),
    ("push {r0-r3}; ldrd r0, r1, [sp]", [], dict(cycles=8, instructions=2, lsu=6)),
    ("cmp r0, r0; itee ne; movne r0, #1; moveq r0, #2; moveq r1, #3", [],
     dict(cycles=4, instructions=5, fold=1)),
    ("cmp.w r0, r0; it ne; movne r0, #1", [], dict(cycles=3, instructions=3)),
    ("movs r0, #1; mvn r1, #0; udiv r2, r1, r0", [], dict(cycles=14, instructions=3, cpi=11)),
    ("movs r0, #1; mvn r1, #0; udiv r2, r0, r1", [], dict(cycles=5, instructions=3, cpi=2)),
    ("vdiv.f32 s0, s0, s1; vmla.f32 s0, s0, s1; vadd.f32 s0, s0, s1", [],
     dict(cycles=18, instructions=3, cpi=15)),
    ("mla r0, r0, r0, r0", ["--core", "m3"], dict(cycles=2, instructions=1, cpi=1)),
    ("movs r0, #1; movs r1, #1; movs r2, #1; movs r3, #1", ["--core", "m7"],
     dict(cycles=2, instructions=4, fold=2)),
    ("svc 0", [], dict(cycles=22, instructions=2, exc=20)),
])
def test_cycles_follow_the_timing_tables(tmp_path, code, flags, want):
    assert counts(run_board(assemble(tmp_path, code), *flags)) == want


# What an STM32F100 counted between two loads from the DWT, the second of which is included:
# cycles, CPI and LSU. r0 is the DWT, r1 and r2 point to RAM, r3 is 0, and r4 is 1.
@pytest.mark.parametrize("code, want", [
    ("add.w r6, r6; add.w r5, r1, r3; ldr.w r7, [r5, r3]; add.w r6, r6", (8, 1, 2)),
    ("add.w r6, r6; adds r5, r1, r3; ldr r5, [r2, r3]; add.w r6, r6", (7, 0, 2)),
    ("ldr r5, [r1]; ldr r5, [r1, #4]", (5, 0, 2)),
    ("ldr.w r7, [r1, #4]!; ldr.w r8, [r1, #4]!", (6, 0, 3)),
    ("ldr.w r7, [r1, #4]!; nop", (4, 0, 1)),
    ("add.w r6, r6, #1; mov r5, r3; str r3, [r1]; add.w r6, r6, #1", (6, 0, 1)),
    ("str.w r7, [r1, #4]!; str.w r8, [r1, #4]!; str.w r9, [r1, #4]!", (8, 2, 2)),
    ("str.w r5, [r1, #2]", (5, 0, 3)),
    ("add.w r5, r1, #0; ldm.w r5, {r6, r7}", (7, 1, 3)),
    ("ldrd r5, r6, [r1]; ldrd r5, r6, [r1]", (8, 0, 5)),
    ("b 1f; .balign 4; 1:", (4, 1, 1)),
    ("cbz r3, 1f; .balign 4; 1:", (5, 2, 1)),
    ("adds.w r7, r4, r3; cbnz r7, 1f; .balign 4; nop; 1:", (7, 3, 1)),
])
def test_cycles_equal_a_real_cortex_m3s(tmp_path, code, want):
    got = []
    for offset in 4, 8, 20:
        elf = assemble(tmp_path, f"""
            ldr r0, =0xE0001000; ldr r1, =0x20000100; mov r2, r1; movs r3, #0; movs r4, #1
            .balign 4; isb; ldr.w r10, [r0, #{offset}]; {code}; ldr.w r11, [r0, #{offset}]""")
        run = run_board(elf, "--core", "m3", writes=[(0xE000EDFC, 1 << 24), (0xE0001000, 0x3E0001)])
        got.append(run.register(11) - run.register(10))
    assert tuple(got) == want


# As an STM32F100 took them.
@pytest.mark.parametrize("instruction, first, second, cycles", [
    ("udiv r2,", 0, 2, 2), ("udiv r2,", 2, 2, 5), ("udiv r2,", 0x1000, 1, 8),
    ("udiv r2,", 0xCE1AC140, 0x62F, 10), ("sdiv r2,", 0xFFFF0000, 1, 9),
    ("sdiv r2,", 0x80000000, 0xF1614C6C, 5), ("smull r2, r3,", 0x2DA0, 0x480, 3),
    ("smull r2, r3,", 0x402DF0A0, 0x480, 4), ("umull r2, r3,", 0xA942F28C, 0x977E0B46, 5),
    ("smlal r2, r3,", 0x80000060, 0x0E000000, 7),
])
def test_operands_decide_how_long_an_m3_multiplies_and_divides(tmp_path, instruction, first, second,
                                                               cycles):
    code = "; ".join(f"movw r{n}, #{value & 0xFFFF}; movt r{n}, #{value >> 16}"
                     for n, value in enumerate((first, second)))
    run = run_board(assemble(tmp_path, f"{code}; {instruction} r0, r1"), "--core", "m3")
    assert run.truth["cycles"] == 4 + cycles


def test_a_tail_chain_takes_six_cycles(tmp_path):
    run = run_board(assemble(tmp_path, "store 0xE000ED04, 0x14000000; nop"))
    assert [(e["event"], e["number"]) for e in run.events[:5]] == [
        ("enter", 14), ("exit", 14), ("enter", 15), ("exit", 15), ("return", 0)]
    assert run.truth["exc"] == 11 + 6 + 9


@pytest.mark.parametrize("start, number, period", [
    ("store 0xE000E014, 999; store 0xE000E010, 7", 15, 1000),
    ("store 0xE000E014, 99; store 0xE000E010, 3", 15, 800),
    ("store 0xE000E100, 1 << 28; store 0x40000028, 2; store 0x4000002C, 499;"
     "store 0x4000000C, 1; store 0x40000000, 1", 44, 1500),
])
@pytest.mark.parametrize("wait", ["wfi", "wfe"])
def test_timers_wake_the_core_at_their_period(tmp_path, start, number, period, wait):
    run = run_board(assemble(tmp_path, f"{start}; 1: {wait}; b 1b"), "--cycles", 10 * period + 99)
    enters = [e["cycle"] for e in run.events if (e["event"], e["number"]) == ("enter", number)]
    assert [b - a for a, b in zip(enters, enters[1:])] == [period] * 9
    assert run.truth["sleep"] > 0.9 * run.truth["cycles"]


def test_a_masked_interrupt_ends_wfi_but_is_not_taken(tmp_path):
    run = run_board(assemble(tmp_path, "cpsid i; store 0xE000E014, 999; store 0xE000E010, 7; wfi"))
    assert run.truth["state"] == "halted" and run.truth["exceptions"] == []
    assert 990 < run.truth["sleep"] <= 1000


def test_firmware_can_reset_the_core_and_ram_survives(tmp_path):
    run = run_board(assemble(tmp_path, """
        ldr r1, =0x20000000; ldr r0, [r1]; adds r0, #1; str r0, [r1]; cmp r0, #3; beq 1f
        store 0xE000ED0C, 0x05FA0004; b .
        1: ldr r1, =0x40013800; str r0, [r1]; ldr r1, [r1]"""))
    assert (run.truth["resets"], run.register(0), run.register(1)) == (2, 3, 0)


def test_rewritten_code_is_charged_as_what_it_now_is(tmp_path):
    call = "ldr r5, =0x20000001; blx r5"
    nop_then_return, load_then_return = 0x4770BF00, 0x47709800
    run = run_board(assemble(tmp_path, f"store 0x20000000, {nop_then_return}; {call};"
                                       f"store 0x20000000, {load_then_return}; {call}"))
    ram, = (f for f in run.truth["functions"] if f["name"] == "(unknown)")
    assert (ram["instructions"], ram["lsu"]) == (4, 1)


def test_functions_add_up_and_runs_repeat(tmp_path):
    elf = compile_program(tmp_path, "compute")
    run = run_board(elf)
    assert sum(f["cycles"] for f in run.truth["functions"]) == run.truth["cycles"]
    names = {function["name"].split(".")[0] for function in run.truth["functions"]}
    assert {"sort", "floating", "program"} <= names
    assert run_board(elf) == run
