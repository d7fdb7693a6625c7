/* One ITM or DWT packet (Armv7-M ARM, appendix D4; Armv8-M ARM, part F). The timeline dates the
 * same structure in place, and adds the kinds that come from the host. */
#ifndef SWO_WIRE_PACKET_H
#define SWO_WIRE_PACKET_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/counter.h"

#define SWO_PORT_COUNT 256
#define SWO_EXCEPTION_COUNT 512
#define SWO_COMPARATOR_COUNT 4 /* that a packet can name */

enum swo_kind {
    SWO_SYNC,
    SWO_OVERFLOW,
    SWO_LOCAL_TIMESTAMP,  /* value: payload. id: TC */
    SWO_GLOBAL_TIMESTAMP, /* id 1: value, size in bytes. id 2: value, size the bits above 32 */
    SWO_EXTENSION,        /* value. id: 0 from the ITM, 1 from hardware */
    SWO_STIMULUS,         /* id: port. value, size */
    SWO_EVENT_COUNTER,    /* value: bit n is enum swo_counter n */
    SWO_EXCEPTION,        /* value: see swo_exception_number and swo_exception_action */
    SWO_PC_SAMPLE,        /* size 4: value is the PC. size 1: SWO_SAMPLE_ASLEEP or _PROHIBITED */
    SWO_DATA_PC,          /* id: comparator. value, size; size 1 with bit 0 set is a bare match */
    SWO_DATA_ADDRESS,     /* id: comparator. value, size */
    SWO_DATA_VALUE,       /* id: comparator. value, size. SWO_WRITE in flags */
    SWO_PMU_OVERFLOW,     /* value: bit n is event counter n */
    SWO_UNDECODED,        /* value: how many bytes. slack: the time that noise may have added */

    /* Not on the wire: */
    /* Something went missing that no packet reports, in the last `slack` cycles. id: enum
     * swo_blame. size: the enum swo_witness that found it. value: bytes; 0 if unknown. */
    SWO_HOST_LOSS,
    /* id: enum swo_break. value: the new core clock in hertz, or 0. It began `slack` cycles ago. */
    SWO_BREAK,
    /* id: enum swo_halt. value: microseconds. slack: cycles that the timestamps counted in it. */
    SWO_HALT,
    SWO_TIME_MARK,      /* id: enum swo_mark. value: cycles of doubt about its time */
    SWO_CHANNEL_DATA,   /* bytes read from target memory. id: channel. value, size */
    SWO_COUNTERS_SET,   /* value: those that run next. id 1: those before ran for `slack` cycles */
    SWO_COUNTER_WINDOW, /* stands for the packets of one: see timeline/counter_windows.h */
    SWO_SIDEBAND, /* alone in its batch, whose `sideband` it stands for. id: its kind. value */
    SWO_KIND_COUNT,
};

enum swo_action {
    SWO_ENTER = 1,
    SWO_EXIT = 2,
    SWO_RETURN = 3,
};

enum {
    SWO_SAMPLE_ASLEEP = 0x00,
    SWO_SAMPLE_PROHIBITED = 0xff,
};

enum swo_packet_flag {
    SWO_WRITE = 1 << 0,
    SWO_POLLED = 1 << 1,       /* a PC sample that was read through the probe */
    SWO_APPROXIMATE = 1 << 2,  /* no timestamp of its own gives its time */
    SWO_UNBOUNDED = 1 << 3,    /* `slack` does not bound its time: measure nothing with it */
    SWO_UNTIMED = 1 << 4,      /* nothing tells its time at all */
    SWO_BEFORE_NOISE = 1 << 5, /* a write that noise follows, so its last bytes may be false */
};

struct swo_packet {
    uint64_t cycle;  /* from the start of the capture; never falls */
    uint32_t slack;  /* it happened in cycle - slack .. cycle */
    uint32_t value;  /* see the kind */
    uint32_t offset; /* of its header, from the start of the bytes decoded */
    uint8_t kind, id, size, flags;
};

static inline unsigned swo_exception_number(const struct swo_packet *packet)
{
    return packet->value & 0x1ff;
}

/* HardFault to SecureFault (Armv8-M ARM, B3.9). */
static inline bool swo_exception_is_fault(unsigned number)
{
    return number >= 3 && number <= 7;
}

static inline enum swo_action swo_exception_action(const struct swo_packet *packet)
{
    return (enum swo_action)((packet->value >> 12) & 3);
}

/* As the views spell them: "pc_sample". */
const char *swo_kind_name(enum swo_kind kind);

#endif
