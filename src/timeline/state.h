/* Saves a struct of numbers and flags into a checkpoint, from a table of its members. */
#ifndef SWO_TIMELINE_STATE_H
#define SWO_TIMELINE_STATE_H

#include <stddef.h>

#include "base/buffer.h"

/* A bool, an unsigned or a uint64_t, or an array of one of those. */
struct swo_state_member {
    size_t offset, size, count;
};

#define SWO_MEMBER(type, name)                           \
    {                                                    \
        offsetof(type, name), sizeof((type *)0)->name, 1 \
    }
#define SWO_MEMBERS(type, name)                                                        \
    {                                                                                  \
        offsetof(type, name), sizeof((type *)0)->name[0], SWO_COUNT(((type *)0)->name) \
    }

void swo_members_save(const void *object, const struct swo_state_member *members, size_t count,
                      struct swo_buffer *out);
void swo_members_load(void *object, const struct swo_state_member *members, size_t count,
                      struct swo_fields *in);

#endif
