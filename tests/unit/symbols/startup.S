/* A vector table, and functions as hand-written assembly leaves them. */
    .syntax unified
    .thumb
    .section .isr_vector, "a"
    .word 0x20002000, Reset_Handler
    .rept 13
    .word Default_Handler
    .endr
    .word SysTick_Handler
    .word ADC_IRQHandler, CAN_IRQHandler, TIM2_IRQHandler, usart1_isr, EXTI0, 0, ADC_IRQHandler

    .section .text.startup_code, "ax"
    .global Reset_Handler, Default_Handler, untyped
    .thumb_func
Reset_Handler:
    ldr r0, =0x12345678
    bl untyped
local_label:
    bl main
    b local_label
    .ltorg

untyped:
    bx lr

    .thumb_func
Default_Handler:
    b Default_Handler
    .size Default_Handler, . - Default_Handler

    .weak ADC_IRQHandler, CAN_IRQHandler
    .thumb_set ADC_IRQHandler, Default_Handler
    .thumb_set CAN_IRQHandler, Default_Handler
