/* --poll specifications, resolved to scalars and to the reads that fetch them. */
#ifndef SWO_CHIP_POLLS_H
#define SWO_CHIP_POLLS_H

#include "settings/settings.h"
#include "timeline/variables.h"

#define SWO_DEFAULT_POLL_HZ 1000

struct swo_poll {
    struct swo_polled_variable variable;
    bool changed_by_reading; /* the SVD file says so */
    size_t read;             /* which one fetches it */
};

struct swo_poll_read {
    uint32_t address, size;
    /* In RAM it may take in what lies between neighbours. Elsewhere it is whole words, or one item
     * of 1 or 2 bytes, and each byte was named. */
    bool in_ram;
};

struct swo_polls {
    struct swo_poll *all; /* in the order named */
    size_t count, capacity;
    struct swo_poll_read *reads; /* by address */
    size_t read_count;
};

/* `symbols` may be NULL. Free the result, even after a failure. */
enum swo_status swo_polls_resolve(const struct swo_settings *settings, struct swo_symbols *symbols,
                                  struct swo_polls *polls, struct swo_error *err);
void swo_polls_free(struct swo_polls *polls);

#endif
