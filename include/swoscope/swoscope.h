/* libswoscope: decodes a Cortex-M's SWO stream, and reads swoscope's recordings.
 *
 * - One thread uses a handle at a time. Different handles are independent.
 * - A function that can fail returns NULL or false. If its last argument is not NULL, it also
 *   stores an error there, which the caller frees.
 * - `settings` and `options` are NULL, or NULL-terminated lists of the command line's flags without
 *   their dashes: {"timestamps=4", "tail", NULL}. They need not outlive the call.
 * - Each function that frees takes NULL.
 * - Running out of memory ends the process.
 *
 * Later versions may add functions, enumerators, and members at the end of swoscope_event. */
#ifndef SWOSCOPE_SWOSCOPE_H
#define SWOSCOPE_SWOSCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the library that is loaded, such as "0.1.0". */
const char *swoscope_version(void);

/* Errors */

typedef struct swoscope_error swoscope_error;

/* A word for programs, as in the command line's JSON: "usage". */
const char *swoscope_error_code(const swoscope_error *error);
/* The cause. It may quote a file, so escape it as you would any text from outside. */
const char *swoscope_error_message(const swoscope_error *error);
/* The fix, or "". */
const char *swoscope_error_hint(const swoscope_error *error);
void swoscope_error_free(swoscope_error *error);

/* Events */

/* What `id`, `value` and `size` hold is beside each. Pass over a kind that you do not know. */
typedef enum swoscope_kind {
    SWOSCOPE_SYNC = 1,
    SWOSCOPE_OVERFLOW = 2,         /* the core dropped packets */
    SWOSCOPE_LOCAL_TIMESTAMP = 3,  /* id: its TC field. value: its payload */
    SWOSCOPE_GLOBAL_TIMESTAMP = 4, /* id: 1 or 2. value: its payload */
    SWOSCOPE_EXTENSION = 5,        /* id: 0 from the ITM, 1 from hardware. value */
    SWOSCOPE_STIMULUS = 6,         /* id: the port. value: `size` bytes, the first lowest */
    SWOSCOPE_EVENT_COUNTER = 7,    /* value: bits 0 to 5 say that cpi, exc, sleep, lsu, fold or cyc
                                      wrapped */
    SWOSCOPE_EXCEPTION = 8,        /* id: its number. value: 1 enter, 2 exit, 3 return */
    SWOSCOPE_PC_SAMPLE = 9,        /* value: the PC, unless ASLEEP or PROHIBITED is set */
    SWOSCOPE_DATA_PC = 10,         /* id: the comparator. value: `size` low bytes of the PC */
    SWOSCOPE_DATA_ADDRESS = 11,    /* id: the comparator. value: `size` low bytes of the address */
    SWOSCOPE_DATA_VALUE = 12,      /* id: the comparator. value, size */
    SWOSCOPE_PMU_OVERFLOW = 13,    /* value: bit n is event counter n */
    SWOSCOPE_UNDECODED = 14,       /* value: how many bytes were noise */
    /* Only in recordings: */
    SWOSCOPE_HOST_LOSS = 15,    /* value: how many bytes the host lost; 0 if unknown */
    SWOSCOPE_BREAK = 16,        /* such as a reset; time nothing across it. value: the core's new
                                   clock in hertz, or 0 */
    SWOSCOPE_CHANNEL_DATA = 17, /* as STIMULUS, but read from RTT or a RAM ring */
} swoscope_kind;

typedef enum swoscope_flag {
    SWOSCOPE_UNTIMED = 1 << 0,     /* nothing tells its time: `cycle` means nothing */
    SWOSCOPE_APPROXIMATE = 1 << 1, /* no timestamp of its own gives its time */
    SWOSCOPE_UNBOUNDED = 1 << 2,   /* `slack` does not bound its time: measure nothing with it */
    SWOSCOPE_WRITE = 1 << 3,       /* DATA_VALUE: written, not read */
    SWOSCOPE_ASLEEP = 1 << 4,      /* PC_SAMPLE: the core slept */
    SWOSCOPE_PROHIBITED = 1 << 5,  /* PC_SAMPLE: the core would not show its PC */
    SWOSCOPE_POLLED = 1 << 6,      /* PC_SAMPLE: read through the probe */
} swoscope_flag;

