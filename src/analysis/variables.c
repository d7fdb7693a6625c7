#include "analysis/variables.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

void swo_value_totals_merge(struct swo_value_totals *totals, const struct swo_value_totals *more)
{
    if (!more->count)
        return;
    if (!totals->count) {
        *totals = *more;
        return;
    }
    uint64_t gap = more->first - SWO_MIN(totals->latest, more->first);
    totals->longest_gap = SWO_MAX(totals->longest_gap, SWO_MAX(gap, more->longest_gap));
    if (more->finite) {
        totals->least = totals->finite ? SWO_MIN(totals->least, more->least) : more->least;
        totals->most = totals->finite ? SWO_MAX(totals->most, more->most) : more->most;
        totals->sum += more->sum;
    }
    totals->count += more->count;
    totals->finite += more->finite;
    totals->latest = more->latest;
    totals->last = more->last;
}

void swo_value_totals_add(struct swo_value_totals *totals, uint64_t cycle, double number)
{
    double counted = isfinite(number) ? number : 0;
    swo_value_totals_merge(totals,
                           &(struct swo_value_totals){1, isfinite(number) != 0, cycle, cycle, 0,
                                                      counted, counted, counted, number});
}

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_polled_totals));
}

static void clear_totals(void *self)
{
    struct swo_polled_totals *totals = self;
    for (size_t i = 0; i < totals->count; i++)
        free(totals->all[i].declared);
    free(totals->all);
    *totals = (struct swo_polled_totals){0};
}

static void destroy(void *self)
{
    clear_totals(self);
    free(self);
}

static struct swo_variable_totals *reach(struct swo_polled_totals *totals, size_t index)
{
    if (index >= totals->count) {
        totals->all = swo_resize(totals->all, index + 1, sizeof *totals->all);
        memset(totals->all + totals->count, 0, (index + 1 - totals->count) * sizeof *totals->all);
        totals->count = index + 1;
    }
    return &totals->all[index];
}

static void declare(struct swo_variable_totals *variable, struct swo_fields *in)
{
    struct swo_polled_variable declared = swo_polled_load(in);
    if (in->damaged)
        return;
    variable->declared = swo_resize(variable->declared, 1, sizeof declared);
    *variable->declared = declared;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_polled_totals *totals = self;
    const struct swo_sideband *record = stretch->batch.sideband;
    if (record->kind == SWO_SIDEBAND_VARIABLE && record->id < SWO_POLL_LIMIT)
        declare(reach(totals, record->id), &(struct swo_fields){record->data, record->size, false});
    if (record->kind != SWO_SIDEBAND_VALUES)
        return;
    uint64_t written = stretch->batch.packets->cycle, cycle = swo_polled_cycle(record, written);
    totals->lag = SWO_MAX(totals->lag, SWO_MAX(written, cycle) - SWO_MIN(written, cycle));
    struct swo_fields in = swo_polled_values_of(record);
    for (struct swo_polled_value value; swo_polled_value_next(&in, &value);)
        swo_value_totals_add(&reach(totals, value.variable)->values, cycle,
                             swo_polled_number(value));
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_polled_totals *totals = self;
    swo_put_number(out, totals->lag);
    swo_put_number(out, totals->count);
    for (size_t i = 0; i < totals->count; i++) {
        const struct swo_value_totals *values = &totals->all[i].values;
        const uint64_t numbers[] = {values->count, values->finite, values->first, values->latest,
                                    values->longest_gap};
        const double reals[] = {values->least, values->most, values->sum, values->last};
        swo_put_numbers(out, numbers, SWO_COUNT(numbers));
        for (size_t k = 0; k < SWO_COUNT(reals); k++)
            swo_put_real(out, reals[k]);
        swo_put_number(out, totals->all[i].declared != NULL);
        if (totals->all[i].declared)
            swo_polled_save(totals->all[i].declared, out);
    }
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_polled_totals *totals = self;
    uint64_t lag = swo_get_at_most(in, INT64_MAX), count = swo_get_at_most(in, SWO_POLL_LIMIT);
    totals->lag = SWO_MAX(totals->lag, lag);
    for (size_t i = 0; i < count && !in->damaged; i++) {
        struct swo_value_totals more;
        uint64_t *const numbers[] = {&more.count, &more.finite, &more.first, &more.latest,
                                     &more.longest_gap};
        double *const reals[] = {&more.least, &more.most, &more.sum, &more.last};
        for (size_t k = 0; k < SWO_COUNT(numbers); k++)
            *numbers[k] = swo_get_number(in);
        for (size_t k = 0; k < SWO_COUNT(reals); k++)
            *reals[k] = swo_get_real(in);
        swo_value_totals_merge(&reach(totals, i)->values, &more);
        if (swo_get_at_most(in, 1))
            declare(reach(totals, i), in);
    }
}

const struct swo_analysis swo_variables_analysis = {
    create, destroy, feed, clear_totals, save_totals, merge_totals, NULL, NULL,
};
