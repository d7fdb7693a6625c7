/* Reads a recording, finished or still being written. One thread uses it at a time. */
#ifndef SWO_STORE_RECORDING_H
#define SWO_STORE_RECORDING_H

#include "analysis/sources.h"
#include "analysis/summary.h"
#include "store/edges.h"
#include "symbols/symbols.h"

struct swo_recording;

/* Cycles from `from` up to, and not including, `to`. */
struct swo_window {
    uint64_t from, to;
};

#define SWO_WHOLE ((struct swo_window){0, UINT64_MAX})

static inline bool swo_window_is_whole(struct swo_window window)
{
    return window.from == 0 && window.to == UINT64_MAX;
}

enum swo_status swo_recording_open(const char *path, struct swo_recording **opened,
                                   struct swo_error *err);
void swo_recording_close(struct swo_recording *recording);
/* Catches up with a capture in progress. Until then, every call sees the same data. */
enum swo_status swo_recording_refresh(struct swo_recording *recording, struct swo_error *err);

const struct swo_settings *swo_recording_settings(const struct swo_recording *recording);
/* Overrides a setting for this reader only: clock, swo-freq, elf, svd, port-format, watch... The
 * first "elf" replaces the recorded ones, and later ones add. "core-index" picks a core. */
enum swo_status swo_recording_override(struct swo_recording *recording, const char *name,
                                       const char *value, struct swo_error *err);
/* A warning of the capture is a fact whose name is this and its code. */
#define SWO_WARNING_FACT "warning:"
/* NULL if it has no such fact. */
const char *swo_recording_fact(const struct swo_recording *recording, const char *name);
const struct swo_setting_text *swo_recording_facts(const struct swo_recording *recording,
                                                   size_t *count);
/* Loaded on first use. NULL if it holds neither an ELF nor an SVD file. */
struct swo_symbols *swo_recording_symbols(struct swo_recording *recording);
/* The same object, with the images in force that ran during `summary`, one of this recording's. */
struct swo_symbols *swo_recording_symbols_during(struct swo_recording *recording,
                                                 const struct swo_summary *summary);
/* The cores in the stream. Everything else here is about the one that the settings' `core_index`
 * names. */
const struct swo_traced_cores *swo_recording_cores(const struct swo_recording *recording);
/* Whether this reader picked it. */
bool swo_recording_core_was_chosen(const struct swo_recording *recording);
/* Whether the capture found other firmware on the target than the ELF in use. */
bool swo_recording_elf_is_stale(const struct swo_recording *recording);
/* False while it is being written, or if its writer was killed. */
bool swo_recording_finished(const struct swo_recording *recording);
/* Why the capture has not run its course, as a clause; else NULL. The fact "duration" holds the
 * seconds that were asked for, if any were. */
const char *swo_recording_cut_short(const struct swo_recording *recording);
/* What cannot be read of a damaged file, as far as is known yet; else NULL. */
const char *swo_recording_damage(const struct swo_recording *recording);

/* The totals of the whole recording, and the timeline's status at its end. */
const struct swo_summary *swo_recording_summary(const struct swo_recording *recording);
const struct swo_timeline_status *swo_recording_status(const struct swo_recording *recording);

/* The totals of a window, valid until the next call with another window or a refresh. `edges` may
 * be NULL. */
enum swo_status swo_recording_summarise(struct swo_recording *recording, struct swo_window window,
                                        const struct swo_summary **summary, struct swo_edges *edges,
                                        struct swo_error *err);

/* The core clock in force at a cycle, in hertz; NAN if it is unknown. */
double swo_recording_clock_at(const struct swo_recording *recording, uint64_t cycle);
/* Seconds from the start, following clock changes; NAN if the clock is unknown. */
double swo_recording_seconds(const struct swo_recording *recording, uint64_t cycle);
/* The inverse, rounded up. The clock must be known. */
uint64_t swo_recording_cycle_at(const struct swo_recording *recording, double seconds);

/* Decodes the chunks that overlap a window again. Whole chunks are delivered, so packets come
 * from before and after the window too: the visitor filters, and warms its state on the rest. */
struct swo_replay {
    struct swo_window window;
    uint64_t from_sequence; /* skips chunks that end before this packet */
    unsigned groups;        /* if not 0, skips chunks that hold none of these groups */
    unsigned lead_in;       /* chunks to start early by */
    /* Optional. Its state is loaded from the checkpoint and it is fed each batch before `visit`,
     * for callers that listen to an analysis. */
    struct swo_summary *summary;
    /* Optional. Return false to stop. */
    bool (*visit)(void *context, const struct swo_batch *batch);
    void *context;
};

enum swo_status swo_recording_replay(struct swo_recording *recording,
                                     const struct swo_replay *replay, struct swo_error *err);

/* Visits the sideband records of one kind whose `cycles` lie in the window, without decoding. */
typedef void swo_sideband_fn(void *context, const struct swo_sideband *record);
void swo_recording_visit_sideband(struct swo_recording *recording, struct swo_window window,
                                  enum swo_sideband_kind kind, swo_sideband_fn *visit,
                                  void *context);

/* Sends the bytes and sideband records as they were received. */
enum swo_status swo_recording_read_raw(struct swo_recording *recording, const struct swo_sink *sink,
                                       struct swo_error *err);

#endif
