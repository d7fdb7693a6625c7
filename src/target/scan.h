/* What the attached chip and probe can do. */
#ifndef SWO_TARGET_SCAN_H
#define SWO_TARGET_SCAN_H

#include "chip/capabilities.h"

struct swo_scan {
    struct swo_capabilities capabilities;
    struct swo_probe_limits probe;
    char description[160]; /* "ST-Link through OpenOCD 0.12.0" */
};

/* Attaches, asks and detaches. It never halts, resets or flashes, whatever the settings say. */
enum swo_status swo_scan(const struct swo_settings *settings, struct swo_scan *scan,
                         struct swo_error *err);

/* What `swoscope scan --json` prints. */
json_t *swo_scan_json(const struct swo_settings *settings, const struct swo_scan *scan);

#endif
