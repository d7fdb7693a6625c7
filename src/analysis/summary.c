#include "analysis/summary.h"

#include <string.h>

#include "analysis/clean.h"
#include "analysis/counter_windows.h"
#include "analysis/counters.h"
#include "analysis/exceptions.h"
#include "analysis/profile.h"
#include "analysis/regions.h"
#include "analysis/sample_spacing.h"
#include "analysis/streams.h"
#include "analysis/task_readings.h"
#include "analysis/tasks.h"
#include "analysis/traffic.h"
#include "analysis/turns.h"
#include "analysis/variables.h"
#include "analysis/vector_tables.h"
#include "analysis/waits.h"
#include "analysis/watches.h"
#include "base/alloc.h"

static const struct swo_analysis *const analyses[SWO_ANALYSIS_COUNT] = {
    [SWO_ANALYSIS_STREAMS] = &swo_streams_analysis,
    [SWO_ANALYSIS_TASKS] = &swo_tasks_analysis,
    [SWO_ANALYSIS_WAITS] = &swo_waits_analysis,
    [SWO_ANALYSIS_TASK_READINGS] = &swo_task_readings_analysis,
    [SWO_ANALYSIS_REGIONS] = &swo_regions_analysis,
    [SWO_ANALYSIS_TRAFFIC] = &swo_traffic_analysis,
    [SWO_ANALYSIS_COUNTERS] = &swo_counters_analysis,
    [SWO_ANALYSIS_TURNS] = &swo_turns_analysis,
    [SWO_ANALYSIS_COUNTER_WINDOWS] = &swo_counter_windows_analysis,
    [SWO_ANALYSIS_CLEAN] = &swo_clean_analysis,
    [SWO_ANALYSIS_EXCEPTIONS] = &swo_exceptions_analysis,
    [SWO_ANALYSIS_PROFILE] = &swo_profile_analysis,
    [SWO_ANALYSIS_POLLED] = &swo_polled_analysis,
    [SWO_ANALYSIS_SAMPLE_SPACING] = &swo_sample_spacing_analysis,
    [SWO_ANALYSIS_WATCHES] = &swo_watches_analysis,
    [SWO_ANALYSIS_VARIABLES] = &swo_variables_analysis,
    [SWO_ANALYSIS_VECTOR_TABLES] = &swo_vector_tables_analysis,
};

#define HOLDS_SIDEBAND (1u << SWO_GROUP_COUNT)

/* These are spared the stretches that hold none of it. The others get every one. */
static const unsigned concerns[SWO_ANALYSIS_COUNT] = {
    [SWO_ANALYSIS_COUNTER_WINDOWS] = 1u << SWO_GROUP_OTHER,
    [SWO_ANALYSIS_PROFILE] = 1u << SWO_GROUP_SAMPLES,
    [SWO_ANALYSIS_POLLED] = HOLDS_SIDEBAND,
    [SWO_ANALYSIS_SAMPLE_SPACING] = 1u << SWO_GROUP_SAMPLES,
    [SWO_ANALYSIS_WATCHES] = 1u << SWO_GROUP_DATA,
    [SWO_ANALYSIS_VARIABLES] = HOLDS_SIDEBAND,
};

static const uint8_t groups[SWO_KIND_COUNT] = {
    [SWO_SYNC] = SWO_GROUP_OTHER,
    [SWO_OVERFLOW] = SWO_GROUP_OTHER,
    [SWO_LOCAL_TIMESTAMP] = SWO_GROUP_TIMESTAMPS,
    [SWO_GLOBAL_TIMESTAMP] = SWO_GROUP_OTHER,
    [SWO_EXTENSION] = SWO_GROUP_OTHER,
    [SWO_STIMULUS] = SWO_GROUP_PORTS,
    [SWO_EVENT_COUNTER] = SWO_GROUP_COUNTERS,
    [SWO_EXCEPTION] = SWO_GROUP_EXCEPTIONS,
    [SWO_PC_SAMPLE] = SWO_GROUP_SAMPLES,
    [SWO_DATA_PC] = SWO_GROUP_DATA,
    [SWO_DATA_ADDRESS] = SWO_GROUP_DATA,
    [SWO_DATA_VALUE] = SWO_GROUP_DATA,
    [SWO_PMU_OVERFLOW] = SWO_GROUP_OTHER,
    [SWO_UNDECODED] = SWO_GROUP_OTHER,
    [SWO_HOST_LOSS] = SWO_GROUP_OTHER,
    [SWO_BREAK] = SWO_GROUP_OTHER,
    [SWO_HALT] = SWO_GROUP_OTHER,
    [SWO_TIME_MARK] = SWO_GROUP_OTHER,
    [SWO_CHANNEL_DATA] = SWO_GROUP_PORTS,
    [SWO_COUNTERS_SET] = SWO_GROUP_OTHER,
    [SWO_COUNTER_WINDOW] = SWO_GROUP_OTHER,
    [SWO_SIDEBAND] = SWO_GROUP_OTHER,
};

