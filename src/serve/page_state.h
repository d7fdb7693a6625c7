/* The live state that the page follows: a JSON object whose members any thread may replace. */
#ifndef SWO_SERVE_PAGE_STATE_H
#define SWO_SERVE_PAGE_STATE_H

#include "base/buffer.h"
#include "base/json.h"

struct swo_page_state;

struct swo_page_state *swo_page_state_create(void);
void swo_page_state_destroy(struct swo_page_state *page_state);

/* Takes over `value`, and wakes the readers if it differs from what was there. */
void swo_page_state_set(struct swo_page_state *page_state, const char *key, json_t *value);
/* The caller releases it. */
json_t *swo_page_state_copy(struct swo_page_state *page_state);

/* Waits for a state newer than `*seen`, which starts at 0, and appends it as a server-sent event.
 * After some quiet seconds it appends a comment instead, which shows whether the reader has left.
 * False once the page state is closed. */
bool swo_page_state_next(struct swo_page_state *page_state, uint64_t *seen,
                         struct swo_buffer *event);
void swo_page_state_close(struct swo_page_state *page_state);

#endif
