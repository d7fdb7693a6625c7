/* What an open recording says about itself: settings, facts, symbols and its clock. */
#include <math.h>
#include <string.h>

#include "analysis/traffic.h"
#include "base/alloc.h"
#include "store/reader.h"

const struct swo_settings *swo_recording_settings(const struct swo_recording *recording)
{
    return &recording->settings;
}

const struct swo_setting_text *swo_recording_facts(const struct swo_recording *recording,
                                                   size_t *count)
{
    *count = recording->fact_count;
    return recording->facts;
}

const char *swo_recording_fact(const struct swo_recording *recording, const char *name)
{
    for (size_t i = 0; i < recording->fact_count; i++)
        if (strcmp(recording->facts[i].name, name) == 0)
            return recording->facts[i].value;
    return NULL;
}

bool swo_recording_finished(const struct swo_recording *recording)
{
    return recording->finished;
}

const char *swo_recording_cut_short(const struct swo_recording *recording)
{
    if (!recording->finished)
        return "it is still being recorded, or its writer was killed or ran out of disk";
    const char *ended = swo_recording_fact(recording, "ended");
    if (!ended || strcmp(ended, "duration") == 0)
        return NULL;
    bool planned = swo_recording_fact(recording, "duration");
    if (strcmp(ended, "stopped") == 0)
        return planned ? "it was stopped before its duration was over" : NULL;
    if (strcmp(ended, "end of stream") == 0)
        return planned ? "the stream ended before the duration was over" : NULL;
    return ended;
}

const char *swo_recording_damage(const struct swo_recording *recording)
{
    return recording->damage.size ? swo_buffer_text(&recording->damage) : NULL;
}

const struct swo_summary *swo_recording_summary(const struct swo_recording *recording)
{
    return recording->whole;
}

const struct swo_timeline_status *swo_recording_status(const struct swo_recording *recording)
{
    return &recording->status;
}

/* Only a path that this reader's user gave is opened; the one in the settings is a stranger's. */
static enum swo_status read_file(struct swo_recording *recording, const char *name, size_t limit,
                                 struct swo_buffer *data, struct swo_error *err)
{
    const char *path = swo_settings_given(&recording->overrides, name);
    if (path)
        return swo_buffer_read_file(data, path, limit, err);
    if (!swo_settings_given(&recording->settings, name))
        return SWO_OK;
    sqlite3_stmt *row =
        swo_database_row(&recording->file, "SELECT data FROM files WHERE name = ?", "t", name);
    if (!swo_database_unpack(&recording->file, row, 0, limit, data))
        swo_recording_add_damage(recording, "its ELF or SVD file cannot be read");
    sqlite3_finalize(row);
    return SWO_OK;
}

static enum swo_status load_symbols(struct swo_recording *recording, struct swo_error *err)
{
    struct swo_buffer elf = {0}, svd = {0};
    swo_symbols_close(recording->symbols);
    recording->symbols = NULL;
    recording->symbols_tried = true;
    enum swo_status status = read_file(recording, "elf", SWO_ELF_LIMIT, &elf, err);
    if (status == SWO_OK)
        status = read_file(recording, "svd", SWO_SVD_LIMIT, &svd, err);
    if (status == SWO_OK && (elf.size || svd.size))
        status = swo_symbols_load(elf.data, elf.size, svd.data, svd.size, &recording->symbols, err);
    swo_buffer_free(&elf);
    swo_buffer_free(&svd);
    return status;
}

struct swo_symbols *swo_recording_symbols(struct swo_recording *recording)
{
    if (!recording->symbols_tried && load_symbols(recording, NULL) != SWO_OK)
        swo_recording_add_damage(recording, "its ELF or SVD file cannot be read");
    return recording->symbols;
}

enum swo_status swo_recording_override(struct swo_recording *recording, const char *name,
                                       const char *value, struct swo_error *err)
{
    SWO_TRY(swo_settings_set(&recording->overrides, name, value, err));
    SWO_TRY(swo_settings_set(&recording->settings, name, value, err));
    bool names_file = strcmp(name, "elf") == 0 || strcmp(name, "svd") == 0;
    enum swo_status status = names_file ? load_symbols(recording, err) : SWO_OK;
    if (status != SWO_OK) {
        /* Read alone, a faulty file is called by its path. */
        bool elf = strcmp(name, "elf") == 0;
        struct swo_symbols *alone = NULL;
        swo_symbols_open(elf ? value : NULL, elf ? NULL : value, &alone, err);
        swo_symbols_close(alone);
    }
    return status;
}

/* A stretch of time at one clock rate. */
struct epoch {
    uint64_t cycle;
    double seconds, hz;
};

/* The last epoch that starts at or before both `cycle` and `seconds`. */
static struct epoch epoch_at(const struct swo_recording *recording, uint64_t cycle, double seconds)
{
    const struct swo_traffic *traffic = swo_summary_part(recording->whole, SWO_ANALYSIS_TRAFFIC);
    struct epoch epoch = {0, 0, recording->settings.trace.clock_hz};
    for (size_t i = 0; i < traffic->break_count && epoch.hz > 0; i++) {
        const struct swo_break_record *change = &traffic->breaks[i];
        uint64_t began = SWO_MAX(change->began, epoch.cycle);
        double starts = epoch.seconds + (double)(began - epoch.cycle) / epoch.hz;
        if (began > cycle || starts > seconds)
            break;
        if (change->clock_hz)
            epoch = (struct epoch){began, starts, change->clock_hz};
    }
    return epoch;
}

double swo_recording_clock_at(const struct swo_recording *recording, uint64_t cycle)
{
    double hz = epoch_at(recording, cycle, INFINITY).hz;
    return hz > 0 ? hz : NAN;
}

double swo_recording_seconds(const struct swo_recording *recording, uint64_t cycle)
{
    struct epoch epoch = epoch_at(recording, cycle, INFINITY);
    return epoch.hz > 0 ? epoch.seconds + (double)(cycle - epoch.cycle) / epoch.hz : NAN;
}

uint64_t swo_recording_cycle_at(const struct swo_recording *recording, double seconds)
{
    struct epoch epoch = epoch_at(recording, UINT64_MAX, seconds);
    double cycles = (seconds - epoch.seconds) * epoch.hz;
    /* "1ms" at 48 MHz is 48,000 cycles, although the product is a hair more. */
    return epoch.cycle + (uint64_t)fmin(fmax(ceil(cycles * (1 - 1e-14)), 0), 0x1p62);
}
