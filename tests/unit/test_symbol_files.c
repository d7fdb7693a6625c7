/* Variables, exception names, and ELF and SVD files that are wrong or damaged. */
#include <sys/inotify.h>
#include <unistd.h>

#include "symbols/disassembly.h"
#include "symbols_fixture.h"

static uint32_t address_by_nm(const char *elf, const char *name)
{
    return strtoul(shell("arm-none-eabi-nm -C %s | grep -E '[ .]%s'", elf, name), NULL, 16);
}

/* Offsets follow from the declarations and Arm's procedure call standard. */
static void assert_variables(const char *elf)
{
    static const struct {
        const char *path, *symbol, *type_name;
        uint32_t offset, size;
        enum swo_value_type type;
    } cases[] = {
        {"motor.id", "motor", "uint8_t", 0, 1, SWO_VALUE_UNSIGNED},
        {"motor.pid.gain", "motor", "float", 4, 4, SWO_VALUE_FLOAT},
        {"motor.pid.errors[2]", "motor", "int16_t", 12, 2, SWO_VALUE_SIGNED},
        {"motor.raw", "motor", "uint32_t", 16, 4, SWO_VALUE_UNSIGNED},
        {"motor.mode", "motor", "mode", 21, 1, SWO_VALUE_SIGNED},
        {"grid[2][3]", "grid", "int16_t", 26, 2, SWO_VALUE_SIGNED},
        {"ready", "ready", "_Bool", 0, 1, SWO_VALUE_BOOL},
        {"message", "message", "char *", 0, 4, SWO_VALUE_POINTER},
        {"dsp::lowpass.taps[7]", "dsp::lowpass", "float", 28, 4, SWO_VALUE_FLOAT},
    };
    struct swo_symbols *symbols = open_elf(elf);
    struct swo_variable found, there;
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        assert_int_equal(swo_symbols_variable_named(symbols, cases[i].path, &found, NULL), SWO_OK);
        assert_int_equal(found.address, address_by_nm(elf, cases[i].symbol) + cases[i].offset);
        assert_int_equal(found.size, cases[i].size);
        assert_int_equal(found.type, cases[i].type);
        assert_string_equal(found.type_name, cases[i].type_name);
        assert_true(swo_symbols_variable_at(symbols, found.address + found.size - 1, &there));
        assert_string_equal(there.name, cases[i].path);
    }
    assert_int_equal(swo_symbols_variable_named(symbols, "ticks", &found, NULL), SWO_OK);
    assert_int_equal(found.address, address_by_nm(elf, "ticks"));
    assert_int_equal(swo_symbols_variable_named(symbols, "grid[1]", &found, NULL), SWO_OK);
    assert_string_equal(found.type_name, "int16_t[5]");
    assert_int_equal(found.size, 10);
    swo_symbols_close(symbols);
}

TEST(variables_have_their_places_and_types)
{
    assert_variables("usual.elf");
    compile(CLANG, "-gdwarf-5 -fshort-enums");
    link_as("clang.elf", USUAL_LAYOUT);
    assert_variables("clang.elf");
}

TEST(wrong_paths_say_why_and_the_list_has_members)
{
    static const char *const cases[][2] = {
        {"moter", "'motor'"},           {"motor.pid.gian", "'gain'"},
        {"grid[4]", "only 4 elements"}, {"ready[0]", "only an array"},
        {"motor.enabled", "bit-field"}, {"grid[x]", "neither"},
    };
    struct swo_symbols *symbols = open_elf("usual.elf");
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_variable found;
        struct swo_error err;
        assert_int_equal(swo_symbols_variable_named(symbols, cases[i][0], &found, &err),
                         SWO_BAD_INPUT);
        assert_contains(strstr(err.hint, cases[i][1]) ? err.hint : err.message, cases[i][1]);
    }
    size_t count;
    struct swo_buffer names = {0};
    const struct swo_variable *list = swo_symbols_variables(symbols, &count);
    for (size_t i = 0; i < count; i++)
        swo_buffer_printf(&names, "%s ", list[i].name);
    assert_string_equal(swo_buffer_text(&names),
                        "dsp::lowpass grid message motor motor.id "
                        "motor.mode motor.pid.gain motor.raw ready ticks.0 ");
    swo_buffer_free(&names);
    swo_symbols_close(symbols);
}

