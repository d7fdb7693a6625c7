/* Finds why the pin is silent or garbled. */
#ifndef SWO_DOCTOR_DOCTOR_H
#define SWO_DOCTOR_DOCTOR_H

#include "base/json.h"
#include "settings/settings.h"

/* Attaches as a capture would, so none may be running. Takes a few seconds, and undoes its writes.
 * `*result` is {"schema", "ok", "checks": [{"id", "ok", "finding", "fix"}], "measured_clock_hz"},
 * which the caller releases. Faults are findings; it fails only on wrong usage. */
enum swo_status swo_doctor(const struct swo_settings *settings, json_t **result,
                           struct swo_error *err);
/* The same for a saved stream; "-" is stdin. */
enum swo_status swo_doctor_file(const char *path, const struct swo_settings *settings,
                                json_t **result, struct swo_error *err);

#endif
