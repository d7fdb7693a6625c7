/* Decodes the chunks of an open recording, each from its checkpoint. */
#ifndef SWO_STORE_PLAYER_H
#define SWO_STORE_PLAYER_H

#include "store/reader.h"

struct swo_player {
    struct swo_recording *recording;
    struct swo_timeline *timeline;
    struct swo_summary *summary; /* whose state follows the checkpoints; may be NULL */
    size_t next;                 /* the chunk that needs no checkpoint */
};

struct swo_player swo_player_start(struct swo_recording *recording, struct swo_summary *summary,
                                   swo_batch_fn *deliver, void *context);
const struct swo_chunk *swo_recording_chunk(struct swo_recording *recording, size_t id,
                                            bool *whole);
/* False if the cache is damaged. */
bool swo_player_play(struct swo_player *player, size_t id);

#endif
