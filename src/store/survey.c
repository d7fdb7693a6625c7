#include "store/survey.h"

#include "base/alloc.h"
#include "store/reader.h"

/* Chunks that one window may decode. */
#define DECODE_LIMIT 6

/* Where a window's data will come from, in the order of the stream. */
struct plan {
    struct swo_recording *recording;
    struct swo_extent window; /* whole columns */
    unsigned shift;           /* only finer tiles will do in the window */
    struct step {
        int64_t id; /* of a tile; at level 0, that is its chunk's too */
        bool decode;
    } * steps;
    size_t count, capacity, decoded;
};

static void add_step(struct plan *plan, int64_t id, bool decode)
{
    plan->steps = swo_grow(plan->steps, &plan->capacity, plan->count + 1, sizeof *plan->steps);
    plan->steps[plan->count++] = (struct step){id, decode};
    plan->decoded += decode;
}

/* Recursion is at most SWO_TILE_LEVELS deep. NOLINTNEXTLINE(misc-no-recursion) */
static void plan_siblings(struct plan *plan, unsigned level, uint64_t position, unsigned count)
{
    struct swo_recording *recording = plan->recording;
    sqlite3_stmt *rows = swo_database_row(
        recording->cache,
        "SELECT id, first, last, shift, first_bucket FROM cache_tiles WHERE id >= ? ORDER BY id",
        "i", swo_tile_id(level, position));
    for (unsigned i = 0; i < count && plan->decoded <= DECODE_LIMIT; i++) {
        int64_t id = swo_tile_id(level, position + i);
        recording->cache_damaged |=
            !rows || (i && sqlite3_step(rows) != SQLITE_ROW) || sqlite3_column_int64(rows, 0) != id;
        if (recording->cache_damaged)
            break;
        struct swo_extent tile = {(uint64_t)sqlite3_column_int64(rows, 1),
                                  (uint64_t)sqlite3_column_int64(rows, 2)};
        if (tile.first > tile.last || tile.first > plan->window.last)
            continue;
        bool before = tile.last < plan->window.first;
        /* Long spans are kept to the cycle, so a tile that reaches in with those alone will do. */
        bool after = plan->shift && (uint64_t)sqlite3_column_int64(rows, 4) > plan->window.last;
        if (before || after || sqlite3_column_int64(rows, 3) < (int64_t)plan->shift) {
            add_step(plan, id, false);
        } else if (level) {
            plan_siblings(plan, level - 1, (position + i) * SWO_TILE_FAN_OUT, SWO_TILE_FAN_OUT);
        } else {
            add_step(plan, id, true);
        }
    }
    sqlite3_finalize(rows);
}

/* Whether the window can be had for the limit, with columns of this shift. */
static bool make_plan(struct plan *plan, struct swo_window window, unsigned shift, bool use_tiles)
{
    const struct swo_recording *recording = plan->recording;
    uint64_t within = (UINT64_C(1) << shift) - 1;
    plan->window = (struct swo_extent){window.from & ~within, (window.to - 1) | within};
    plan->shift = use_tiles ? shift + 1 : 0;
    plan->count = plan->decoded = 0;
    bool open = !recording->finished && recording->cache == &recording->file;
    uint64_t sealed = recording->chunk_count - open;
    for (unsigned level = SWO_TILE_LEVELS; level--;) {
        uint64_t tiles = sealed >> (level * SWO_TILE_FAN_BITS), roots = tiles % SWO_TILE_FAN_OUT;
        if (roots)
            plan_siblings(plan, level, tiles - roots, (unsigned)roots);
    }
    if (open)
        add_step(plan, (int64_t)sealed, true);
    return plan->decoded <= DECODE_LIMIT;
}

static void follow_plan(const struct plan *plan, struct swo_lanes *lanes)
{
    struct swo_recording *recording = plan->recording;
    struct swo_summary *summary = swo_summary_create(&recording->settings);
    swo_summary_select(summary, SWO_LANE_ANALYSES);
    swo_lanes_attach(lanes, summary);
    for (size_t i = 0, run; i < plan->count && !recording->cache_damaged; i += run) {
        const struct step *step = &plan->steps[i];
        struct swo_fields fields;
        for (run = 1; step->decode && i + run < plan->count && step[run].decode &&
                      step[run].id == step->id + (int64_t)run;)
            run++;
        if (step->decode) {
            swo_recording_feed_chunks(recording, (size_t)step->id, run, summary);
        } else if (swo_recording_read_cache(recording, "SELECT data FROM cache_tiles WHERE id = ?",
                                            step->id, &fields)) {
            swo_grid_merge(lanes->grid, &fields);
            recording->cache_damaged |= fields.damaged;
        }
    }
    swo_summary_destroy(summary);
}

static void try_survey(struct swo_recording *recording, struct swo_grid_request *survey,
                       bool may_listen)
{
    struct swo_window window = survey->window;
    struct plan plan = {.recording = recording};
    unsigned shift = swo_grid_shift_for(window.from, window.to - 1, survey->columns);
    survey->listened = may_listen && survey->listen && make_plan(&plan, window, shift, false);
    while (!survey->listened && !make_plan(&plan, window, shift, true) && shift < 63)
        shift++;
    survey->grid = swo_grid_create_fixed(window.from, window.to - 1, shift);
    struct swo_lanes lanes = {.grid = survey->grid,
                              .listen = survey->listened ? survey->listen : NULL,
                              .context = survey->context};
    follow_plan(&plan, &lanes);
    free(plan.steps);
}

enum swo_status swo_recording_fill_grid(struct swo_recording *recording,
                                        struct swo_grid_request *survey, struct swo_error *err)
{
    for (int tries = 0; tries < 2; tries++) {
        if (recording->cache_damaged || !recording->chunk_count)
            SWO_TRY(swo_recording_rebuild(recording, err));
        /* The listener must not hear an event twice. */
        try_survey(recording, survey, !tries);
        if (!recording->cache_damaged)
            return SWO_OK;
        swo_grid_destroy(survey->grid);
        survey->grid = NULL;
    }
    return swo_database_fail(recording->cache, SQLITE_CORRUPT, err);
}
