/* Tries, on the attached chip, the assumptions that our numbers rest on. */
#ifndef SWO_SELFTEST_SELFTEST_H
#define SWO_SELFTEST_SELFTEST_H

#include "base/json.h"
#include "settings/settings.h"

#define SWO_SELFTEST_RAM 0x20000000u
#define SWO_SELFTEST_RAM_SIZE 1024u /* and its alignment */

struct swo_selftest_options {
    uint32_t ram;
    bool (*interrupted)(void); /* may be NULL */
};

/* Resets the chip, overwrites its RAM at `ram`, and resets it again. `*result` is {"schema", "ok",
 * "version", "core", "cpuid", "family", "probe", "clock_hz", "swo_hz", "checks": [{"id", "ok",
 * "expected", "measured"}]}, which the caller releases. It holds no serial number, host or path. */
enum swo_status swo_selftest(const struct swo_settings *settings,
                             const struct swo_selftest_options *options, json_t **result,
                             struct swo_error *err);

#endif
