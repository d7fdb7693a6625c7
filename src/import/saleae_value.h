/* A byte as Saleae's exports spell it, in whichever radix was on display. */
#ifndef SWO_IMPORT_SALEAE_VALUE_H
#define SWO_IMPORT_SALEAE_VALUE_H

#include "import/table.h"

enum swo_spelling {
    SWO_SPELLED_BADLY,
    SWO_SPELLED_PLAINLY, /* hex or binary, which says so itself */
    SWO_SPELLED_DECIMAL,
    SWO_SPELLED_ASCII,
    SWO_SPELLED_DIGIT, /* the byte is right for decimal; in ASCII it is that plus '0' */
};

enum swo_spelling swo_saleae_value(const struct swo_csv_rows *rows, int column, uint8_t *byte);

#endif
