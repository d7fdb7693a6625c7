/* Saved streams, in whatever form they come, into bytes and sideband records. */
#ifndef SWO_IMPORT_IMPORT_H
#define SWO_IMPORT_IMPORT_H

#include "base/json.h"
#include "import/input.h"
#include "settings/settings.h"
#include "timeline/timeline.h"

struct swo_import {
    struct swo_input *input; /* with its head read */
    const char *format;      /* NULL or "auto" goes by the content */
    const char *channel;     /* which channel, analyser or OFLOW tag; NULL finds it */
    const struct swo_settings *settings;
    struct swo_sink sink;
    /* Gains "format", "format_title" and "notes". A logic capture adds "channel", "protocol",
     * "swo_hz" and "rates" [{"hz", "seconds", "offset", "bytes"}]; a format that can tell adds
     * "gaps". */
    json_t *result;
};

/* Checks a --format, and says what it implies for the timeline. */
enum swo_status swo_import_framing(const char *format, enum swo_framing *framing,
                                   struct swo_error *err);

/* Sends the whole input to the sink. Fails with "already_decoded" or "not_a_stream" for what is
 * something else, and with "bad_input" and the line for what is malformed. */
enum swo_status swo_import_run(struct swo_import *import, struct swo_error *err);

/* Fails, saying what the head of `input` is instead, unless it may be the pin's bytes or OFLOW. */
enum swo_status swo_import_expect_stream(const struct swo_input *input, struct swo_error *err);

#endif
