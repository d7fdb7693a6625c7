/* What the fuzz targets share. Each defines LLVMFuzzerTestOneInput, and aborts on a fault. */
#ifndef SWO_TESTS_FUZZ_H
#define SWO_TESTS_FUZZ_H

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "query/query.h"
#include "store/chunk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(truth) ((truth) ? (void)0 : fail_at(__FILE__, __LINE__, #truth))
_Noreturn void fail_at(const char *file, int line, const char *what);

/* Declares what the linker puts in place of a function. */
#define WRAP(name) __typeof__(name) __wrap_##name

/* Whether a call succeeded. If not, `err` must say why. */
bool succeeded(enum swo_status status, const struct swo_error *err);
bool same_bytes(const struct swo_buffer *a, const struct swo_buffer *b);
struct swo_fields fields_of(const struct swo_buffer *buffer);

/* Takes the input up to `separator`, or all that is left. */
struct swo_fields take_until(struct swo_fields *input, const char *separator);
/* The same as a string. Free it. */
char *take_text(struct swo_fields *input, const char *separator);
/* Zero once the input has run out. */
uint8_t take_byte(struct swo_fields *input);

/* The size of the next piece of a split that depends on the input alone: mostly small. */
size_t next_piece(uint32_t *seed, size_t left);

/* A sink that appends bytes to `bytes`, and notes, with their places, to `notes`. */
struct swo_sink chunk_sink(struct swo_chunk *chunk);

/* Takes a line of "name=value" words, then bytes. FE FE starts a saved sideband; one of kind 0
 * repeats the last `id` bytes `value` times. FD FD FD ends it. Free both. */
void take_stream(struct swo_fields *input, struct swo_settings *settings, struct swo_chunk *chunk);
/* Takes edits up to FD FD FD. Each is a place, a number of bytes to cut, and a byte string. */
void take_edits(struct swo_fields *input, struct swo_buffer *edited);

/* A path in a folder that is removed on exit. Valid until the next call. */
const char *scratch_path(const char *name);
/* Writes a recording of the chunk, and returns its scratch_path. */
const char *write_recording(const struct swo_settings *settings, const struct swo_chunk *chunk);
/* One with an event of most kinds. It stays open. */
struct swo_recording *small_recording(void);
/* Writes a view in each form. The JSON must parse, and the text must not drive a terminal. */
void check_view(struct swo_recording *recording, const struct swo_view *view,
                const struct swo_query *query);

#endif