struct swo_summary {
    void *parts[SWO_ANALYSIS_COUNT];
    unsigned selected;
    unsigned concerned[2 * HOLDS_SIDEBAND]; /* the analyses, by what a stretch holds */
    swo_stretch_fn *observe;
    void *observer;
    /* The odd length keeps the lists' ends out of each other's cache sets. */
    uint16_t index[SWO_GROUP_COUNT][SWO_BATCH_LIMIT + 160];
    uint16_t unsorted[SWO_BATCH_LIMIT + 1];
    bool claimed[SWO_BATCH_LIMIT];
    struct swo_trace_events events;
};

struct swo_summary *swo_summary_create(const struct swo_settings *settings)
{
    struct swo_summary *summary = swo_alloc(1, sizeof *summary);
    summary->selected = ~0u;
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++) {
        summary->parts[id] = analyses[id]->create(settings);
        for (unsigned holds = 0; holds < SWO_COUNT(summary->concerned); holds++)
            summary->concerned[holds] |= (unsigned)(!concerns[id] || holds & concerns[id]) << id;
    }
    return summary;
}

void swo_summary_destroy(struct swo_summary *summary)
{
    if (!summary)
        return;
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        analyses[id]->destroy(summary->parts[id]);
    swo_trace_events_free(&summary->events);
    free(summary);
}

void *swo_summary_part(const struct swo_summary *summary, enum swo_analysis_id id)
{
    return summary->parts[id];
}

void swo_summary_select(struct swo_summary *summary, unsigned mask)
{
    summary->selected = mask | 1u << SWO_ANALYSIS_STREAMS;
}

void swo_summary_observe(struct swo_summary *summary, swo_stretch_fn *observe, void *context)
{
    summary->observe = observe;
    summary->observer = context;
}

/* Puts at most UINT8_MAX of the unsorted packets in their groups. Counts that are kept in the bytes
 * of one register do not wait on memory. */
static inline void index_some(struct swo_summary *summary, const struct swo_packet *packets,
                              size_t from, size_t to, struct swo_stretch *stretch)
{
    _Static_assert(SWO_GROUP_COUNT <= 8, "each group needs a byte");
    uint64_t placed = 0;
#pragma GCC unroll 4
    for (size_t i = from; i < to; i++) {
        uint16_t at = summary->unsorted[i];
        unsigned group = groups[packets[at].kind];
        summary->index[group][stretch->count[group] + (uint8_t)(placed >> 8 * group)] = at;
        placed += UINT64_C(1) << 8 * group;
    }
#pragma GCC unroll 8
    for (unsigned group = SWO_GROUP_TIMESTAMPS + 1; group < SWO_GROUP_COUNT; group++) {
        stretch->count[group] += (uint8_t)(placed >> 8 * group);
        stretch->groups |= (unsigned)(stretch->count[group] > 0) << group;
    }
}

/* Sorts packets into their groups up to the first that ends a stretch. Returns how many. */
static size_t sort_stretch(struct swo_summary *summary, const struct swo_packet *packets,
                           size_t count, struct swo_stretch *stretch)
{
    const unsigned endings = 1u << SWO_OVERFLOW | 1u << SWO_UNDECODED | 1u << SWO_HOST_LOSS |
                             1u << SWO_BREAK | 1u << SWO_COUNTERS_SET;
    /* Half of all packets are timestamps, and one number says all that is wanted of them. */
    size_t taken = 0, others = 0;
    uint32_t longest = 0;
#pragma GCC unroll 4
    while (taken < count) {
        unsigned kind = packets[taken].kind;
        uint32_t is_stamp = -(uint32_t)(kind == SWO_LOCAL_TIMESTAMP);
        longest = SWO_MAX(longest, packets[taken].value & is_stamp);
        summary->unsorted[others] = (uint16_t)taken;
        others += is_stamp + 1;
        taken++;
        if ((endings >> kind) & 1)
            break;
    }
    stretch->longest_stamp = longest;
    memset(stretch->count, 0, sizeof stretch->count);
    stretch->count[SWO_GROUP_TIMESTAMPS] = taken - others;
    stretch->groups = (unsigned)(taken > others) << SWO_GROUP_TIMESTAMPS;
    for (size_t at = 0; at < others; at += UINT8_MAX)
        index_some(summary, packets, at, SWO_MIN(others, at + UINT8_MAX), stretch);
    return taken;
}

