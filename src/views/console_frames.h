/* Cuts a binary log's bytes into lines, with its swo_log_reader. Private to the console. */
#ifndef SWO_VIEWS_CONSOLE_FRAMES_H
#define SWO_VIEWS_CONSOLE_FRAMES_H

#include "views/console_queue.h"

/* One stream's. Zero-initialise. */
struct swo_console_frames {
    const struct swo_decoder *decoder;
    bool by_name; /* the stream's own name chose the decoder, and not just the ELF */
    struct swo_buffer bytes;
    size_t needed;
    bool in_step;   /* a frame has ended, so the next is whole */
    bool has_line;  /* one was sound */
    bool searching; /* for a frame's start, after damage that has its row */
};

void swo_console_take_frame_byte(struct swo_console_queue *queue, struct swo_console_frames *frames,
                                 struct swo_symbols *symbols, const struct swo_packet *packet,
                                 uint8_t byte, uint64_t position);
/* At a break or the end: a frame that was cut off there is no damage, and gives no row. */
void swo_console_end_frames(struct swo_console_queue *queue, struct swo_console_frames *frames,
                            unsigned stream);

#endif
