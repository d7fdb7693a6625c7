/* A compilation unit with lines and no DW_AT_low_pc or DW_AT_ranges, which DWARF allows. */
    .syntax unified
    .thumb
    .file 1 "unplaced.c"
    .text
    .global f
    .thumb_func
f:
    .loc 1 41
    nop
    .loc 1 42
    bx lr
    .size f, . - f

    .section .debug_abbrev
    .byte 1, 0x11, 0       /* DW_TAG_compile_unit, no children */
    .byte 0x10, 0x17, 0, 0 /* DW_AT_stmt_list, DW_FORM_sec_offset */
    .byte 0
    .section .debug_info
    .word 12               /* length */
    .short 4               /* version */
    .word 0                /* abbreviations */
    .byte 4                /* address size */
    .byte 1
    .word 0
