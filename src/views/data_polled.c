/* The data view's polled variables: their totals in a window. */
#include "views/data.h"

#include "base/alloc.h"

/* Short of this share of --poll-rate, the view says so. */
#define RATE_REACHED 0.9

const struct swo_polled_totals *swo_polled_totals_of(const struct swo_summary *summary)
{
    return swo_summary_part(summary, SWO_ANALYSIS_VARIABLES);
}

struct swo_polled_variable swo_polled_declaration(const struct swo_polled_totals *whole,
                                                  unsigned index)
{
    if (index < whole->count && whole->all[index].declared)
        return *whole->all[index].declared;
    struct swo_polled_variable unknown = {0};
    snprintf(unknown.name, sizeof unknown.name, "variable %u", index);
    return unknown;
}

struct swo_window swo_polled_packet_window(const struct swo_polled_totals *whole,
                                           struct swo_window window)
{
    return (struct swo_window){window.from - SWO_MIN(window.from, whole->lag),
                               window.to + SWO_MIN(UINT64_MAX - window.to, whole->lag)};
}

/* Samples that were read in `window`, and whose packets lie in `packets`. */
struct edge_walk {
    struct swo_window window, packets;
    struct swo_value_totals *totals;
    size_t count;
};

static bool take_edge(void *context, const struct swo_batch *batch)
{
    struct edge_walk *walk = context;
    uint64_t written = batch->packets->cycle;
    struct swo_fields in = swo_polled_values_of(batch->sideband);
    uint64_t cycle = in.left ? swo_polled_cycle(batch->sideband, written) : 0;
    if (written >= walk->packets.to)
        return false;
    if (written < walk->packets.from || cycle < walk->window.from || cycle >= walk->window.to)
        return true;
    for (struct swo_polled_value value; swo_polled_value_next(&in, &value);)
        if (value.variable < walk->count)
            swo_value_totals_add(&walk->totals[value.variable], cycle, swo_polled_number(value));
    return true;
}

static enum swo_status add_edge(struct swo_recording *recording, struct edge_walk *walk,
                                uint64_t from, uint64_t to, struct swo_error *err)
{
    walk->packets = (struct swo_window){from, to};
    struct swo_replay replay = {.window = walk->packets,
                                .groups = 1u << SWO_GROUP_OTHER,
                                .visit = take_edge,
                                .context = walk};
    return from < to ? swo_recording_replay(recording, &replay, err) : SWO_OK;
}

/* The store's totals go by a packet's time, which is near its samples' own. They serve for the
 * middle of the window, and its edges are read sample by sample. */
static enum swo_status total_window(struct swo_recording *recording, struct edge_walk *walk,
                                    struct swo_error *err)
{
    const struct swo_polled_totals *whole = swo_polled_totals_of(swo_recording_summary(recording));
    struct swo_window window = walk->window, outer = swo_polled_packet_window(whole, window);
    struct swo_window inner = {
        window.from ? window.from + whole->lag : 0,
        window.to == UINT64_MAX ? window.to : window.to - SWO_MIN(window.to, whole->lag)};
    if (inner.from >= inner.to)
        return add_edge(recording, walk, outer.from, outer.to, err);
    SWO_TRY(add_edge(recording, walk, outer.from, inner.from, err));
    const struct swo_summary *summary;
    SWO_TRY(swo_recording_summarise(recording, inner, &summary, NULL, err));
    const struct swo_polled_totals *middle = swo_polled_totals_of(summary);
    for (size_t i = 0; i < SWO_MIN(middle->count, walk->count); i++)
        swo_value_totals_merge(&walk->totals[i], &middle->all[i].values);
    return add_edge(recording, walk, inner.to, outer.to, err);
}

static double tidy(const struct swo_polled_variable *variable, double number)
{
    float narrow = (float)number;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return variable->encoding == SWO_AS_FLOAT && isfinite(number) ? swo_float_cell(bits).real
                                                                  : number;
}

