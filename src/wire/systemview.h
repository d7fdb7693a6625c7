/* SEGGER SystemView's packets, as its target sources describe them. No I/O, no allocation. */
#ifndef SWO_WIRE_SYSTEMVIEW_H
#define SWO_WIRE_SYSTEMVIEW_H

#include "base/buffer.h"

#define SWO_SYSVIEW_CHANNEL "SysView"
#define SWO_SYSVIEW_PACKET_LIMIT 2048 /* bytes; a longer one counts as damage */
#define SWO_SYSVIEW_SYNC_BYTES 10     /* zeros, ahead of each start */

enum swo_sysview_id {
    SWO_SYSVIEW_NOTHING,
    SWO_SYSVIEW_OVERFLOW,
    SWO_SYSVIEW_ISR_ENTER,
    SWO_SYSVIEW_ISR_EXIT,
    SWO_SYSVIEW_TASK_RUNS,
    SWO_SYSVIEW_TASK_STOPS,
    SWO_SYSVIEW_TASK_READY,
    SWO_SYSVIEW_TASK_BLOCKED,
    SWO_SYSVIEW_TASK_CREATED,
    SWO_SYSVIEW_TASK_INFO,
    SWO_SYSVIEW_START,
    SWO_SYSVIEW_STOP,
    SWO_SYSVIEW_DESCRIPTION = 14,
    SWO_SYSVIEW_MARKER_START,
    SWO_SYSVIEW_MARKER_STOP,
    SWO_SYSVIEW_IDLE,
    SWO_SYSVIEW_ISR_TO_SCHEDULER,
    SWO_SYSVIEW_STACK_INFO = 21,
    SWO_SYSVIEW_SAMPLE = 23,
    SWO_SYSVIEW_INIT, /* from here on, each states its length */
    SWO_SYSVIEW_PRINT = 26,
    SWO_SYSVIEW_TASK_ENDED = 29,
    SWO_SYSVIEW_EXTENDED = 31,
};

struct swo_sysview_packet {
    uint32_t id;
    struct swo_fields payload; /* numbers and texts, in place */
    uint32_t ticks;            /* since the packet before */
    size_t size;
};

enum swo_sysview_result {
    SWO_SYSVIEW_WHOLE,
    SWO_SYSVIEW_UNFINISHED,
    SWO_SYSVIEW_DAMAGED,
};

/* Reads the packet at the start of `bytes`. */
enum swo_sysview_result swo_sysview_parse(const uint8_t *bytes, size_t size,
                                          struct swo_sysview_packet *packet);
uint32_t swo_sysview_number(struct swo_fields *payload);
struct swo_fields swo_sysview_text(struct swo_fields *payload);

/* What SWO_SYSVIEW_INIT says. Until one comes, a tick counts as a cycle. */
struct swo_sysview_rates {
    unsigned tick_hz, core_hz;
};

struct swo_sysview_rates swo_sysview_rates_of(struct swo_fields *payload);
uint64_t swo_sysview_cycles(struct swo_sysview_rates rates, uint64_t ticks);

/* Appends what a print says, with its arguments put in. Returns its level: "info", "warn" or
 * "error". */
const char *swo_sysview_print(struct swo_fields payload, struct swo_buffer *text);

#endif
