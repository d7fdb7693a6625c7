/* A running total of the time that the core spent in handlers, which can be read for the recent
 * past: a record may reach the pin well after the exception packets around it. */
#ifndef SWO_ANALYSIS_HANDLER_TIME_H
#define SWO_ANALYSIS_HANDLER_TIME_H

#include "base/buffer.h"
#include "wire/packet.h"

#define SWO_HANDLER_HISTORY 32

enum swo_core_mode {
    SWO_MODE_UNKNOWN,
    SWO_MODE_THREAD,
    SWO_MODE_HANDLER,
};

/* The totals up to `cycle`. Only differences between readings mean anything. */
struct swo_handler_reading {
    uint64_t cycle;
    uint64_t cycles, entries, doubt;
    uint64_t lapses;         /* how many times handlers may have been missed */
    enum swo_core_mode mode; /* from `cycle` on */
};

/* Zero-initialise. */
struct swo_handler_time {
    bool traced;               /* a timestamped exception packet has come */
    unsigned thread_exception; /* its handler counts as thread mode; or 0 */
    uint64_t count;            /* changes of mode so far */
    struct swo_handler_reading changes[SWO_HANDLER_HISTORY];
};

/* Takes an exception packet. */
void swo_handler_time_add(struct swo_handler_time *time, const struct swo_packet *packet);
/* Exception packets may be missing since the last one. */
void swo_handler_time_lose(struct swo_handler_time *time);
/* The mode is unknown if `cycle` is older than the history. */
struct swo_handler_reading swo_handler_time_at(const struct swo_handler_time *time, uint64_t cycle);

void swo_handler_reading_save(const struct swo_handler_reading *reading, struct swo_buffer *out);
struct swo_handler_reading swo_handler_reading_load(struct swo_fields *in);
void swo_handler_time_save(const struct swo_handler_time *time, struct swo_buffer *out);
void swo_handler_time_load(struct swo_handler_time *time, struct swo_fields *in);

#endif
