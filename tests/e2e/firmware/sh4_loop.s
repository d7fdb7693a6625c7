! An SH-4 program whose counts follow from reading it. LAPS is given to the assembler.
! One lap is ten instructions: a cacheable read and write, an uncached read, an on-chip I/O read,
! a call, a floating-point add, and a branch that is taken on every lap but the last.
        .text
        .global _start
_start: mov.l   status, r0
        ldc     r0, sr
        mov.l   vectors, r0
        ldc     r0, vbr
        mov.l   cached, r8
        mov.l   uncached, r9
        mov.l   tra, r10
again:  mov.l   laps, r5
start:  mov     r5, r4
lap:    mov.l   @r8, r0
        mov.l   r0, @r8
        mov.l   @r9, r0
        mov.l   @r10, r0
call:   bsr     leaf
        nop
back:   dt      r4
        bf      lap
stop:   trapa   #1
done:   bra     again
        nop

leaf:   rts
        fadd    fr0, fr1

trap:   rte
        nop

        .align  2
status:   .long 0x400000f0      ! privileged, with interrupts masked and exceptions allowed
vectors:  .long trap - 0x100
cached:   .long 0x8c900000
uncached: .long 0xac900000
tra:      .long 0xff000020
laps:     .long LAPS
