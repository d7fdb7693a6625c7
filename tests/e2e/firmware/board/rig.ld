/* The test passes --defsym=CODE=... and --defsym=DATA=... */
ENTRY(reset)
SECTIONS
{
    .text CODE : { KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) . = ALIGN(4); }
    .ARM.exidx : { *(.ARM.exidx*) }
    .data DATA + 0x100 : AT(ADDR(.ARM.exidx) + SIZEOF(.ARM.exidx)) {
        data_start = .;
        *(.ram_code .data .data.*)
        . = ALIGN(4);
        data_end = .;
    }
    data_in_flash = LOADADDR(.data);
    .bss (NOLOAD) : { *(.bss .bss.*) }
    stack_top = DATA + 0x4000;
}
