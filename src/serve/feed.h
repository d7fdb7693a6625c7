/* The live state that the page follows: a JSON object whose members any thread may replace. */
#ifndef SWO_SERVE_FEED_H
#define SWO_SERVE_FEED_H

#include "base/buffer.h"
#include "base/json.h"

struct swo_feed;

struct swo_feed *swo_feed_create(void);
void swo_feed_destroy(struct swo_feed *feed);

/* Takes over `value`, and wakes the readers if it differs from what was there. */
void swo_feed_set(struct swo_feed *feed, const char *key, json_t *value);
/* The caller releases it. */
json_t *swo_feed_copy(struct swo_feed *feed);

/* Waits for a state newer than `*seen`, which starts at 0, and appends it as a server-sent event.
 * After some quiet seconds it appends a comment instead, which shows whether the reader has left.
 * False once the feed is closed. */
bool swo_feed_next(struct swo_feed *feed, uint64_t *seen, struct swo_buffer *event);
void swo_feed_close(struct swo_feed *feed);

#endif
