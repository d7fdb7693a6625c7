/* A line of a log whose format says more than its text, and how a binary log is cut into them. */
#ifndef SWO_DECODERS_LOG_LINE_H
#define SWO_DECODERS_LOG_LINE_H

#include "symbols/symbols.h"
#include "timeline/stream.h"

#define SWO_LOG_FRAME_LIMIT (1u << 16)

/* Zero-initialise. Empty text means that the line has no such part. */
struct swo_log_line {
    struct swo_buffer text, timestamp;
    char level[8];    /* one of SWO_LOG_LEVELS */
    const char *file; /* of the statement; or NULL */
    unsigned line;
};

/* Leaves it zeroed. */
void swo_log_line_free(struct swo_log_line *line);

#define SWO_LOG_LEVELS "trace|debug|info|warn|error"

/* A level's rank, from 0, as --level names it. */
enum swo_status swo_log_level_parse(const char *text, unsigned *rank, struct swo_error *err);
/* A line with no level always passes. */
bool swo_log_level_passes(const char *level, unsigned least_rank);

enum swo_cut_kind {
    SWO_CUT_MORE,     /* ask again when there are `size` bytes */
    SWO_CUT_TEXT,     /* the same, unless the stream may be plain text after all: this is a line */
    SWO_CUT_LINE,     /* the first `size` bytes gave it */
    SWO_CUT_PADDING,  /* they mean nothing */
    SWO_CUT_DAMAGE,   /* they are a frame that cannot be read */
    SWO_CUT_NO_START, /* they are part of one, whose end is unknown */
};

struct swo_cut {
    enum swo_cut_kind kind;
    size_t size;
};

/* For a log that only the ELF can read. A view runs it, since only then is the ELF at hand. */
struct swo_log_reader {
    bool (*is_in)(struct swo_symbols *symbols); /* the firmware uses it */
    /* Whether the ELF says that a stream with no name of its own holds this log. */
    bool (*carries)(struct swo_symbols *symbols, const struct swo_stream_identity *stream);
    /* Fails if it cannot be read with these symbols, which may be NULL. `cut` needs it to pass. */
    enum swo_status (*check)(struct swo_symbols *symbols, struct swo_error *err);
    /* Whether nothing marks where frames start, so that reading must begin with the stream. */
    bool (*is_unframed)(struct swo_symbols *symbols);
    /* Looks at the bytes since the last cut, of which there is at least one. */
    struct swo_cut (*cut)(struct swo_symbols *symbols, const uint8_t *bytes, size_t size,
                          struct swo_log_line *line);
};

#endif
