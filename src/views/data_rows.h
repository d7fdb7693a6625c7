/* The data view's list, as the files that add its rows see it. */
#ifndef SWO_VIEWS_DATA_ROWS_H
#define SWO_VIEWS_DATA_ROWS_H

#include "views/data.h"

/* One variable that rows come from. Zero-initialise, and free `enumerators`. */
struct swo_data_source {
    bool wanted; /* by the query */
    struct swo_enumerator *enumerators;
    size_t enumerator_count;
    bool has_previous; /* its last value is known, for --rising and --falling */
    double previous;
};

/* Whether a row with this value passes --rising and --falling. Give it every value, in order. */
bool swo_data_source_triggers(struct swo_data_source *source, const struct swo_query *query,
                              double value);
/* An enum's name for the low `width` bits, or a 64-bit value that JSON would round; else NULL. */
const char *swo_data_spell(const struct swo_data_source *source, enum swo_value_type type,
                           uint64_t bits, unsigned width, char text[static 24]);

struct swo_polled_rows;

/* NULL if the query can have no polled rows. */
struct swo_polled_rows *swo_polled_rows_create(struct swo_lister *lister);
void swo_polled_rows_take(struct swo_polled_rows *rows, const struct swo_batch *batch);
void swo_polled_rows_destroy(struct swo_polled_rows *rows);

#endif
