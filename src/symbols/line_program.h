/* A DWARF line program (DWARF 5, 6.2), one sequence at a time. libdw merges a unit's sequences by
 * address, which mixes the lines of discarded functions into those of real code near address 0. */
#ifndef SWO_SYMBOLS_LINE_PROGRAM_H
#define SWO_SYMBOLS_LINE_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct swo_line_row {
    uint32_t address;
    uint32_t file, line;
    bool statement;
};

/* `rows` has at least one, and the last holds up to `end`. */
typedef void swo_sequence_fn(void *context, const struct swo_line_row *rows, size_t count,
                             uint32_t end);

/* Runs the program whose header starts at `bytes`, as far as it is intact. */
void swo_line_program_run(const uint8_t *bytes, size_t size, swo_sequence_fn *take, void *context);

#endif
