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

static enum match_quality match(struct swo_symbols *symbols, const char *linkage, const char *name)
{
    if (!strcmp(linkage, name) || !strcmp(swo_demangle(symbols, linkage, true), name))
        return FULL_MATCH;
    const char *bare = swo_demangle(symbols, linkage, false);
    if (!strcmp(bare, name))
        return BARE_MATCH;
    return matches_loosely(bare, name) ? LOOSE_MATCH : NO_MATCH;
}

static void describe_unknown(struct swo_symbols *symbols, const char *name,
                             enum swo_symbol_kind kind, struct swo_error *err)
{
    bool function = kind == SWO_FUNCTION_SYMBOL;
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < symbols->symbol_count; i++)
        if (symbols->table[i].kind == kind)
            swo_nearest_offer(&nearest, swo_demangle(symbols, symbols->table[i].linkage, false));
    swo_error_set(err, SWO_BAD_INPUT, "unknown_symbol", "the ELF has no %s named '%s'",
                  function ? "function" : "variable", name);
    if (nearest.best)
        swo_hint(err, "the nearest is '%s'; %s", nearest.best,
                 function ? "a function that is always inlined or never called has no symbol"
                          : "the compiler drops a variable that nothing needs, unless volatile");
    else if (!symbols->symbol_count)
        swo_hint(err, "%s", swo_symbols_shortcoming(symbols));
}

enum swo_status swo_symbol_named(struct swo_symbols *symbols, const char *name,
                                 enum swo_symbol_kind kind, const struct swo_symbol **found,
                                 struct swo_error *err)
{
    if (!swo_symbols_have_elf(symbols))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_elf", "add --elf FILE, or give an address",
                             "'%s' cannot be looked up without the firmware's ELF", name);
    enum match_quality best = LOOSE_MATCH;
    struct swo_buffer candidates = {0};
    size_t count = 0;
    for (size_t i = 0; i < symbols->symbol_count; i++) {
        const struct swo_symbol *symbol = &symbols->table[i];
        if (symbol->kind != kind && symbol->kind != SWO_LABEL_SYMBOL)
            continue;
        enum match_quality quality = match(symbols, symbol->linkage, name);
        if (quality > best) {
            best = quality;
            count = 0;
            swo_buffer_clear(&candidates);
        }
        if (quality < best || (count && (*found)->address == symbol->address))
            continue;
        *found = symbol;
        if (count++ < CANDIDATES_SHOWN)
            swo_buffer_printf(&candidates, "%s%s at 0x%08x", count > 1 ? "; " : "",
                              swo_demangle(symbols, symbol->linkage, true), symbol->address);
    }
    if (count > 1) {
        swo_error_set(err, SWO_BAD_INPUT, "ambiguous_symbol", "'%s' could mean %zu symbols: %s",
                      name, count, swo_buffer_text(&candidates));
        swo_hint(err, "give the full name or the address");
    }
    swo_buffer_free(&candidates);
    if (!count)
        describe_unknown(symbols, name, kind, err);
    return count == 1 ? SWO_OK : SWO_BAD_INPUT;
}

enum swo_status swo_symbols_function_named(struct swo_symbols *symbols, const char *name,
                                           const struct swo_function **function,
                                           struct swo_error *err)
{
    uint64_t address;
    if (strncmp(name, "0x", 2) != 0 || !swo_parse_unsigned(name, UINT32_MAX, &address)) {
        const struct swo_symbol *symbol;
        SWO_TRY(swo_symbol_named(symbols, name, SWO_FUNCTION_SYMBOL, &symbol, err));
        address = symbol->address;
    }
    *function = swo_symbols_function_at(symbols, address);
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

static enum swo_status locate_line(struct swo_symbols *symbols, const char *location,
                                   const char *file, unsigned line, uint32_t *address,
                                   struct swo_error *err)
{
    if (!swo_symbols_have_elf(symbols))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_elf", "add --elf FILE, or give an address",
                             "'%s' cannot be looked up without the firmware's ELF", location);
    size_t count, at = 0, same_file = 0;
    struct swo_statement *all = swo_statements_of(symbols, file, &count);
    qsort(all, count, sizeof *all, compare_statements);
    while (at < count && all[at].line < line)
        at++;
    while (same_file < count && all[same_file].file == all->file)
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
    const struct swo_symbol *symbol;
    SWO_TRY(swo_symbol_named(symbols, location, SWO_FUNCTION_SYMBOL, &symbol, err));
    *address = symbol->address & ~1u;
    return SWO_OK;
}
