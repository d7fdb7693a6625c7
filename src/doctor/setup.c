/* Judges the trace set-up as it was found, before we change any of it. */
#include <math.h>

#include "base/units.h"
#include "chip/registers.h"
#include "doctor/parts.h"

/* What OpenOCD's newer versions leave in TCR merely by attaching. */
#define OPENOCD_TCR 0x10009u

static enum swo_status find_missing_step(struct swo_link *link, const struct swo_plan *plan,
                                         struct swo_found_setup *found, struct swo_error *err)
{
    for (const struct swo_register_write *write = plan->writes;
         write < plan->writes + plan->write_count; write++) {
        if (!write->for_pin)
            continue;
        uint32_t value;
        SWO_TRY(swo_link_read_item(link, SWO_CORE_PORT, write->address, write->size, &value, err));
        if ((value ^ write->value) & write->for_pin) {
            found->missing = write;
            break; /* what lies behind it may have no clock */
        }
    }
    return SWO_OK;
}

enum swo_status swo_found_setup_read(struct swo_link *link, const struct swo_plan *plan,
                                     struct swo_found_setup *found, struct swo_error *err)
{
    *found = (struct swo_found_setup){0};
    SWO_TRY(swo_link_read32(link, SWO_DHCSR, &found->dhcsr, err));
    SWO_TRY(swo_link_read32(link, SWO_DEMCR, &found->demcr, err));
    if (!plan->uses_pin)
        return SWO_OK;
    SWO_TRY(find_missing_step(link, plan, found, err));
    if (!(found->demcr & SWO_DEMCR_TRCENA))
        return SWO_OK; /* the rest read as nothing */
    SWO_TRY(swo_link_read32(link, SWO_ITM_TCR, &found->tcr, err));
    SWO_TRY(swo_link_read32(link, SWO_ITM_TER, &found->ter, err));
    SWO_TRY(swo_link_read32(link, SWO_ITM + SWO_LSR, &found->itm_lock, err));
    SWO_TRY(swo_link_read32(link, SWO_DWT + SWO_LSR, &found->dwt_lock, err));

    const struct swo_family *family = plan->capabilities.family;
    bool own_unit = family && family->swo_unit;
    if (found->missing && (own_unit || (family && family->trace_clock_hz)))
        return SWO_OK; /* a unit with no clock can hang the bus */
    uint32_t unit = own_unit ? family->swo_unit : SWO_TPIU;
    SWO_TRY(swo_link_read32(link, unit + SWO_TPIU_ACPR, &found->acpr, err));
    SWO_TRY(swo_link_read32(link, unit + SWO_TPIU_SPPR, &found->sppr, err));
    return own_unit ? SWO_OK : swo_link_read32(link, unit + SWO_TPIU_FFCR, &found->ffcr, err);
}

static bool is_locked(uint32_t lock_status)
{
    return (lock_status & SWO_LSR_LOCKED) == SWO_LSR_LOCKED;
}

static bool itm_is_on(const struct swo_found_setup *found)
{
    return (found->tcr & SWO_TCR_ITMENA) && found->ter;
}

bool swo_found_setup_attempted(const struct swo_found_setup *found)
{
    if (found->sppr == SWO_SPPR_NRZ || found->acpr)
        return itm_is_on(found) || is_locked(found->itm_lock);
    /* The pin's unit could not be read, so go by the ITM alone. */
    return !found->sppr && found->missing && itm_is_on(found) && found->tcr != OPENOCD_TCR;
}

void swo_check_core_state(json_t *checks, const struct swo_found_setup *found)
{
    if (found->dhcsr & SWO_DHCSR_S_HALT) {
        swo_check_failed(checks, "core_state", "The core is halted, so it sends nothing.");
        swo_check_fix(checks, "Continue it in your debugger, or restart it with --reset.");
    } else {
        swo_check_passed(checks, "core_state", "The core is running.");
    }
}

static void check_vendor_pin(json_t *checks, const struct swo_found_setup *found,
                             const struct swo_capabilities *chip, bool attempted)
{
    const struct swo_register_write *step = found->missing;
    if (!chip->family) {
        swo_check_passed(checks, "vendor_pin", "No vendor steps are known for this chip.");
    } else if (!step) {
        swo_check_passed(checks, "vendor_pin", "The %s's trace pin, %s, is on.", chip->family->name,
                         chip->family->pin);
    } else if (!attempted) {
        swo_check_passed(checks, "vendor_pin",
                         "The %s's trace pin, %s, is off; a capture turns it on.",
                         chip->family->name, chip->family->pin);
    } else {
        swo_check_failed(checks, "vendor_pin",
                         "Trace is set up, but without the vendor's step in %s that %s, so pin %s "
                         "stays silent.",
                         step->name, step->purpose, chip->family->pin);
        swo_check_fix(checks,
                      "Set bits 0x%X of %s (0x%08X) to 0x%X in the firmware, or let `swoscope "
                      "record` set the chip up; `swoscope plan --registers` lists every step.",
                      step->for_pin, step->name, step->address, step->value & step->for_pin);
    }
}

