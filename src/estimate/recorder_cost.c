#include "estimate/recorder_cost.h"

#include <string.h>

#include "analysis/regions.h"
#include "analysis/tasks.h"
#include "base/text.h"
#include "base/units.h"

/* Every file of ours in firmware/ begins with it, and every public function. */
static const char prefix[] = "swoscope_";

static bool is_ours(const char *name)
{
    const char *slash = name ? strrchr(name, '/') : NULL;
    return name && strncmp(slash ? slash + 1 : name, prefix, strlen(prefix)) == 0;
}

static bool runs_our_code(struct swo_symbols *symbols, uint32_t address)
{
    struct swo_frame frames[SWO_FRAME_LIMIT];
    for (size_t depth = swo_symbols_frames_at(symbols, address, frames); depth--;)
        if (is_ours(frames[depth].function) || is_ours(frames[depth].file))
            return true;
    return false;
}

static struct swo_figure share_of(const struct swo_selection *selection,
                                  const struct swo_shares *shares)
{
    struct swo_sampling sampling =
        shares->sampling.samples ? shares->sampling : swo_sampling_beside(selection);
    struct swo_symbols *symbols = sampling.samples ? swo_selection_symbols(selection) : NULL;
    if (!swo_symbols_have_elf(symbols))
        return swo_unavailable("it is found from PC samples; record with --elf and --pc-interval");
    const struct swo_tally *addresses = &sampling.profile->addresses;
    double hits = 0;
    for (uint32_t i = 0; i < addresses->capacity; i++)
        if (addresses->slots[i].count && runs_our_code(symbols, addresses->slots[i].key))
            hits += (double)addresses->slots[i].count;
    return swo_aliasing_sleep(&shares->aliasing, swo_sampled_share(sampling, hits));
}

void swo_recorder_cost_describe(const struct swo_selection *selection,
                                const struct swo_shares *shares, json_t *result)
{
    const struct swo_regions *regions = swo_summary_part(selection->whole, SWO_ANALYSIS_REGIONS);
    if (!regions->count &&
        !swo_tasks_totals(swo_summary_part(selection->whole, SWO_ANALYSIS_TASKS))->any)
        return;
    struct swo_figure share = share_of(selection, shares);
    swo_json_set_figure(result, "recorder_share", share);
    if (swo_available(share) && share.value > 0)
        swo_json_note(result, "info", "recorder_cost",
                      "swoscope's own recorder and markers took %s of the time (%s to %s). The "
                      "load and the tasks' shares include that.",
                      swo_show_share(share.value).text, swo_show_share(share.low).text,
                      swo_show_share(share.high).text);
}
