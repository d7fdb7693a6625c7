/* "Did moving it to RAM help?" Every 2,200 cycles a handler runs with 330 load/store stalls, 44
 * folded instructions and 110 taken branches. From flash with 3 wait states the branches stall for
 * 440 cycles, and from core-coupled RAM (-DIN_RAM) for 110. The time left over goes to code that
 * never stalls. */
        .syntax unified
        .thumb

        .section .isr_vector, "a"
        .word   0x20020000, Reset_Handler
        .space  13 * 4
        .word   SysTick_Handler

        .text
        .global Reset_Handler
        .type   Reset_Handler, %function
Reset_Handler:
        mov     r0, #0xE000E000
        movw    r1, #2199
        str     r1, [r0, #0x14]         /* SYST_RVR */
        movs    r1, #7
        str     r1, [r0, #0x10]         /* SYST_CSR */
        mov     r1, #1 << 26
        str     r1, [r0, #0xD04]        /* ICSR: the first run starts now */
        ldr     pc, =background
        .ltorg
        .size   Reset_Handler, . - Reset_Handler

#ifdef IN_RAM
        .section .ram_code, "ax"
#endif
        .type   SysTick_Handler, %function
SysTick_Handler:
        .rept   82
        ldm     sp, {r0-r3}
        .endr
        ldm     sp, {r0, r1}
        .rept   44
        cmp     r0, r0
        it      eq
        moveq   r1, r0
        .endr
        movs    r0, #111
1:      subs    r0, #1
        bne     1b
        bx      lr
        .size   SysTick_Handler, . - SysTick_Handler

        .section .ram_code, "ax"
        .type   background, %function
background:
        .rept   60000
        adds    r4, #1
        .endr
        b.w     background
        .size   background, . - background
