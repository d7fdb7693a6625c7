/* The totals of wait events. */
#ifndef SWO_ANALYSIS_WAIT_TOTALS_H
#define SWO_ANALYSIS_WAIT_TOTALS_H

#include "analysis/histogram.h"
#include "analysis/wait_state.h"

#define SWO_INVERSIONS_KEPT 64
#define SWO_INVERSIONS_KEPT_ALIKE 16 /* of one task and object */
#define SWO_DEADLOCKS_KEPT 16

/* Durations of one kind. Only those seen from start to end are counted and spread. */
struct swo_wait_times {
    uint64_t count, sum;
    uint64_t partial;
    struct swo_wait_event longest; /* partial or not */
    struct swo_bucket *buckets;    /* SWO_HISTOGRAM_BUCKETS of them, or NULL */
};

struct swo_task_wait_total {
    uint64_t cycles[SWO_STATE_COUNT];
    uint64_t changes; /* of state */
    struct swo_wait_times latency, response, lock_wait;
};

struct swo_object_total {
    bool declared;
    enum swo_object_kind kind;
    uint32_t address;
    char name[SWO_LABEL_NAME_LIMIT + 1];
    uint64_t gives, takes, inversions;
    uint64_t most_items_1; /* plus 1; 0 if never told */
    struct swo_wait_times wait, hold;
};

/* Zero-initialise. Rows are made as they are needed. */
struct swo_wait_totals {
    bool any;
    uint64_t losses;
    uint64_t unexplained; /* waits for a lock whose holder was unknown */
    uint64_t inversion_count;
    struct swo_task_wait_total *tasks[SWO_TASK_COUNT];
    struct swo_object_total *objects[SWO_OBJECT_COUNT];
    /* The longest, in no order. Of deadlocks among the same tasks and objects there is one. */
    struct swo_wait_event inversions[SWO_INVERSIONS_KEPT], deadlocks[SWO_DEADLOCKS_KEPT];
    size_t inversions_kept, deadlocks_kept;
};

static inline bool swo_wait_times_any(const struct swo_wait_times *times)
{
    return times->count || times->partial;
}

struct swo_object_total *swo_wait_totals_object(struct swo_wait_totals *totals, unsigned id);
/* A swo_wait_event_fn, whose context is the totals. */
void swo_wait_totals_add(void *context, const struct swo_wait_event *event);
/* Frees what it holds, and leaves it zeroed. */
void swo_wait_totals_clear(struct swo_wait_totals *totals);
void swo_wait_totals_save(const struct swo_wait_totals *totals, struct swo_buffer *out);
void swo_wait_totals_merge(struct swo_wait_totals *totals, struct swo_fields *in);

#endif
