/* Text files as people save them: UTF-8 or UTF-16, with or without a BOM, and any line ending. */
#ifndef SWO_IMPORT_LINES_H
#define SWO_IMPORT_LINES_H

#include "base/unicode.h"
#include "import/input.h"

#define SWO_LINE_LIMIT ((size_t)32 << 20)
/* A header is looked for in this many lines. */
#define SWO_TITLE_LINES 32

struct swo_lines {
    struct swo_buffer line; /* UTF-8, without its ending */
    char ending;            /* '\r' for a lone CR, else '\n' */
    size_t number;          /* of that line, from 1 */
    enum swo_status status;

    struct swo_input *input;
    struct swo_input head;
    struct swo_unicode *unicode;
    struct swo_buffer block; /* the input's current block, as UTF-8 */
    size_t at;               /* in `block` */
};

/* Starts at the input's head. */
void swo_lines_open(struct swo_lines *lines, struct swo_input *input);
/* Reads only the first 64 KiB, and leaves the input as it is. */
void swo_lines_open_head(struct swo_lines *lines, const struct swo_input *input);
/* Returns `status`. */
enum swo_status swo_lines_close(struct swo_lines *lines);

/* False at the end, or once `status` is a failure. */
bool swo_lines_next(struct swo_lines *lines, struct swo_error *err);
/* The line, without the white space around it. */
char *swo_lines_trimmed(struct swo_lines *lines);
/* Sets `status` to "bad_input", naming the file and the line. Returns false. */
bool swo_lines_fail(struct swo_lines *lines, struct swo_error *err, const char *hint,
                    const char *format, ...) SWO_PRINTF(4);

#endif
