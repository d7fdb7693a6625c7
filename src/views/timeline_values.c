/* The timeline's lanes of values: watches, and the values that the recorder sends. */
#include "base/alloc.h"
#include "query/wait_events.h"
#include "views/data.h"
#include "views/timeline_sheet.h"

/* Not swo_float_cell, whose search for the shortest decimal is too slow for every column. */
static double real_of(uint32_t bits)
{
    float real;
    memcpy(&real, &bits, sizeof real);
    return isfinite(real) ? (double)real : NAN;
}

/* `watch` is NULL for one of the recorder's. */
static double number_of(const struct swo_watch *watch, uint64_t key, uint32_t bits)
{
    if (!watch)
        return (key - SWO_LANE_VALUE) % 2 ? real_of(bits) : (double)(int32_t)bits;
    unsigned size = 1u << (key - SWO_LANE_WATCH) % 3;
    if (watch->type == SWO_VALUE_FLOAT && size == 4 && watch->size <= size)
        return real_of(bits);
    struct swo_packet packet = {.size = (uint8_t)size,
                                .value = bits & (UINT32_MAX >> (32 - 8 * size))};
    return (double)swo_data_value_cell(watch, &packet).integer;
}

struct spread {
    double min, max, last;
    double last_cycle;
};

static struct spread spread_in(const struct swo_sheet *sheet, const struct swo_watch *watch,
                               struct swo_keys keys, size_t slot)
{
    struct spread spread = {NAN, NAN, NAN, NAN};
    for (uint64_t key = keys.first; key < keys.first + keys.count; key++) {
        const struct swo_lane *lane = swo_grid_find(sheet->grid, key);
        if (!lane || !lane->buckets[slot].count)
            continue;
        const struct swo_extremes *extremes = &lane->extremes[slot];
        double last = number_of(watch, key, (uint32_t)extremes->last);
        for (size_t i = 0; i < SWO_COUNT(extremes->most); i++) {
            uint32_t bits = (uint32_t)(extremes->most[i] ^ swo_extreme_masks[i]);
            double number = bits == extremes->last ? last : number_of(watch, key, bits);
            spread.min = fmin(spread.min, number);
            spread.max = fmax(spread.max, number);
        }
        if (!((double)lane->buckets[slot].cycles < spread.last_cycle)) {
            spread.last_cycle = (double)lane->buckets[slot].cycles;
            spread.last = last;
        }
    }
    return spread;
}

/* The grid holds single words, so a wide variable's values are read from the data view's list. */
struct wide_values {
    const struct swo_grid *grid;
    struct spread *spreads; /* one a column, and last for what came before them */
    double *counts;
    size_t columns;
};

static void ignore_columns(void *context, const char *const *columns, size_t count)
{
    (void)context, (void)columns, (void)count;
}

static bool take_wide(void *context, const struct swo_cell *cells)
{
    struct wide_values *wide = context;
    uint64_t cycle = (uint64_t)cells[SWO_DATA_COLUMN_CYCLE].integer;
    size_t n = SWO_MIN((cycle >> wide->grid->shift) - wide->grid->first, wide->columns);
    double value = swo_cell_number(cells[SWO_DATA_COLUMN_VALUE]);
    struct spread *spread = &wide->spreads[n];
    *spread =
        (struct spread){fmin(spread->min, value), fmax(spread->max, value), value, (double)cycle};
    wide->counts[n]++;
    return true;
}

/* Adds the lane's counts. Free the result. */
static struct spread *read_wide(struct swo_sheet *sheet, json_t *lane,
                                const struct swo_watch *watch)
{
    struct wide_values wide = {sheet->grid, swo_alloc(sheet->columns + 1, sizeof *wide.spreads),
                               swo_alloc(sheet->columns + 1, sizeof *wide.counts), sheet->columns};
    for (size_t n = 0; n <= sheet->columns; n++)
        wide.spreads[n] = (struct spread){NAN, NAN, NAN, NAN};
    struct swo_rows rows = {ignore_columns, take_wide, &wide};
    struct swo_query inside = swo_query_all();
    inside.number = (int)watch->comparator;
    struct swo_query before = inside;
    inside.window = sheet->window;
    before.window.to = sheet->window.from;
    before.limit = 1;
    before.tail = true;
    struct swo_error ignored; /* the view notes damage by itself */
    if (before.window.to)
        swo_list_run(&swo_data_samples, sheet->whole.recording, &before, &rows, NULL, &ignored);
    swo_list_run(&swo_data_samples, sheet->whole.recording, &inside, &rows, NULL, &ignored);
    swo_sheet_put_totalled(sheet, lane, "count", wide.counts);
    return wide.spreads;
}

/* Whether a loss or a break in this slot came at or after `cycle`, which may be NAN. */
static bool lost_since(const struct swo_sheet *sheet, size_t slot, double cycle)
{
    const struct swo_lane *losses = swo_grid_find(sheet->grid, SWO_LANE_LAST_LOSS);
    return losses && losses->buckets[slot].count && !((double)losses->buckets[slot].cycles < cycle);
}

