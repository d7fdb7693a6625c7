/* C++ and Rust names, as their source spells them. */
#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#include "symbols/internal.h"

/* In characters of the mangled name, all of which may be read again for each piece of output. */
#define WORK_LIMIT (1u << 23)

struct demangled {
    char text[16384];
    size_t size;
    size_t pieces_left;
    jmp_buf too_long;
};

/* A short name can expand exponentially, and libiberty has no other way to be stopped. */
static void append(const char *text, size_t size, void *context)
{
    struct demangled *out = context;
    if (size >= sizeof out->text - out->size || !out->pieces_left--)
        longjmp(out->too_long, 1);
    memcpy(out->text + out->size, text, size);
    out->size += size;
    out->text[out->size] = '\0';
}

static bool expand(const char *linkage, int options, struct demangled *out)
{
    if (setjmp(out->too_long))
        return false;
    out->pieces_left = WORK_LIMIT / strlen(linkage);
    /* Rust first: its older names are also valid C++, ending in a hash. */
    out->size = 0;
    if (rust_demangle_callback(linkage, options, append, out))
        return out->size;
    out->size = 0;
    return cplus_demangle_v3_callback(linkage, options, append, out) && out->size;
}

/* Puts `stand_in` for each G that could start a count of over 63 lifetimes. Returns how many. */
static size_t hide_long_binders(char *name, char stand_in)
{
    size_t hidden = 0, digits = 0;
    bool ends_number = false;
    for (size_t i = strlen(name); --i;) {
        if (name[i] == 'G' && strchr("FD", name[i - 1]) && ends_number && digits > 1) {
            name[i] = stand_in;
            hidden++;
        }
        digits = isalnum((unsigned char)name[i]) ? digits + 1 : 0;
        ends_number = digits ? ends_number : name[i] == '_';
    }
    return hidden;
}

/* libiberty counts through the lifetimes that a Rust v0 type binds, up to 2^64 of them, even where
 * it prints nothing and so cannot be stopped. The same letters are harmless in "SYSCFGEN_". So the
 * name is expanded with each of two letters that start no type, and G goes where they differ. */
static bool expand_rust(const char *linkage, int options, struct demangled *out)
{
    char *with_j = swo_strdup(linkage), *with_z = swo_strdup(linkage);
    bool hidden = hide_long_binders(with_j, 'J') && hide_long_binders(with_z, 'Z');
    bool expanded = expand(with_j, options, out);
    if (expanded && hidden) {
        struct demangled other;
        expanded = expand(with_z, options, &other) && other.size == out->size;
        for (size_t i = 0; expanded && i < out->size; i++) {
            if (out->text[i] == 'J' && other.text[i] == 'Z')
                out->text[i] = 'G';
            else
                expanded = out->text[i] == other.text[i];
        }
    }
    free(with_j);
    free(with_z);
    return expanded;
}

const char *swo_demangle(struct swo_image *image, const char *linkage, bool parameters)
{
    if (linkage[0] != '_' || (linkage[1] != 'Z' && linkage[1] != 'R'))
        return linkage;
    struct demangled out;
    int options = DMGL_ANSI | (parameters ? DMGL_PARAMS : 0);
    bool expanded = (linkage[1] == 'R' ? expand_rust : expand)(linkage, options, &out);
    return expanded ? swo_image_keep(image, out.text) : linkage;
}
