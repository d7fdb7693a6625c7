/* One frame of `top`, as text. */
#ifndef SWO_REPORT_TOP_H
#define SWO_REPORT_TOP_H

#include <stdio.h>

#include "base/buffer.h"
#include "base/json.h"

struct swo_top_layout {
    FILE *out; /* only says whether to use colour */
    unsigned columns, rows;
    const char *footer; /* goes on the last row; NULL for none */
};

/* `frame` is swo_live_frame's, with "capture" added. Appends at most `rows` lines. */
void swo_report_top(struct swo_buffer *text, const json_t *frame,
                    const struct swo_top_layout *layout);

#endif
