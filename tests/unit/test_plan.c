/* Expected values come from Arm's and the vendors' manuals, and from arithmetic. */
#include "unit.h"

#include "chip/parts.h"
#include "chip/plan.h"

static struct swo_plan plan;

/* Takes flags as the command line spells them; a switch needs its "=no" or stands alone. */
static void set_flags(struct swo_settings *settings, const char *flags)
{
    char *copy = swo_strdup(flags), *rest = copy;
    for (char *flag; (flag = strstr(rest, "--"));) {
        char *next = strstr(flag, " --");
        rest = next ? next + 1 : flag + strlen(flag);
        if (next)
            *next = '\0';
        char *value = strpbrk(flag, " =");
        if (value)
            *value++ = '\0';
        struct swo_error err;
        if (swo_settings_set(settings, flag + 2, value, &err) != SWO_OK)
            fail_msg("%s: %s", flags, err.message);
    }
    free(copy);
}

static enum swo_status try_plan(const char *flags, const struct swo_capabilities *chip)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    set_flags(&settings, flags);
    enum swo_status status = swo_plan_make(
        &(struct swo_plan_request){.settings = &settings, .capabilities = chip}, &plan, NULL);
    swo_settings_free(&settings);
    return status;
}

static void make(const char *flags)
{
    if (try_plan(flags, NULL) != SWO_OK)
        fail_msg("no plan for %s", flags);
}

#define UNWRITTEN (-1)

/* What the writes leave in a register that held 0. */
static int64_t last_value(uint32_t address)
{
    uint32_t value = 0;
    bool written = false;
    for (const struct swo_register_write *write = plan.writes;
         write < plan.writes + plan.write_count; write++) {
        if (write->address == address)
            value = (value & ~write->mask) | write->value;
        written = written || write->address == address;
    }
    return written ? (int64_t)value : UNWRITTEN;
}

static bool has_note(const char *code)
{
    for (size_t i = 0; i < plan.note_count; i++)
        if (strcmp(plan.notes[i].code, code) == 0)
            return true;
    return false;
}

#define G4 "--device STM32G474RE --clock 170M --swo-freq 2M"
#define M33 "--device STM32U575 --clock 160M --swo-freq 2M"
#define H743 "--device STM32H743 --clock 400M --swo-freq 2M"

