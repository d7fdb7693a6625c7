/* From what the user typed to a symbol or an address. */
#include <limits.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "symbols/internal.h"

#define CANDIDATES_SHOWN 6

/* How well a symbol answers to what the user typed. */
enum match_quality {
    NO_MATCH,
    LOOSE_MATCH, /* but for outer scopes, or a compiler's suffix such as ".constprop.0" */
    BARE_MATCH,  /* but for the parameters */
    FULL_MATCH,
};

static bool matches_loosely(const char *bare, const char *name)
{
    size_t size = strlen(bare), wanted = strlen(name);
    if (size <= wanted)
        return false;
    /* GCC calls a function's static variable "count.0", and clang "function.count". */
    if (!strncmp(bare, name, wanted) && bare[wanted] == '.' && strpbrk(bare + wanted, "0123456789"))
        return true;
    const char *tail = bare + size - wanted;
    return !strcmp(tail, name) && (tail[-1] == ':' || tail[-1] == '.');
}

static enum match_quality match(struct swo_image *image, const char *linkage, const char *name)
{
    if (!strcmp(linkage, name) || !strcmp(swo_demangle(image, linkage, true), name))
        return FULL_MATCH;
    const char *bare = swo_demangle(image, linkage, false);
    if (!strcmp(bare, name))
        return BARE_MATCH;
    return matches_loosely(bare, name) ? LOOSE_MATCH : NO_MATCH;
}

static void describe_unknown(struct swo_symbols *symbols, const char *name,
                             enum swo_symbol_kind kind, struct swo_error *err)
{
    bool function = kind == SWO_FUNCTION_SYMBOL;
    struct swo_nearest nearest = {.word = name};
    for (size_t k = 0; k < symbols->count; k++) {
        struct swo_image *image = symbols->images[k];
        for (size_t i = 0; i < image->symbol_count; i++) {
            const struct swo_symbol *symbol = &image->table[i];
            if (symbol->kind == SWO_NUMBER_SYMBOL && strcmp(symbol->linkage, name) == 0) {
                swo_error_set(err, SWO_BAD_INPUT, "unknown_symbol",
                              "'%s' is only the number 0x%x in the ELF, not a %s", name,
                              symbol->address, function ? "function" : "variable");
                swo_hint(err, "if it is an address, give that in hex");
                return;
            }
            if (symbol->kind == kind)
                swo_nearest_offer(&nearest, swo_demangle(image, symbol->linkage, false));
        }
    }
    swo_error_set(err, SWO_BAD_INPUT, "unknown_symbol", "the ELF has no %s named '%s'",
                  function ? "function" : "variable", name);
    if (nearest.best)
        swo_hint(err, "the nearest is '%s'; %s", nearest.best,
                 function ? "a function that is always inlined or never called has no symbol"
                          : "the compiler drops a variable that nothing needs, unless volatile");
    else if (!symbols->images[0]->symbol_count)
        swo_hint(err, "%s", swo_symbols_shortcoming(symbols));
}

static size_t prefix_of(const struct swo_image *image, const char *name)
{
    size_t size = strlen(image->name);
    return !strncmp(name, image->name, size) && name[size] == '!' ? size + 1 : 0;
}

size_t swo_image_prefix(const struct swo_symbols *symbols, const char *name)
{
    size_t size = 0;
    for (size_t i = 0; !size && i < swo_symbols_image_count(symbols); i++)
        size = prefix_of(symbols->images[i], name);
    return size;
}

/* The symbols that answer best so far. */
struct symbol_search {
    enum swo_symbol_kind kind;
    bool names_images;
    enum match_quality best;
    struct swo_found_symbol found;
    size_t count;
    struct swo_buffer candidates;
};

static void search_image(struct symbol_search *search, struct swo_image *image, const char *name)
{
    for (size_t i = 0; i < image->symbol_count; i++) {
        const struct swo_symbol *symbol = &image->table[i];
        if (symbol->kind != search->kind && symbol->kind != SWO_LABEL_SYMBOL)
            continue;
        enum match_quality quality = match(image, symbol->linkage, name);
        if (quality > search->best) {
            search->best = quality;
            search->count = 0;
            swo_buffer_clear(&search->candidates);
        }
        if (quality < search->best ||
            (search->count && search->found.symbol->address == symbol->address))
            continue;
        search->found = (struct swo_found_symbol){image, symbol};
        if (search->count++ < CANDIDATES_SHOWN)
            swo_buffer_printf(
                &search->candidates, "%s%s%s%s at 0x%08x", search->count > 1 ? "; " : "",
                search->names_images ? image->name : "", search->names_images ? "!" : "",
                swo_demangle(image, symbol->linkage, true), symbol->address);
    }
}

enum swo_status swo_symbol_named(struct swo_symbols *symbols, const char *name,
                                 enum swo_symbol_kind kind, struct swo_found_symbol *found,
                                 struct swo_error *err)
{
    if (!swo_symbols_have_elf(symbols))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_elf", "add --elf FILE, or give an address",
                             "'%s' cannot be looked up without the firmware's ELF", name);
    struct symbol_search search = {kind, symbols->count > 1, .best = LOOSE_MATCH};
    size_t prefix = swo_image_prefix(symbols, name);
    for (size_t i = 0; i < symbols->count; i++) {
        struct swo_image *image = symbols->images[i];
        bool outranked = search.count && search.found.image->in_force && !image->in_force;
        if (prefix ? prefix_of(image, name) > 0 : !outranked)
            search_image(&search, image, name + prefix);
    }
    if (search.count > 1) {
        swo_error_set(err, SWO_BAD_INPUT, "ambiguous_symbol", "'%s' could mean %zu symbols: %s",
                      name, search.count, swo_buffer_text(&search.candidates));
        swo_hint(err, "give the full name or the address");
    }
    swo_buffer_free(&search.candidates);
    if (!search.count)
        describe_unknown(symbols, name + prefix, kind, err);
    *found = search.found;
    return search.count == 1 ? SWO_OK : SWO_BAD_INPUT;
}

