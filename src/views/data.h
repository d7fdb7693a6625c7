/* The data view: watched and polled variables. */
#ifndef SWO_VIEWS_DATA_H
#define SWO_VIEWS_DATA_H

#include "analysis/variables.h"
#include "chip/watch.h"
#include "query/list.h"
#include "query/selection.h"

/* What a comparator was watching, as far as the recording says. */
struct swo_comparator {
    struct swo_watch watch;
    bool described;     /* by a --watch; otherwise only `name` and `comparator` are set */
    bool follows_tasks; /* its values are switches, and no data */
};

/* The second of an Armv8-M pair gets a copy of the first's. A --watch that cannot be resolved
 * fails, and leaves them all undescribed. */
enum swo_status swo_comparators_of(struct swo_recording *recording,
                                   struct swo_comparator comparators[SWO_COMPARATOR_COUNT],
                                   struct swo_error *err);

/* A value packet's payload, as the watched variable's type reads it. */
struct swo_cell swo_data_value_cell(const struct swo_watch *watch, const struct swo_packet *packet);

/* The same for 64 bits. */
struct swo_cell swo_data_wide_cell(enum swo_value_type type, uint64_t bits);

bool swo_watch_sends_values(const struct swo_summary *summary, const struct swo_watch *watch);

/* Values, plus the accesses of comparators that send no values: of one watch, and of all. */
uint64_t swo_watch_sample_count(const struct swo_selection *selection,
                                const struct swo_watch *watch);
uint64_t swo_data_sample_count(const struct swo_selection *selection);

/* Whether --variable, if it was given, takes in this name. */
bool swo_data_is_named(const struct swo_query *query, const char *name);

/* data_polled.c */
const struct swo_polled_totals *swo_polled_totals_of(const struct swo_summary *summary);
/* Where damage took its declaration, it has only a name made of its number. */
struct swo_polled_variable swo_polled_declaration(const struct swo_polled_totals *whole,
                                                  unsigned index);
/* Where the packets of the samples that were read in `window` can lie. */
struct swo_window swo_polled_packet_window(const struct swo_polled_totals *whole,
                                           struct swo_window window);
/* Adds "polled". It takes the recording's one windowed summary, so open a selection afterwards. */
enum swo_status swo_data_describe_polled(struct swo_recording *recording, struct swo_window window,
                                         json_t *result, struct swo_error *err);

/* Each access and each polled sample. */
enum swo_data_column {
    SWO_DATA_COLUMN_CYCLE,
    SWO_DATA_COLUMN_SECONDS,
    SWO_DATA_COLUMN_COMPARATOR,
    SWO_DATA_COLUMN_NAME,
    SWO_DATA_COLUMN_ACCESS,
    SWO_DATA_COLUMN_SIZE,
    SWO_DATA_COLUMN_VALUE,
    SWO_DATA_COLUMN_RAW,
    SWO_DATA_COLUMN_PC,
    SWO_DATA_COLUMN_ADDRESS,
    SWO_DATA_COLUMN_FUNCTION,
    SWO_DATA_COLUMN_FILE,
    SWO_DATA_COLUMN_LINE,
    SWO_DATA_COLUMN_AFTER_LOSS,
    SWO_DATA_COLUMN_APPROXIMATE,
    SWO_DATA_COLUMN_TEXT,
    SWO_DATA_COLUMN_VARIABLE,
    SWO_DATA_COLUMN_DOUBT,
    SWO_DATA_COLUMN_POSITION,
    SWO_DATA_COLUMN_COUNT,
};

extern const struct swo_list swo_data_samples;

#endif