static void assert_names(struct swo_symbols *symbols, unsigned first, const char *want)
{
    struct swo_buffer names = {0};
    for (unsigned number = first; names.size < strlen(want); number++)
        swo_buffer_printf(&names, "%s ", swo_symbols_exception(symbols, number).name);
    assert_string_equal(swo_buffer_text(&names), want);
    swo_buffer_free(&names);
}

TEST(the_vector_table_is_found_by_section_symbol_or_address)
{
    shell("arm-none-eabi-objcopy --rename-section .isr_vector=.start usual.elf lowest.elf && "
          "arm-none-eabi-objcopy --add-symbol __Vectors=.start:0 lowest.elf symbol.elf");
    static const char *const files[] = {"usual.elf", "symbol.elf", "lowest.elf"};
    for (size_t i = 0; i < SWO_COUNT(files); i++) {
        struct swo_symbols *symbols = open_elf(files[i]);
        assert_names(symbols, 14, "PendSV SysTick IRQ0 IRQ1 TIM2 USART1 EXTI0 IRQ5 IRQ6 IRQ7 ");
        assert_string_equal(swo_symbols_exception(symbols, 15).handler, "SysTick_Handler");
        assert_string_equal(swo_symbols_exception(symbols, 22).handler, "Default_Handler");
        assert_null(swo_symbols_exception(symbols, 23).handler);
        swo_symbols_close(symbols);
    }
    assert_names(NULL, 0, "Thread Reset NMI HardFault ");
    assert_names(NULL, 117, "IRQ101 ");
}

#define SVD                                                                                  \
    "<?xml version='1.0' encoding='utf-8'?>\n<device><name>X</name><peripherals>\n"          \
    "<peripheral><name>ADC1</name><description>12 \xb5s</description>\n"                     \
    "<interrupt><name> ADC </name><value>0</value></interrupt></peripheral>\n"               \
    "<peripheral derivedFrom='ADC1'><name>ADC2</name>\n"                                     \
    "<interrupt><value>0x1</value><name>ADC2</name></interrupt>\n"                           \
    "<interrupt><name>TIMER</name><value>2</value></interrupt></peripheral></peripherals></" \
    "device>"

TEST(an_svd_names_shared_handlers_however_it_was_saved)
{
    static const char *const ways[] = {
        "cat",
        "sed 's/$/\\r/'",
        "tr a-z A-Z",
        "(printf '\\357\\273\\277\\n\\n'; cat)",
        "iconv -f latin1 -t utf-16",
        "iconv -f latin1 -t utf-16be",
    };
    char *elf = swo_strdup(in_folder("usual.elf"));
    for (size_t i = 0; i < SWO_COUNT(ways); i++) {
        struct swo_symbols *symbols;
        shell("export LC_ALL=C; echo \"%s\" | %s > part.svd", SVD, ways[i]);
        assert_int_equal(swo_symbols_open(elf, in_folder("part.svd"), &symbols, NULL), SWO_OK);
        assert_names(symbols, 16, "ADC ADC2 TIM2 ");
        swo_symbols_close(symbols);
    }
    free(elf);
}

TEST(a_wrong_svd_names_the_line)
{
    static const char *const cases[][2] = {
        {"<!DOCTYPE d [<!ENTITY a 'aaaa'>]>\n<device>&a;</device>", "line 1: the DOCTYPE"},
        {"\n<package/>", "line 2: an SVD file starts with <device>"},
        {"<device>\n\n<interrupt><value>one</value></interrupt></device>", "line 3: this <inter"},
        {"<device>\n<peripherals>", "line 2: "},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_symbols *symbols;
        struct swo_error err;
        assert_int_equal(
            swo_symbols_load(NULL, 0, cases[i][0], strlen(cases[i][0]), &symbols, &err),
            SWO_BAD_INPUT);
        assert_contains(err.message, cases[i][1]);
    }
}

TEST(what_is_not_the_linked_firmware_is_named)
{
    static const char *const cases[][2] = {
        {"arm-none-eabi-objcopy -O ihex usual.elf wrong", ".hex"},
        {"arm-none-eabi-objcopy -O binary usual.elf wrong", ".bin"},
        {"cp /bin/sh wrong", "not for a Cortex-M"},
        {"cp program.o wrong", "object file"},
        {"head -c 5000 usual.elf > wrong", "truncated"},
        {"head -c 20 usual.elf > wrong", "truncated"},
        {": > wrong", "empty"},
    };
    struct swo_symbols *symbols;
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_error err;
        shell("rm -f wrong; %s", cases[i][0]);
        assert_int_equal(swo_symbols_open(in_folder("wrong"), NULL, &symbols, &err), SWO_BAD_INPUT);
        assert_contains(err.message, cases[i][1]);
    }
    shell("arm-none-eabi-strip usual.elf -o stripped.elf");
    symbols = open_elf("stripped.elf");
    assert_contains(swo_symbols_shortcoming(symbols), "stripped");
    assert_null(swo_symbols_function_at(symbols, 0x20000000));
    assert_int_equal(swo_symbols_fit(symbols, 0x20000000), SWO_FITS);
    swo_symbols_close(symbols);
}

