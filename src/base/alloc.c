#include "base/alloc.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (!memory) {
        fputs("swoscope: out of memory\n", stderr);
        _Exit(SWO_SYSTEM);
    }
    return memory;
}

void *swo_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *swo_resize(void *items, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        return checked(NULL);
    return checked(realloc(items, bytes ? bytes : 1));
}

char *swo_strdup(const char *text)
{
    return checked(strdup(text));
}

char *swo_format(const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return checked(length < 0 ? NULL : text);
}

void *swo_grow(void *items, size_t *capacity, size_t needed, size_t size)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = SWO_MAX(SWO_MAX(needed, 16), *capacity * 2);
    return swo_resize(items, *capacity, size);
}
