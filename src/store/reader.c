/* Reading a recording's cache, and noting what is damaged. */
#include <string.h>

#include "store/checksums.h"
#include "store/reader.h"

void swo_recording_add_damage(struct swo_recording *recording, const char *what)
{
    if (!strstr(swo_buffer_text(&recording->damage), what))
        swo_buffer_printf(&recording->damage, "%s%s", recording->damage.size ? "; " : "", what);
}

bool swo_recording_read_cache(struct swo_recording *recording, const char *sql, int64_t key,
                              struct swo_fields *fields)
{
    sqlite3_stmt *row = swo_database_row(recording->cache, sql, "i", key);
    bool read =
        swo_database_unpack(recording->cache, row, 0, SWO_CACHE_BLOB_LIMIT, &recording->blob);
    sqlite3_finalize(row);
    *fields = (struct swo_fields){recording->blob.data, recording->blob.size, !read};
    recording->cache_damaged |= !read;
    return read;
}
