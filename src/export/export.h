/* A recording in another tool's format. To add one: a file that defines its `swo_export_format`,
 * and a row in export.c. */
#ifndef SWO_EXPORT_EXPORT_H
#define SWO_EXPORT_EXPORT_H

#include <stdio.h>

#include "query/selection.h"

struct swo_export {
    struct swo_recording *recording;
    struct swo_window window;
    const char *title;
    const char *timescale; /* vcd: such as "10ns"; NULL chooses one */
    bool wires_only;       /* vcd: no vectors or reals */
    FILE *out;
    json_t *result; /* takes notes for the user */
};

struct swo_export_format {
    const char *name;
    const char *reader; /* how to open it */
    bool binary;
    /* Refuses before it writes anything. A failed write only stops it: the caller asks `out`. */
    enum swo_status (*write)(const struct swo_export *export, struct swo_error *err);
};

/* An unknown name fails, naming the nearest. */
enum swo_status swo_export_format_find(const char *name, const struct swo_export_format **format,
                                       struct swo_error *err);
/* Writes it, and adds notes on loss and damage. */
enum swo_status swo_export_run(const struct swo_export *export,
                               const struct swo_export_format *format, struct swo_error *err);

/* For the formats: */

/* A view's summary of the window. The caller releases it. */
enum swo_status swo_export_view(const struct swo_export *export, const char *view, json_t **summary,
                                struct swo_error *err);
/* Opens the window's selection. Fails unless cycles can be turned into seconds. */
enum swo_status swo_export_timed_selection(const struct swo_export *export,
                                           struct swo_selection *selection, struct swo_error *err);
/* A cycle's time from the start of the recording, rounded to whole ticks. */
uint64_t swo_export_ticks(const struct swo_export *export, uint64_t cycle, double ticks_a_second);

/* Writes any bytes as a JSON string. */
void swo_put_json_text(FILE *out, const char *text, size_t size);

#endif
