/* What an unwinder reads from the images. */
#ifndef SWO_SYMBOLS_FRAME_DATA_H
#define SWO_SYMBOLS_FRAME_DATA_H

#include <elfutils/libdw.h>

#include "symbols/symbols.h"

/* The .debug_frame of the image that holds `address`, or NULL. */
Dwarf_CFI *swo_symbols_frame_table(struct swo_symbols *symbols, uint32_t address);
/* Its .ARM.exidx and where that lies; or NULL, with `*size` 0. */
const uint8_t *swo_symbols_unwind_index(struct swo_symbols *symbols, uint32_t address,
                                        uint32_t *start, size_t *size);

/* Each function of each image in turn; NULL after the last. */
const struct swo_function *swo_symbols_function(struct swo_symbols *symbols, size_t index);
/* Visits the contents of every section that takes up memory on the target. */
typedef void swo_section_fn(void *context, const uint8_t *bytes, size_t size);
void swo_symbols_each_section(struct swo_symbols *symbols, swo_section_fn *visit, void *context);

/* An entry of the vector table in force, or 0. Entry 0 is the top of the main stack. */
uint32_t swo_symbols_vector(struct swo_symbols *symbols, unsigned number);

#endif
