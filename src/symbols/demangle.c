/* C++ and Rust names, as their source spells them. */
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "symbols/internal.h"

struct output {
    char text[16384];
    size_t size;
    jmp_buf too_long;
};

/* A short name can expand exponentially, and libiberty has no other way to be stopped. */
static void append(const char *text, size_t size, void *context)
{
    struct output *out = context;
    if (size >= sizeof out->text - out->size)
        longjmp(out->too_long, 1);
    memcpy(out->text + out->size, text, size);
    out->size += size;
    out->text[out->size] = '\0';
}

static bool expand(const char *linkage, int options, struct output *out)
{
    if (setjmp(out->too_long))
        return false;
    /* Rust first: its older names are also valid C++, ending in a hash. */
    out->size = 0;
    if (rust_demangle_callback(linkage, options, append, out))
        return out->size;
    out->size = 0;
    return cplus_demangle_v3_callback(linkage, options, append, out) && out->size;
}

const char *swo_demangle(struct swo_symbols *symbols, const char *linkage, bool parameters)
{
    if (linkage[0] != '_' || (linkage[1] != 'Z' && linkage[1] != 'R'))
        return linkage;
    struct output out;
    bool expanded = expand(linkage, DMGL_ANSI | (parameters ? DMGL_PARAMS : 0), &out);
    return expanded ? swo_symbols_keep(symbols, out.text) : linkage;
}
