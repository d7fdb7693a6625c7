#include "chip/polls.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "chip/watch.h"
#include "symbols/parts.h"

/* The Armv7-M and Armv8-M address map (Armv7-M ARM, B3.1). */
#define SRAM_REGION 0x20000000u
#define PERIPHERAL_REGION 0x40000000u
#define EXTERNAL_RAM_REGION 0x60000000u
#define DEVICE_REGION 0xa0000000u

/* Reading this much more takes about as long as another request does. */
#define NEIGHBOUR_BYTES 128

static bool is_ram(struct swo_symbols *symbols, uint32_t address)
{
    if (address >= SRAM_REGION && address < PERIPHERAL_REGION)
        return true;
    return (address < SRAM_REGION || (address >= EXTERNAL_RAM_REGION && address < DEVICE_REGION)) &&
           swo_symbols_is_writable(symbols, address);
}

static enum swo_encoding encoding_of(const struct swo_variable *scalar)
{
    if (scalar->type == SWO_VALUE_FLOAT && scalar->size >= 4)
        return scalar->size == 4 ? SWO_AS_FLOAT : SWO_AS_DOUBLE;
    return scalar->type == SWO_VALUE_SIGNED    ? SWO_AS_SIGNED
           : scalar->type == SWO_VALUE_POINTER ? SWO_AS_ADDRESS
                                               : SWO_AS_UNSIGNED;
}

static enum swo_status too_many(struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "too_large",
                         "name the members or elements that matter, as in samples[0]",
                         "the limit is %d polled values, counting each member and element",
                         SWO_POLL_LIMIT);
}

/* `scalar->name` is its path in the ELF, or "". One that is named twice is read once. */
static enum swo_status add(struct swo_polls *polls, const struct swo_variable *scalar,
                           const char *name, const char *suffix, struct swo_error *err)
{
    struct swo_polled_variable variable = {.address = scalar->address,
                                           .size = scalar->size,
                                           .bit_offset = scalar->bit_offset,
                                           .bit_size = scalar->bit_size,
                                           .encoding = encoding_of(scalar)};
    snprintf(variable.name, sizeof variable.name, "%s%s", name, suffix);
    snprintf(variable.path, sizeof variable.path, "%s", scalar->name);
    snprintf(variable.type_name, sizeof variable.type_name, "%s",
             scalar->type_name ? scalar->type_name : "");
    for (size_t i = 0; i < polls->count; i++) {
        const struct swo_polled_variable *other = &polls->all[i].variable;
        if (strcmp(other->name, variable.name) != 0)
            continue;
        if (other->address == variable.address && other->bit_offset == variable.bit_offset)
            return SWO_OK;
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_poll", "give one another, as in name@SYMBOL",
                             "two variables have the name '%s'", variable.name);
    }
    if (polls->count == SWO_POLL_LIMIT)
        return too_many(err);
    polls->all = swo_grow(polls->all, &polls->capacity, polls->count + 1, sizeof *polls->all);
    polls->all[polls->count++] = (struct swo_poll){.variable = variable};
    return SWO_OK;
}

/* What is too long for one number, and has no known parts, is an array of words. */
static enum swo_status add_whole(struct swo_polls *polls, const struct swo_variable *whole,
                                 const char *name, const char *suffix, struct swo_error *err)
{
    if (whole->bit_size && whole->bit_offset + whole->bit_size > 64)
        return swo_fail(err, SWO_BAD_INPUT, "bad_poll", "the bit-field spans over 8 bytes");
    if (whole->size <= 8)
        return add(polls, whole, name, suffix, err);
    for (uint32_t at = 0; at < whole->size; at += 4) {
        struct swo_variable word = {
            .name = "", .address = whole->address + at, .size = SWO_MIN(whole->size - at, 4)};
        char element[SWO_POLL_NAME_LIMIT];
        snprintf(element, sizeof element, "%.200s[%u]", suffix, at / 4);
        SWO_TRY(add(polls, &word, name, element, err));
    }
    return SWO_OK;
}

static enum swo_status add_register(struct swo_polls *polls, const struct swo_svd_register *found,
                                    const char *name, struct swo_error *err)
{
    if (found->write_only)
        return swo_fail(err, SWO_BAD_INPUT, "bad_poll", "the SVD file says that it is write-only");
    struct swo_variable scalar = {.name = "",
                                  .type_name = "register",
                                  .address = found->address,
                                  .size = found->size,
                                  .bit_offset = found->bit_offset,
                                  .bit_size = found->bit_size};
    SWO_TRY(add(polls, &scalar, name, "", err));
    polls->all[polls->count - 1].changed_by_reading |= found->changed_by_reading;
    return SWO_OK;
}

