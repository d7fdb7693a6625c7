#include "store/checksums.h"

#include <zlib.h>

static const struct {
    const char *name; /* in meta */
    const char *queries[4];
} checksums[SWO_CHECKSUM_COUNT] = {
    [SWO_CHECKSUM_DESCRIPTION] = {"checksum",
                                  {"SELECT name, value FROM settings ORDER BY position",
                                   "SELECT name, value FROM facts ORDER BY position",
                                   "SELECT value FROM meta WHERE name = 'framing'"}},
    [SWO_CHECKSUM_PLACES] = {"cache_checksum", {"SELECT * FROM cache_places ORDER BY chunk"}},
};

/* Of each cell as text, with its NUL. */
static int64_t compute(struct swo_database *database, enum swo_checksum which)
{
    uLong crc = 0;
    for (const char *const *query = checksums[which].queries; *query; query++) {
        sqlite3_stmt *rows = swo_database_row(database, *query, "");
        for (bool more = rows; more; more = sqlite3_step(rows) == SQLITE_ROW) {
            for (int i = 0; i < sqlite3_column_count(rows); i++) {
                const unsigned char *text = sqlite3_column_text(rows, i);
                crc = text ? crc32(crc, text, (uInt)sqlite3_column_bytes(rows, i) + 1) : crc;
            }
        }
        sqlite3_finalize(rows);
    }
    return (int64_t)crc;
}

enum swo_status swo_checksums_write(struct swo_database *database, struct swo_error *err)
{
    for (enum swo_checksum which = 0; which < SWO_CHECKSUM_COUNT; which++)
        SWO_TRY(swo_database_run(database, err, "REPLACE INTO meta VALUES (?, ?)", "ti",
                                 checksums[which].name, compute(database, which)));
    return SWO_OK;
}

bool swo_checksum_holds(struct swo_database *database, enum swo_checksum which)
{
    sqlite3_stmt *row = swo_database_row(database, "SELECT value FROM meta WHERE name = ?", "t",
                                         checksums[which].name);
    bool holds = !row || sqlite3_column_int64(row, 0) == compute(database, which);
    sqlite3_finalize(row);
    return holds;
}
