/* Puts records in order of time, on disk when there are many. */
#ifndef SWO_EXPORT_SORTER_H
#define SWO_EXPORT_SORTER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct swo_sorted {
    uint64_t cycle;
    uint32_t tag;
    double value;
};

struct swo_sorter;

struct swo_sorter *swo_sorter_create(void);
void swo_sorter_destroy(struct swo_sorter *sorter);

/* False once anything has failed. */
bool swo_sorter_add(struct swo_sorter *sorter, struct swo_sorted record);
/* After the last add. Records of one cycle keep their order. False at the end or on failure. */
bool swo_sorter_next(struct swo_sorter *sorter, struct swo_sorted *record);
/* The first failure, if there was one. */
enum swo_status swo_sorter_verdict(const struct swo_sorter *sorter, struct swo_error *err);

#endif
