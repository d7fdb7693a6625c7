/* Every number that the views give about a recording, under the name that `diff` prints and `check`
 * reads. A name is the number's path in its view's JSON, with a row's name in place of its index:
 * "cpu_load", "exceptions.SysTick.max_cycles". A figure added to a view needs only its line in
 * base/metrics.json. */
#ifndef SWO_COMPARE_CATALOGUE_H
#define SWO_COMPARE_CATALOGUE_H

#include "base/metric.h"
#include "base/names.h"
#include "views/profile.h"

struct swo_entry {
    char *name;
    const char *table; /* "exceptions"; "" for a figure of the whole core */
    char *row;         /* "SysTick"; "" outside a table */
    const char *field; /* the rest of `name`: "max_cycles", "per_run.cycles.mean" */
    struct swo_figure figure;
    const struct swo_metric *metric;
    bool idle;             /* of the idle task */
    bool inlining_counted; /* see swo_match_inlining */
};

struct swo_catalogue {
    struct swo_entry **entries; /* in the views' order */
    size_t count, capacity;
    struct swo_names names;    /* of the entries, at their places */
    struct swo_names handlers; /* the lasting names of the vectors' functions */
    json_t *summaries;         /* by view; they own the figures' reasons */
    struct swo_recording *recording;
    struct swo_window window;
    struct swo_clock_range clocks;
    struct swo_sampling sampling;
    bool lossy, reaches_end;
};

/* `recording` must outlive it. Free it whatever the result. */
enum swo_status swo_catalogue_load(struct swo_catalogue *catalogue, struct swo_recording *recording,
                                   struct swo_window window, struct swo_error *err);
void swo_catalogue_free(struct swo_catalogue *catalogue);

/* By its exact name; or NULL. */
const struct swo_entry *swo_catalogue_find(const struct swo_catalogue *catalogue, const char *name);
/* The entry of that row and field, made unavailable if it is new. */
struct swo_entry *swo_catalogue_add(struct swo_catalogue *catalogue,
                                    const struct swo_metric *metric, const char *row,
                                    const char *field);

static inline const json_t *swo_catalogue_view(const struct swo_catalogue *catalogue,
                                               const char *view)
{
    return json_object_get(catalogue->summaries, view);
}

/* See views/incidents.h. */
static inline const json_t *swo_catalogue_incidents(const struct swo_catalogue *catalogue)
{
    return json_object_get(swo_catalogue_view(catalogue, "overview"), "incidents");
}

/* A function's name without the suffix of a compiler's copy, which changes from build to build:
 * "fir.constprop.0", "fir(int) [clone .isra.0]". Free it. */
char *swo_lasting_name(const char *function);

/* Whether it grows with the length of the recording. */
static inline bool swo_entry_is_total(const struct swo_entry *entry)
{
    return entry->metric->adds == SWO_ADDS_TIME;
}

/* 1 if more is worse, as with cycles; -1 if less is, as with IPC; 0 for a period or the like. */
static inline int swo_entry_cost(const struct swo_entry *entry)
{
    return entry->idle ? -entry->metric->better : entry->metric->better;
}

/* lookup.c */

/* Whether a name fits a pattern, in which * stands for any text. Spaces and quotes are ignored. */
bool swo_name_matches(const char *pattern, const char *name);

/* What the catalogue says of a figure that another one has: a function with no samples has a share
 * near 0, and a region that never ran has no mean. */
struct swo_figure swo_catalogue_counterpart(const struct swo_catalogue *catalogue,
                                            const struct swo_entry *other);

/* Whether the entry's row is a function that a vector leads to. */
bool swo_entry_is_handler(const struct swo_catalogue *catalogue, const struct swo_entry *entry);

struct swo_matches {
    const struct swo_entry **entries;
    size_t count;
};

/* The entry of that name, else all that fit it as a pattern; free `entries`. A row that could be
 * there and is not is added, as swo_catalogue_counterpart would give it. Any other name fails,
 * naming the nearest. */
enum swo_status swo_catalogue_select(struct swo_catalogue *catalogue, const char *pattern,
                                     struct swo_matches *matches, struct swo_error *err);

#endif
