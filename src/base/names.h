/* A set of strings. Each has a place, from 0 in the order added, and a weight. */
#ifndef SWO_BASE_NAMES_H
#define SWO_BASE_NAMES_H

#include <stddef.h>

struct swo_name;

/* Zero-initialise. */
struct swo_names {
    struct swo_name *table, **by_place;
    size_t count, capacity;
};

void swo_names_free(struct swo_names *names);

/* The place of `text`, or `count` if it is not there. */
size_t swo_names_find(const struct swo_names *names, const char *text);
/* The same, adding a copy if need be. */
size_t swo_names_add(struct swo_names *names, const char *text);

/* Both stay where they are until the set is freed. A weight starts at 0. */
const char *swo_names_text(const struct swo_names *names, size_t place);
double *swo_names_weight(const struct swo_names *names, size_t place);

#endif
