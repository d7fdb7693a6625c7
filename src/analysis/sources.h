/* The formatter sources of a stream: which are cores, and which cannot be decoded. */
#ifndef SWO_ANALYSIS_SOURCES_H
#define SWO_ANALYSIS_SOURCES_H

#include "base/json.h"
#include "timeline/timeline.h"

struct swo_traced_core {
    unsigned index;
    unsigned trace_id; /* 0 without formatter frames */
};

/* By index; there is always one. */
struct swo_traced_cores {
    struct swo_traced_core all[SWO_TRACE_ID_COUNT];
    size_t count;
};

/* Numbers the cores in the order of their sources. If `pinned`, or it is the only one, the source
 * that `status` decoded is core `index`, and the others take the numbers that are left. */
struct swo_traced_cores swo_traced_cores_of(const struct swo_timeline_status *status, bool pinned,
                                            unsigned index);

/* Appends "source 2 (1,024 bytes, usually ETM instruction trace), ...": those that are no core, or
 * with `all` every one. */
void swo_sources_describe(const struct swo_timeline_status *status, bool all,
                          struct swo_buffer *out);
/* Adds a note if there are sources that cannot be decoded. */
void swo_sources_note_undecoded(const struct swo_timeline_status *status, json_t *result);

#endif