/* Whether a column ends inside a stretch of loss that a later column reports. */
static bool ends_in_loss(const struct swo_sheet *sheet, size_t slot)
{
    const struct swo_lane *losses = swo_grid_find(sheet->grid, SWO_LANE_LOSS);
    const struct swo_lane *breaks = swo_grid_find(sheet->grid, SWO_LANE_BREAK);
    return !lost_since(sheet, slot, NAN) &&
           ((losses && losses->buckets[slot].cycles) || (breaks && breaks->buckets[slot].cycles));
}

/* Whether the recorder lost records in a column. */
static bool has_gap(const struct swo_sheet *sheet, struct swo_keys keys, size_t slot)
{
    const struct swo_lane *gaps = swo_grid_find(
        sheet->grid, keys.first < SWO_LANE_DEPTH ? SWO_LANE_TASK_GAP : SWO_LANE_WAIT_GAP);
    return gaps && gaps->buckets[slot].cycles;
}

/* "held" is the value at each column's end: the last one seen, unless a loss may have hidden a
 * later one. */
static void put_values(struct swo_sheet *sheet, json_t *lane, const struct swo_watch *watch,
                       struct swo_keys keys)
{
    struct spread *wide = watch && swo_watch_is_wide(watch) ? read_wide(sheet, lane, watch) : NULL;
    if (!wide)
        swo_sheet_put_sums(sheet, lane, keys, false);
    size_t slot = swo_grid_before(sheet->grid);
    struct spread spread = wide ? wide[sheet->columns] : spread_in(sheet, watch, keys, slot);
    double value = lost_since(sheet, slot, spread.last_cycle) ? NAN : spread.last;
    swo_json_set_number(lane, "before", value);
    double *mins = swo_alloc(sheet->columns, sizeof *mins), least = NAN;
    double *maxes = swo_alloc(sheet->columns, sizeof *maxes), most = NAN;
    double *held = swo_alloc(sheet->columns, sizeof *held);
    for (size_t n = 0; n < sheet->columns; n++) {
        slot = swo_grid_column(sheet->grid, n);
        spread = wide ? wide[n] : spread_in(sheet, watch, keys, slot);
        least = fmin(least, mins[n] = spread.min);
        most = fmax(most, maxes[n] = spread.max);
        value = isnan(spread.last_cycle) ? value : spread.last;
        bool lost = lost_since(sheet, slot, spread.last_cycle) || ends_in_loss(sheet, slot) ||
                    (!watch && isnan(spread.last_cycle) && has_gap(sheet, keys, slot));
        held[n] = value = lost ? NAN : value;
    }
    swo_json_set_number(lane, "min", least);
    swo_json_set_number(lane, "max", most);
    swo_sheet_put(sheet, lane, "columns", "min", mins, sheet->columns);
    swo_sheet_put(sheet, lane, "columns", "max", maxes, sheet->columns);
    swo_sheet_put(sheet, lane, "columns", "held", held, sheet->columns);

    struct swo_lane_events events =
        wide ? (struct swo_lane_events){0} : swo_sheet_put_events(sheet, lane, keys);
    free(wide);
    if (!events.items)
        return;
    double *values = swo_alloc(events.count + 1, sizeof *values);
    for (size_t i = 0; i < events.count; i++)
        values[i] = number_of(watch, events.items[i]->key, events.items[i]->value);
    swo_sheet_put(sheet, lane, "events", "value", values, events.count);
    free((void *)events.items);
}

static void add_watch(struct swo_sheet *sheet, const struct swo_watch *watch)
{
    unsigned first = watch->comparator;
    unsigned count = watch->comparator_count > 1 && first + 1 < SWO_COMPARATOR_COUNT ? 2 : 1;
    if (swo_watch_sends_values(sheet->whole.summary, watch))
        put_values(sheet, swo_sheet_add_lane(sheet, "watch", watch->name, first), watch,
                   (struct swo_keys){SWO_LANE_WATCH + 3 * first, 3 * count, 1});
    else if (swo_watch_sample_count(&sheet->whole, watch))
        swo_sheet_put_sums(sheet, swo_sheet_add_lane(sheet, "access", watch->name, first),
                           (struct swo_keys){SWO_LANE_MATCH + first, count, 1}, false);
}

void swo_sheet_add_values(struct swo_sheet *sheet)
{
    struct swo_comparator comparators[SWO_COMPARATOR_COUNT];
    swo_comparators_of(sheet->whole.recording, comparators, NULL);
    for (unsigned i = 0; i < SWO_COMPARATOR_COUNT; i++)
        if (comparators[i].watch.comparator == i)
            add_watch(sheet, &comparators[i].watch);
    const struct swo_task_totals *totals = swo_recording_tasks(sheet->whole.recording);
    for (unsigned id = 0; id < SWO_LABEL_COUNT; id++)
        if (totals->labels[id].values)
            put_values(sheet,
                       swo_sheet_add_lane(sheet, "value", swo_task_name(totals, id).text, id), NULL,
                       (struct swo_keys){SWO_LANE_VALUE + 2 * id, 2, 1});
    for (unsigned id = 0; id < SWO_OBJECT_COUNT; id++)
        if (swo_object_has_depth(sheet->whole.recording, id))
            put_values(sheet,
                       swo_sheet_add_lane(sheet, "depth",
                                          swo_object_name(sheet->whole.recording, id).text, id),
                       NULL, swo_one_key(SWO_LANE_DEPTH + 2 * id));
}
