/* A growable run of bytes, and the variable-length fields that saved state is made of. */
#ifndef SWO_BASE_BUFFER_H
#define SWO_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Zero-initialise. Once written to, `data` is followed by a NUL that `size` leaves out. */
struct swo_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

void swo_buffer_free(struct swo_buffer *buffer);
void swo_buffer_clear(struct swo_buffer *buffer);
/* Lengthens the buffer by `size` bytes, and returns them for the caller to fill. */
uint8_t *swo_buffer_extend(struct swo_buffer *buffer, size_t size);
void swo_buffer_truncate(struct swo_buffer *buffer, size_t size);
void swo_buffer_append(struct swo_buffer *buffer, const void *data, size_t size);
void swo_buffer_printf(struct swo_buffer *buffer, const char *format, ...) SWO_PRINTF(2);
/* Removes the first `size` bytes. */
void swo_buffer_consume(struct swo_buffer *buffer, size_t size);
/* Never NULL. */
const char *swo_buffer_text(const struct swo_buffer *buffer);

/* Appends a whole file, refusing one of over `limit` bytes. */
enum swo_status swo_buffer_read_file(struct swo_buffer *buffer, const char *path, size_t limit,
                                     struct swo_error *err);

/* Fields: LEB128 numbers, and byte strings behind their length. */
void swo_put_number(struct swo_buffer *buffer, uint64_t number);
void swo_put_numbers(struct swo_buffer *buffer, const uint64_t *numbers, size_t count);
void swo_put_real(struct swo_buffer *buffer, double real);
void swo_put_bytes(struct swo_buffer *buffer, const void *data, size_t size);

/* Reads fields from a file that may be damaged. Past the end or a limit, every read gives zero
 * and `damaged` is set, so that a caller checks once, at the end. */
struct swo_fields {
    const uint8_t *at;
    size_t left;
    bool damaged;
};

uint64_t swo_get_number(struct swo_fields *fields);
uint64_t swo_get_at_most(struct swo_fields *fields, uint64_t limit);
/* Adds each number read to one of `sums`. */
void swo_add_numbers(struct swo_fields *fields, uint64_t *sums, size_t count);
double swo_get_real(struct swo_fields *fields);
/* A byte string of at most `limit` bytes, in place. */
struct swo_fields swo_get_bytes(struct swo_fields *fields, size_t limit);

#endif
