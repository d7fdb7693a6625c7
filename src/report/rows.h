/* Lists as they stream: JSON, CSV, or text in columns. */
#ifndef SWO_REPORT_ROWS_H
#define SWO_REPORT_ROWS_H

#include "report/report.h"

/* Appends a JSON string of any bytes, in ASCII alone. */
void swo_append_json_string(struct swo_buffer *out, const char *text, size_t size);

/* Writes `"key": [...]`. When a list's columns vary, rows are arrays and "columns" comes first.
 * `opening` is written ahead of it, and only once the list has begun, so that a list which fails at
 * once has written nothing. `*begun` says which happened. */
enum swo_status swo_write_json_rows(FILE *out, const char *opening, const struct swo_list *list,
                                    struct swo_recording *recording, const struct swo_query *query,
                                    bool *begun, bool *more, struct swo_error *err);

enum swo_status swo_write_csv_rows(FILE *out, const struct swo_list *list,
                                   struct swo_recording *recording, const struct swo_query *query,
                                   struct swo_error *err);

/* `shown` names the columns, joined by spaces; NULL shows all. One that starts with "?" is left
 * out while it is empty. `opening` precedes the first row. */
enum swo_status swo_write_text_rows(FILE *out, const char *opening, const char *shown,
                                    const struct swo_list *list, struct swo_recording *recording,
                                    const struct swo_query *query, struct swo_error *err);

#endif