TEST(writes_what_the_manuals_say)
{
    static const struct {
        const char *flags;
        uint32_t address;
        int64_t value;
    } cases[] = {
        {"--clock 48M --swo-freq 2M", 0xe0040010, 23},
        {"--clock 72M --swo-freq 2M", 0xe0040010, 35},
        {"--clock 72M --swo-freq 2M --protocol manchester", 0xe0040010, 17},
        {"--clock 72M --swo-freq 2M --protocol manchester", 0xe00400f0, 1},
        {"--device nRF52840 --clock 64M --swo-freq 2M", 0xe0040010, 15},
        {"--device nRF52840 --clock 64M --swo-freq 2M", 0x4000055c, 0x10000},
        {"--device nRF52832 --trace-clock 8M --swo-freq 2M", 0x4000055c, 0x10002},
        {"--device MIMXRT1062 --clock 600M --swo-freq 2M", 0xe0040010, 65},
        {H743, 0x5c001004, 0x700007},
        {H743, 0x5c001034, 0x40},
        {H743, 0x5c001054, 0x40000},
        {H743, 0x5c004000, 1},
        {H743 " --core-index 1", 0x5c004000, 2},
        {H743, 0x5c003010, 199},
        {H743, 0x5c0030f0, 2},
        {H743, 0xe0040010, UNWRITTEN},
        {H743, 0xe0040304, UNWRITTEN},
        {H743, 0xe0000fb0, 0xc5acce55},
        {H743, 0xe0001fb0, 0xc5acce55},
        {"--device STM32H723", 0x5c004000, 1},
        {"--device STM32H7S3", 0x5c001004, 0x300007},
        {"--device STM32H7S3", 0x5c004000, UNWRITTEN},
        {"--device STM32H7R7 --clock 600M --swo-freq 2M", 0x5c003010, 299},
        {"--device STM32N657", 0x44001004, 0x300007},
        {"--device STM32N657 --clock 600M --swo-freq 2M", 0xe008a010, 299},
        {"--device STM32WBA55", 0xe0044004, 0x06},
        {"--device STM32WBA65", 0xe0044004, 0x36},
        {"--device STM32WLE5", 0xe0042004, 0x27},
        {"--device STM32WLE5", 0xe004203c, 0x1800},
        {"--device STM32F103", 0xe0042004, 0x327},
        {"--device STM32F407", 0xe0042008, 0x1800},
        {"--device STM32F407", 0x40023830, 1 << 21},
        {"--device STM32F407 --profiling off", 0x40023830, UNWRITTEN},
        {"--device STM32G071 --profiling off --trace-source rtt", 0x40021038, 1},
        {"--device STM32L073", 0x40015804, UNWRITTEN},
        {"--device MK64FN1M0", 0x40048004, 0x1000},
        {"--device MK64FN1M0", 0x40049008, 0x700},
        {"--device STM32H563", 0x44024004, 0x36},
        {M33, 0xe0044004, 0x36},
        {G4, 0xe0042004, 0x27},
        {G4, 0xe0040304, 0x100},
        {G4, 0xe0000e80, 0x1000f},
        {G4 " --timestamps off", 0xe0000e80, 0x1000d},
        {G4 " --timestamps 16", 0xe0000e80, 0x1020f},
        {G4 " --itm-privilege 0x00ff0001", 0xe0000e40, 0xa},
        {G4, 0xe0001000, 0x17ff},
        {G4 " --pc-interval 64", 0xe0001000, 0x1401},
        {G4 " --pc-interval 1024", 0xe0001000, 0x15ff},
        {G4 " --pc-interval 2048", 0xe0001000, 0x1623},
        {G4 " --exceptions", 0xe0001000, 0x10401},
        {G4 " --counters sleep", 0xe0001000, 0x80401},
        {G4 " --counters all", 0xe0001000, 0x3e0401},
        {G4 " --cycle-interval 128", 0xe0001000, 0x400423},
        {G4 " --watch 0x20000000", 0xe0001028, 0x0d},
        {G4 " --watch 0x20000000:64", 0xe0001024, 6},
        {G4 " --watch a@0x20000000:4:data-rw:pc", 0xe0001028, 0x03},
        {G4 " --watch 0x20000000:data-r", 0xe0001028, 0x0c},
        {G4 " --watch 0x20000000:pc", 0xe0001028, 0x01},
        {G4 " --watch 0x20000000 --watch 0x20000010:16:address", 0xe0001038, 0x21},
        {M33 " --watch 0x20000000", 0xe0001028, 0x82d},
        {M33 " --watch 0x20000000", 0xe0001024, UNWRITTEN},
        {M33 " --watch 0x20000002:data-r:pc", 0xe0001028, 0x43e},
        {M33 " --watch 0x20000001:pc", 0xe0001028, 0x034},
        {M33 " --watch 0x20000000 --watch 0x20000010:12:address", 0xe0001048, 0x04},
        {M33 " --watch 0x20000000 --watch 0x20000010:12:address", 0xe0001050, 0x2000001b},
        {M33 " --watch 0x20000000 --watch 0x20000010:12:address", 0xe0001058, 0x37},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        make(cases[i].flags);
        if (plan.refusal_count || last_value(cases[i].address) != cases[i].value)
            fail_msg("%s: 0x%08x is 0x%llx", cases[i].flags, cases[i].address,
                     (long long)last_value(cases[i].address));
    }
}

TEST(off_leaves_the_dwt_and_itm_alone)
{
    make(G4 " --profiling off --exceptions");
    assert_int_equal(last_value(0xe0040010), 84);
    for (size_t i = 0; i < plan.write_count; i++)
        assert_false(plan.writes[i].address >= 0xe0000000 && plan.writes[i].address < 0xe0002000);
}

TEST(every_part_has_a_sound_plan)
{
    size_t count;
    const struct swo_part *parts = swo_parts(&count);
    for (const struct swo_part *part = parts; part < parts + count; part++) {
        char flags[80];
        snprintf(flags, sizeof flags, "--device %s --profiling on-chip", part->prefix);
        make(flags);
        assert_int_equal(plan.capabilities.source, SWO_FROM_PART_NUMBER);
        assert_int_equal(plan.capabilities.family != NULL, part->family != NULL);
        assert_int_equal(plan.refusal_count, 0);
        assert_false(plan.budget.will_overflow);
        assert_int_equal(plan.writes[0].address, 0xe000edfc);
        for (size_t i = 1; i < plan.write_count; i++) {
            const struct swo_register_write *write = &plan.writes[i];
            assert_true(write->phase >= write[-1].phase);
            assert_int_equal((write->value | write->verify) & ~write->mask, 0);
            assert_int_equal(write->address % write->size, 0);
            /* What is read back must not be changed by a later write. */
            for (size_t j = i + 1; j < plan.write_count; j++)
                if (plan.writes[j].address == write->address)
                    assert_int_equal(plan.writes[j].mask & write->verify, 0);
        }
    }
}

