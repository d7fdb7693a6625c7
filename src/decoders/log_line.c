#include "decoders/log_line.h"

#include <string.h>

#include "base/alloc.h"

static const char *const levels[] = {"trace", "debug", "info", "warn", "error"};

void swo_log_line_free(struct swo_log_line *line)
{
    swo_buffer_free(&line->text);
    swo_buffer_free(&line->timestamp);
    *line = (struct swo_log_line){0};
}

enum swo_status swo_log_level_parse(const char *text, unsigned *rank, struct swo_error *err)
{
    for (*rank = 0; *rank < SWO_COUNT(levels); ++*rank)
        if (strcasecmp(text, levels[*rank]) == 0)
            return SWO_OK;
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "give trace, debug, info, warn or error",
                         "--level cannot be '%s'", text);
}

bool swo_log_level_passes(const char *level, unsigned least_rank)
{
    for (unsigned rank = 0; rank < least_rank; rank++)
        if (strcmp(level, levels[rank]) == 0)
            return false;
    return true;
}
