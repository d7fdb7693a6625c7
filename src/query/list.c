#include "query/list.h"

#include "base/alloc.h"

struct swo_cell swo_float_cell(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    char text[32];
    for (int digits = 6; digits <= 9; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtof(text, NULL) == number)
            break;
    }
    return swo_real_cell(strtod(text, NULL));
}

struct swo_lister swo_lister_begin(struct swo_recording *recording, const struct swo_query *query,
                                   const struct swo_rows *rows, const char *const *columns)
{
    size_t count = 0;
    while (columns[count])
        count++;
    rows->begin(rows->context, columns, count);
    return (struct swo_lister){recording, query, rows, false};
}

bool swo_lister_wants(const struct swo_lister *lister, uint64_t cycle, uint64_t position)
{
    const struct swo_query *query = lister->query;
    return !lister->stopped && cycle >= query->window.from && cycle < query->window.to &&
           position >= query->from_position && position < query->to_position;
}

bool swo_lister_is_past(const struct swo_lister *lister, const struct swo_batch *batch)
{
    return lister->stopped || batch->packets[batch->count - 1].cycle >= lister->query->window.to ||
           (batch->sequence + batch->count) * SWO_POSITIONS_PER_PACKET >=
               lister->query->to_position;
}

void swo_lister_emit(struct swo_lister *lister, const struct swo_cell *cells)
{
    if (!lister->stopped)
        lister->stopped = !lister->rows->row(lister->rows->context, cells);
}

struct swo_cell swo_cycle_cell(const struct swo_packet *packet)
{
    return packet->flags & SWO_UNTIMED ? SWO_NO_CELL : swo_integer_cell((int64_t)packet->cycle);
}

struct swo_cell swo_seconds_cell(const struct swo_lister *lister, const struct swo_packet *packet)
{
    return packet->flags & SWO_UNTIMED
               ? SWO_NO_CELL
               : swo_real_cell(swo_recording_seconds(lister->recording, packet->cycle));
}

struct swo_replay swo_lister_replay(const struct swo_lister *lister, unsigned groups)
{
    return (struct swo_replay){
        .window = lister->query->window,
        .from_sequence = lister->query->from_position / SWO_POSITIONS_PER_PACKET,
        .groups = groups,
    };
}

struct packet_walk {
    struct swo_lister *lister;
    swo_packet_fn *take;
    void *context;
};

static bool walk_batch(void *context, const struct swo_batch *batch)
{
    struct packet_walk *walk = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        uint64_t position = (batch->sequence + i) * SWO_POSITIONS_PER_PACKET;
        if (swo_lister_wants(walk->lister, packet->cycle, position))
            walk->take(walk->context, packet, batch->offset + packet->offset, position);
    }
    return !swo_lister_is_past(walk->lister, batch);
}

enum swo_status swo_lister_walk(struct swo_lister *lister, unsigned groups, swo_packet_fn *take,
                                void *context, struct swo_error *err)
{
    struct packet_walk walk = {lister, take, context};
    struct swo_replay replay = swo_lister_replay(lister, groups);
    replay.visit = walk_batch;
    replay.context = &walk;
    return swo_recording_replay(lister->recording, &replay, err);
}

/* Passes on `left` rows after dropping `skip`, and counts all that it is offered. */
struct limiter {
    const struct swo_rows *rows; /* NULL only counts */
    uint64_t skip, left, offered;
    bool more;
};

static void begin_limited(void *context, const char *const *columns, size_t count)
{
    const struct swo_rows *rows = ((struct limiter *)context)->rows;
    if (rows)
        rows->begin(rows->context, columns, count);
}

static bool take_limited(void *context, const struct swo_cell *cells)
{
    struct limiter *limiter = context;
    if (limiter->offered++ < limiter->skip || !limiter->rows)
        return true;
    limiter->more = !limiter->left--;
    return !limiter->more && limiter->rows->row(limiter->rows->context, cells);
}

/* Moves the start of the range back, twice as far each time, until it holds more than `limit` rows.
 * Gives the number of rows in it. */
static enum swo_status find_tail(const struct swo_list *list, struct swo_recording *recording,
                                 struct swo_query *query, uint64_t *count, struct swo_error *err)
{
    uint64_t first = query->from_position;
    uint64_t end = swo_recording_status(recording)->sequence * SWO_POSITIONS_PER_PACKET;
    struct swo_query step = *query;
    step.from_position = SWO_MAX(SWO_MIN(query->to_position, end), first);
    struct limiter counter = {0};
    for (uint64_t span = 1 << 16; counter.offered <= query->limit; span *= 2) {
        /* Only packets can be counted back from; an SQL result is one step. */
        step.from_position -=
            list->columns ? SWO_MIN(span, step.from_position - first) : step.from_position - first;
        SWO_TRY(list->run(recording, &step,
                          &(struct swo_rows){begin_limited, take_limited, &counter}, err));
        step.to_position = step.from_position;
        if (step.from_position == first)
            break;
    }
    query->from_position = step.from_position;
    *count = counter.offered;
    return SWO_OK;
}

#define ROWS_AROUND 10

/* Starts the range half of the rows before the moment. */
static enum swo_status centre(const struct swo_list *list, struct swo_recording *recording,
                              struct swo_query *range, struct limiter *limiter,
                              struct swo_error *err)
{
    uint64_t rows = range->limit == UINT64_MAX ? ROWS_AROUND : range->limit, count = 0;
    struct swo_query before = *range;
    before.window.to = SWO_MAX(SWO_MIN(range->around, range->window.to), range->window.from);
    before.limit = rows / 2;
    SWO_TRY(find_tail(list, recording, &before, &count, err));
    range->from_position = before.from_position;
    limiter->skip = count - SWO_MIN(count, before.limit);
    limiter->left = count - limiter->skip + (rows - before.limit);
    return SWO_OK;
}

enum swo_status swo_list_run(const struct swo_list *list, struct swo_recording *recording,
                             const struct swo_query *query, const struct swo_rows *rows, bool *more,
                             struct swo_error *err)
{
    struct swo_query range = *query;
    struct limiter limiter = {.rows = rows, .left = query->limit};
    if (query->around != UINT64_MAX && list->columns) {
        SWO_TRY(centre(list, recording, &range, &limiter, err));
    } else if (query->tail && query->limit != UINT64_MAX) {
        uint64_t count = 0;
        SWO_TRY(find_tail(list, recording, &range, &count, err));
        limiter.skip = count - SWO_MIN(count, query->limit);
    }
    SWO_TRY(list->run(recording, &range, &(struct swo_rows){begin_limited, take_limited, &limiter},
                      err));
    if (more)
        *more = limiter.more || limiter.skip;
    return SWO_OK;
}
