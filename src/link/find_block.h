/* Finds a control block in target memory by the id that it starts with. */
#ifndef SWO_LINK_FIND_BLOCK_H
#define SWO_LINK_FIND_BLOCK_H

#include "link/link.h"

#define SWO_BLOCK_ID_SIZE 16

/* Looks through the usual places of a Cortex-M's RAM, as far as each can be read, for `id` and its
 * NUL on a word boundary above `after`. `*address` is 0 if there is none. */
enum swo_status swo_find_block(struct swo_link *link, const char *id, uint32_t after,
                               uint32_t *address, struct swo_error *err);

/* Reads words that may not be there: a bus fault only clears `*readable`. */
enum swo_status swo_try_read(struct swo_link *link, uint32_t address, void *data, size_t size,
                             bool *readable, struct swo_error *err);

#endif
