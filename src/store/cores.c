/* A stream may hold several cores. The file's cache is of one; another is decoded when chosen. */
#include "base/alloc.h"
#include "store/reader.h"

/* What a probe read from, or wrote to, the core that it was attached to. */
#define PROBED_SETTINGS                                                                       \
    "core clock pc-interval vary-interval counters multiplex counter-windows cycle-interval " \
    "watch tasks"
#define PROBED_FACTS "cpuid registers profile_line"

const struct swo_traced_cores *swo_recording_cores(const struct swo_recording *recording)
{
    return &recording->cores;
}

bool swo_recording_core_was_chosen(const struct swo_recording *recording)
{
    return swo_settings_given(&recording->overrides, "core-index") != NULL;
}

static bool was_probed(const struct swo_recording *recording)
{
    return swo_recording_fact(recording, "cpuid") != NULL;
}

static void set_number(struct swo_settings *settings, const char *name, unsigned number)
{
    char *text = swo_format("%u", number);
    swo_settings_set(settings, name, text, NULL);
    free(text);
}

static const struct swo_traced_core *core_with_id(const struct swo_recording *recording,
                                                  unsigned trace_id)
{
    const struct swo_traced_core *core = recording->cores.all;
    while (core->trace_id != trace_id && core + 1 < recording->cores.all + recording->cores.count)
        core++;
    return core;
}

void swo_recording_find_cores(struct swo_recording *recording)
{
    struct swo_settings *settings = &recording->settings;
    const struct swo_timeline_status *status = &recording->status;
    bool pinned = was_probed(recording) ||
                  (settings->trace.trace_id && swo_settings_given(settings, "core-index"));
    recording->recorded_core = settings->connection.core_index;
    recording->cores = swo_traced_cores_of(status, pinned, settings->connection.core_index);
    recording->cached_trace_id = status->holds_itm[status->trace_id] ? status->trace_id : 0;
    unsigned index = core_with_id(recording, recording->cached_trace_id)->index;
    if (index != settings->connection.core_index)
        set_number(settings, "core-index", index);
}

void swo_recording_describe_other_core(struct swo_recording *recording)
{
    if (was_probed(recording)) {
        struct swo_settings rest;
        swo_settings_copy_without(&rest, &recording->settings, PROBED_SETTINGS);
        swo_settings_free(&recording->settings);
        recording->settings = rest;
    }
    size_t kept = 0;
    for (size_t i = 0; i < recording->fact_count; i++) {
        struct swo_setting_text fact = recording->facts[i];
        if (swo_is_listed(fact.name, PROBED_FACTS)) {
            free(fact.name);
            free(fact.value);
        } else {
            recording->facts[kept++] = fact;
        }
    }
    recording->fact_count = kept;
    set_number(&recording->settings, "trace-id", recording->other_trace_id);
    set_number(&recording->settings, "core-index",
               core_with_id(recording, recording->other_trace_id)->index);
}

/* Losses and breaks are the pin's, and so every core's. The rest came through the probe. */
static bool holds_for_any_core(struct swo_sideband *sideband)
{
    if (sideband->kind == SWO_SIDEBAND_MARK && sideband->id != SWO_MARK_HOST)
        *sideband = (struct swo_sideband){.kind = SWO_SIDEBAND_MARK,
                                          .id = SWO_MARK_HOST,
                                          .cycles = SWO_NO_CYCLES,
                                          .host_ns = sideband->host_ns};
    if (sideband->kind == SWO_SIDEBAND_BREAK) {
        sideband->cycles = SWO_NO_CYCLES;
        sideband->value = 0;
    }
    return sideband->kind == SWO_SIDEBAND_MARK || sideband->kind == SWO_SIDEBAND_BREAK ||
           sideband->kind == SWO_SIDEBAND_LOSS;
}

bool swo_recording_read_chunk(struct swo_recording *recording, struct swo_chunk *chunk, uint64_t id)
{
    bool whole = swo_chunk_read(chunk, &recording->file, id);
    if (!recording->other_trace_id)
        return whole;
    struct swo_buffer kept = {0};
    for (struct swo_fields records = {chunk->sideband.data, chunk->sideband.size, false};
         records.left;) {
        uint64_t place = swo_get_number(&records);
        struct swo_sideband sideband = swo_sideband_load(&records);
        if (records.damaged)
            break;
        if (holds_for_any_core(&sideband)) {
            swo_put_number(&kept, place);
            swo_sideband_save(&sideband, &kept);
        }
    }
    swo_buffer_free(&chunk->sideband);
    chunk->sideband = kept;
    return whole;
}
