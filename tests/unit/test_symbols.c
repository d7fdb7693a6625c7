/* Functions, lines and instructions, against what binutils says of the same ELF. */
#include "symbols/disassembly.h"
#include "symbols_fixture.h"

static const char *const compiled[] = {
    "main",  "from_ram",        "SysTick_Handler", "run_filter",
    "EXTI0", "TIM2_IRQHandler", "usart1_isr",      "Fir<float, 8>::step"};

/* Every instruction of a function, as "function file:line" for each frame. */
static void describe_frames(struct swo_symbols *symbols, const char *name, struct swo_buffer *out,
                            struct swo_buffer *addresses)
{
    const struct swo_function *function = named(symbols, name);
    for (uint32_t at = function->address; at < function->address + function->size; at += 2) {
        struct swo_frame frames[SWO_FRAME_LIMIT];
        if (swo_symbols_fit(symbols, at) != SWO_FITS)
            continue;
        swo_buffer_printf(addresses, " %x", at);
        for (size_t i = 0, count = swo_symbols_frames_at(symbols, at, frames); i < count; i++)
            swo_buffer_printf(out, "%s\n%s:%u\n", frames[i].function,
                              frames[i].file ? frames[i].file : "??", frames[i].line);
    }
}

/* `reference` holds the same code, at addresses where addr2line is not misled. */
static void assert_frames_match(const char *elf, const char *reference)
{
    struct swo_symbols *symbols = open_elf(elf), *other = open_elf(reference);
    struct swo_buffer got = {0}, addresses = {0}, unused = {0};
    for (size_t i = 0; i < SWO_COUNT(compiled); i++) {
        describe_frames(symbols, compiled[i], &got, &unused);
        describe_frames(other, compiled[i], &unused, &addresses);
    }
    assert_contains(swo_buffer_text(&got), "square\n");
    assert_string_equal(
        swo_buffer_text(&got),
        shell("arm-none-eabi-addr2line -fiCe %s %s | sed 's/ (discr.*//; s/:?$/:0/'", reference,
              swo_buffer_text(&addresses)));
    swo_buffer_free(&got);
    swo_buffer_free(&addresses);
    swo_buffer_free(&unused);
    swo_symbols_close(symbols);
    swo_symbols_close(other);
}

static void assert_frames_match_in_every_layout(void)
{
    link_as("high.elf", USUAL_LAYOUT);
    assert_frames_match("high.elf", "high.elf");
    link_as("flash_at_0.elf", "--defsym FLASH_AT=0 --defsym FAST_AT=0x200000");
    assert_frames_match("flash_at_0.elf", "high.elf");
    link_as("code_at_0.elf", "--defsym FLASH_AT=0x08000000 --defsym FAST_AT=0");
    assert_frames_match("code_at_0.elf", "high.elf");
}

TEST(lines_and_inlined_calls_match_addr2line_despite_discarded_functions)
{
    static const char *const versions[] = {"-gdwarf-5", "-gdwarf-4", "-gdwarf-2"};
    for (size_t i = 0; i < SWO_COUNT(versions); i++) {
        compile(GCC, versions[i]);
        assert_frames_match_in_every_layout();
    }
}

TEST(clang_needs_no_address_ranges_section)
{
    compile(CLANG, "-gdwarf-4");
    shell("arm-none-eabi-objcopy -R .debug_aranges startup.o");
    assert_frames_match_in_every_layout();
    assert_null(strstr(shell("arm-none-eabi-readelf -SW high.elf"), "aranges"));
}

TEST(compressed_debug_sections_are_read)
{
    shell("arm-none-eabi-objcopy --compress-debug-sections usual.elf small.elf");
    assert_frames_match("small.elf", "usual.elf");
}

TEST(functions_match_nm)
{
    struct swo_symbols *symbols = open_elf("usual.elf");
    size_t count = 0;
    char *lines = shell("arm-none-eabi-nm -SC usual.elf | grep -E '^.{17} [TW]' | grep -v _IRQH");
    for (char *line; (line = strsep(&lines, "\n")) && *line; count++) {
        uint32_t address = strtoul(line, NULL, 16), size = strtoul(line + 9, NULL, 16);
        const struct swo_function *function = swo_symbols_function_at(symbols, address);
        assert_non_null(function);
        assert_string_equal(function->name, line + 20);
        assert_int_equal(function->size, size);
        assert_ptr_equal(swo_symbols_function_at(symbols, address + size - 1), function);
        assert_ptr_not_equal(swo_symbols_function_at(symbols, address + size), function);
        assert_int_equal(function->in_ram, !strcmp(function->name, "from_ram"));
    }
    assert_true(count >= 10);
    swo_symbols_close(symbols);
}

