/* A decoder turns one stream's packets into trace events. No I/O.
 *
 * To add one: a file that defines its `swo_decoder`, and a row in decoders.c. */
#ifndef SWO_DECODERS_DECODER_H
#define SWO_DECODERS_DECODER_H

#include "decoders/log_line.h"
#include "decoders/trace_event.h"
#include "settings/settings.h"

struct swo_decoder {
    const char *format; /* as a stream's declaration and the overview spell it */

    /* It also gets a stream whose declaration has no format, if that has this name; and the port
     * and the channel of this number, unless they are declared otherwise. Each may be NULL. */
    const char *stream_name;
    unsigned (*usual_port)(const struct swo_settings *settings);

    /* Each stream has its own state, which starts as zeros and owns no memory. */
    size_t state_size;
    /* Takes up to four bytes. False if they are not its format's, and so are console data. */
    bool (*take)(void *state, const struct swo_packet *packet, struct swo_trace_events *out);
    /* Takes the data of a SWO_SIDEBAND_FOR_DECODER, which may be damaged. May be NULL. */
    void (*hear)(void *state, struct swo_fields *data, const struct swo_packet *packet,
                 struct swo_trace_events *out);
    /* At a break, and for a stream on the pin at every loss there. */
    void (*lose)(void *state, const struct swo_packet *loss, struct swo_trace_events *out);
    void (*save)(const void *state, struct swo_buffer *out);
    /* Into zeroed state. The fields may be damaged. */
    void (*load)(void *state, struct swo_fields *in);

    /* Turns the data of SWO_TRACE_LOG into a line, when a view asks. The ELF is at hand only then,
     * and `symbols` may still be NULL. NULL if the data is the text. */
    void (*render)(struct swo_symbols *symbols, const uint8_t *data, size_t size,
                   struct swo_log_line *line);

    /* For a log that only the ELF can read: it has this, and no state or `take`. Else NULL. */
    const struct swo_log_reader *log;

    /* For a tracer that waits for its host; else 0. A capture writes the first to the RTT down
     * buffer with the number of the up buffer `stream_name`, again after a reset, and the second as
     * it ends. */
    uint8_t start_byte, stop_byte;
};

/* NULL-terminated. */
extern const struct swo_decoder *const swo_decoders[];

#endif
