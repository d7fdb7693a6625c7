#include "analysis/counter_windows.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

#define LONGEST_SPAN_SECONDS 0.5

static void *create(const struct swo_settings *settings)
{
    struct swo_counter_windows *windows = swo_alloc(1, sizeof *windows);
    windows->on = settings->trace.counter_windows;
    windows->longest_span =
        settings->trace.clock_hz > 0 ? LONGEST_SPAN_SECONDS * settings->trace.clock_hz : INFINITY;
    return windows;
}

static void add_window(struct swo_counter_windows *windows, const struct swo_packet *window)
{
    double counts[SWO_TERM_COUNT] = {0};
    for (unsigned step = 0; step < SWO_WINDOW_STEPS; step++) {
        unsigned wraps = swo_window_step(window, step);
        bool whole = step < window->size;
        for (unsigned counter = 0; counter < SWO_CYC; counter++) {
            counts[counter] += wraps >> counter & 1;
            windows->totals.wraps[counter] += whole && wraps >> counter & 1;
        }
        counts[SWO_TERM_ONE]++;
        counts[wraps ? SWO_TERM_CUT : SWO_TERM_UNSEEN] += !whole;

        struct swo_window_sums *sums = &windows->pending[step];
        double steps = counts[SWO_TERM_ONE];
        for (unsigned i = 0; i < SWO_TERM_COUNT; i++) {
            sums->terms[i] += counts[i] / steps;
            for (unsigned j = 0; j < SWO_TERM_COUNT; j++)
                sums->products[i][j] += counts[i] * counts[j] / (steps * steps);
        }
    }
    windows->totals.steps += window->size;
    windows->totals.count++;
}

/* A busy host opens fewer windows at some times than at others, so those between two marks share
 * the cycles between the marks. */
static void weigh_pending(struct swo_counter_windows *windows, double cycles)
{
    double weight = cycles / windows->pending[0].terms[SWO_TERM_ONE];
    for (unsigned step = 0; step < SWO_WINDOW_STEPS; step++) {
        struct swo_window_sums *sums = &windows->totals.by_steps[step];
        const struct swo_window_sums *more = &windows->pending[step];
        for (unsigned i = 0; i < SWO_TERM_COUNT; i++) {
            sums->terms[i] += weight * more->terms[i];
            for (unsigned j = 0; j < SWO_TERM_COUNT; j++)
                sums->products[i][j] += weight * weight * more->products[i][j];
        }
    }
    memset(windows->pending, 0, sizeof windows->pending);
}

static void take_mark(struct swo_counter_windows *windows, uint64_t cycle)
{
    if (cycle <= windows->since)
        return;
    double span = (double)(cycle - windows->since);
    bool any = windows->pending[0].terms[SWO_TERM_ONE] > 0;
    if (!any && span <= windows->longest_span)
        return;
    double watched = any ? fmin(span, windows->longest_span) : 0;
    if (any)
        weigh_pending(windows, watched);
    windows->totals.unwatched += span - watched;
    windows->since = cycle;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_counter_windows *windows = self;
    for (size_t i = 0; windows->on && i < stretch->count[SWO_GROUP_OTHER]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_OTHER, i);
        if (packet->kind == SWO_TIME_MARK) {
            take_mark(windows, packet->cycle);
        } else if (packet->kind == SWO_COUNTER_WINDOW) {
            add_window(windows, packet);
            if (stretch->batch.time_base == SWO_TIME_NONE) /* a bare stream has no marks */
                weigh_pending(windows, 1);
        }
    }
}

static void clear_totals(void *self)
{
    ((struct swo_counter_windows *)self)->totals = (struct swo_window_totals){0};
}

static void put_reals(struct swo_buffer *out, const double *reals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        swo_put_real(out, reals[i]);
}

static void add_reals(struct swo_fields *in, double *sums, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += fmax(swo_get_real(in), 0);
}

static void put_sums(struct swo_buffer *out, const struct swo_window_sums *by_steps)
{
    for (const struct swo_window_sums *sums = by_steps; sums < by_steps + SWO_WINDOW_STEPS;
         sums++) {
        put_reals(out, sums->terms, SWO_TERM_COUNT);
        for (unsigned i = 0; i < SWO_TERM_COUNT; i++)
            put_reals(out, sums->products[i], SWO_TERM_COUNT);
    }
}

static void add_sums(struct swo_fields *in, struct swo_window_sums *by_steps)
{
    for (struct swo_window_sums *sums = by_steps; sums < by_steps + SWO_WINDOW_STEPS; sums++) {
        add_reals(in, sums->terms, SWO_TERM_COUNT);
        for (unsigned i = 0; i < SWO_TERM_COUNT; i++)
            add_reals(in, sums->products[i], SWO_TERM_COUNT);
    }
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_counter_windows *windows = self;
    if (!windows->on)
        return;
    put_sums(out, windows->totals.by_steps);
    put_reals(out, windows->totals.wraps, SWO_CYC);
    swo_put_real(out, windows->totals.steps);
    swo_put_real(out, windows->totals.count);
    swo_put_real(out, windows->totals.unwatched);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_counter_windows *windows = self;
    if (!windows->on)
        return;
    add_sums(in, windows->totals.by_steps);
    add_reals(in, windows->totals.wraps, SWO_CYC);
    add_reals(in, &windows->totals.steps, 1);
    add_reals(in, &windows->totals.count, 1);
    add_reals(in, &windows->totals.unwatched, 1);
}

static void save_state(const void *self, struct swo_buffer *out)
{
    const struct swo_counter_windows *windows = self;
    if (!windows->on)
        return;
    put_sums(out, windows->pending);
    swo_put_number(out, windows->since);
}

static void load_state(void *self, struct swo_fields *in)
{
    struct swo_counter_windows *windows = self;
    if (!windows->on)
        return;
    memset(windows->pending, 0, sizeof windows->pending);
    add_sums(in, windows->pending);
    windows->since = swo_get_number(in);
}

const struct swo_analysis swo_counter_windows_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, save_state, load_state,
};
