/* An analysis folds dated packets into totals. No I/O.
 *
 * It holds two things. *State* is what carries from one packet to the next, such as the stack of
 * open exceptions; it goes into each checkpoint. *Totals* are what it has counted since they were
 * last cleared; totals of consecutive stretches merge into those of the whole. From these the store
 * answers for any window without the analysis knowing of windows.
 *
 * To add one: give it an id, a file that defines its `swo_analysis`, and a row in summary.c. */
#ifndef SWO_ANALYSIS_ANALYSIS_H
#define SWO_ANALYSIS_ANALYSIS_H

#include "decoders/trace_event.h"
#include "settings/settings.h"
#include "timeline/timeline.h"

/* They run in this order. One that claims port packets comes before TRAFFIC. */
enum swo_analysis_id {
    SWO_ANALYSIS_STREAMS, /* it always runs */
    SWO_ANALYSIS_TASKS,
    SWO_ANALYSIS_WAITS,
    SWO_ANALYSIS_REGIONS,
    SWO_ANALYSIS_TRAFFIC,
    SWO_ANALYSIS_COUNTERS,
    SWO_ANALYSIS_TURNS,
    SWO_ANALYSIS_COUNTER_WINDOWS,
    SWO_ANALYSIS_CLEAN,
    SWO_ANALYSIS_EXCEPTIONS,
    SWO_ANALYSIS_PROFILE,
    SWO_ANALYSIS_POLLED,
    SWO_ANALYSIS_SAMPLE_SPACING,
    SWO_ANALYSIS_WATCHES,
    SWO_ANALYSIS_VARIABLES,
    SWO_ANALYSIS_VECTOR_TABLES,
    SWO_ANALYSIS_TASK_READINGS,
    SWO_ANALYSIS_COUNT,
};

/* Packets sorted by who wants them, so that each analysis loops only over its own. */
enum swo_group {
    SWO_GROUP_TIMESTAMPS, /* local ones; they are counted, and have no index */
    SWO_GROUP_PORTS,      /* stimulus packets and channel data */
    SWO_GROUP_COUNTERS,
    SWO_GROUP_EXCEPTIONS,
    SWO_GROUP_SAMPLES,
    SWO_GROUP_DATA,
    SWO_GROUP_OTHER, /* everything rare, losses included */
    SWO_GROUP_COUNT,
};

/* A batch with no loss inside it: an overflow, undecoded bytes, host loss, a break or a change of
 * counters can only be its last packet. */
struct swo_stretch {
    struct swo_batch batch;
    const uint16_t *index[SWO_GROUP_COUNT]; /* into batch.packets, ascending */
    size_t count[SWO_GROUP_COUNT];
    unsigned groups;        /* bit n: count[n] is not 0 */
    uint32_t longest_stamp; /* the largest payload of a local timestamp */
    /* What the decoders made of its packets. */
    struct swo_trace_events *events;
    const struct swo_streams *streams; /* as declared so far */
    /* One for each of SWO_GROUP_PORTS: a decoder took it, or it is a region's marker. The rest are
     * console data. */
    bool *claimed;
    const struct swo_packet *loss; /* the last packet, if something is missing there; else NULL */
};

struct swo_analysis {
    /* `settings` outlives it. */
    void *(*create)(const struct swo_settings *settings);
    void (*destroy)(void *self);
    void (*feed)(void *self, const struct swo_stretch *stretch);

    void (*clear_totals)(void *self);
    void (*save_totals)(const void *self, struct swo_buffer *out);
    /* Adds the saved totals of the stretch that follows. The fields may be damaged. */
    void (*merge_totals)(void *self, struct swo_fields *in);

    /* Both NULL if it has no state. Loading replaces all state; the fields may be damaged. */
    void (*save_state)(const void *self, struct swo_buffer *out);
    void (*load_state)(void *self, struct swo_fields *in);
};

static inline bool swo_is_loss(const struct swo_packet *packet)
{
    const unsigned losses =
        1u << SWO_OVERFLOW | 1u << SWO_UNDECODED | 1u << SWO_HOST_LOSS | 1u << SWO_BREAK;
    return (losses >> packet->kind) & 1;
}

static inline const struct swo_packet *swo_stretch_at(const struct swo_stretch *stretch,
                                                      enum swo_group group, size_t i)
{
    return &stretch->batch.packets[stretch->index[group][i]];
}

#endif
