#include "analysis/regions.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "chip/families.h"
#include "chip/parts.h"

static void *create(const struct swo_settings *settings)
{
    struct swo_regions *self = swo_alloc(1, sizeof *self);
    self->settings = settings;
    const struct swo_part *part =
        settings->trace.device ? swo_part_find(settings->trace.device) : NULL;
    const struct swo_family *family = part && part->family ? swo_family_named(part->family) : NULL;
    self->runs.multiplexed = settings->trace.multiplex;
    self->runs.cycles_skip_sleep = family && family->stops_in_sleep;
    return self;
}

static void destroy(void *part)
{
    free(((struct swo_regions *)part)->regions);
    free(part);
}

struct swo_region swo_region_of_run(const struct swo_counts *counts)
{
    return (struct swo_region){
        .runs = 1,
        .exact_runs = counts->instructions.quality == SWO_EXACT,
        .total = *counts,
        .min_cycles = counts->cycles,
        .max_cycles = counts->cycles,
        .min_instructions = counts->instructions,
        .max_instructions = counts->instructions,
    };
}

static void add_alike(struct swo_region *region, const struct swo_region *more)
{
    region->uncounted_between |=
        region->uncounted_last || more->uncounted_first || more->uncounted_between;
    region->uncounted_last = more->uncounted_last;
    region->uncounted_runs += more->uncounted_runs;
    region->runs += more->runs;
    region->exact_runs += more->exact_runs;
    region->marker_cycles = SWO_MAX(region->marker_cycles, more->marker_cycles);
    swo_counts_add(&region->total, more->total);
    region->min_cycles = swo_figure_extreme(region->min_cycles, more->min_cycles, false);
    region->max_cycles = swo_figure_extreme(region->max_cycles, more->max_cycles, true);
    region->min_instructions =
        swo_figure_extreme(region->min_instructions, more->min_instructions, false);
    region->max_instructions =
        swo_figure_extreme(region->max_instructions, more->max_instructions, true);
}

void swo_region_add(struct swo_region *region, const struct swo_region *more)
{
    const bool better = more->counters_on > region->counters_on;
    struct swo_region sum = better ? *more : *region;
    const struct swo_region *other = better ? region : more;
    if (!sum.name[0])
        memcpy(sum.name, other->name, sizeof sum.name);
    if (other->counters_on == sum.counters_on) {
        add_alike(&sum, other);
    } else {
        sum.uncounted_runs += other->runs + other->uncounted_runs;
        sum.uncounted_first |= better;
        sum.uncounted_last |= !better;
    }
    *region = sum;
}

static void keep(struct swo_regions *self, const struct swo_region *more)
{
    for (size_t i = 0; i < self->count; i++) {
        if (self->regions[i].address == more->address) {
            swo_region_add(&self->regions[i], more);
            return;
        }
    }
    if (self->count == SWO_REGION_LIMIT) {
        self->runs.lost += more->runs;
        return;
    }
    self->regions = swo_grow(self->regions, &self->capacity, self->count + 1, sizeof *more);
    self->regions[self->count++] = *more;
}

static void take_marker(struct swo_regions *self, const struct swo_packet *marker,
                        uint64_t sequence)
{
    struct swo_region_run run;
    if (!swo_region_runs_marker(&self->runs, marker, &run))
        return;
    struct swo_region one = swo_region_of_run(&run.counts);
    one.address = run.address;
    one.counters_on = run.counters_on;
    one.marker_cycles = run.marker_cycles;
    snprintf(one.name, sizeof one.name, "%s", run.name);
    keep(self, &one);
    if (self->listen)
        self->listen(self->context, &run, sequence, marker->cycle);
}

/* Takes the wrap packets from the `next` one up to the packet at `before`. Returns the next. */
static size_t take_wraps(struct swo_regions *self, const struct swo_stretch *stretch, size_t next,
                         size_t before)
{
    const uint16_t *index = stretch->index[SWO_GROUP_COUNTERS];
    for (; next < stretch->count[SWO_GROUP_COUNTERS] && index[next] < before; next++) {
        const struct swo_packet *packet = &stretch->batch.packets[index[next]];
        if (packet->kind == SWO_EVENT_COUNTER)
            swo_region_runs_wrap(&self->runs, packet->value);
    }
    return next;
}

static void keep_ending(struct swo_regions *self)
{
    self->has_ending = true;
    for (unsigned slot = 0; slot < SWO_MARKER_SLOTS; slot++) {
        const struct swo_region_slot *run = &self->runs.slots[slot];
        bool open = run->begin_word && !run->end_word;
        self->ending[slot] =
            (struct swo_open_region){open ? run->begin_cycle + 1 : 0, run->later_loss,
                                     run->begin_word & SWO_REGION_LOW_ADDRESS};
    }
}

