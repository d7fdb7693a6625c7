#include "selftest/selftest.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "link/core.h"
#include "selftest/checks.h"

#define FIRST_RAM 0x10000000u /* flash is below */
#define PERIPHERALS 0x40000000u

static const uint16_t spin[] = {0xe7fe}; /* b . */

/* Why the check cannot be tried here, or NULL. */
static const char *unmet_need(const struct swo_selftest_trial *trial, unsigned needs)
{
    const struct swo_session *session = trial->session;
    const struct swo_capabilities *chip = &session->capabilities;
    const struct {
        unsigned need;
        bool met;
        const char *reason;
    } all[] = {
        {SWO_NEEDS_CYCCNT, chip->cycle_counter, "the core has no cycle counter"},
        {SWO_NEEDS_COUNTERS, chip->profiling_counters, "the core has no profiling counters"},
        {SWO_NEEDS_PIN, session->plan.uses_pin, "the chip or the probe has no SWO"},
        {SWO_NEEDS_WORKING_PIN, trial->pin_works, "the pin does not work"},
        {SWO_NEEDS_DWT_PACKETS, chip->trace_packets, "the DWT sends no packets"},
        {SWO_NEEDS_COMPARATOR, chip->comparators > 0, "the DWT has no comparator"},
    };
    for (size_t i = 0; i < SWO_COUNT(all); i++)
        if ((needs & all[i].need) == all[i].need && !all[i].met)
            return all[i].reason;
    return NULL;
}

static enum swo_status check_ram(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct swo_link *link = trial->session->link;
    for (uint32_t offset = 0; offset < SWO_SELFTEST_RAM_SIZE; offset += SWO_SELFTEST_RAM_SIZE - 4) {
        uint32_t address = trial->ram + offset, before = 0, after = 0;
        if (swo_link_read32(link, address, &before, NULL) != SWO_OK ||
            swo_link_write32(link, address, ~before, NULL) != SWO_OK ||
            swo_link_read32(link, address, &after, NULL) != SWO_OK || after != ~before)
            return swo_fail_hint(err, SWO_BAD_INPUT, "no_ram",
                                 "name RAM that the core can run code from, with --ram",
                                 "there is no RAM at 0x%08x", address);
    }
    return SWO_OK;
}

/* The reset stops the firmware's interrupts, DMA and watchdog, and puts the chip on its first
 * clock, which is then measured while the core spins. */
static enum swo_status take_over(struct swo_selftest_trial *trial, struct swo_error *err)
{
    struct swo_session *session = trial->session;
    SWO_TRY(swo_link_reset(session->link, err));
    SWO_TRY(check_ram(trial, err));
    SWO_TRY(swo_trial_load(trial, SWO_ROUTINE(spin, 0), err));
    SWO_TRY(swo_core_resume_by_server(session->link, err));
    SWO_TRY(swo_session_prepare(session, err));
    return swo_core_halt(session->link, err);
}

static enum swo_status run_check(struct swo_selftest_trial *trial,
                                 const struct swo_selftest_check *check, json_t *result,
                                 struct swo_error *err)
{
    const char *unmet = unmet_need(trial, check->needs);
    enum swo_status status = unmet ? swo_trial_skip(trial, unmet) : check->run(trial, err);
    if (status != SWO_OK && strcmp(err->code, SWO_TRIAL_STUCK) == 0)
        status = swo_trial_conclude(trial, false, "%s", err->message);
    SWO_TRY(status);
    json_t *row = swo_json_append_object(json_object_get(result, "checks"));
    swo_json_set_text(row, "id", check->id);
    swo_json_set(row, "ok",
                 trial->verdict == SWO_VERDICT_UNTRIED
                     ? json_null()
                     : json_boolean(trial->verdict == SWO_VERDICT_PASSED));
    swo_json_set_text(row, "expected", check->expected);
    swo_json_set_text(row, "measured", trial->measured);
    if (trial->verdict == SWO_VERDICT_FAILED)
        swo_json_set_bool(result, "ok", false);
    return SWO_OK;
}

