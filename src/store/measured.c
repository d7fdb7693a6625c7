#include "store/measured.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "store/reader.h"
#include "store/writer.h"

#define FILE_NAME "stat"
#define FILE_LIMIT ((size_t)64 << 20)

static void keep_settings(const json_t *result, const struct swo_settings *given,
                          struct swo_settings *kept)
{
    swo_settings_init(kept);
    for (size_t i = 0; i < given->given_count; i++)
        if (swo_is_listed(given->given[i].name, "elf svd device"))
            swo_settings_set(kept, given->given[i].name, given->given[i].value, NULL);
    swo_settings_set(kept, "core", swo_json_get_text(result, "core"), NULL);
    /* A recording has one clock, which must be that of every region. */
    const json_t *rows = json_object_get(result, "regions");
    double hz = swo_json_get_number(result, "clock_hz");
    for (size_t i = 0; i < json_array_size(rows); i++)
        hz = swo_json_get_number(json_array_get(rows, i), "clock_hz") == hz ? hz : 0;
    char clock[32];
    snprintf(clock, sizeof clock, "%.0f", hz);
    if (hz > 0)
        swo_settings_set(kept, "clock", clock, NULL);
}

static enum swo_status write_regions(struct swo_writer *writer, const json_t *result,
                                     struct swo_error *err)
{
    const json_t *rows = json_object_get(result, "regions");
    json_t *regions = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *region = swo_json_append_object(regions);
        json_object_set(region, "name", json_object_get(json_array_get(rows, i), "name"));
        json_object_set(region, "runs", json_object_get(json_array_get(rows, i), "runs"));
    }
    char *text = json_dumps(regions, SWO_JSON_FLAGS | JSON_COMPACT);
    struct swo_buffer file = {0};
    swo_buffer_printf(&file, "%s", text);
    enum swo_status status = swo_writer_add_file(writer, FILE_NAME, &file, err);
    swo_buffer_free(&file);
    free(text);
    json_decref(regions);
    SWO_TRY(status);
    if (swo_json_get_text(result, "model")[0])
        SWO_TRY(swo_writer_set_fact(writer, "model", swo_json_get_text(result, "model"), err));
    SWO_TRY(swo_writer_set_fact(writer, "format", FILE_NAME, err));
    return swo_writer_set_fact(writer, "source", swo_json_get_text(result, "source"), err);
}

enum swo_status swo_measured_save(const json_t *result, const struct swo_settings *settings,
                                  const char *path, bool force, struct swo_error *err)
{
    struct swo_settings kept;
    keep_settings(result, settings, &kept);
    struct swo_writer_options options = {path, force, .framing = SWO_FRAMING_RAW,
                                         .settings = &kept};
    struct swo_writer *writer = NULL;
    enum swo_status status = swo_writer_create(&options, &writer, err);
    swo_settings_free(&kept);
    SWO_TRY(status);
    status = write_regions(writer, result, err);
    if (status == SWO_OK)
        return swo_writer_close(writer, err);
    swo_writer_discard(writer);
    return status;
}

const json_t *swo_recording_measured(struct swo_recording *recording)
{
    const char *format = swo_recording_fact(recording, "format");
    if (recording->measured || !format || strcmp(format, FILE_NAME) != 0)
        return recording->measured;
    struct swo_buffer file = {0};
    sqlite3_stmt *row =
        swo_database_row(&recording->file, "SELECT data FROM files WHERE name = ?", "t", FILE_NAME);
    if (swo_database_unpack(&recording->file, row, 0, FILE_LIMIT, &file))
        recording->measured = json_loadb((const char *)file.data, file.size, 0, NULL);
    sqlite3_finalize(row);
    swo_buffer_free(&file);
    if (!json_is_array(recording->measured)) {
        json_decref(recording->measured);
        recording->measured = json_array();
        swo_recording_add_damage(recording, "its regions cannot be read");
    }
    return recording->measured;
}
