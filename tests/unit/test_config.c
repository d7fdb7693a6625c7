#include "unit.h"

#include <unistd.h>

#include "settings/config_file.h"

static char path[] = "/tmp/swoscope-config-XXXXXX";

static void put(const char *text)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* `pairs` are names and values, ending with NULL. */
static void assert_saves_as(const char *const *pairs, bool named, const char *left,
                            const char *want)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    for (; *pairs; pairs += 2)
        assert_int_equal(swo_settings_set(&settings, pairs[0], pairs[1], NULL), SWO_OK);
    struct swo_buffer left_out = {0}, text = {0};
    assert_int_equal(swo_config_save(path, named, &settings, &left_out, NULL), SWO_OK);
    assert_int_equal(swo_buffer_read_file(&text, path, 4096, NULL), SWO_OK);
    assert_string_equal(swo_buffer_text(&text), want);
    assert_string_equal(swo_buffer_text(&left_out), left);
    swo_buffer_free(&left_out);
    swo_buffer_free(&text);
    swo_settings_free(&settings);
}

TEST(saving_keeps_comments_sections_and_line_ends)
{
    put("# Our board\r\nDevice = STM32G474RE ; rev B\r\nclock = 16M\r\nexceptions\r\n"
        "watch = a\r\nwatch = b\r\n\r\n[record]\r\nclock = 1M");
    assert_saves_as(
        (const char *[]){"device", "STM32G474RE", "clock", "170M", "watch", "b", "watch", "c",
                         "elf", "a ;b.elf", NULL},
        false, "",
        "# Our board\r\nDevice = STM32G474RE ; rev B\r\nclock = 170M\r\n"
        "watch = b\r\nwatch = c\r\nelf = \"a ;b.elf\"\r\n\r\n[record]\r\nclock = 1M\r\n");
    struct swo_config config;
    assert_int_equal(swo_config_read(path, &config, NULL), SWO_OK);
    assert_string_equal(config.entries[4].value, "a ;b.elf");
    swo_config_free(&config);
}

TEST(saving_leaves_out_what_the_file_could_not_set)
{
    static const char *const pairs[] = {"jlink-path", "/opt/SEGGER", "probe", "jlink", NULL};
    unlink(path);
    assert_saves_as(pairs, false, "jlink-path", "probe = jlink\n");
    assert_saves_as(pairs, true, "", "probe = jlink\njlink-path = /opt/SEGGER\n");
    put("[record]\nduration = 5\n");
    assert_saves_as(pairs + 2, false, "", "probe = jlink\n[record]\nduration = 5\n");
}

TEST(a_section_changes_by_name_and_is_added_if_need_be)
{
    put("clock = 1M\r\n[record]\r\nduration = 5\r\nreset ; always\r\nforce\r\n[view]\r\nport = 1");
    const struct swo_config_change changes[] = {{"duration", "2s"}, {"force", ""}, {0}};
    assert_int_equal(swo_config_save_section(path, "record", changes, NULL), SWO_OK);
    assert_int_equal(swo_config_save_section(path, "demo", changes, NULL), SWO_OK);
    struct swo_buffer text = {0};
    assert_int_equal(swo_buffer_read_file(&text, path, 4096, NULL), SWO_OK);
    assert_string_equal(swo_buffer_text(&text),
                        "clock = 1M\r\n[record]\r\nduration = 2s\r\nreset ; always\r\n"
                        "[view]\r\nport = 1\r\n\r\n[demo]\r\nduration = 2s\r\n");
    swo_buffer_free(&text);
}

TEST(a_value_cannot_add_a_line)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    swo_settings_set(&settings, "device", "x\nflash = yes", NULL);
    assert_int_equal(swo_config_save(path, true, &settings, NULL, NULL), SWO_BAD_INPUT);
    swo_settings_free(&settings);
}

TEST(only_loopback_is_trusted)
{
    static const struct swo_flag gdb = {"gdb", "HOST:PORT", "", 0}, swo = {"swo", "STREAM", "", 0};
    static const char *const trusted[] = {"localhost:1", "127.0.0.1:1", "127.8.9.1:1",
                                          "[::1]:1",     ":1",          "3333"};
    static const char *const others[] = {
        "bench.invalid:1", "127.0.0.1.invalid:1",         "localhost.invalid:1", "192.0.2.1:1",
        "[2001:db8::1]:1", "127.0.0.1:1@bench.invalid:1", "bench.invalid"};
    for (size_t i = 0; i < SWO_COUNT(trusted); i++)
        assert_int_equal(swo_config_check_trust(&gdb, trusted[i], NULL), SWO_OK);
    for (size_t i = 0; i < SWO_COUNT(others); i++)
        assert_int_equal(swo_config_check_trust(&gdb, others[i], NULL), SWO_BAD_INPUT);
    assert_int_equal(swo_config_check_trust(&swo, "TCP://192.0.2.1:1", NULL), SWO_BAD_INPUT);
    assert_int_equal(swo_config_check_trust(&swo, "tcp://localhost:1", NULL), SWO_OK);
    assert_int_equal(swo_config_check_trust(&swo, "serial:/dev/ttyUSB0", NULL), SWO_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(saving_keeps_comments_sections_and_line_ends),
        cmocka_unit_test(saving_leaves_out_what_the_file_could_not_set),
        cmocka_unit_test(a_section_changes_by_name_and_is_added_if_need_be),
        cmocka_unit_test(a_value_cannot_add_a_line),
        cmocka_unit_test(only_loopback_is_trusted),
    };
    close(mkstemp(path));
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
