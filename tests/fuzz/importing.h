/* Imports from memory, for the two targets that do. */
#ifndef SWO_TESTS_IMPORTING_H
#define SWO_TESTS_IMPORTING_H

#include "fuzz.h"
#include "import/import.h"

/* `format` may be NULL. What comes out is appended to `chunk`. */
static inline bool import_into(struct swo_chunk *chunk, const char *format, const void *data,
                               size_t size)
{
    struct swo_settings settings;
    swo_settings_init(&settings);
    struct swo_input input = swo_input_from_memory("input", data, size);
    struct swo_import import = {.input = &input,
                                .format = format,
                                .settings = &settings,
                                .sink = chunk_sink(chunk),
                                .result = swo_json_result()};
    struct swo_error err = {0};
    enum swo_status status = swo_import_run(&import, &err);
    require(status == SWO_OK || status == SWO_BAD_INPUT);
    json_decref(import.result);
    return succeeded(status, &err);
}

static inline void require_same_and_free(struct swo_chunk *a, struct swo_chunk *b)
{
    require(same_bytes(&a->bytes, &b->bytes) && same_bytes(&a->sideband, &b->sideband));
    swo_chunk_free(a);
    swo_chunk_free(b);
}

#endif