static void feed_stretch(struct swo_summary *summary, const struct swo_stretch *stretch)
{
    unsigned holds = stretch->groups | (stretch->batch.sideband ? HOLDS_SIDEBAND : 0);
    for (unsigned left = summary->selected & summary->concerned[holds]; left; left &= left - 1) {
        unsigned id = (unsigned)__builtin_ctz(left);
        analyses[id]->feed(summary->parts[id], stretch);
    }
    if (summary->observe)
        summary->observe(summary->observer, stretch);
}

unsigned swo_summary_feed(struct swo_summary *summary, const struct swo_batch *batch)
{
    struct swo_stretch stretch = {.batch = *batch,
                                  .events = &summary->events,
                                  .streams = summary->parts[SWO_ANALYSIS_STREAMS],
                                  .claimed = summary->claimed};
    for (size_t group = SWO_GROUP_TIMESTAMPS + 1; group < SWO_GROUP_COUNT; group++)
        stretch.index[group] = summary->index[group];
    /* A full pin can overflow every few packets, so the bytes are shared out without dividing. */
    uint64_t bytes_each = (batch->bytes << 16) / SWO_MAX(batch->count, 1), shared = 0;
    unsigned held = 0;
    for (size_t from = 0, to; from < batch->count; from = to) {
        stretch.batch.packets = batch->packets + from;
        stretch.batch.count =
            sort_stretch(summary, stretch.batch.packets, batch->count - from, &stretch);
        to = from + stretch.batch.count;
        stretch.batch.sequence = batch->sequence + from;
        stretch.batch.bytes = (to < batch->count ? bytes_each * to >> 16 : batch->bytes) - shared;
        const struct swo_packet *last = &batch->packets[to - 1];
        stretch.loss = swo_is_loss(last) ? last : NULL;
        feed_stretch(summary, &stretch);

        shared += stretch.batch.bytes;
        stretch.batch.since = last->cycle;
        held |= stretch.groups;
        if (summary->events.count) {
            held |= 1u << SWO_GROUP_PORTS | 1u << SWO_GROUP_EXCEPTIONS; /* they may be of either */
            swo_trace_events_clear(&summary->events);
        }
    }
    return held;
}

void swo_summary_clear_totals(struct swo_summary *summary)
{
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        analyses[id]->clear_totals(summary->parts[id]);
}

void swo_summary_save_totals(const struct swo_summary *summary, struct swo_buffer *out)
{
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        analyses[id]->save_totals(summary->parts[id], out);
}

void swo_summary_merge_totals(struct swo_summary *summary, struct swo_fields *in)
{
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        analyses[id]->merge_totals(summary->parts[id], in);
}

void swo_summary_add(struct swo_summary *summary, const struct swo_summary *later)
{
    struct swo_buffer saved = {0};
    swo_summary_save_totals(later, &saved);
    swo_summary_merge_totals(summary, &(struct swo_fields){saved.data, saved.size, false});
    swo_buffer_free(&saved);
}

void swo_summary_save_state(const struct swo_summary *summary, struct swo_buffer *out)
{
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        if (analyses[id]->save_state)
            analyses[id]->save_state(summary->parts[id], out);
}

void swo_summary_load_state(struct swo_summary *summary, struct swo_fields *in)
{
    for (size_t id = 0; id < SWO_ANALYSIS_COUNT; id++)
        if (analyses[id]->load_state)
            analyses[id]->load_state(summary->parts[id], in);
}

struct swo_timeline_options swo_timeline_options_for(const struct swo_settings *settings,
                                                     enum swo_framing framing)
{
    const struct swo_connection *via = &settings->connection;
    return (struct swo_timeline_options){
        .framing = framing,
        .trace_id = settings->trace.trace_id,
        .prescaler = settings->trace.counter_windows ? 0 : settings->trace.timestamps,
        .bias = settings->trace.timestamp_bias,
        .pc_interval = swo_profile_interval(settings),
        .cycle_interval = settings->trace.cycle_interval,
        .prescaler_given = swo_settings_given(settings, "timestamps"),
        .counter_windows = settings->trace.counter_windows,
        .keeps_samples =
            settings->trace.pc_interval || !swo_settings_given(settings, "pc-interval"),
        .programmed = (via->probe || via->openocd || via->gdb ||
                       (!via->swo && (via->openocd_config || via->jlink_path))) &&
                      settings->trace.profiling != SWO_PROFILING_OFF,
    };
}
