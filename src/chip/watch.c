#include "chip/watch.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "chip/capabilities.h"

#define GRAMMAR \
    "write SYMBOL or [name@]0xADDR, then [:size][:data-rw|data-r|data-w|pc|address][:pc]"

static const char *const mode_names[] = {"data-w", "data-r", "data-rw", "pc", "address"};

const char *swo_watch_mode_name(enum swo_watch_mode mode)
{
    return mode_names[mode];
}

static int mode_named(const char *word)
{
    for (size_t i = 0; i < SWO_COUNT(mode_names); i++)
        if (strcasecmp(word, mode_names[i]) == 0)
            return (int)i;
    return -1;
}

/* The first ':' that is not part of a C++ "::", or NULL. */
static char *find_separator(char *text)
{
    for (char *at = strchr(text, ':'); at; at = strchr(at + 2, ':'))
        if (at[1] != ':')
            return at;
    return NULL;
}

static enum swo_status parse_options(char *options, struct swo_watch *watch, struct swo_error *err)
{
    bool has_mode = false;
    for (char *word; (word = strsep(&options, ":"));) {
        uint64_t size = 0;
        int mode = mode_named(word);
        if (has_mode && mode == SWO_WATCH_PC && !watch->with_pc) {
            watch->with_pc = watch->mode != SWO_WATCH_PC;
        } else if (!has_mode && mode >= 0) {
            watch->mode = (enum swo_watch_mode)mode;
            has_mode = true;
        } else if (!has_mode && !watch->size && swo_parse_unsigned(word, 1u << 31, &size) && size) {
            watch->size = (uint32_t)size;
        } else {
            return swo_fail_hint(err, SWO_BAD_INPUT, "bad_watch", GRAMMAR,
                                 "'%s' is neither a size nor a mode that can stand there", word);
        }
    }
    return SWO_OK;
}

static void adopt(struct swo_watch *watch, const struct swo_variable *variable)
{
    if (!watch->size)
        watch->size = variable->size;
    if (watch->size == variable->size) {
        watch->type = variable->type;
        watch->type_name = variable->type_name;
    }
}

enum swo_status swo_watch_parse(const char *specification, struct swo_watch *watch, char **place,
                                struct swo_error *err)
{
    *watch = (struct swo_watch){.comparator_count = 1};
    char *target = swo_strdup(specification), *options = find_separator(target);
    if (options)
        *options++ = '\0';
    enum swo_status status = parse_options(options, watch, err);
    char *at = strrchr(target, '@');
    *place = swo_strdup(at ? at + 1 : target);
    if (at)
        *at = '\0';
    snprintf(watch->name, sizeof watch->name, "%s", target[0] ? target : *place);
    free(target);
    return status;
}

static enum swo_status find(const char *place, struct swo_symbols *symbols, struct swo_watch *watch,
                            struct swo_error *err)
{
    struct swo_variable variable;
    if (!isdigit((unsigned char)place[0]) && place[0]) {
        if (!swo_symbols_have_elf(symbols))
            return swo_fail_hint(err, SWO_BAD_INPUT, "bad_watch",
                                 "give --elf, or an address such as speed@0x20000010:4",
                                 "there is no ELF to find '%s' in", place);
        SWO_TRY(swo_symbols_variable_named(symbols, place, &variable, err));
        watch->address = variable.address;
        adopt(watch, &variable);
        return SWO_OK;
    }
    uint64_t address;
    if (strncasecmp(place, "0x", 2) != 0 || !swo_parse_unsigned(place, UINT32_MAX, &address))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_watch", GRAMMAR,
                             "'%s' is not a 32-bit address in hex", place);
    watch->address = (uint32_t)address;
    if (swo_symbols_variable_at(symbols, watch->address, &variable) &&
        variable.address == watch->address && variable.size <= 4) {
        adopt(watch, &variable);
        if (strcmp(watch->name, place) == 0 && watch->size == variable.size)
            snprintf(watch->name, sizeof watch->name, "%s", variable.name);
    }
    return SWO_OK;
}

enum swo_status swo_watch_locate(const char *place, struct swo_symbols *symbols,
                                 struct swo_watch *watch, struct swo_error *err)
{
    SWO_TRY(find(place, symbols, watch, err));
    if (!watch->size)
        watch->size = watch->address % 4 == 0 ? 4 : watch->address % 2 == 0 ? 2 : 1;
    if (watch->size - 1 > UINT32_MAX - watch->address)
        return swo_fail(err, SWO_BAD_INPUT, "bad_watch", "it runs past the end of memory");
    return SWO_OK;
}

static enum swo_status resolve(const char *specification, struct swo_symbols *symbols,
                               struct swo_watch *watch, struct swo_error *err)
{
    char *place = NULL;
    enum swo_status status = swo_watch_parse(specification, watch, &place, err);
    if (status == SWO_OK)
        status = swo_watch_locate(place, symbols, watch, err);
    free(place);
    if (status != SWO_OK)
        swo_wrap(err, "--watch %s", specification);
    return status;
}

bool swo_watch_is_aligned(const struct swo_watch *watch)
{
    return (watch->size & (watch->size - 1)) == 0 && watch->address % watch->size == 0;
}

void swo_watches_allot(struct swo_watch *watches, size_t count, bool armv8)
{
    unsigned next = 0;
    for (struct swo_watch *watch = watches; watch < watches + count; watch++) {
        bool pair = armv8 && (watch->size > 4 || !swo_watch_is_aligned(watch) ||
                              watch->mode == SWO_WATCH_ADDRESS);
        /* Only the odd comparators can hold the limit of a range. */
        watch->comparator = pair ? next + next % 2 : next;
        watch->comparator_count = pair ? 2 : 1;
        next = watch->comparator + watch->comparator_count;
    }
}

enum swo_status swo_watches_resolve(const struct swo_settings *settings,
                                    struct swo_symbols *symbols,
                                    struct swo_watch watches[SWO_WATCH_LIMIT],
                                    struct swo_error *err)
{
    struct swo_capabilities chip;
    SWO_TRY(swo_capabilities_assume(settings, &chip, err));
    for (size_t i = 0; i < settings->trace.watch_count; i++)
        SWO_TRY(resolve(settings->trace.watches[i], symbols, &watches[i], err));
    swo_watches_allot(watches, settings->trace.watch_count, chip.core->armv8);
    return SWO_OK;
}
