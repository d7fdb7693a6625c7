#include "symbols/parts.h"

#include "symbols/types.h"

#define DEPTH_LIMIT 16
#define STEP_LIMIT 100000 /* parts looked at: empty structures can nest without end */

struct part_walk {
    struct swo_image *image;
    struct swo_variable_list *list;
    size_t limit, steps;
    bool to_scalars;
};

static bool goes_on(struct part_walk *walk)
{
    walk->list->cut |= ++walk->steps > STEP_LIMIT;
    return !walk->list->cut;
}

static void add(struct part_walk *walk, const struct swo_variable_place *place, const char *name)
{
    struct swo_variable_list *list = walk->list;
    list->cut |= list->count >= walk->limit;
    if (list->cut)
        return;
    list->all = swo_grow(list->all, &list->capacity, list->count + 1, sizeof *list->all);
    list->all[list->count++] = swo_place_describe(walk->image, place, name);
}

static void add_parts(struct part_walk *walk, const struct swo_variable_place *place,
                      const char *name, unsigned depth);

/* Takes over `name`. Recursion ends at DEPTH_LIMIT. NOLINTNEXTLINE(misc-no-recursion) */
static void add_part(struct part_walk *walk, const struct swo_variable_place *place, char *name,
                     unsigned depth)
{
    if (walk->to_scalars && swo_place_value_type(place) == SWO_VALUE_AGGREGATE)
        add_parts(walk, place, name, depth + 1);
    else if (place->size)
        add(walk, place, name);
    free(name);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_parts(struct part_walk *walk, const struct swo_variable_place *place,
                      const char *name, unsigned depth)
{
    struct swo_variable_place element;
    if (depth > DEPTH_LIMIT)
        return;
    bool is_array = swo_place_first_element(place, &element);
    for (uint32_t i = 0; is_array && i < place->size / element.size && goes_on(walk); i++) {
        add_part(walk, &element, swo_format("%s[%u]", name, i), depth);
        element.address += element.size;
    }
    for (struct swo_member member = {0}; goes_on(walk) && swo_place_next_member(place, &member);) {
        if (member.name)
            add_part(walk, &member.place, swo_format("%s.%.255s", name, member.name), depth);
        else
            add_parts(walk, &member.place, name, depth + 1);
    }
}

enum swo_status swo_symbols_parts(struct swo_symbols *symbols, const char *path, size_t limit,
                                  struct swo_variable_list *list, struct swo_error *err)
{
    struct part_walk walk = {.list = list, .limit = limit};
    struct swo_variable_place place;
    SWO_TRY(swo_place_find(symbols, path, &walk.image, &place, err));
    add_parts(&walk, &place, path, 0);
    return SWO_OK;
}

enum swo_status swo_symbols_scalars(struct swo_symbols *symbols, const char *path, size_t limit,
                                    struct swo_variable_list *list, struct swo_error *err)
{
    struct part_walk walk = {.list = list, .limit = limit, .to_scalars = true};
    struct swo_variable_place place;
    size_t before = list->count;
    SWO_TRY(swo_place_find(symbols, path, &walk.image, &place, err));
    add_part(&walk, &place, swo_strdup(path), 0);
    if (list->count == before)
        add(&walk, &place, path);
    return SWO_OK;
}

bool swo_symbols_is_writable(struct swo_symbols *symbols, uint32_t address)
{
    for (size_t i = 0; i < swo_symbols_image_count(symbols); i++) {
        const struct swo_section *section = swo_section_at(symbols->images[i], address);
        if (section && section->writable)
            return true;
    }
    return false;
}
