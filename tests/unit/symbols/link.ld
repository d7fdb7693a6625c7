/* The test gives FLASH_AT and FAST_AT, to put flash or RAM code at address 0. */
ENTRY(Reset_Handler)
SECTIONS
{
    .isr_vector FLASH_AT : { KEEP(*(.isr_vector)) }
    .text : { *(.text*) *(.rodata*) }
    flash_end = ALIGN(4);
    .fast FAST_AT : AT(flash_end) { *(.fast*) }
    .data 0x20001000 : AT(flash_end + 0x100) { *(.data*) }
    .bss : { *(.bss*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
