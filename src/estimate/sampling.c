/* Where samples came from, how many were lost, and what a count of them estimates. */
#include <math.h>

#include "analysis/profile.h"
#include "estimate/aliasing.h"
#include "estimate/sampling.h"

static const struct swo_profile *profile_of(const struct swo_selection *selection)
{
    return swo_summary_part(selection->summary, SWO_ANALYSIS_PROFILE);
}

struct swo_sampling swo_sampling_of(const struct swo_selection *selection)
{
    const struct swo_profile *profile = profile_of(selection);
    struct swo_sampling sampling = {.samples = (double)profile->samples,
                                    .polled = 2 * profile->polled > profile->samples};
    if (profile->polled || !swo_selection_lost_packets(selection))
        return sampling;
    double interval = swo_profile_interval(selection->settings),
           cycles = swo_selection_elapsed(selection).high;
    sampling.lost =
        interval && isfinite(cycles) ? fmax(floor(cycles / interval) - sampling.samples, 0) : NAN;
    return sampling;
}

struct swo_figure swo_sampled_share(struct swo_sampling sampling, double hits)
{
    /* The readings of one burst mostly agree, so together they are worth one. */
    double burst = sampling.polled ? SWO_POLLED_BURST : 1;
    struct swo_figure share = swo_proportion(hits / burst, sampling.samples / burst);
    if (!swo_available(share) || sampling.lost == 0)
        return share;
    if (isnan(sampling.lost)) {
        share.reason = "sampled; a 95 % interval if the samples that were lost are like the rest";
        return share;
    }
    double taken = sampling.samples + sampling.lost;
    return swo_ranged(SWO_ESTIMATE, share.value, swo_proportion(hits, taken).low,
                      swo_proportion(hits + sampling.lost, taken).high,
                      "sampled; a 95 % interval, widened for the samples that were lost");
}

struct swo_figure swo_profile_cpu_load(const struct swo_selection *selection)
{
    const struct swo_profile *profile = profile_of(selection);
    if (!profile->samples)
        return swo_unavailable("there are no PC samples; record with --pc-interval");
    struct swo_figure load =
        swo_sampled_share(swo_sampling_of(selection), (double)(profile->samples - profile->asleep));
    if (!profile->asleep) /* a core that never sleeps is awake at every point of its period */
        return load;
    struct swo_aliasing aliasing = swo_aliasing_find(selection);
    return swo_aliasing_sleep(&aliasing, load);
}

void swo_profile_describe_sampling(const struct swo_selection *selection, json_t *result,
                                   const char *count_key)
{
    const struct swo_profile *profile = profile_of(selection);
    bool polled = swo_sampling_of(selection).polled;
    double interval = polled || !profile->samples ? 0 : swo_profile_interval(selection->settings);
    double rate = (double)profile->samples / swo_selection_seconds(selection);
    if (interval && selection->settings->trace.clock_hz > 0 &&
        !selection->settings->trace.vary_interval)
        rate = selection->settings->trace.clock_hz / interval;
    swo_json_set_count(result, count_key, profile->samples);
    swo_json_set_count(result, "asleep", profile->asleep);
    swo_json_set_count(result, "prohibited", profile->prohibited);
    swo_json_set_number(result, "lost", profile->samples ? swo_sampling_of(selection).lost : 0);
    swo_json_set_text(result, "source", !profile->samples ? NULL : polled ? "polling" : "swo");
    swo_json_set_number(result, "rate_hz", profile->samples ? rate : NAN);
    swo_json_set_number(result, "interval", interval ? interval : NAN);
}