/* Returns how many addresses had a line. */
static size_t ask_everything(struct swo_symbols *symbols)
{
    struct swo_frame frames[SWO_FRAME_LIMIT];
    struct swo_variable variable;
    size_t count, lines = 0;
    uint32_t address;
    for (uint32_t at = 0x08000000; at < 0x08000200; at += 2) {
        lines += swo_symbols_frames_at(symbols, at, frames) && frames[0].line;
        swo_symbols_fit(symbols, at);
        swo_symbols_variable_at(symbols, at + 0x18001000, &variable);
        const struct swo_function *function = swo_symbols_function_at(symbols, at);
        if (function && at % 128 == 0)
            free(swo_disassemble(symbols, function, &count));
    }
    for (unsigned number = 0; number < 32; number++)
        swo_symbols_exception(symbols, number);
    swo_symbols_variables(symbols, &count);
    swo_symbols_variable_named(symbols, "motor.pid.errors[1]", &variable, NULL);
    swo_symbols_locate(symbols, "program.c:50", &address, NULL);
    return lines;
}

TEST(files_that_an_elf_names_are_not_opened)
{
    compile(GCC, "-g -gsplit-dwarf");
    link_as("split.elf", USUAL_LAYOUT);
    shell("mkdir named && cp usual.elf named/alt && mv program.dwo named && "
          "ln -s named/program.dwo && printf '%s/named/alt\\0buildid' > link && "
          "arm-none-eabi-objcopy --add-section .gnu_debugaltlink=link "
          "--add-gnu-debuglink=named/alt split.elf",
          folder);
    int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    assert_true(inotify_add_watch(watcher, in_folder("named"), IN_OPEN) >= 0);
    struct swo_symbols *symbols = open_elf("split.elf");
    assert_true(ask_everything(symbols) > 20);
    char events[4096];
    assert_int_equal(read(watcher, events, sizeof events), -1);
    swo_symbols_close(symbols);
    swo_symbols_close(open_elf("named/alt"));
    assert_true(read(watcher, events, sizeof events) > 0);
    close(watcher);
}

TEST(damaged_elfs_are_read_or_refused)
{
    struct swo_buffer elf = {0};
    link_as("dense.elf", USUAL_LAYOUT " -n");
    assert_int_equal(swo_buffer_read_file(&elf, in_folder("dense.elf"), 1 << 20, NULL), SWO_OK);
    uint8_t *copy = swo_alloc(elf.size, 1);
    size_t refused = 0, answered = 0;
    for (uint64_t round = 0, seed = 1; round < 1500; round++) {
        memcpy(copy, elf.data, elf.size);
        for (uint64_t left = 1 + round % 24; left; left--)
            copy[next_random(&seed) % elf.size] = round % 3 ? next_random(&seed) : 0xff;
        struct swo_symbols *symbols;
        refused += swo_symbols_load(copy, elf.size, NULL, 0, &symbols, NULL) == SWO_BAD_INPUT;
        answered += ask_everything(symbols) > 0;
        swo_symbols_close(symbols);
    }
    assert_true(refused > 10 && answered > 500);
    free(copy);
    swo_buffer_free(&elf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_elfs_are_read_or_refused),
        cmocka_unit_test(variables_have_their_places_and_types),
        cmocka_unit_test(wrong_paths_say_why_and_the_list_has_members),
        cmocka_unit_test(the_vector_table_is_found_by_section_symbol_or_address),
        cmocka_unit_test(an_svd_names_shared_handlers_however_it_was_saved),
        cmocka_unit_test(a_wrong_svd_names_the_line),
        cmocka_unit_test(what_is_not_the_linked_firmware_is_named),
        cmocka_unit_test(files_that_an_elf_names_are_not_opened),
    };
    return cmocka_run_group_tests(tests, build_usual_elf, remove_folder);
}
