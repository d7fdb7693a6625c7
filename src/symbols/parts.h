/* What a variable is made of, and the peripheral registers that an SVD file names. */
#ifndef SWO_SYMBOLS_PARTS_H
#define SWO_SYMBOLS_PARTS_H

#include "symbols/symbols.h"

/* Zero-initialise, and free `all`. */
struct swo_variable_list {
    struct swo_variable *all;
    size_t count, capacity;
    bool cut; /* there were more than the limit */
};

/* Adds the members or elements of the variable at `path`, one level down, bit-fields included. */
enum swo_status swo_symbols_parts(struct swo_symbols *symbols, const char *path, size_t limit,
                                  struct swo_variable_list *list, struct swo_error *err);
/* Adds every scalar in it, at any depth; or the variable itself, if it has no parts. */
enum swo_status swo_symbols_scalars(struct swo_symbols *symbols, const char *path, size_t limit,
                                    struct swo_variable_list *list, struct swo_error *err);

/* Whether the ELF has writable data at `address`. */
bool swo_symbols_is_writable(struct swo_symbols *symbols, uint32_t address);

struct swo_svd_register {
    uint32_t address, size;
    unsigned bit_offset, bit_size; /* of a field; else 0 */
    bool write_only;
    bool changed_by_reading; /* as far as the file says */
};

/* "TIM2.CNT", "TIM2->CNT" or "RCC.CR.PLLRDY", in any letter case. Fails with "no_svd", with
 * "unknown_symbol" if no peripheral has that name, and with "unknown_register" for the rest of it.
 */
enum swo_status swo_symbols_register_named(struct swo_symbols *symbols, const char *path,
                                           struct swo_svd_register *found, struct swo_error *err);

#endif