static void feed(void *part, const struct swo_stretch *stretch)
{
    struct swo_regions *self = part;
    if (!self->runs.counting && !stretch->count[SWO_GROUP_PORTS] && self->has_ending)
        return;
    const unsigned port = self->settings->trace.marker_port;
    size_t next_wrap = 0;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_PORTS]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_PORTS, i);
        if (!swo_is_marker(packet, port))
            continue;
        stretch->claimed[i] = true;
        size_t at = stretch->index[SWO_GROUP_PORTS][i];
        next_wrap = take_wraps(self, stretch, next_wrap, at);
        take_marker(self, packet, stretch->batch.sequence + at);
    }
    if (self->runs.counting)
        take_wraps(self, stretch, next_wrap, stretch->batch.count);
    if (self->runs.counting && stretch->loss)
        swo_region_runs_loss(&self->runs, stretch->loss);
    keep_ending(self);
}

static void clear_totals(void *part)
{
    struct swo_regions *self = part;
    self->count = 0;
    self->runs.lost = 0;
    self->has_ending = false;
}

static void save_totals(const void *part, struct swo_buffer *out)
{
    const struct swo_regions *self = part;
    swo_put_number(out, self->runs.lost);
    swo_put_number(out, self->has_ending);
    for (unsigned slot = 0; self->has_ending && slot < SWO_MARKER_SLOTS; slot++) {
        swo_put_number(out, self->ending[slot].cycle_1);
        swo_put_number(out, self->ending[slot].lossy);
        swo_put_number(out, self->ending[slot].low_address);
    }
    swo_put_number(out, self->count);
    for (size_t i = 0; i < self->count; i++) {
        struct swo_region region = self->regions[i];
        swo_put_number(out, region.address);
        swo_put_bytes(out, region.name, strlen(region.name));
        swo_put_number(out, region.runs);
        swo_put_number(out, region.exact_runs);
        swo_put_number(out, region.uncounted_runs);
        swo_put_number(out, region.uncounted_first);
        swo_put_number(out, region.uncounted_last);
        swo_put_number(out, region.uncounted_between);
        swo_put_number(out, region.counters_on);
        swo_put_number(out, region.marker_cycles);
        for (unsigned figure = 0; figure < SWO_COUNTS_FIGURES; figure++)
            swo_figure_save(*swo_counts_figure(&region.total, figure), out);
        swo_figure_save(region.min_cycles, out);
        swo_figure_save(region.max_cycles, out);
        swo_figure_save(region.min_instructions, out);
        swo_figure_save(region.max_instructions, out);
    }
}

static void merge_totals(void *part, struct swo_fields *in)
{
    struct swo_regions *self = part;
    self->runs.lost += swo_get_number(in);
    bool has_ending = swo_get_number(in);
    self->has_ending |= has_ending;
    for (unsigned slot = 0; has_ending && slot < SWO_MARKER_SLOTS; slot++) {
        self->ending[slot].cycle_1 = swo_get_number(in);
        self->ending[slot].lossy = swo_get_number(in);
        self->ending[slot].low_address = (uint32_t)swo_get_at_most(in, SWO_REGION_LOW_ADDRESS);
    }
    for (uint64_t left = swo_get_at_most(in, SWO_REGION_LIMIT); left; left--) {
        struct swo_region region = {.address = (uint32_t)swo_get_number(in)};
        struct swo_fields name = swo_get_bytes(in, SWO_REGION_NAME_LIMIT);
        if (name.left)
            memcpy(region.name, name.at, name.left);
        region.runs = swo_get_number(in);
        region.exact_runs = swo_get_number(in);
        region.uncounted_runs = swo_get_number(in);
        region.uncounted_first = swo_get_at_most(in, 1);
        region.uncounted_last = swo_get_at_most(in, 1);
        region.uncounted_between = swo_get_at_most(in, 1);
        region.counters_on = (unsigned)swo_get_at_most(in, SWO_COUNTER_COUNT);
        region.marker_cycles = (unsigned)swo_get_number(in);
        for (unsigned figure = 0; figure < SWO_COUNTS_FIGURES; figure++)
            *swo_counts_figure(&region.total, figure) = swo_figure_load(in);
        region.min_cycles = swo_figure_load(in);
        region.max_cycles = swo_figure_load(in);
        region.min_instructions = swo_figure_load(in);
        region.max_instructions = swo_figure_load(in);
        if (in->damaged || !region.runs)
            return;
        keep(self, &region);
    }
}

static void save_state(const void *part, struct swo_buffer *out)
{
    swo_region_runs_save(&((const struct swo_regions *)part)->runs, out);
}

static void load_state(void *part, struct swo_fields *in)
{
    swo_region_runs_load(&((struct swo_regions *)part)->runs, in);
}

const struct swo_analysis swo_regions_analysis = {
    .create = create,
    .destroy = destroy,
    .feed = feed,
    .clear_totals = clear_totals,
    .save_totals = save_totals,
    .merge_totals = merge_totals,
    .save_state = save_state,
    .load_state = load_state,
};
