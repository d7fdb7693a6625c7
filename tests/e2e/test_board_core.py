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
    ("b 1f; nop; 1:", [], dict(cycles=3, instructions=1, cpi=2)),
    ("b 1f; nop; 1:", ["--wait-states", 5], dict(cycles=8, instructions=1, cpi=7)),
    ("ldr r0, =0x12345678", ["--wait-states", 5], dict(cycles=7, instructions=1, lsu=6)),
    ("ldr r0, [sp]; ldr r1, [sp]; str r0, [sp]", [], dict(cycles=4, instructions=3, lsu=1)),
    ("push {r0-r3}; ldrd r0, r1, [sp]", [], dict(cycles=8, instructions=2, lsu=6)),
    ("cmp r0, r0; itee ne; movne r0, #1; moveq r0, #2; moveq r1, #3", [],
     dict(cycles=4, instructions=5, fold=1)),
    ("cmp.w r0, r0; it ne; movne r0, #1", [], dict(cycles=3, instructions=3)),
    ("movs r0, #1; mvn r1, #0; udiv r2, r1, r0", [], dict(cycles=14, instructions=3, cpi=11)),
    ("movs r0, #1; mvn r1, #0; udiv r2, r0, r1", [], dict(cycles=4, instructions=3, cpi=1)),
    ("vdiv.f32 s0, s0, s1; vmla.f32 s0, s0, s1; vadd.f32 s0, s0, s1", [],
     dict(cycles=18, instructions=3, cpi=15)),
    ("mla r0, r0, r0, r0", ["--core", "m3"], dict(cycles=2, instructions=1, cpi=1)),
    ("movs r0, #1; movs r1, #1; movs r2, #1; movs r3, #1", ["--core", "m7"],
     dict(cycles=2, instructions=4, fold=2)),
    ("svc 0", [], dict(cycles=24, instructions=2, exc=22)),
])
def test_cycles_follow_the_timing_tables(tmp_path, code, flags, want):
    assert counts(run_board(assemble(tmp_path, code), *flags)) == want


def test_a_tail_chain_takes_six_cycles(tmp_path):
    run = run_board(assemble(tmp_path, "store 0xE000ED04, 0x14000000; nop"))
    assert [(e["event"], e["number"]) for e in run.events[:5]] == [
        ("enter", 14), ("exit", 14), ("enter", 15), ("exit", 15), ("return", 0)]
    assert run.truth["exc"] == 12 + 6 + 10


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