enum swo_status swo_symbols_function_named(struct swo_symbols *symbols, const char *name,
                                           const struct swo_function **function,
                                           struct swo_error *err)
{
    uint64_t address;
    if (strncmp(name, "0x", 2) == 0 && swo_parse_unsigned(name, UINT32_MAX, &address)) {
        *function = swo_symbols_function_at(symbols, address);
    } else {
        struct swo_found_symbol found;
        SWO_TRY(swo_symbol_named(symbols, name, SWO_FUNCTION_SYMBOL, &found, err));
        address = found.symbol->address;
        *function = swo_image_function_at(found.image, address);
    }
    if (!*function || (*function)->address != (address & ~1u))
        return swo_fail(err, SWO_BAD_INPUT, "unknown_symbol", "no function starts at '%s'", name);
    return SWO_OK;
}

static int compare_statements(const void *left, const void *right)
{
    const struct swo_statement *a = left, *b = right;
    return a->line != b->line ? SWO_COMPARE(a->line, b->line) : SWO_COMPARE(a->address, b->address);
}

/* The first of the sorted statements, unless its line also has code elsewhere. */
static enum swo_status choose_statement(struct swo_symbols *symbols, const char *location,
                                        const struct swo_statement *first, size_t count,
                                        uint32_t *address, struct swo_error *err)
{
    struct swo_buffer places = {0};
    const struct swo_function *last = NULL;
    size_t functions = 0;
    for (size_t i = 0; i < count && first[i].line == first->line; i++) {
        const struct swo_function *function = swo_symbols_function_at(symbols, first[i].address);
        if (function && function != last && functions++ < CANDIDATES_SHOWN)
            swo_buffer_printf(&places, "%s0x%08x in %s", last ? "; " : "", first[i].address,
                              function->name);
        last = function ? function : last;
    }
    *address = first->address;
    if (functions > 1) {
        swo_error_set(err, SWO_BAD_INPUT, "ambiguous_symbol", "%s has code in %zu functions: %s",
                      location, functions, swo_buffer_text(&places));
        swo_hint(err, "give one of the addresses");
    }
    swo_buffer_free(&places);
    return functions > 1 ? SWO_BAD_INPUT : SWO_OK;
}

/* Those of every image that `file` may mean. Free the result. */
static struct swo_statement *statements_of(struct swo_symbols *symbols, const char *file,
                                           size_t *count)
{
    struct swo_statement *all = swo_alloc(1, sizeof *all);
    size_t prefix = swo_image_prefix(symbols, file), more;
    *count = 0;
    for (size_t i = 0; i < symbols->count; i++) {
        struct swo_image *image = symbols->images[i];
        bool outranked = *count && symbols->images[i - 1]->in_force && !image->in_force;
        if (outranked)
            break;
        if (prefix && !prefix_of(image, file))
            continue;
        struct swo_statement *own = swo_statements_of(image, file + prefix, &more);
        all = swo_resize(all, *count + more + 1, sizeof *all);
        memcpy(all + *count, own, more * sizeof *all);
        *count += more;
        free(own);
    }
    return all;
}

static enum swo_status locate_line(struct swo_symbols *symbols, const char *location,
                                   const char *file, unsigned line, uint32_t *address,
                                   struct swo_error *err)
{
    if (!swo_symbols_have_elf(symbols))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_elf", "add --elf FILE, or give an address",
                             "'%s' cannot be looked up without the firmware's ELF", location);
    size_t count, at = 0, same_file = 0;
    struct swo_statement *all = statements_of(symbols, file, &count);
    qsort(all, count, sizeof *all, compare_statements);
    while (at < count && all[at].line < line)
        at++;
    while (same_file < count && !strcmp(all[same_file].file, all->file))
        same_file++;

    enum swo_status status;
    if (!count)
        status = swo_fail_hint(err, SWO_BAD_INPUT, "unknown_line",
                               "check the name, and that the file was compiled with -g",
                               "the ELF has no code from a file named '%s'", file);
    else if (same_file < count)
        status = swo_fail_hint(err, SWO_BAD_INPUT, "ambiguous_symbol", "give more of the path",
                               "'%s' could be %s or %s", file, all->file, all[same_file].file);
    else if (at == count)
        status = swo_fail(err, SWO_BAD_INPUT, "unknown_line",
                          "%s has no code at line %u; its last is at line %u", file, line,
                          all[count - 1].line);
    else
        status = choose_statement(symbols, location, all + at, count - at, address, err);
    free(all);
    return status;
}

enum swo_status swo_symbols_locate(struct swo_symbols *symbols, const char *location,
                                   uint32_t *address, struct swo_error *err)
{
    uint64_t number;
    if (swo_parse_unsigned(location, UINT32_MAX, &number)) {
        *address = number & ~1u;
        return SWO_OK;
    }
    const char *colon = strrchr(location, ':');
    if (colon && colon > location && swo_parse_unsigned(colon + 1, UINT_MAX, &number)) {
        char *file = swo_format("%.*s", (int)(colon - location), location);
        enum swo_status status = locate_line(symbols, location, file, number, address, err);
        free(file);
        return status;
    }
    struct swo_found_symbol found;
    SWO_TRY(swo_symbol_named(symbols, location, SWO_FUNCTION_SYMBOL, &found, err));
    *address = found.symbol->address & ~1u;
    return SWO_OK;
}
