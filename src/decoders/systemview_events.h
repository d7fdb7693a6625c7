/* What SystemView's packets mean, once they are dated. */
#ifndef SWO_DECODERS_SYSTEMVIEW_EVENTS_H
#define SWO_DECODERS_SYSTEMVIEW_EVENTS_H

#include "decoders/trace_event.h"
#include "wire/systemview.h"

#define SWO_SYSVIEW_NESTING 16

/* Zero-initialise. */
struct swo_sysview_system {
    unsigned ram_base, id_shift;
    bool low_is_urgent;

    /* By id. A key is the stream's own number plus 1, with a label's kind above that. */
    uint64_t keys[SWO_LABEL_COUNT];
    unsigned name_hashes[SWO_TASK_COUNT], priorities[SWO_TASK_COUNT];
    bool retired[SWO_TASK_COUNT]; /* another task has its key now */
    uint64_t idle_key;

    unsigned task_1;     /* that runs, plus 1; or 0 */
    bool started;        /* some task has run */
    uint64_t run_cycles; /* since the last event that ended a slice */
    unsigned dropped;    /* events, since the firmware began */
    bool overflowed;     /* since some task ran */
    unsigned handlers[SWO_SYSVIEW_NESTING], depth;

    /* Not every kernel's glue reports each block. */
    bool reports_blocks;
    bool blocked[SWO_TASK_COUNT], unsure[SWO_TASK_COUNT];
};

/* `moment` has the time; its `elapsed` goes to the first event, and is then cleared. */
struct swo_sysview_output {
    struct swo_trace_event moment;
    unsigned clock_step;
    bool old; /* only what stays true is wanted, such as names */
    struct swo_trace_events *events;
};

void swo_sysview_interpret(struct swo_sysview_system *system,
                           const struct swo_sysview_packet *packet, struct swo_sysview_output *out);
/* `measured`: the moment's `elapsed` spans it. */
void swo_sysview_gap(struct swo_sysview_system *system, uint32_t dropped, bool measured,
                     struct swo_sysview_output *out);
/* Ends the running task's slice here, and lets it carry on. */
void swo_sysview_cut(struct swo_sysview_system *system, struct swo_sysview_output *out);

void swo_sysview_system_save(const struct swo_sysview_system *system, struct swo_buffer *out);
void swo_sysview_system_load(struct swo_sysview_system *system, struct swo_fields *in);

#endif
