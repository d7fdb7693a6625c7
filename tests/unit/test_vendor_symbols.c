/* Habits of vendors' start-up files, kernels, compilers and SVD files. */
#include "symbols_fixture.h"

static struct swo_symbols *open_vendor(const char *interrupts)
{
    struct swo_symbols *symbols;
    shell(GCC " " CORE_FLAGS " -nostdlib -Wl,-e0,--section-start=.isr_vector=0x8000000,"
              "-Ttext=0x8000100,-Tdata=0x20001000 \"$S\"/vendor.S -o vendor.elf && "
              "echo '<device>%s</device>' > vendor.svd",
          interrupts);
    char *elf = swo_strdup(in_folder("vendor.elf"));
    assert_int_equal(swo_symbols_open(elf, in_folder("vendor.svd"), &symbols, NULL), SWO_OK);
    free(elf);
    return symbols;
}

static void assert_exception(struct swo_symbols *symbols, unsigned number, const char *name,
                             const char *handler)
{
    struct swo_exception_name found = swo_symbols_exception(symbols, number);
    assert_string_equal(found.name, name);
    assert_string_equal(found.handler, handler);
}

TEST(a_default_handler_keeps_its_name_and_each_vector_its_alias)
{
    struct swo_symbols *symbols =
        open_vendor("<interrupt><name>CAN</name><value>1</value></interrupt>");
    assert_string_equal(named(symbols, "ADC_IRQHandler")->name, "Default_Handler");
    assert_exception(symbols, 2, "NMI", "NMI_Handler");
    assert_exception(symbols, 3, "HardFault", "HardFault_Handler");
    assert_exception(symbols, 16, "IRQ0", "Default_Handler");
    assert_exception(symbols, 17, "CAN", "CAN_IRQHandler");
    swo_symbols_close(symbols);
}

TEST(zephyrs_handlers_come_from_its_software_table)
{
    struct swo_symbols *symbols = open_vendor("");
    assert_exception(symbols, 18, "uart_stm32_isr", "uart_stm32_isr");
    assert_exception(symbols, 19, "nrfx_gpiote_irq_handler", "nrfx_gpiote_irq_handler");
    assert_exception(symbols, 20, "IRQ4", "z_irq_spurious");
    swo_symbols_close(symbols);
}

TEST(a_number_is_no_address)
{
    struct swo_symbols *symbols = open_vendor("");
    struct swo_variable variable;
    struct swo_error err;
    uint32_t address;
    assert_false(swo_symbols_variable_at(symbols, 0x20000000, &variable));
    assert_int_equal(
        swo_symbols_variable_named(symbols, "CONFIG_SRAM_BASE_ADDRESS", &variable, &err),
        SWO_BAD_INPUT);
    assert_int_equal(swo_symbols_locate(symbols, "_Min_Stack_Size", &address, &err), SWO_BAD_INPUT);
    assert_contains(err.message, "only the number 0x400");
    assert_int_equal(swo_symbols_variable_named(symbols, "GPIOA", &variable, &err), SWO_OK);
    assert_int_equal(variable.address, 0x40020000);
    size_t count;
    assert_string_equal(swo_symbols_variables(symbols, &count)->name, "_sw_isr_table");
    assert_int_equal(count, 1);
    swo_symbols_close(symbols);
}

TEST(repeated_elements_of_an_interrupt_stay_apart)
{
    struct swo_symbols *symbols = open_vendor(
        "<interrupt><name>A</name><value>1</value><name>B</name><value>2</value></interrupt>"
        "<interrupt><name>C</name><name>D</name><value>4</value><value>4</value></interrupt>"
        "<interrupt><value>5</value><name>E</name><name>F</name></interrupt>");
    static const char *const names[] = {"IRQ0", "A", "B", "nrfx_gpiote_irq_handler", "C", "E"};
    for (unsigned irq = 0; irq < SWO_COUNT(names); irq++)
        assert_string_equal(swo_symbols_exception(symbols, 16 + irq).name, names[irq]);
    assert_string_equal(swo_symbols_exception(symbols, 16 + 12).name, "IRQ12");
    swo_symbols_close(symbols);
}

TEST(a_unit_that_does_not_say_where_it_is_keeps_its_lines)
{
    shell(GCC " " CORE_FLAGS " -nostdlib -Wl,-e0,-Ttext=0x1000 \"$S\"/unplaced.S -o unplaced.elf");
    struct swo_symbols *symbols = open_elf("unplaced.elf");
    struct swo_frame frames[SWO_FRAME_LIMIT];
    assert_int_equal(swo_symbols_frames_at(symbols, 0x1002, frames), 1);
    assert_int_equal(frames[0].line, 42);
    swo_symbols_close(symbols);
}

TEST(an_enum_has_its_names_and_sign_with_no_underlying_type)
{
    compile(GCC, "-gdwarf-2 -gstrict-dwarf");
    link_as("strict.elf", USUAL_LAYOUT);
    struct swo_symbols *symbols = open_elf("strict.elf");
    struct swo_variable variable;
    assert_int_equal(swo_symbols_variable_named(symbols, "motor.mode", &variable, NULL), SWO_OK);
    assert_int_equal(variable.type, SWO_VALUE_SIGNED);
    size_t count;
    struct swo_enumerator *all = swo_symbols_enumerators(symbols, "motor.mode", &count);
    assert_int_equal(count, 2);
    assert_string_equal(all[0].name, "REVERSE");
    assert_int_equal(all[0].bits, UINT64_MAX);
    free(all);
    swo_symbols_close(symbols);
}

static int make_folder(void **state __attribute__((unused)))
{
    return mkdtemp(folder) ? 0 : -1;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_default_handler_keeps_its_name_and_each_vector_its_alias),
        cmocka_unit_test(zephyrs_handlers_come_from_its_software_table),
        cmocka_unit_test(a_number_is_no_address),
        cmocka_unit_test(repeated_elements_of_an_interrupt_stay_apart),
        cmocka_unit_test(a_unit_that_does_not_say_where_it_is_keeps_its_lines),
        cmocka_unit_test(an_enum_has_its_names_and_sign_with_no_underlying_type),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
