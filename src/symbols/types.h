/* A typed piece of memory, and the steps from it to its members and elements. */
#ifndef SWO_SYMBOLS_TYPES_H
#define SWO_SYMBOLS_TYPES_H

#include "symbols/internal.h"

struct swo_variable_place {
    uint32_t address, size;
    bool typed;
    Dwarf_Die type;
    unsigned dimension;            /* of an array, how many have been indexed */
    unsigned bit_offset, bit_size; /* as in `swo_variable` */
};

struct swo_member {
    const char *name; /* NULL for a base class or an anonymous member */
    struct swo_variable_place place;
    Dwarf_Die die;
};

/* The place that a variable or member, `owner`, takes at `address`. */
struct swo_variable_place swo_place_of(Dwarf_Die *owner, uint32_t address);
/* Steps through a structure's members; start with `member` zeroed. */
bool swo_place_next_member(const struct swo_variable_place *place, struct swo_member *member);
/* An array's first element. False for anything else. */
bool swo_place_first_element(const struct swo_variable_place *place,
                             struct swo_variable_place *element);
/* What a pointer points at, as if that lay at address 0. False for anything else. */
bool swo_place_pointee(const struct swo_variable_place *place, struct swo_variable_place *pointee);
/* A structure that only wraps a scalar, as atomics do, counts as that scalar. */
enum swo_value_type swo_place_value_type(const struct swo_variable_place *outer);
/* Of an enum; else none. Free the result. */
struct swo_enumerator *swo_place_enumerators(const struct swo_variable_place *place, size_t *count);
void swo_place_type_name(const struct swo_variable_place *place, struct swo_buffer *out);

/* variables.c. The place at a path such as "motor.pid.gain", which may be a bit-field. */
enum swo_status swo_place_find(struct swo_symbols *symbols, const char *path,
                               struct swo_image **image, struct swo_variable_place *place,
                               struct swo_error *err);
struct swo_variable swo_place_describe(struct swo_image *image,
                                       const struct swo_variable_place *place, const char *name);

#endif
