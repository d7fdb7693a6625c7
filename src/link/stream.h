/* A receiver of raw bytes from TCP, a serial port, a FIFO, a file or standard input. */
#ifndef SWO_LINK_STREAM_H
#define SWO_LINK_STREAM_H

#include "base/error.h"
#include "link/receiver.h"

enum swo_stream_kind {
    SWO_STREAM_CLOSED,
    SWO_STREAM_TCP,
    SWO_STREAM_SERIAL,
    SWO_STREAM_FIFO,
    SWO_STREAM_PIPE, /* on standard input */
    SWO_STREAM_FILE,
};

/* All zeros is closed. */
struct swo_stream {
    struct swo_receiver receiver;
    enum swo_stream_kind kind;
    int fd;
    unsigned overruns; /* a serial port's count, as last seen */
};

/* What --swo names. Never waits for a FIFO's writer. `hz` is for a serial port; 0 keeps the rate
 * that it has. */
enum swo_status swo_stream_open(const char *name, double hz, struct swo_stream *stream,
                                struct swo_error *err);
enum swo_status swo_stream_connect(const char *host, unsigned port, struct swo_stream *stream,
                                   struct swo_error *err);
/* Harmless once closed. */
void swo_stream_close(struct swo_stream *stream);

#endif
