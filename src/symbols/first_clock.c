#include "symbols/first_clock.h"

#include "base/bytes.h"

uint32_t swo_symbols_first_clock(struct swo_symbols *symbols)
{
    struct swo_variable variable;
    const uint8_t *bytes = NULL;
    size_t size = 0;
    if (swo_symbols_variable_named(symbols, "SystemCoreClock", &variable, NULL) == SWO_OK)
        bytes = swo_symbols_bytes_at(symbols, variable.address, &size);
    return bytes && size >= 4 ? swo_little_endian(bytes, 4) : 0;
}
