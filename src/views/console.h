/* The console view: what firmware wrote to the ITM's ports, or to RTT. */
#ifndef SWO_VIEWS_CONSOLE_H
#define SWO_VIEWS_CONSOLE_H

#include "query/query.h"

/* A longer line is cut into rows of this many bytes. */
#define SWO_LINE_LIMIT 4096

/* Lines of text, and one row for each value of a port that carries values. */
extern const struct swo_list swo_console_lines;

/* Writes the exact bytes of the query's port. */
enum swo_status swo_console_write_raw(struct swo_recording *recording,
                                      const struct swo_query *query, FILE *out,
                                      struct swo_error *err);

#endif
