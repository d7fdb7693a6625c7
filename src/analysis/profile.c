#include "analysis/profile.h"

#include "base/alloc.h"

unsigned swo_profile_interval(const struct swo_settings *settings)
{
    if (settings->trace.data_path == SWO_PATH_POLLING || settings->trace.counter_windows ||
        settings->trace.trace_source != SWO_SOURCE_SWO)
        return 0;
    bool implied = settings->trace.profiling == SWO_PROFILING_SAMPLING &&
                   !swo_settings_given(settings, "pc-interval");
    return implied ? SWO_SAMPLING_INTERVAL : settings->trace.pc_interval;
}

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_profile));
}

static void destroy(void *self)
{
    swo_tally_free(&((struct swo_profile *)self)->addresses);
    free(self);
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_profile *profile = self;
    size_t count = stretch->count[SWO_GROUP_SAMPLES], awake = 0, asleep = 0;
    /* Gathered first, since sleep comes and goes too often for a branch. */
    uint32_t addresses[SWO_BATCH_LIMIT + 1];
    for (size_t i = 0; i < count; i++) {
        const struct swo_packet *sample = swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i);
        addresses[awake] = sample->value & ~1u;
        awake += sample->size == 4;
        asleep += (sample->size == 1) & (sample->value == SWO_SAMPLE_ASLEEP);
    }
    for (size_t i = 0; i < awake; i++)
        swo_tally_add(&profile->addresses, addresses[i], 1);
    profile->samples += count;
    profile->asleep += asleep;
    profile->prohibited += count - awake - asleep;
    profile->polled += stretch->batch.packets[0].flags & SWO_POLLED ? count : 0;
}

static void feed_polled(void *self, const struct swo_stretch *stretch)
{
    struct swo_profile *profile = self;
    const struct swo_sideband *sideband = stretch->batch.sideband;
    if (!sideband || sideband->kind != SWO_SIDEBAND_POLLED_BESIDE)
        return;
    for (size_t at = 0; at + 4 <= sideband->size; at += 4) {
        const uint8_t *bytes = sideband->data + at;
        uint32_t pc = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
        if (pc == SWO_POLLED_ASLEEP)
            profile->asleep++;
        else
            swo_tally_add(&profile->addresses, pc & ~1u, 1);
        profile->polled = ++profile->samples;
    }
}

static void clear_totals(void *self)
{
    struct swo_profile *profile = self;
    swo_tally_clear(&profile->addresses);
    profile->samples = profile->asleep = profile->prohibited = profile->polled = 0;
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_profile *profile = self;
    swo_put_number(out, profile->samples);
    swo_put_number(out, profile->asleep);
    swo_put_number(out, profile->prohibited);
    swo_put_number(out, profile->polled);
    swo_tally_save(&profile->addresses, out);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_profile *profile = self;
    profile->samples += swo_get_number(in);
    profile->asleep += swo_get_number(in);
    profile->prohibited += swo_get_number(in);
    profile->polled += swo_get_number(in);
    swo_tally_merge(&profile->addresses, in);
}

const struct swo_analysis swo_profile_analysis = {
    create, destroy, feed, clear_totals, save_totals, merge_totals, NULL, NULL,
};

const struct swo_analysis swo_polled_analysis = {
    create, destroy, feed_polled, clear_totals, save_totals, merge_totals, NULL, NULL,
};