/* A variable of the ELF comes before a register of the same name. */
static enum swo_status add_named(struct swo_polls *polls, struct swo_symbols *symbols,
                                 const char *path, const char *name, struct swo_error *err)
{
    struct swo_variable_list scalars = {0};
    enum swo_status status =
        swo_symbols_have_elf(symbols)
            ? swo_symbols_scalars(symbols, path, SWO_POLL_LIMIT, &scalars, err)
            : swo_fail_hint(err, SWO_BAD_INPUT, "bad_poll",
                            "give --elf, --svd for a register, or an address such as "
                            "speed@0x20000010:4",
                            "there is no ELF to find '%s' in", path);
    if (status != SWO_OK) {
        struct swo_svd_register found;
        struct swo_error failure = {0};
        if (swo_symbols_register_named(symbols, path, &found, &failure) == SWO_OK)
            return add_register(polls, &found, name, err);
        bool is_nearer = swo_symbols_have_elf(symbols)
                             ? strcmp(failure.code, "unknown_register") == 0
                             : strcmp(failure.code, "no_svd") != 0;
        if (err && is_nearer)
            *err = failure;
    }
    if (status == SWO_OK && scalars.cut)
        status = too_many(err);
    for (size_t i = 0; status == SWO_OK && i < scalars.count; i++)
        status = add_whole(polls, &scalars.all[i], name, scalars.all[i].name + strlen(path), err);
    free(scalars.all);
    return status;
}

static enum swo_status add_specified(struct swo_polls *polls, struct swo_symbols *symbols,
                                     const char *specification, struct swo_error *err)
{
    struct swo_watch watch;
    char *place = NULL;
    enum swo_status status = swo_watch_parse(specification, &watch, &place, err);
    struct swo_variable named;
    bool by_name =
        status == SWO_OK && place[0] && !isdigit((unsigned char)place[0]) &&
        (!watch.size || swo_symbols_variable_named(symbols, place, &named, NULL) != SWO_OK ||
         named.size == watch.size);
    if (by_name)
        status = add_named(polls, symbols, place, watch.name, err);
    else if (status == SWO_OK && (status = swo_watch_locate(place, symbols, &watch, err)) == SWO_OK)
        status = add_whole(polls,
                           &(struct swo_variable){"", watch.type_name, watch.address, watch.size,
                                                  .type = watch.type},
                           watch.name, "", err);
    free(place);
    return status;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct swo_poll *const *a = left, *const *b = right;
    uint32_t first = (*a)->variable.address, second = (*b)->variable.address;
    return (first > second) - (first < second);
}

static bool can_join(const struct swo_poll_read *read, const struct swo_poll_read *next)
{
    uint64_t end = (uint64_t)read->address + read->size;
    if (read->in_ram || next->in_ram)
        return read->in_ram && next->in_ram && next->address <= end + NEIGHBOUR_BYTES;
    return (uint64_t)next->address + next->size <= end ||
           (next->address <= end && read->size % 4 == 0 && next->size % 4 == 0);
}

static enum swo_status place_in_read(struct swo_polls *polls, struct swo_symbols *symbols,
                                     struct swo_poll *poll, struct swo_error *err)
{
    const struct swo_polled_variable *variable = &poll->variable;
    struct swo_poll_read own = {variable->address, variable->size,
                                is_ram(symbols, variable->address)};
    if (!own.in_ram && ((own.size & (own.size - 1)) || own.address % SWO_MIN(own.size, 4)))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_poll",
                             "give 1, 2, 4 or 8 bytes at an address that is a multiple of the size",
                             "--poll %s: outside RAM, %u bytes at 0x%08x cannot be read without "
                             "their neighbours",
                             variable->name, own.size, own.address);
    if (!polls->read_count || !can_join(&polls->reads[polls->read_count - 1], &own))
        polls->reads[polls->read_count++] = own;
    poll->read = polls->read_count - 1;
    struct swo_poll_read *read = &polls->reads[poll->read];
    read->size = SWO_MAX(read->size, own.address - read->address + own.size);
    return SWO_OK;
}

static enum swo_status choose_reads(struct swo_polls *polls, struct swo_symbols *symbols,
                                    struct swo_error *err)
{
    struct swo_poll **sorted =
        (struct swo_poll **)swo_alloc(polls->count, sizeof(struct swo_poll *));
    for (size_t i = 0; i < polls->count; i++)
        sorted[i] = &polls->all[i];
    qsort((void *)sorted, polls->count, sizeof(struct swo_poll *), compare_addresses);
    polls->reads = swo_alloc(polls->count, sizeof *polls->reads);
    enum swo_status status = SWO_OK;
    for (size_t i = 0; status == SWO_OK && i < polls->count; i++)
        status = place_in_read(polls, symbols, sorted[i], err);
    free((void *)sorted);
    return status;
}

enum swo_status swo_polls_resolve(const struct swo_settings *settings, struct swo_symbols *symbols,
                                  struct swo_polls *polls, struct swo_error *err)
{
    *polls = (struct swo_polls){0};
    for (size_t i = 0; i < settings->given_count; i++) {
        const struct swo_setting_text *given = &settings->given[i];
        if (strcmp(given->name, "poll") == 0 &&
            add_specified(polls, symbols, given->value, err) != SWO_OK) {
            swo_wrap(err, "--poll %s", given->value);
            return SWO_BAD_INPUT;
        }
    }
    return polls->count ? choose_reads(polls, symbols, err) : SWO_OK;
}

void swo_polls_free(struct swo_polls *polls)
{
    free(polls->all);
    free(polls->reads);
    *polls = (struct swo_polls){0};
}
