/* A function that one build inlines and the other calls would seem to come or go. So for a
 * comparison, a sample counts for the innermost function, inlined or not, that is a function of
 * its own in either recording's profile. */
#include <math.h>
#include <string.h>

#include "analysis/profile.h"
#include "base/alloc.h"
#include "compare/diff.h"

static char *share_name(const char *row)
{
    return swo_format("functions.%s.share", row);
}

static bool has_own_row(const struct swo_catalogue *catalogue, const char *row)
{
    char *name = share_name(row);
    const struct swo_entry *entry = swo_catalogue_find(catalogue, name);
    free(name);
    return entry && entry->figure.value > 0;
}

static void count(struct swo_names *moved, const char *row, double samples)
{
    *swo_names_weight(moved, swo_names_add(moved, row)) += samples;
}

/* By function, how many samples it gains or loses. Free it. */
static struct swo_names samples_to_move(struct swo_pair pair, const struct swo_catalogue *catalogue)
{
    struct swo_names moved = {0};
    struct swo_selection selection;
    if (!swo_json_get_bool(swo_catalogue_view(catalogue, "profile"), "elf_fits") ||
        swo_selection_open(&selection, catalogue->recording, catalogue->window, NULL) != SWO_OK)
        return moved;
    const struct swo_profile *profile = swo_shares_of(&selection).sampling.profile;
    for (uint32_t i = 0; i < profile->addresses.capacity; i++) {
        const struct swo_tally_slot *slot = &profile->addresses.slots[i];
        struct swo_frame frames[SWO_FRAME_LIMIT];
        size_t depth = slot->count ? swo_symbols_frames_at(swo_selection_symbols(&selection),
                                                           slot->key, frames)
                                   : 0;
        bool found = false;
        for (size_t k = 0; k + 1 < depth && !found; k++) {
            char *inlined = swo_lasting_name(frames[k].function ? frames[k].function : "");
            char *caller = swo_lasting_name(frames[depth - 1].function);
            found = has_own_row(pair.before, inlined) || has_own_row(pair.after, inlined);
            if (found) {
                count(&moved, inlined, (double)slot->count);
                count(&moved, caller, -(double)slot->count);
            }
            free(inlined);
            free(caller);
        }
    }
    return moved;
}

/* How much wider than its count alone makes it the profile found any function's interval to be. */
static double extra_doubt(const struct swo_catalogue *catalogue, const struct swo_names *moved)
{
    const json_t *rows = json_object_get(swo_catalogue_view(catalogue, "profile"), "functions");
    double extra = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        char *name = swo_lasting_name(swo_json_get_text(row, "name"));
        struct swo_figure share = swo_json_get_figure(row, "share");
        struct swo_figure plain =
            swo_sampled_share(catalogue->sampling, swo_json_get_number(row, "samples"));
        if (swo_names_find(moved, name) < moved->count)
            extra = fmax(extra, fmax(plain.low - share.low, share.high - plain.high));
        free(name);
    }
    return extra;
}

static void move_samples(struct swo_catalogue *catalogue, const struct swo_names *moved)
{
    double extra = extra_doubt(catalogue, moved);
    for (size_t i = 0; i < moved->count; i++) {
        const char *row = swo_names_text(moved, i);
        struct swo_entry *samples =
            swo_catalogue_add(catalogue, swo_metric("functions", "samples"), row, "samples");
        struct swo_entry *share =
            swo_catalogue_add(catalogue, swo_metric("functions", "share"), row, "share");
        double hits = fmax(fmax(samples->figure.value, 0) + *swo_names_weight(moved, i), 0);
        share->figure = swo_sampled_share(catalogue->sampling, hits);
        share->figure.low -= extra;
        share->figure.high += extra;
        share->figure = swo_clamp(share->figure, 0, 1);
        share->inlining_counted = true;
        samples->figure = catalogue->lossy ? swo_metric_after_loss(samples->metric, swo_exact(hits),
                                                                   "packets were lost")
                                           : swo_exact(hits);
    }
}

void swo_match_inlining(struct swo_pair pair)
{
    struct swo_names before = samples_to_move(pair, pair.before);
    struct swo_names after = samples_to_move(pair, pair.after);
    move_samples(pair.before, &before);
    move_samples(pair.after, &after);
    swo_names_free(&before);
    swo_names_free(&after);
}
