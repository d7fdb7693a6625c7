"""`stat` attaches to an STM32 that sleeps, and whose flash therefore reads as zero."""

from harness import run_json
from standalone import assemble
from virtual import VirtualBoard


def test_the_right_elf_is_not_refused(tmp_path):
    elf = assemble(tmp_path, """
        store 0xE000E014, 160000; store 0xE000E010, 7
        1: wfi; bl tick; b 1b
        .type tick, %function
        tick: nop; nop; bx lr
        .size tick, . - tick""")
    with VirtualBoard(elf, "stlink", device="STM32F407VG") as board:
        result = run_json("stat", "--probe", "stlink", "--elf", elf, "--clock", "16M",
                          "--function", "tick", env=board.environment)
    assert result["instructions"]["value"] == 3
