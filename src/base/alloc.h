/* Allocation that cannot fail: out of memory ends the program. Sizes that come from input are
 * checked against a limit before they get here. */
#ifndef SWO_BASE_ALLOC_H
#define SWO_BASE_ALLOC_H

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define SWO_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SWO_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SWO_MAX(a, b) ((a) > (b) ? (a) : (b))

#define SWO_NEVER_NULL __attribute__((returns_nonnull))

/* Zeroed. Release all of these with free(). */
void *swo_alloc(size_t count, size_t size) SWO_NEVER_NULL;
void *swo_resize(void *items, size_t count, size_t size) SWO_NEVER_NULL;
char *swo_strdup(const char *text) SWO_NEVER_NULL;
char *swo_format(const char *format, ...) SWO_PRINTF(1) SWO_NEVER_NULL;

/* Returns `items` with room for at least `needed` of them, doubling `*capacity` as it must. */
void *swo_grow(void *items, size_t *capacity, size_t needed, size_t size) SWO_NEVER_NULL;

#endif
