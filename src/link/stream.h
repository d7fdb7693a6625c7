/* What --swo names: TCP, a serial port, a FIFO, a file or standard input. */
#ifndef SWO_LINK_STREAM_H
#define SWO_LINK_STREAM_H

#include <stdbool.h>

#include "base/error.h"

enum swo_stream_kind {
    SWO_STREAM_TCP,
    SWO_STREAM_SERIAL,
    SWO_STREAM_FIFO,
    SWO_STREAM_PIPE, /* on standard input */
    SWO_STREAM_FILE,
};

struct swo_stream {
    int fd; /* poll it before reading */
    enum swo_stream_kind kind;
    double hz; /* a serial port's rate; else 0 */
};

/* Never waits for a FIFO's writer. `hz` is for a serial port; 0 keeps the rate that it has. */
enum swo_status swo_stream_open(const char *name, double hz, struct swo_stream *stream,
                                struct swo_error *err);
/* Harmless once closed. */
void swo_stream_close(struct swo_stream *stream);

#endif
