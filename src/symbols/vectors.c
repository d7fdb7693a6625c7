/* The vector table, and the names of exceptions. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "symbols/internal.h"

/* Armv8-M ARM, B3.9. */
static const char *const system_names[SWO_FIRST_IRQ] = {
    "Thread",     "Reset",       "NMI",           "HardFault",    "MemManage",     "BusFault",
    "UsageFault", "SecureFault", [11] = "SVCall", "DebugMonitor", [14] = "PendSV", "SysTick",
};

static bool is_handler(struct swo_symbols *symbols, uint32_t vector)
{
    return vector & 1 && swo_symbols_fit(symbols, vector) != SWO_OUTSIDE_CODE;
}

/* Takes a table at `address`, unless it has no reset vector. Where `size` is 0, the table ends at
 * the first word that is code, or neither empty nor a handler. */
static bool take_table(struct swo_symbols *symbols, uint32_t address, uint32_t size)
{
    size_t left;
    const uint8_t *words = swo_symbols_bytes_at(symbols, address, &left);
    if (!words || left < 8 || !is_handler(symbols, swo_little_endian(words + 4, 4)))
        return false;
    size_t count = SWO_MIN((size ? SWO_MIN(size, left) : left) / 4, SWO_EXCEPTION_COUNT);
    for (size_t i = 1; i < count; i++) {
        uint32_t vector = swo_little_endian(words + 4 * i, 4);
        const struct swo_function *here = swo_symbols_function_at(symbols, address + 4 * i);
        if (!size && here && here->address > address)
            break;
        /* Some vendors keep a checksum in a reserved system vector. */
        if (is_handler(symbols, vector))
            symbols->vectors[i] = vector;
        else if (!size && vector && i >= SWO_FIRST_IRQ)
            break;
    }
    return true;
}

static bool names_table(const char *name)
{
    return strcasestr(name, "vector") || strcasestr(name, "intvec") ||
           !strcmp(name, "exception_table");
}

static bool take_table_at_symbol(struct swo_symbols *symbols, const struct swo_symbol *symbol)
{
    /* A table of just the system vectors is often followed by the device's. */
    return take_table(symbols, symbol->address,
                      symbol->size > 4 * SWO_FIRST_IRQ ? symbol->size : 0);
}

void swo_vectors_read(struct swo_symbols *symbols)
{
    const struct swo_spans *sections = &symbols->section_spans;
    for (size_t i = 0; i < sections->count; i++) {
        const struct swo_section *section = &symbols->sections[sections->all[i].item];
        if (names_table(section->name) && take_table(symbols, section->address, section->size))
            return;
    }
    /* VTOR needs a table to be aligned, and so rules out most other things called "vector". */
    for (size_t i = 0; i < symbols->symbol_count; i++) {
        const struct swo_symbol *symbol = &symbols->table[i];
        if (symbol->kind != SWO_FUNCTION_SYMBOL && symbol->address % 128 == 0 &&
            names_table(symbol->linkage) && take_table_at_symbol(symbols, symbol))
            return;
    }
    for (size_t i = 0; i < sections->count; i++)
        if (take_table(symbols, sections->all[i].start, 0))
            return;
}

static bool is_shared(const struct swo_symbols *symbols, unsigned number)
{
    for (unsigned i = 1; i < SWO_EXCEPTION_COUNT; i++)
        if (i != number && symbols->vectors[i] == symbols->vectors[number])
            return true;
    return false;
}

/* The interrupt's name, if the handler follows a convention: "TIM2_IRQHandler", "tim2_isr". */
static bool name_by_convention(const char *handler, struct swo_exception_name *result)
{
    static const char *const suffixes[] = {"_DriverIRQHandler", "_IRQHandler", "_Handler", "_isr"};
    size_t size = strlen(handler);
    for (size_t i = 0; i < SWO_COUNT(suffixes); i++) {
        size_t suffix = strlen(suffixes[i]);
        if (size <= suffix || strcasecmp(handler + size - suffix, suffixes[i]) != 0)
            continue;
        snprintf(result->name, sizeof result->name, "%.*s", (int)(size - suffix), handler);
        if (!strcmp(handler + size - suffix, "_isr"))
            for (char *letter = result->name; *letter; letter++)
                *letter = (char)toupper((unsigned char)*letter);
        return true;
    }
    return false;
}

struct swo_exception_name swo_symbols_exception(struct swo_symbols *symbols, unsigned number)
{
    struct swo_exception_name result = {0};
    bool listed = symbols && number < SWO_EXCEPTION_COUNT;
    const struct swo_function *handler =
        listed && symbols->vectors[number]
            ? swo_symbols_function_at(symbols, symbols->vectors[number] & ~1u)
            : NULL;
    result.handler = handler ? handler->name : NULL;

    const char *name = number < SWO_FIRST_IRQ ? system_names[number] : NULL;
    if (number >= SWO_FIRST_IRQ && listed) {
        const char *own = handler ? swo_demangle(symbols, handler->linkage, false) : NULL;
        if (own && (is_shared(symbols, number) || strcasestr(own, "default")))
            own = NULL;
        if (own && name_by_convention(own, &result))
            return result;
        name = symbols->svd_names[number] ? symbols->svd_names[number] : own;
    }
    if (name)
        snprintf(result.name, sizeof result.name, "%s", name);
    else if (number < SWO_FIRST_IRQ)
        snprintf(result.name, sizeof result.name, "Exception%u", number);
    else
        snprintf(result.name, sizeof result.name, "IRQ%u", number - SWO_FIRST_IRQ);
    return result;
}