TEST(assembly_needs_no_sizes_and_aliases_give_way)
{
    struct swo_symbols *symbols = open_elf("usual.elf");
    const struct swo_function *reset = named(symbols, "Reset_Handler");
    uint32_t label;
    assert_int_equal(reset->size, 2 + 4 + 4 + 2 + 4);
    assert_int_equal(swo_symbols_locate(symbols, "local_label", &label, NULL), SWO_OK);
    assert_int_equal(label, reset->address + 6);
    assert_ptr_equal(swo_symbols_function_at(symbols, label), reset);
    assert_int_equal(named(symbols, "untyped")->size, 2);
    assert_string_equal(named(symbols, "ADC_IRQHandler")->name, "Default_Handler");
    swo_symbols_close(symbols);
}

static struct swo_symbols *absolute_symbols(const char *first, const char *second)
{
    shell("printf '%%s\\n' '.macro function name, at, size' '.global \\name' "
          "'.type \\name, %%function' '.set \\name, \\at' '.size \\name, \\size' .endm "
          "'function \"%s\", 0x08000101, 16' 'function \"%s\", 0x08000111, 4' | "
          "arm-none-eabi-as -o bare.o && arm-none-eabi-ld -e 0 bare.o -o bare.elf",
          first, second);
    return open_elf("bare.elf");
}

TEST(absolute_symbols_need_no_code)
{
    struct swo_symbols *symbols = absolute_symbols("f", "g");
    struct swo_frame frames[SWO_FRAME_LIMIT];
    assert_string_equal(swo_symbols_function_at(symbols, 0x08000100)->name, "f");
    assert_string_equal(swo_symbols_function_at(symbols, 0x08000110)->name, "g");
    assert_null(swo_symbols_function_at(symbols, 0x08000114));
    assert_int_equal(swo_symbols_frames_at(symbols, 0x08000102, frames), 1);
    assert_null(frames[0].file);
    assert_int_equal(swo_symbols_fit(symbols, 0x08000102), SWO_FITS);
    assert_int_equal(swo_symbols_fit(symbols, 0x08000114), SWO_OUTSIDE_CODE);
    assert_contains(swo_symbols_shortcoming(symbols), "-g");
    swo_symbols_close(symbols);
}

