/* The data view: watched variables. */
#ifndef SWO_VIEWS_DATA_H
#define SWO_VIEWS_DATA_H

#include "chip/watch.h"
#include "query/list.h"
#include "query/selection.h"

/* What a comparator was watching, as far as the recording says. */
struct swo_comparator {
    bool described; /* by a --watch; otherwise only `name` and `comparator` are set */
    struct swo_watch watch;
};

/* The second of an Armv8-M pair gets a copy of the first's. A --watch that cannot be resolved
 * fails, and leaves them all undescribed. */
enum swo_status swo_comparators_of(struct swo_recording *recording,
                                   struct swo_comparator comparators[SWO_COMPARATOR_COUNT],
                                   struct swo_error *err);

/* A value packet's payload, as the watched variable's type reads it. */
struct swo_cell swo_data_value_cell(const struct swo_watch *watch, const struct swo_packet *packet);

/* The same for both words of a wide one. */
struct swo_cell swo_data_wide_cell(const struct swo_watch *watch, uint64_t bits);

bool swo_watch_sends_values(const struct swo_summary *summary, const struct swo_watch *watch);

/* Values, plus the accesses of comparators that send no values: of one watch, and of all. */
uint64_t swo_watch_sample_count(const struct swo_selection *selection,
                                const struct swo_watch *watch);
uint64_t swo_data_sample_count(const struct swo_selection *selection);

/* Each access. */
enum swo_data_column {
    SWO_DATA_COLUMN_CYCLE = 0,
    SWO_DATA_COLUMN_VALUE = 6,
};

extern const struct swo_list swo_data_samples;

#endif
