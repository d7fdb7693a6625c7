/* Records a stream, edits what the file holds behind its checksums, and asks for a view. The first
 * two bytes choose it and its options. */
#include "fuzz.h"

#define ROW_LIMIT 20

static const struct {
    const char *table, *column;
} blobs[] = {
    {"cache_totals", "data"},
    {"cache_checkpoints", "data"},
    {"cache_tiles", "data"},
    {"chunks", "notes"},
};

static void edit_blob(struct swo_database *database, size_t which, struct swo_fields *input)
{
    char *select = swo_format("SELECT %s FROM %s", blobs[which].column, blobs[which].table);
    char *update = swo_format("UPDATE %s SET %s = ?", blobs[which].table, blobs[which].column);
    struct swo_buffer blob = {0};
    sqlite3_stmt *row = swo_database_row(database, select, "");
    require(swo_database_unpack(database, row, 0, SIZE_MAX / 2, &blob));
    sqlite3_finalize(row);
    take_edits(input, &blob);
    require(swo_database_run(database, NULL, update, "z", &blob) == SWO_OK);
    swo_buffer_free(&blob);
    free(select);
    free(update);
}

static void edit(const char *path, struct swo_fields *input)
{
    struct swo_database database = {.name = path};
    require(sqlite3_open(path, &database.handle) == SQLITE_OK);
    sqlite3_exec(database.handle, "PRAGMA synchronous=OFF; PRAGMA journal_mode=OFF", NULL, NULL,
                 NULL);
    for (size_t i = 0; i < SWO_COUNT(blobs) && input->left; i++)
        edit_blob(&database, i, input);
    if (input->left) {
        int64_t cycle = (int64_t)swo_get_number(input), sequence = (int64_t)swo_get_number(input);
        swo_database_run(&database, NULL, "UPDATE cache_places SET cycle = ?, sequence = ?", "ii",
                         cycle, sequence);
        swo_database_run(&database, NULL, "DELETE FROM meta WHERE name = 'cache_checksum'", "");
        swo_database_run(&database, NULL, "UPDATE meta SET value = ? WHERE name = 'finished'", "i",
                         (int64_t)take_byte(input));
    }
    swo_database_close(&database);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct swo_fields input = {data, size, false};
    size_t view_count = 1;
    while (swo_views()[view_count])
        view_count++;
    const struct swo_view *view = swo_views()[take_byte(&input) % view_count];
    uint8_t options = take_byte(&input);
    struct swo_settings settings;
    struct swo_chunk chunk;
    take_stream(&input, &settings, &chunk);
    const char *path = write_recording(&settings, &chunk);
    if (input.left)
        edit(path, &input);

    /* The stream is intact, so the recording opens whatever its cache holds. */
    struct swo_recording *recording;
    require(swo_recording_open(path, &recording, NULL) == SWO_OK);
    struct swo_query query = swo_query_all();
    uint64_t cycles = swo_recording_status(recording)->cycle;
    query.limit = ROW_LIMIT;
    query.events = options & 1;
    query.tail = options & 2;
    if (options & 4)
        query.window = (struct swo_window){cycles / 4, cycles - cycles / 4};
    query.by = (options >> 3) % 3;
    query.task = options & 0x80 ? "main" : NULL;
    check_view(recording, view, &query);

    swo_recording_close(recording);
    swo_chunk_free(&chunk);
    swo_settings_free(&settings);
    return 0;
}