TEST(names_are_demangled_without_hashes)
{
    static const char *const cases[][2] = {
        {"_ZN3FirIfLi8EE4stepEf", "Fir<float, 8>::step(float)"},
        {"_ZN3app5motor4tick17h0123456789abcdefE", "app::motor::tick"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
        {"_RNvNtCsDG12_3pac6SYSCFG9IWDGEN_JZ", "pac::SYSCFG::IWDGEN_JZ"},
        {"_RINvC1a1fFG0_RL1_hEuE", "a::f::<for<'a, 'b> fn(&'a u8)>"},
        /* It binds 62^10 lifetimes, in a part that is not printed. */
        {"_RNvC1a1fINvC1a1fFGZZZZZZZZZZ_EuE", "_RNvC1a1fINvC1a1fFGZZZZZZZZZZ_EuE"},
        {"_Znot_mangled", "_Znot_mangled"},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_symbols *symbols = absolute_symbols(cases[i][0], "g");
        assert_string_equal(swo_symbols_function_at(symbols, 0x08000100)->name, cases[i][1]);
        swo_symbols_close(symbols);
    }
}

TEST(a_name_that_doubles_thirty_times_stays_mangled)
{
    struct swo_buffer name = {0};
    swo_buffer_printf(&name, "_Z1f1AIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRST"; *digit; digit++)
        swo_buffer_printf(&name, "S_IS%c_S%c_E", *digit, *digit);
    struct swo_symbols *symbols = absolute_symbols(swo_buffer_text(&name), "g");
    assert_string_equal(swo_symbols_function_at(symbols, 0x08000100)->name, swo_buffer_text(&name));
    swo_symbols_close(symbols);
    swo_buffer_free(&name);
}

TEST(names_and_lines_are_located)
{
    struct swo_symbols *symbols = open_elf("usual.elf");
    struct swo_error err;
    uint32_t address;
    assert_ptr_equal(named(symbols, "_ZN3FirIfLi8EE4stepEf"), named(symbols, "step"));
    assert_string_equal(named(symbols, "dsp::scale(int)")->linkage, "_ZN3dsp5scaleEi");
    assert_int_equal(swo_symbols_locate(symbols, "dsp::scale", &address, &err), SWO_BAD_INPUT);
    assert_contains(err.message, "dsp::scale(float)");
    assert_contains(err.message, "dsp::scale(int)");
    assert_int_equal(swo_symbols_locate(symbols, "form_ram", &address, &err), SWO_BAD_INPUT);
    assert_contains(err.hint, "'from_ram'");
    assert_int_equal(swo_symbols_locate(NULL, "0x08000101", &address, &err), SWO_OK);
    assert_int_equal(address, 0x08000100);

    char line[64];
    snprintf(line, sizeof line, "program.c:%ld",
             strtol(shell("grep -n 'located line' \"$S\"/program.c"), NULL, 10));
    assert_int_equal(swo_symbols_locate(symbols, line, &address, &err), SWO_OK);
    assert_int_equal(address, named(symbols, "SysTick_Handler")->address);
    assert_int_equal(swo_symbols_locate(symbols, line + 1, &address, &err), SWO_BAD_INPUT);
    snprintf(line, sizeof line, "symbols/program.c:%ld",
             strtol(shell("grep -n 'x . x' \"$S\"/program.c"), NULL, 10));
    assert_int_equal(swo_symbols_locate(symbols, line, &address, &err), SWO_BAD_INPUT);
    assert_contains(err.message, "in from_ram");
    swo_symbols_close(symbols);
}

TEST(instruction_boundaries_match_objdump)
{
    struct swo_symbols *symbols = open_elf("usual.elf");
    struct swo_buffer got = {0};
    for (uint32_t at = 0x08000000; at < 0x08001000; at += 2)
        if (swo_symbols_fit(symbols, at) == SWO_FITS)
            swo_buffer_printf(&got, " %x\n", at);
    assert_string_equal(swo_buffer_text(&got),
                        shell("arm-none-eabi-objdump -dzj .text usual.elf | grep '^ 8' | "
                              "grep -vE '\\.(word|short|byte)|Address' | cut -d: -f1"));
    uint32_t reset = named(symbols, "Reset_Handler")->address;
    assert_int_equal(swo_symbols_fit(symbols, reset + 4), SWO_MID_INSTRUCTION);
    assert_int_equal(swo_symbols_fit(symbols, reset + 12), SWO_MID_INSTRUCTION);
    assert_int_equal(swo_symbols_fit(symbols, 0x20001000), SWO_OUTSIDE_CODE);
    swo_buffer_free(&got);
    swo_symbols_close(symbols);
}

TEST(disassembly_names_callees_and_shows_literals_as_data)
{
    struct swo_symbols *symbols = open_elf("usual.elf");
    size_t count;
    struct swo_instruction *list =
        swo_disassemble(symbols, named(symbols, "Reset_Handler"), &count);
    assert_int_equal(count, 5);
    assert_string_equal(list[0].text, "ldr r0, [pc, #8]");
    assert_string_equal(list[2].callee, "main");
    assert_null(list[3].callee);
    assert_true(list[4].is_data);
    assert_string_equal(list[4].text, ".word 0x12345678");
    free(list);
    list = swo_disassemble(symbols, named(symbols, "dsp::scale(float)"), &count);
    assert_contains(list[2].text, "vmul.f32 s0, s");
    free(list);
    swo_symbols_close(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_and_inlined_calls_match_addr2line_despite_discarded_functions),
        cmocka_unit_test(clang_needs_no_address_ranges_section),
        cmocka_unit_test(compressed_debug_sections_are_read),
        cmocka_unit_test(functions_match_nm),
        cmocka_unit_test(assembly_needs_no_sizes_and_aliases_give_way),
        cmocka_unit_test(absolute_symbols_need_no_code),
        cmocka_unit_test(names_are_demangled_without_hashes),
        cmocka_unit_test(a_name_that_doubles_thirty_times_stays_mangled),
        cmocka_unit_test(names_and_lines_are_located),
        cmocka_unit_test(instruction_boundaries_match_objdump),
        cmocka_unit_test(disassembly_names_callees_and_shows_literals_as_data),
    };
    return cmocka_run_group_tests(tests, build_usual_elf, remove_folder);
}
