/* The strings that defmt, Rust's logger, leaves in an ELF. Each is a symbol whose name is JSON, and
 * whose address is the index that the firmware sends. */
#ifndef SWO_SYMBOLS_DEFMT_TABLE_H
#define SWO_SYMBOLS_DEFMT_TABLE_H

#include "symbols/symbols.h"

struct swo_defmt_string {
    const char *symbol, *format;
    const char *level; /* "info"; NULL for println! and for what is no statement */
    const char *file;  /* NULL without debug information */
    unsigned line;
    uint32_t index;
    bool is_statement; /* a frame may start with it */
};

/* One value of a `bitflags!` type. */
struct swo_defmt_flag {
    const char *type; /* as its display hint spells it: "name@package@disambiguator@crate" */
    const char *name;
    unsigned order;
    uint8_t value[16];
};

struct swo_defmt_table {
    const char *version, *encoding; /* as the ELF states them; "" if it does not */
    bool uses_rtt;                  /* it links the defmt-rtt crate */
    const char *timestamp;          /* its format; or NULL */
    struct swo_defmt_string *strings;
    struct swo_defmt_flag *flags; /* by `order` */
    size_t string_count, flag_count;
};

/* That of the first image with one; or NULL. */
const struct swo_defmt_table *swo_symbols_defmt(struct swo_symbols *symbols);
/* NULL if there is none. */
const struct swo_defmt_string *swo_defmt_string_at(const struct swo_defmt_table *table,
                                                   uint32_t index);
void swo_defmt_table_free(struct swo_defmt_table *table);

#endif