/* `quality` says on which side of the extreme sample the truth lies. */
static struct swo_figure extreme(const struct swo_polled_variable *variable, double seen,
                                 enum swo_quality quality)
{
    if (isnan(seen))
        return swo_unavailable("no sample in the window holds a number");
    if (swo_polled_may_tear(variable))
        return swo_ranged(quality, seen, -INFINITY, INFINITY,
                          "it was sampled, and a sample that spans two words may be torn");
    return swo_ranged(quality, seen, quality == SWO_LOWER_BOUND ? seen : -INFINITY,
                      quality == SWO_UPPER_BOUND ? seen : INFINITY,
                      "it was sampled, and may have gone further between samples");
}

static void describe_variable(struct swo_recording *recording,
                              const struct swo_polled_variable *variable,
                              const struct swo_value_totals *totals, json_t *row)
{
    double first = swo_recording_seconds(recording, totals->first);
    double seconds = swo_recording_seconds(recording, totals->latest) - first;
    bool timed = totals->count > 1 && seconds > 0;
    double least = totals->finite ? tidy(variable, totals->least) : NAN;
    double most = totals->finite ? tidy(variable, totals->most) : NAN;
    swo_json_set_text(row, "name", variable->name);
    swo_json_set_number(row, "address", variable->size ? (double)variable->address : NAN);
    swo_json_set_number(row, "size", variable->size ? (double)variable->size : NAN);
    swo_json_set_text(row, "type", variable->type_name[0] ? variable->type_name : NULL);
    swo_json_set_bool(row, "may_tear", swo_polled_may_tear(variable));
    swo_json_set_count(row, "samples", totals->count);
    swo_json_set_count(row, "not_finite", totals->count - totals->finite);
    swo_json_set_number(row, "rate_hz", timed ? (double)(totals->count - 1) / seconds : NAN);
    swo_json_set_number(row, "longest_gap_seconds",
                        timed ? (double)totals->longest_gap /
                                    swo_recording_clock_at(recording, totals->latest)
                              : NAN);
    swo_json_set_figure(row, "min", extreme(variable, least, SWO_UPPER_BOUND));
    swo_json_set_figure(row, "max", extreme(variable, most, SWO_LOWER_BOUND));
    swo_json_set_number(row, "sample_min", least);
    swo_json_set_number(row, "sample_max", most);
    swo_json_set_number(row, "sample_mean", totals->sum / (double)totals->finite);
    swo_json_set_number(row, "last", totals->count ? tidy(variable, totals->last) : NAN);
}

static void note_limits(const struct swo_settings *settings, const json_t *rows, json_t *result)
{
    double reached = swo_json_get_number(json_array_get(rows, 0), "rate_hz");
    if (reached < RATE_REACHED * settings->trace.poll_hz)
        swo_json_note(result, "warning", "poll_rate",
                      "The probe reached %.0f samples a second of the %.0f that were asked for. "
                      "Neighbours in RAM share one read, so poll fewer places, or a struct.",
                      reached, settings->trace.poll_hz);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (!swo_json_get_bool(row, "may_tear"))
            continue;
        swo_json_note(result, "info", "torn",
                      "A polled value that spans two words, as %s does, may be torn: the firmware "
                      "can write between the reads of its halves.",
                      swo_json_get_text(row, "name"));
        break;
    }
}

enum swo_status swo_data_describe_polled(struct swo_recording *recording, struct swo_window window,
                                         json_t *result, struct swo_error *err)
{
    json_t *rows = swo_json_add_array(result, "polled");
    size_t count = swo_polled_totals_of(swo_recording_summary(recording))->count;
    if (!count)
        return SWO_OK;
    struct edge_walk walk = {
        .window = window, .totals = swo_alloc(count, sizeof *walk.totals), .count = count};
    enum swo_status status = total_window(recording, &walk, err);
    for (unsigned i = 0; status == SWO_OK && i < count; i++) {
        struct swo_polled_variable variable =
            swo_polled_declaration(swo_polled_totals_of(swo_recording_summary(recording)), i);
        json_t *row = swo_json_append_object(rows);
        swo_json_set_count(row, "variable", i);
        describe_variable(recording, &variable, &walk.totals[i], row);
    }
    free(walk.totals);
    note_limits(swo_recording_settings(recording), rows, result);
    return status;
}
