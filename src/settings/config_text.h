/* A config file's text, for its reader and its writer. */
#ifndef SWO_SETTINGS_CONFIG_TEXT_H
#define SWO_SETTINGS_CONFIG_TEXT_H

#include "base/buffer.h"

/* Appends the file without its byte-order mark, and as UTF-8 if it was UTF-16. Line ends stay. */
enum swo_status swo_config_load_text(const char *path, struct swo_buffer *text,
                                     struct swo_error *err);

/* The length of the line at `text`, and in `*whole` that with its end: LF, CRLF or CR. */
size_t swo_config_line_length(const char *text, size_t *whole);

#endif
