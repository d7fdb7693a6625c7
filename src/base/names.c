#include "base/names.h"

#include <string.h>
#include <uthash.h>

#include "base/alloc.h"

struct swo_name {
    UT_hash_handle hh;
    size_t place;
    double weight;
    char text[];
};

void swo_names_free(struct swo_names *names)
{
    HASH_CLEAR(hh, names->table);
    for (size_t i = 0; i < names->count; i++)
        free(names->by_place[i]);
    free(names->by_place);
    *names = (struct swo_names){0};
}

/* NOLINTBEGIN(readability-function-size): uthash's macros are long */
size_t swo_names_find(const struct swo_names *names, const char *text)
{
    struct swo_name *found = NULL;
    HASH_FIND_STR(names->table, text, found);
    return found ? found->place : names->count;
}

size_t swo_names_add(struct swo_names *names, const char *text)
{
    size_t place = swo_names_find(names, text), size = strlen(text) + 1;
    if (place < names->count)
        return place;
    struct swo_name *name = swo_alloc(1, sizeof *name + size);
    name->place = place;
    memcpy(name->text, text, size);
    HASH_ADD_STR(names->table, text, name);
    names->by_place =
        swo_grow(names->by_place, &names->capacity, place + 1, sizeof(struct swo_name *));
    names->by_place[names->count++] = name;
    return place;
}
/* NOLINTEND(readability-function-size) */

const char *swo_names_text(const struct swo_names *names, size_t place)
{
    return names->by_place[place]->text;
}

double *swo_names_weight(const struct swo_names *names, size_t place)
{
    return &names->by_place[place]->weight;
}