TEST(the_longest_prefix_names_the_core)
{
    static const char *const cases[][2] = {
        {"stm32wb55rg", "Cortex-M4"},    {"STM32WBA52", "Cortex-M33"},
        {"STM32WB05", "Cortex-M0+"},     {"ATSAML11E16A", "Cortex-M23"},
        {"EFM32GG11B820", "Cortex-M4"},  {"EFM32GG110F1024", "Cortex-M3"},
        {"EFR32BG22C224", "Cortex-M33"}, {"NRF51822", "Cortex-M0"},
        {"cortex-m0plus", "Cortex-M0+"}, {"XYZ123", "Armv7-M"},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        char flags[80];
        snprintf(flags, sizeof flags, "--device %s", cases[i][0]);
        make(flags);
        assert_string_equal(plan.capabilities.core->name, cases[i][1]);
    }
    assert_int_equal(plan.capabilities.source, SWO_FROM_DEFAULT);
    assert_int_equal(plan.capabilities.comparators, 4);
}

TEST(a_control_that_cannot_run_says_why)
{
    static const struct {
        const char *flags, *code;
        enum swo_control_id control;
        enum swo_pc_source source;
    } cases[] = {
        {"--device STM32G071", "no_itm", SWO_CONTROL_COUNTERS, SWO_PC_POLLING},
        {"--device SAML11", "no_itm", SWO_CONTROL_CONSOLE, SWO_PC_POLLING},
        {"--device STM32G071 --data-path swo", "no_itm", SWO_CONTROL_PC_SAMPLING, SWO_PC_NONE},
        {"--device RP2350", "no_swo_pin", SWO_CONTROL_EXCEPTIONS, SWO_PC_POLLING},
        {"--device nRF52810", "no_swo_pin", SWO_CONTROL_WATCHES, SWO_PC_POLLING},
        {G4 " --trace-source rtt", "needs_swo", SWO_CONTROL_EXCEPTIONS, SWO_PC_POLLING},
        {G4 " --trace-source ram", "needs_swo", SWO_CONTROL_PC_SAMPLING, SWO_PC_POLLING},
        {G4 " --data-path polling", "polling_forced", SWO_CONTROL_COUNTERS, SWO_PC_POLLING},
        {G4, "timer_shared", SWO_CONTROL_CYCLE_EVENT, SWO_PC_SWO},
        {G4 " --probe jlink", "manchester_unsupported", SWO_CONTROL_MANCHESTER, SWO_PC_SWO},
        {G4 " --probe virtual:cmsis-dap-no-swo", "probe_no_swo", SWO_CONTROL_CONSOLE,
         SWO_PC_POLLING},
        {G4 " --gdb 127.0.0.1:3333", "probe_no_swo", SWO_CONTROL_COUNTERS, SWO_PC_POLLING},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        make(cases[i].flags);
        const struct swo_control *control = &plan.controls[cases[i].control];
        if (!control->code || strcmp(control->code, cases[i].code) != 0 || !control->reason[0] ||
            plan.pc_source != cases[i].source)
            fail_msg("%s: %s", cases[i].flags, control->code);
    }
}

TEST(a_core_built_without_a_unit_refuses_it)
{
    make(G4);
    struct swo_capabilities chip = plan.capabilities;
    chip.profiling_counters = false;
    try_plan(G4 " --counters sleep --exceptions", &chip);
    assert_string_equal(plan.refusals[0].code, "no_profiling_counters");
    assert_true(plan.sources.exceptions);
    chip.cycle_counter = false;
    try_plan(G4, &chip);
    assert_string_equal(plan.controls[SWO_CONTROL_PC_SAMPLING].code, "no_cycle_counter");
    assert_int_equal(plan.pc_source, SWO_PC_POLLING);
    chip.trace_packets = false;
    try_plan(G4, &chip);
    assert_string_equal(plan.controls[SWO_CONTROL_WATCHES].code, "no_trace_packets");
    assert_null(plan.controls[SWO_CONTROL_CONSOLE].code);
}

