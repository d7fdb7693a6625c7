/* Settings that a reader lays over the recorded ones. */
#include <string.h>

#include "store/reader.h"

static enum swo_status refuse_core(const struct swo_recording *recording, unsigned index,
                                   struct swo_error *err)
{
    struct swo_buffer list = {0};
    for (size_t i = 0; i < recording->cores.count; i++)
        swo_buffer_printf(&list, "%s%u", i ? " or " : "", recording->cores.all[i].index);
    swo_error_set(err, SWO_BAD_INPUT, "no_such_core", "%s holds no trace of core %u",
                  recording->path, index);
    swo_hint(err, "give --core-index %s", swo_buffer_text(&list));
    swo_buffer_free(&list);
    return SWO_BAD_INPUT;
}

enum swo_status swo_recording_choose_core(struct swo_recording *recording, unsigned index,
                                          struct swo_error *err)
{
    const struct swo_traced_core *core = recording->cores.all, *end = core + recording->cores.count;
    while (core < end && core->index != index)
        core++;
    if (core == end)
        return refuse_core(recording, index, err);
    unsigned other = core->trace_id == recording->cached_trace_id ? 0 : core->trace_id;
    if (other == recording->other_trace_id)
        return SWO_OK;
    recording->other_trace_id = other;
    swo_recording_drop_symbols(recording);
    /* The analyses read the settings as they are made. */
    swo_summary_destroy(recording->whole);
    swo_summary_destroy(recording->sealed);
    swo_summary_destroy(recording->windowed);
    recording->whole = recording->sealed = recording->windowed = NULL;
    recording->chunk_count = recording->sealed_chunks = 0;
    recording->cache = other ? &recording->rebuilt : &recording->file;
    return swo_recording_load(recording, err);
}

enum swo_status swo_recording_override(struct swo_recording *recording, const char *name,
                                       const char *value, struct swo_error *err)
{
    bool elf = strcmp(name, "elf") == 0;
    if (elf && !swo_settings_given(&recording->overrides, name))
        swo_settings_set(&recording->settings, name, "", NULL);
    SWO_TRY(swo_settings_set(&recording->overrides, name, value, err));
    if (strcmp(name, "core-index") == 0)
        return swo_recording_choose_core(recording, recording->overrides.connection.core_index,
                                         err);
    SWO_TRY(swo_settings_set(&recording->settings, name, value, err));
    return elf || strcmp(name, "svd") == 0 ? swo_recording_load_symbols(recording, err) : SWO_OK;
}