typedef struct swoscope_event {
    uint64_t cycle;  /* core cycles from the start; never falls */
    uint64_t slack;  /* it happened from cycle - slack to cycle */
    uint64_t offset; /* of its header, among the ITM's bytes */
    uint64_t value;
    uint32_t kind;  /* a swoscope_kind */
    uint32_t flags; /* of swoscope_flag */
    uint32_t id;
    uint32_t size;
} swoscope_event;

/* As `swoscope query packets` spells it: "pc_sample". NULL if there is no such kind. */
const char *swoscope_kind_name(uint32_t kind);

/* Takes events in order, each valid during the call. Returns false to get no more. It must not
 * use the handle that calls it, throw or longjmp. */
typedef bool swoscope_event_fn(void *context, const swoscope_event *event);

/* Decoding a stream */

typedef struct swoscope_decoder swoscope_decoder;

/* Takes raw ITM bytes or formatter frames, and tells which by itself. The settings that matter are
 * timestamps, timestamp-bias, pc-interval, cycle-interval and trace-id. */
swoscope_decoder *swoscope_decoder_new(const char *const *settings, swoscope_event_fn *take,
                                       void *context, swoscope_error **error);
/* The input may be split anywhere. Events are held back until what follows has dated them and
 * shown that they are not noise, which may take a few kilobytes. */
void swoscope_decoder_feed(swoscope_decoder *decoder, const void *bytes, size_t size);
/* For a live stream: call it about every 100 ms, and events come out even if the pin goes quiet. */
void swoscope_decoder_tick(swoscope_decoder *decoder);
/* The stream has ended: delivers what was held back. Later bytes are ignored. */
void swoscope_decoder_finish(swoscope_decoder *decoder);
void swoscope_decoder_free(swoscope_decoder *decoder);

/* Reading a recording */

typedef struct swoscope_recording swoscope_recording;

/* It may still be being written. `settings` add what it was made without, such as elf or clock. */
swoscope_recording *swoscope_recording_open(const char *path, const char *const *settings,
                                            swoscope_error **error);
/* Catches up with a capture in progress. Until then, every call sees the same data. */
bool swoscope_recording_refresh(swoscope_recording *recording, swoscope_error **error);
/* The events from cycle `from` up to, and not including, `to`: 0 and UINT64_MAX give all. */
bool swoscope_recording_events(swoscope_recording *recording, uint64_t from, uint64_t to,
                               swoscope_event_fn *take, void *context, swoscope_error **error);
/* Seconds from the start, following clock changes. NaN if the clock is unknown. */
double swoscope_recording_seconds(const swoscope_recording *recording, uint64_t cycle);
void swoscope_recording_close(swoscope_recording *recording);

/* Views */

typedef struct swoscope_result swoscope_result;

typedef enum swoscope_quality {
    SWOSCOPE_UNAVAILABLE = 0, /* `value` is NaN */
    SWOSCOPE_EXACT = 1,
    SWOSCOPE_BOUNDED = 2,     /* nothing was lost, and the truth lies from `low` to `high` */
    SWOSCOPE_LOWER_BOUND = 3, /* loss pulls `value` down; the truth still lies in the range */
    SWOSCOPE_UPPER_BOUND = 4, /* loss pushes `value` up; the truth still lies in the range */
    SWOSCOPE_ESTIMATE = 5,    /* sampled: the range is a 95 % interval */
} swoscope_quality;

typedef struct swoscope_figure {
    double value, low, high; /* an unknown side is infinite */
    swoscope_quality quality;
    const char *reason; /* why it is not exact, or "". It lasts as long as the result */
} swoscope_figure;

/* What `swoscope query VIEW --json` prints. It is held in memory, so give a long list a limit or
 * a window. The sql view takes its statement as "sql=SELECT ...". It may outlive the recording. */
swoscope_result *swoscope_recording_query(swoscope_recording *recording, const char *view,
                                          const char *const *options, swoscope_error **error);

/* A path joins members and indexes with dots: "counters.cpi.count", "functions.0.name". Text lasts
 * as long as the result. */

/* A plain number is exact, true is 1 and false is 0. Anything else is unavailable. */
swoscope_figure swoscope_result_figure(const swoscope_result *result, const char *path);
/* UTF-8, or NULL if there is no text there. */
const char *swoscope_result_text(const swoscope_result *result, const char *path);
/* Of an array; else 0. */
size_t swoscope_result_length(const swoscope_result *result, const char *path);
/* All of it. */
const char *swoscope_result_json(swoscope_result *result);
void swoscope_result_free(swoscope_result *result);

#ifdef __cplusplus
}
#endif

#endif