TEST(a_refusal_names_the_nearest_thing_that_works)
{
    static const char *const cases[][3] = {
        {G4 " --watch 0x0 --watch 0x4 --watch 0x8 --watch 0xC --watch 0x10", "too_many_watches",
         "remove 1"},
        {M33 " --watch 0x0:8 --watch 0x10 --watch 0x20:8", "too_many_watches", "the first 2 fit"},
        {G4 " --watch 0x2000000C:12", "bad_watch", "0x20000000:32"},
        {G4 " --watch 0x20000000:address:pc", "bad_watch", "twice"},
        {G4 " --counters cyc --pc-interval 1024", "timer_shared", "--pc-interval"},
        {G4 " --probe stlink --protocol manchester", "manchester_unsupported", "nrz"},
        {"--clock 16M --swo-freq 6M", "bad_swo_freq", "5333333"},
        {"--clock 72M --swo-freq 36M --probe stlink", "bad_swo_freq", "24000000"},
    };
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        struct swo_error err;
        make(cases[i][0]);
        assert_int_equal(swo_plan_refuse(&plan, &err), SWO_BAD_INPUT);
        assert_string_equal(err.code, cases[i][1]);
        assert_contains(err.hint, cases[i][2]);
    }
}

TEST(a_malformed_watch_is_an_error)
{
    static const char *const cases[] = {"speed", "0x",      "123",         "0x100000000",
                                        "0x0:0", "0x0:4:4", "0x0:",        "0x0:data-w:data-r",
                                        "a@",    ":4",      "0xFFFFFFFC:8"};
    for (size_t i = 0; i < SWO_COUNT(cases); i++) {
        char flags[80];
        snprintf(flags, sizeof flags, "--watch %s", cases[i]);
        if (try_plan(flags, NULL) != SWO_BAD_INPUT)
            fail_msg("%s was taken", cases[i]);
    }
}

TEST(auto_is_the_fastest_rate_that_both_ends_have)
{
    /* 6 MHz / n against 64 MHz / m: 5.82 and 6 are 3.03 % apart, and 3.05 and 3 are 1.6 %. */
    struct swo_probe_limits old_jlink = {"J-Link", true, false, 6e6, 6e6, 6e6, 1e6};
    struct swo_pin_rate rate;
    assert_int_equal(swo_pin_rate_choose(64e6, 0, SWO_PROTOCOL_NRZ, &old_jlink, &rate, NULL), 0);
    assert_int_equal(rate.divisor, 21);
    assert_near(rate.probe_hz, 3e6, 0);
}

TEST(the_budget_is_packets_times_their_size)
{
    make(G4 " --itm-ports 0 --timestamps off");
    assert_string_equal(plan.profile_line,
                        "10,376 samples a second over SWO (one per 16384 cycles)");
    assert_near(plan.budget.capacity, 200000, 0);
    assert_near(plan.budget.bytes_per_second, 5 * 170e6 / 16384, 1e-6);
    make(G4 " --itm-ports 0");
    assert_near(plan.budget.bytes_per_second, 8 * 170e6 / 16384, 1e-6);

    make("--clock 120M --swo-freq 10M --counters all --timestamps off");
    assert_false(plan.budget.will_overflow);
    make(G4 " --counters sleep --timestamps off");
    assert_true(plan.budget.will_overflow);
}

TEST(warns_of_bursts_and_of_a_split_group)
{
    make(G4 " --exceptions --itm-privilege 0xff");
    assert_true(plan.budget.share < 0.1 && has_note("bursts") && !has_note("privilege_group"));
    make(G4 " --itm-privilege 1");
    assert_true(has_note("privilege_group") && !has_note("bursts"));
}

TEST(on_chip_takes_the_most_useful_sources_that_fit)
{
    make("--clock 4M --swo-freq 2M --profiling on-chip");
    assert_true(plan.sources.counters == 0x1f && plan.sources.exceptions);
    assert_int_equal(plan.pc_source, SWO_PC_SWO);
    make(G4 " --profiling on-chip");
    assert_true(plan.sources.counters == 0x1f && plan.sources.counter_windows);
    assert_true(plan.sources.pc_interval && !plan.sources.exceptions);
    make(G4 " --profiling on-chip --counters none");
    assert_true(plan.sources.counters == 0 && plan.sources.exceptions);
    assert_int_equal(plan.sources.pc_interval, 16384);
    make("--clock 4M --swo-freq 2M --profiling on-chip --counters none");
    assert_true(plan.sources.counters == 0 && plan.sources.exceptions);
}

