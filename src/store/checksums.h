/* SQLite does not notice a changed byte. Blobs carry zstd's checksum; these cover the rest. */
#ifndef SWO_STORE_CHECKSUMS_H
#define SWO_STORE_CHECKSUMS_H

#include "store/database.h"

enum swo_checksum {
    SWO_CHECKSUM_DESCRIPTION,
    SWO_CHECKSUM_PLACES,
    SWO_CHECKSUM_COUNT,
};

/* Call it once nothing more will be written. */
enum swo_status swo_checksums_write(struct swo_database *database, struct swo_error *err);
/* Also true of a recording that has none, because it was never closed. */
bool swo_checksum_holds(struct swo_database *database, enum swo_checksum which);

#endif