static void check_lock(json_t *checks, const struct swo_found_setup *found, bool matters)
{
    bool itm = is_locked(found->itm_lock), dwt = is_locked(found->dwt_lock);
    if (itm && matters && !itm_is_on(found)) {
        swo_check_failed(checks, "lock",
                         "The ITM is locked, so it ignores what the firmware writes to it.");
        swo_check_fix(checks,
                      "Have the firmware write 0x%08X to ITM_LAR (0x%08X) and DWT_LAR (0x%08X) "
                      "first, or let `swoscope record` set the chip up.",
                      SWO_UNLOCK_KEY, SWO_ITM + SWO_LAR, SWO_DWT + SWO_LAR);
    } else if (itm || dwt) {
        swo_check_passed(checks, "lock",
                         "The %s locked against the firmware; a capture unlocks %s.",
                         itm && dwt ? "ITM and DWT are"
                         : itm      ? "ITM is"
                                    : "DWT is",
                         itm && dwt ? "them" : "it");
    } else {
        swo_check_passed(checks, "lock", "Neither the ITM nor the DWT is locked.");
    }
}

static void check_formatter(json_t *checks, const struct swo_found_setup *found, bool attempted)
{
    if (!(found->ffcr & SWO_FFCR_ENFCONT)) {
        swo_check_passed(checks, "formatter", "The formatter is off.");
    } else if (!attempted) {
        swo_check_passed(checks, "formatter",
                         "The formatter is on, as after any reset; a capture turns it off.");
    } else {
        swo_check_failed(checks, "formatter",
                         "Trace is set up with the TPIU's formatter left on, so the pin carries "
                         "16-byte frames, which most viewers show as garbage.");
        swo_check_fix(
            checks,
            "Have the firmware write 0x100 to TPIU_FFCR (0x%08X). `swoscope record` turns "
            "it off, and `swoscope import` reads such frames.",
            SWO_TPIU + SWO_TPIU_FFCR);
    }
}

void swo_check_found_setup(json_t *checks, const struct swo_found_setup *found,
                           const struct swo_plan *plan)
{
    bool attempted = swo_found_setup_attempted(found), off = plan->level == SWO_PROFILING_OFF;
    check_vendor_pin(checks, found, &plan->capabilities, attempted);
    if (found->demcr & SWO_DEMCR_TRCENA) {
        check_lock(checks, found, attempted || off);
        check_formatter(checks, found, attempted);
    } else {
        swo_check_passed(checks, "lock", "Trace is powered off; a capture powers and unlocks it.");
        swo_check_passed(checks, "formatter", "A capture turns the formatter off.");
    }
    if (off && !itm_is_on(found) && !is_locked(found->itm_lock)) {
        swo_check_failed(checks, "itm",
                         "The firmware has not turned the ITM and its ports on, and with "
                         "--profiling off neither does a capture.");
        swo_check_fix(checks,
                      "Use --profiling sampling, or set ITM_TCR and ITM_TER in the firmware.");
    }
}

void swo_check_found_rate(json_t *checks, const struct swo_found_setup *found,
                          double trace_clock_hz, double expected_hz)
{
    if (!swo_found_setup_attempted(found) || !found->sppr)
        return;
    double fastest_hz = trace_clock_hz / (found->sppr == SWO_SPPR_MANCHESTER ? 2 : 1);
    double hz = fastest_hz / (found->acpr + 1);
    if (!expected_hz || fabs(hz - expected_hz) <= SWO_RATE_TOLERANCE * expected_hz) {
        swo_check_passed(checks, "pin_rate", "As it was found, the chip sends at %s (ACPR %u).",
                         swo_show_rate(hz).text, found->acpr);
        return;
    }
    swo_check_failed(checks, "pin_rate",
                     "As it was found, the chip sends at %s, not %s: ACPR %u suits a clock of %s, "
                     "and the clock is %s.",
                     swo_show_rate(hz).text, swo_show_rate(expected_hz).text, found->acpr,
                     swo_show_rate(trace_clock_hz * expected_hz / hz).text,
                     swo_show_rate(trace_clock_hz).text);
    swo_check_fix(checks, "Listen at %.0f baud, or set ACPR to %.0f.", hz,
                  fmax(round(fastest_hz / expected_hz) - 1, 0));
}