static json_t *describe_desk(const struct swo_session *session)
{
    const struct swo_capabilities *chip = &session->capabilities;
    const struct swo_plan *plan = &session->plan;
    json_t *result = swo_json_result();
    swo_json_set_bool(result, "ok", true);
    swo_json_set_text(result, "version", SWO_VERSION);
    swo_json_set_text(result, "core", chip->core->name);
    swo_json_set_count(result, "cpuid", chip->cpuid);
    swo_json_set_text(result, "family", chip->family ? chip->family->name : NULL);
    /* The description of a GDB server names its host. */
    swo_json_set_text(result, "probe",
                      session->settings.connection.gdb ? "a GDB server"
                                                       : session->link->description);
    swo_json_set_number(result, "clock_hz", plan->clock_assumed ? NAN : plan->clock_hz);
    swo_json_set_number(result, "swo_hz", plan->uses_pin ? plan->pin.hz : NAN);
    swo_json_add_array(result, "checks");
    return result;
}

static enum swo_status run_checks(struct swo_selftest_trial *trial, bool (*interrupted)(void),
                                  json_t **result, struct swo_error *err)
{
    *result = describe_desk(trial->session);
    for (const struct swo_selftest_check *check = swo_selftest_checks; check->id; check++) {
        if (interrupted && interrupted())
            return swo_fail(err, SWO_SYSTEM, "interrupted", "interrupted; the chip has been reset");
        SWO_TRY(run_check(trial, check, *result, err));
    }
    return SWO_OK;
}

static enum swo_status try_chip(struct swo_selftest_trial *trial, bool (*interrupted)(void),
                                json_t **result, struct swo_error *err)
{
    struct swo_session *session = trial->session;
    if (!session->capabilities.cycle_counter && !session->plan.uses_pin)
        return run_checks(trial, interrupted, result, err); /* none can be tried */
    enum swo_status status = take_over(trial, err);
    if (status == SWO_OK)
        status = run_checks(trial, interrupted, result, err);
    /* Closing the session undoes its writes, and then lets the firmware start. */
    enum swo_status reset = swo_link_reset(session->link, status == SWO_OK ? err : NULL);
    session->held = true;
    return status == SWO_OK ? reset : status;
}

/* A capture's sources and clocks describe the firmware, which does not run. */
static void keep_only_the_desk(struct swo_settings *plain, const struct swo_settings *settings)
{
    const char *probe = settings->connection.probe;
    bool simulated = probe && strncmp(probe, "virtual", strlen("virtual")) == 0;
    char *dropped = swo_format(SWO_SOURCE_FLAGS " flash reset profiling trace-source data-path%s%s",
                               simulated ? "" : " clock trace-clock",
                               settings->connection.swo ? "" : " swo-freq");
    swo_settings_copy_without(plain, settings, dropped);
    swo_settings_set(plain, "profiling", "sampling", NULL);
    free(dropped);
}

enum swo_status swo_selftest(const struct swo_settings *settings,
                             const struct swo_selftest_options *options, json_t **result,
                             struct swo_error *err)
{
    if (options->ram < FIRST_RAM || options->ram >= PERIPHERALS ||
        options->ram % SWO_SELFTEST_RAM_SIZE)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "give a multiple of 1,024 from 0x10000000 to 0x3ffffc00",
                             "--ram 0x%08x is not the start of a KiB of RAM", options->ram);
    struct swo_settings plain;
    struct swo_selftest_trial trial = {.ram = options->ram, .timestamp_bias = 1};
    keep_only_the_desk(&plain, settings);
    enum swo_status status = swo_session_open(&plain, NULL, &trial.session, err);
    swo_settings_free(&plain);
    *result = NULL;
    if (status == SWO_OK)
        status = try_chip(&trial, options->interrupted, result, err);
    swo_session_close(trial.session);
    free(trial.packets);
    if (status != SWO_OK) {
        json_decref(*result);
        *result = NULL;
    }
    return status;
}
