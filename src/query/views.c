#include "query/query.h"

const struct swo_view *const *swo_views(void)
{
    static const struct swo_view *const views[] = {NULL};
    return views;
}

const struct swo_flag *swo_query_flags(void)
{
    static const struct swo_flag flags[] = {{0}};
    return flags;
}
