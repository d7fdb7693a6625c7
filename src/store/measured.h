/* Runs that `stat` counted with the core halted at both ends. They are in no stream, so a recording
 * keeps them as a JSON file: [{"name", "runs": [counts, as swo_counts_json gives them]}]. */
#ifndef SWO_STORE_MEASURED_H
#define SWO_STORE_MEASURED_H

#include "store/recording.h"

#define SWO_MEASURED_RUN_LIMIT 20000 /* over all regions */

/* Writes a recording of what `stat --json` prints. The settings give the ELF and the part. */
enum swo_status swo_measured_save(const json_t *result, const struct swo_settings *settings,
                                  const char *path, bool force, struct swo_error *err);

/* The regions, borrowed; NULL if `stat` did not make this recording. */
const json_t *swo_recording_measured(struct swo_recording *recording);

#endif
