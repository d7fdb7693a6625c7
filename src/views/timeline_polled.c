/* The timeline's lanes of polled variables. */
#include "base/alloc.h"
#include "views/data.h"
#include "views/timeline_sheet.h"

/* What a bucket's samples were; NAN where it has none. */
static double number_in(const struct swo_lane *lane, size_t slot, int extreme)
{
    if (!lane || !lane->buckets[slot].count)
        return NAN;
    const struct swo_extremes *extremes = &lane->extremes[slot];
    return swo_ordered_number(extreme < 0 ? extremes->last
                                          : extremes->most[extreme] ^ swo_extreme_masks[extreme]);
}

enum {
    LAST = -1,
    MOST,
    LEAST
};

/* The pin's losses do not touch these values, but a break does. */
static void put_columns(struct swo_sheet *sheet, json_t *row, const struct swo_lane *lane)
{
    const struct swo_lane *breaks = swo_grid_find(sheet->grid, SWO_LANE_BREAK);
    double value = number_in(lane, swo_grid_before(sheet->grid), LAST), least = NAN, most = NAN;
    double *mins = swo_alloc(sheet->columns, sizeof *mins);
    double *maxes = swo_alloc(sheet->columns, sizeof *maxes);
    double *held = swo_alloc(sheet->columns, sizeof *held);
    swo_json_set_number(row, "before", value);
    for (size_t n = 0; n < sheet->columns; n++) {
        size_t slot = swo_grid_column(sheet->grid, n);
        least = fmin(least, mins[n] = number_in(lane, slot, LEAST));
        most = fmax(most, maxes[n] = number_in(lane, slot, MOST));
        if (lane && lane->buckets[slot].count)
            value = number_in(lane, slot, LAST);
        else if (breaks && (breaks->buckets[slot].count || breaks->buckets[slot].cycles))
            value = NAN;
        held[n] = value;
    }
    swo_json_set_number(row, "min", least);
    swo_json_set_number(row, "max", most);
    swo_sheet_put(sheet, row, "columns", "min", mins, sheet->columns);
    swo_sheet_put(sheet, row, "columns", "max", maxes, sheet->columns);
    swo_sheet_put(sheet, row, "columns", "held", held, sheet->columns);
}

static void put_samples(struct swo_sheet *sheet, json_t *row, struct swo_keys keys)
{
    struct swo_lane_events events = swo_sheet_put_events(sheet, row, keys);
    if (!events.items)
        return;
    double *values = swo_alloc(events.count + 1, sizeof *values);
    for (size_t i = 0; i < events.count; i++)
        values[i] = events.items[i]->number;
    swo_sheet_put(sheet, row, "events", "value", values, events.count);
    free((void *)events.items);
}

void swo_sheet_add_polled(struct swo_sheet *sheet)
{
    const struct swo_polled_totals *whole = swo_polled_totals_of(sheet->whole.summary);
    for (unsigned i = 0; i < whole->count; i++) {
        struct swo_polled_variable variable = swo_polled_declaration(whole, i);
        json_t *row = swo_sheet_add_lane(sheet, "polled", variable.name, i);
        swo_json_set_bool(row, "may_tear", swo_polled_may_tear(&variable));
        swo_sheet_put_sums(sheet, row, swo_one_key(SWO_LANE_POLLED + i), false);
        put_columns(sheet, row, swo_grid_find(sheet->grid, SWO_LANE_POLLED + i));
        put_samples(sheet, row, swo_one_key(SWO_LANE_POLLED + i));
    }
}
