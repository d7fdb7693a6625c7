/* The recordings that are open, shared by the server's threads and described in the feed. */
#ifndef SWO_SERVE_SHELF_H
#define SWO_SERVE_SHELF_H

#include "serve/feed.h"
#include "store/recording.h"

enum swo_slot {
    SWO_SLOT_RECORDING,
    SWO_SLOT_BASELINE, /* what it is compared with */
    SWO_SLOT_COUNT,
};

struct swo_shelf;

struct swo_shelf *swo_shelf_create(struct swo_feed *feed);
void swo_shelf_destroy(struct swo_shelf *shelf);

/* A NULL `path` empties the slot. On failure the slot keeps what it had. */
enum swo_status swo_shelf_open(struct swo_shelf *shelf, enum swo_slot slot, const char *path,
                               struct swo_error *err);
/* Catches up with recordings that are being written. */
void swo_shelf_refresh(struct swo_shelf *shelf);

/* Calls `use` with the recordings, which no other thread touches meanwhile. Fails if the first
 * slot is empty; the others may be NULL. */
typedef enum swo_status swo_shelf_fn(void *context, struct swo_recording *const *recordings,
                                     struct swo_error *err);
enum swo_status swo_shelf_use(struct swo_shelf *shelf, swo_shelf_fn *use, void *context,
                              struct swo_error *err);

#endif
