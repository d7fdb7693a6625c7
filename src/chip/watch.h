/* --watch specifications, resolved to addresses and comparators. */
#ifndef SWO_CHIP_WATCH_H
#define SWO_CHIP_WATCH_H

#include "settings/settings.h"
#include "symbols/symbols.h"

enum swo_watch_mode {
    SWO_WATCH_DATA_W,
    SWO_WATCH_DATA_R,
    SWO_WATCH_DATA_RW,
    SWO_WATCH_PC,
    SWO_WATCH_ADDRESS,
};

struct swo_watch {
    char name[128];
    uint32_t address, size;
    enum swo_watch_mode mode;
    bool with_pc;
    enum swo_value_type type;
    const char *type_name;     /* from the symbols; may be NULL */
    unsigned comparator;       /* the first that it takes */
    unsigned comparator_count; /* 2 for a pair on Armv8-M */
};

/* Fills one entry for each of the settings' watches. The architecture follows from `core`, else
 * `device`, else is Armv7-M. `symbols` may be NULL. Does not check that the core has enough
 * comparators: the plan does. */
enum swo_status swo_watches_resolve(const struct swo_settings *settings,
                                    struct swo_symbols *symbols,
                                    struct swo_watch watches[SWO_WATCH_LIMIT],
                                    struct swo_error *err);

/* The two steps of resolving one. The first reads its name and options, and gives the symbol or
 * address in `*place`, which the caller frees whatever the result. */
enum swo_status swo_watch_parse(const char *specification, struct swo_watch *watch, char **place,
                                struct swo_error *err);
enum swo_status swo_watch_locate(const char *place, struct swo_symbols *symbols,
                                 struct swo_watch *watch, struct swo_error *err);

/* Gives the comparators out again, in order, for a core of the other architecture. */
void swo_watches_allot(struct swo_watch *watches, size_t count, bool armv8);

/* Whether it is a number of 64 bits, which the bus moves as two words. */
static inline bool swo_watch_is_wide(const struct swo_watch *watch)
{
    return watch->size == 8 && (watch->type == SWO_VALUE_UNSIGNED ||
                                watch->type == SWO_VALUE_SIGNED || watch->type == SWO_VALUE_FLOAT);
}

/* Whether its size is a power of two that divides its address. */
bool swo_watch_is_aligned(const struct swo_watch *watch);
/* As --watch spells it: "data-w". */
const char *swo_watch_mode_name(enum swo_watch_mode mode);

#endif
