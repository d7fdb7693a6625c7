#include "views/timeline_sheet.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* Over all lanes. */
#define EVENT_LIMIT 100000

/* The recorder's announcements cut a long run into slices, whose `value` says that they carry on.
 */
static bool extend_run(struct swo_sheet *sheet, const struct swo_lane_event *slice)
{
    if (slice->key < SWO_LANE_TASK || slice->key >= SWO_LANE_SPAN || !slice->value)
        return false;
    for (size_t i = sheet->event_count; i--;) {
        struct swo_lane_event *run = &sheet->events[i];
        if (run->key < SWO_LANE_TASK || run->key >= SWO_LANE_SPAN)
            continue;
        if (run->key != slice->key || run->end != slice->begin)
            return false;
        run->end = slice->end;
        run->approximate |= slice->approximate;
        return true;
    }
    return false;
}

void swo_sheet_keep_event(void *context, const struct swo_lane_event *event)
{
    struct swo_sheet *sheet = context;
    if (event->end < sheet->window.from || event->begin >= sheet->window.to)
        return;
    uint32_t *heard = &sheet->heard[SWO_MIN(event->key, SWO_LANE_REGION)];
    if (*heard <= sheet->event_limit && extend_run(sheet, event))
        return;
    if (sheet->event_count == EVENT_LIMIT)
        *heard = (uint32_t)sheet->event_limit;
    if (++*heard > sheet->event_limit)
        return;
    sheet->events =
        swo_grow(sheet->events, &sheet->event_capacity, sheet->event_count + 1, sizeof *event);
    struct swo_lane_event *kept = &sheet->events[sheet->event_count++];
    *kept = *event;
    kept->text = event->text ? swo_format("%.*s", (int)event->size, event->text) : NULL;
}

void swo_sheet_free_events(struct swo_sheet *sheet)
{
    for (size_t i = 0; i < sheet->event_count; i++)
        free((char *)sheet->events[i].text);
    free(sheet->events);
}

json_t *swo_sheet_add_lane(struct swo_sheet *sheet, const char *kind, const char *name, unsigned id)
{
    json_t *lane = swo_json_append_object(sheet->lanes);
    swo_json_set_text(lane, "kind", kind);
    swo_json_set_count(lane, "id", id);
    swo_json_set_text(lane, "name", name);
    return lane;
}

static json_t *part_of(json_t *lane, const char *part)
{
    json_t *found = json_object_get(lane, part);
    return found ? found : swo_json_add_object(lane, part);
}

void swo_sheet_put(struct swo_sheet *sheet, json_t *lane, const char *part, const char *name,
                   double *numbers, size_t count)
{
    if (sheet->packed) {
        json_t *place = swo_json_add_object(part_of(lane, part), name);
        swo_json_set_count(place, "at", sheet->packed->size / sizeof *numbers);
        swo_json_set_count(place, "length", count);
        swo_buffer_append(sheet->packed, numbers, count * sizeof *numbers);
    } else {
        json_t *array = swo_json_add_array(part_of(lane, part), name);
        for (size_t i = 0; i < count; i++)
            json_array_append_new(array, swo_json_number(numbers[i]));
    }
    free(numbers);
}

void swo_sheet_put_totalled(struct swo_sheet *sheet, json_t *lane, const char *name,
                            double *numbers)
{
    double total = 0;
    for (size_t n = 0; n < sheet->columns; n++)
        total += numbers[n];
    swo_json_set_number(lane, name, round(total));
    swo_sheet_put(sheet, lane, "columns", name, numbers, sheet->columns);
}

static double *sum_columns(const struct swo_sheet *sheet, struct swo_keys keys, bool cycles)
{
    double *sums = swo_alloc(sheet->columns, sizeof *sums);
    for (uint64_t k = 0; k < keys.count; k++) {
        const struct swo_lane *lane = swo_grid_find(sheet->grid, keys.first + k * keys.stride);
        for (size_t n = 0; lane && n < sheet->columns; n++) {
            const struct swo_sum *bucket = &lane->buckets[swo_grid_column(sheet->grid, n)];
            sums[n] += (double)(cycles ? bucket->cycles : bucket->count);
        }
    }
    return sums;
}

void swo_sheet_put_sums(struct swo_sheet *sheet, json_t *lane, struct swo_keys keys, bool spans)
{
    swo_sheet_put_totalled(sheet, lane, "count", sum_columns(sheet, keys, false));
    if (spans)
        swo_sheet_put_totalled(sheet, lane, "cycles", sum_columns(sheet, keys, true));
}

static struct swo_lane_events gather(const struct swo_sheet *sheet, struct swo_keys keys)
{
    struct swo_lane_events found = {0};
    size_t heard = 0;
    for (uint64_t k = 0; k < keys.count; k++)
        heard += sheet->heard[SWO_MIN(keys.first + k * keys.stride, SWO_LANE_REGION)];
    if (!sheet->listed || heard > sheet->event_limit)
        return found;
    found.items =
        (const struct swo_lane_event **)swo_alloc(heard + 1, sizeof(struct swo_lane_event *));
    for (size_t i = 0; i < sheet->event_count && found.count < heard; i++)
        if (swo_keys_hold(keys, sheet->events[i].key))
            found.items[found.count++] = &sheet->events[i];
    return found;
}

struct swo_lane_events swo_sheet_put_events(struct swo_sheet *sheet, json_t *lane,
                                            struct swo_keys keys)
{
    struct swo_lane_events found = gather(sheet, keys);
    if (!found.items)
        return found;
    double *begins = swo_alloc(found.count + 1, sizeof *begins);
    double *ends = swo_alloc(found.count + 1, sizeof *ends);
    double *vague = swo_alloc(found.count + 1, sizeof *vague);
    json_t *texts = found.count && found.items[0]->text
                        ? swo_json_add_array(part_of(lane, "events"), "text")
                        : NULL;
    for (size_t i = 0; i < found.count; i++) {
        begins[i] = (double)found.items[i]->begin;
        ends[i] = (double)found.items[i]->end;
        vague[i] = found.items[i]->approximate;
        if (texts)
            json_array_append_new(texts, swo_json_text(found.items[i]->text));
    }
    swo_sheet_put(sheet, lane, "events", "begin", begins, found.count);
    swo_sheet_put(sheet, lane, "events", "end", ends, found.count);
    swo_sheet_put(sheet, lane, "events", "approximate", vague, found.count);
    return found;
}
