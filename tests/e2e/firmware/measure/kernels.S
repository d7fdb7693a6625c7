/* Code whose instructions can be counted by reading it. */
        .syntax unified
        .thumb

        .macro function name
        .global \name
        .type \name, %function
        .thumb_func
\name:
        .endm

/* work(laps) is 8 x laps + 2 instructions. */
        .text
        function work
        ldr     r1, =cell
        .global work_lap, work_done
work_lap:
        ldr     r2, [r1]
        adds    r2, #1
        cmp     r2, #0
#if __ARM_ARCH_ISA_THUMB >= 2
        it      eq
        moveq   r2, #1
#else
        nop
        nop
#endif
        str     r2, [r1]
        subs    r0, #1
        bne     work_lap
work_done:
        bx      lr
        .ltorg
        .size work, . - work

/* descend(depth) is 5 x depth - 1 instructions, and 2 fewer between its labels. */
        function descend
        push    {r4, lr}
        .global descend_start, descend_stop
descend_start:
        subs    r0, #1
        beq     descend_stop
        bl      descend
descend_stop:
        pop     {r4, pc}
        .size descend, . - descend

/* Two instructions, and the one of the handler that wakes it. */
        function nap
        wfi
        bx      lr
        .size nap, . - nap

        function SysTick_Handler
        bx      lr
        .size SysTick_Handler, . - SysTick_Handler

        function unused
        bx      lr
        .size unused, . - unused

/* Three instructions, run from RAM. */
        .data
        .align 2
        function in_ram
        nop
        nop
        bx      lr
        .size in_ram, . - in_ram

        .align 2
cell:   .word 0
