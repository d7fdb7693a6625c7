#include "timeline/state.h"

#include <limits.h>

void swo_members_save(const void *object, const struct swo_state_member *members, size_t count,
                      struct swo_buffer *out)
{
    for (const struct swo_state_member *member = members; member < members + count; member++) {
        const void *first = (const char *)object + member->offset;
        for (size_t i = 0; i < member->count; i++)
            swo_put_number(out, member->size == sizeof(bool)       ? ((const bool *)first)[i]
                                : member->size == sizeof(unsigned) ? ((const unsigned *)first)[i]
                                                                   : ((const uint64_t *)first)[i]);
    }
}

void swo_members_load(void *object, const struct swo_state_member *members, size_t count,
                      struct swo_fields *in)
{
    for (const struct swo_state_member *member = members; member < members + count; member++) {
        void *first = (char *)object + member->offset;
        for (size_t i = 0; i < member->count; i++) {
            if (member->size == sizeof(bool))
                ((bool *)first)[i] = swo_get_at_most(in, 1);
            else if (member->size == sizeof(unsigned))
                ((unsigned *)first)[i] = (unsigned)swo_get_at_most(in, UINT_MAX);
            else
                ((uint64_t *)first)[i] = swo_get_at_most(in, INT64_MAX);
        }
    }
}
