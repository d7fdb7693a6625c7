/* The console's lines from a live stream, each as soon as it has ended. Nothing is stored. */
#ifndef SWO_VIEWS_LIVE_LOG_H
#define SWO_VIEWS_LIVE_LOG_H

#include "query/query.h"
#include "timeline/timeline.h"

struct swo_live_log;

/* `settings` say what runs, and are copied. The others outlive it; `symbols` may be NULL. The rows
 * are those of swo_console_lines. */
struct swo_live_log *swo_live_log_create(const struct swo_settings *settings,
                                         enum swo_framing framing, struct swo_symbols *symbols,
                                         const struct swo_query *query,
                                         const struct swo_rows *rows);
struct swo_sink swo_live_log_sink(struct swo_live_log *log);
/* Gives out what the decoding holds back. Call it every few milliseconds. */
void swo_live_log_hurry(struct swo_live_log *log);
/* Shows `rows` the lines that have not ended. */
void swo_live_log_peek(struct swo_live_log *log, const struct swo_rows *rows);
/* How often something was lost on the pin. */
uint64_t swo_live_log_losses(const struct swo_live_log *log);
/* Ends the unfinished lines, and frees it. Takes NULL. */
void swo_live_log_close(struct swo_live_log *log);

#endif
