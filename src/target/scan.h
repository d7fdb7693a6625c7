/* What the attached chip and probe can do. */
#ifndef SWO_TARGET_SCAN_H
#define SWO_TARGET_SCAN_H

#include "chip/plan.h"

struct swo_scan {
    struct swo_capabilities capabilities;
    struct swo_probe_limits probe;
    char description[160]; /* "ST-Link through OpenOCD 0.12.0" */

    /* From swo_scan_rates; `clock_hz` is 0 until then. */
    double clock_hz;
    struct swo_event_rates rates;
};

/* Attaches, asks and detaches. It never halts, resets or flashes, whatever the settings say. */
enum swo_status swo_scan(const struct swo_settings *settings, struct swo_scan *scan,
                         struct swo_error *err);

/* Traces the firmware for a moment, as a capture does before it chooses sources. With
 * `with_watches`, that includes those of the settings. */
enum swo_status swo_scan_rates(const struct swo_settings *settings, bool with_watches,
                               struct swo_scan *scan, struct swo_error *err);
/* Makes `request`, whose settings are `settings`, one for what was scanned. It borrows from `scan`.
 */
void swo_plan_request_scanned(const struct swo_scan *scan, struct swo_settings *settings,
                              struct swo_plan_request *request);

/* What `swoscope scan --json` prints. */
json_t *swo_scan_json(const struct swo_settings *settings, const struct swo_scan *scan);

#endif
