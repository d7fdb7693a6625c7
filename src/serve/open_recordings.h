/* The recordings that are open, shared by the server's threads and described in the page state. */
#ifndef SWO_SERVE_OPEN_RECORDINGS_H
#define SWO_SERVE_OPEN_RECORDINGS_H

#include "serve/page_state.h"
#include "store/recording.h"

enum swo_slot {
    SWO_SLOT_RECORDING,
    SWO_SLOT_BASELINE, /* what it is compared with */
    SWO_SLOT_COUNT,
};

struct swo_open_recordings;

struct swo_open_recordings *swo_open_recordings_create(struct swo_page_state *page_state);
void swo_open_recordings_destroy(struct swo_open_recordings *self);

/* A NULL `path` empties the slot. On failure the slot keeps what it had. */
enum swo_status swo_open_recordings_open(struct swo_open_recordings *self, enum swo_slot slot,
                                         const char *path, struct swo_error *err);
/* Shows that core of the open recordings. */
enum swo_status swo_open_recordings_choose_core(struct swo_open_recordings *self, const char *index,
                                                struct swo_error *err);
/* NULL for an empty slot. Free it. */
char *swo_open_recordings_path(struct swo_open_recordings *self, enum swo_slot slot);
/* Catches up with recordings that are being written, and opens afresh one whose name has come to
 * stand for another. */
void swo_open_recordings_refresh(struct swo_open_recordings *self);

/* Calls `use` with a reader of its own. Fails if the slot is empty. */
typedef enum swo_status swo_open_recordings_fn(void *context, struct swo_recording *recording,
                                               struct swo_error *err);
enum swo_status swo_open_recordings_use(struct swo_open_recordings *self, enum swo_slot slot,
                                        swo_open_recordings_fn *use, void *context,
                                        struct swo_error *err);

#endif