static void random_flags(uint64_t *seed, struct swo_buffer *flags)
{
    static const char *const choices[][4] = {
        {"--clock 8M", "--clock 72M", "--clock 170M", "--clock 480M"},
        {"--swo-freq 1M", "--swo-freq 2M", "--probe stlink", "--probe virtual:jlink"},
        {"", "--counters all", "--counters sleep,lsu", "--profiling on-chip"},
        {"", "--pc-interval 64", "--pc-interval 4096", "--cycle-interval 128"},
        {"", "--exceptions", "--watch 0x20000000", ""},
        {"", "--timestamps 4", "--timestamps off", "--device STM32G071"},
    };
    swo_buffer_clear(flags);
    for (size_t i = 0; i < SWO_COUNT(choices); i++) {
        const char *choice = choices[i][next_random(seed) % 4];
        swo_buffer_printf(flags, "%s%s", i && choice[0] ? " " : "", choice);
    }
}

TEST(every_proposal_fits_when_it_is_followed)
{
    uint64_t seed = 1;
    size_t followed = 0;
    struct swo_buffer flags = {0};
    static struct swo_plan first;
    for (int i = 0; i < 300; i++) {
        random_flags(&seed, &flags);
        make(swo_buffer_text(&flags));
        first = plan;
        assert_int_equal(first.proposal_count > 0, first.budget.will_overflow);
        for (size_t j = 0; j < first.proposal_count; j++, followed++) {
            char *amended = swo_format("%s %s", swo_buffer_text(&flags), first.proposals[j].flags);
            make(amended);
            if (plan.refusal_count || plan.budget.will_overflow ||
                fabs(plan.budget.share - first.proposals[j].share) > 1e-6)
                fail_msg("%s takes %g", amended, plan.budget.share);
            free(amended);
        }
    }
    assert_true(followed > 100);
    swo_buffer_free(&flags);
}

TEST(the_running_settings_give_the_same_plan_again)
{
    uint64_t seed = 2;
    struct swo_buffer flags = {0};
    static struct swo_plan again;
    for (int i = 0; i < 300; i++) {
        struct swo_settings asked, running;
        random_flags(&seed, &flags);
        make(swo_buffer_text(&flags));
        if (plan.refusal_count)
            continue;
        swo_settings_init(&asked);
        set_flags(&asked, swo_buffer_text(&flags));
        swo_plan_settings(&plan, &asked, &running);
        assert_int_equal(running.trace.counters, plan.sources.counters);
        assert_int_equal(running.trace.pc_interval, plan.sources.pc_interval);
        swo_plan_make(&(struct swo_plan_request){.settings = &running}, &again, NULL);
        assert_int_equal(again.level, plan.level);
        assert_int_equal(again.pc_source, plan.pc_source);
        assert_int_equal(again.write_count, plan.write_count);
        for (size_t j = 0; j < plan.write_count; j++)
            assert_int_equal(again.writes[j].value, plan.writes[j].value);
        swo_settings_free(&asked);
        swo_settings_free(&running);
    }
    swo_buffer_free(&flags);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writes_what_the_manuals_say),
        cmocka_unit_test(off_leaves_the_dwt_and_itm_alone),
        cmocka_unit_test(every_part_has_a_sound_plan),
        cmocka_unit_test(the_longest_prefix_names_the_core),
        cmocka_unit_test(a_control_that_cannot_run_says_why),
        cmocka_unit_test(a_core_built_without_a_unit_refuses_it),
        cmocka_unit_test(a_refusal_names_the_nearest_thing_that_works),
        cmocka_unit_test(a_malformed_watch_is_an_error),
        cmocka_unit_test(auto_is_the_fastest_rate_that_both_ends_have),
        cmocka_unit_test(the_budget_is_packets_times_their_size),
        cmocka_unit_test(warns_of_bursts_and_of_a_split_group),
        cmocka_unit_test(on_chip_takes_the_most_useful_sources_that_fit),
        cmocka_unit_test(every_proposal_fits_when_it_is_followed),
        cmocka_unit_test(the_running_settings_give_the_same_plan_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
