/* The core clock that an ELF declares. */
#ifndef SWO_SYMBOLS_FIRST_CLOCK_H
#define SWO_SYMBOLS_FIRST_CLOCK_H

#include "symbols/symbols.h"

/* What CMSIS's SystemCoreClock starts as; 0 if there is none. */
uint32_t swo_symbols_first_clock(struct swo_symbols *symbols);

#endif
