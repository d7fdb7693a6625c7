/* Bursts are read at the current bit time until one fails. Then every bit time that the next
 * pulses allow is tried, and the one that reads furthest wins. A slower rate can pass for a few
 * bytes at the old one, so the latest bursts are held back, to be read again after a change. */
#include "import/receiver.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

#define WINDOW 32768
#define TRIAL_EDGES 256 /* a trial that gets this far has won */
#define TRIAL_STARTS 6  /* the first edge after a fault need not start a burst */
#define LOOKAHEAD (TRIAL_EDGES + SWO_BURST_EDGE_LIMIT + 2 * TRIAL_STARTS + 1)
#define HELD_LIMIT 64
#define SHORTEST_RUN 12 /* bursts */
#define TRIAL_STEP 1.02
#define SAME_RATE 0.035
#define OUTPUT_BLOCK 16384

struct held {
    size_t first; /* edge */
    struct swo_burst burst;
};

struct swo_edge_decoder {
    const struct swo_coding *coding;
    struct swo_sink sink;
    bool starts_active;
    double edges[WINDOW]; /* those with an even index leave the idle level */
    size_t count, next;
    double end;

    double bit;             /* 0 until found */
    struct swo_bit_fit fit; /* of the current part */
    size_t searched_to;
    struct held held[HELD_LIMIT];
    size_t held_count;
    uint64_t skipped; /* edges, between the last burst passed on and the first held */

    const struct swo_unseen_span *unseen; /* those that have not been passed */
    size_t unseen_count;
    struct swo_arrivals arrivals;

    struct swo_buffer output;
    bool in_gap; /* a loss has been sent since the last byte */
    uint64_t offset;
    struct swo_rate_part part;
    struct swo_reception reception;
};

/* How far one bit time reads from one edge. */
struct trial {
    size_t first, edges;
    double bit, misfit;
    bool coprime; /* or a multiple of the bit time would do as well */
};

static bool read_burst(const struct swo_edge_decoder *receiver, size_t first, double bit,
                       struct swo_burst *burst)
{
    return first < receiver->count &&
           receiver->coding->read(receiver->edges + first, receiver->count - first, receiver->end,
                                  bit, burst);
}

/* The result has the bit time that fits its edges best. */
static struct trial run_trial(const struct swo_edge_decoder *receiver, size_t first, double bit)
{
    struct trial trial = {.first = first, .bit = bit};
    struct swo_bit_fit fit = {0};
    struct swo_burst burst;
    while (trial.edges < TRIAL_EDGES && read_burst(receiver, first + trial.edges, bit, &burst)) {
        trial.edges += burst.edges;
        trial.misfit += burst.misfit;
        trial.coprime |= burst.stride == 1;
        fit.bits_squared += burst.fit.bits_squared;
        fit.bits_by_seconds += burst.fit.bits_by_seconds;
    }
    if (trial.edges) {
        trial.bit = fit.bits_by_seconds / fit.bits_squared;
        trial.misfit = sqrt(trial.misfit / trial.edges);
    }
    return trial;
}

/* Among so many trials, noise passes a short one unless it must fit closely. A capture too short
 * to offer more is taken as it is. */
static bool is_convincing(const struct swo_edge_decoder *receiver, const struct trial *trial)
{
    bool is_all =
        !receiver->bit && !receiver->skipped && !trial->first && trial->edges == receiver->count;
    return trial->coprime && trial->misfit < 0.2 &&
           (trial->edges >= 96 || (trial->edges >= 48 && trial->misfit < 0.15) ||
            (trial->edges >= 16 && trial->misfit < 0.05) || is_all);
}

static bool is_better(const struct trial *a, const struct trial *b)
{
    size_t reach_a = SWO_MIN(a->edges, TRIAL_EDGES), reach_b = SWO_MIN(b->edges, TRIAL_EDGES);
    if (reach_a != reach_b)
        return reach_a > reach_b;
    return a->first == b->first && a->misfit < b->misfit;
}

/* The best convincing trial from the next few edges; `edges` is 0 if there is none. */
static struct trial search(const struct swo_edge_decoder *receiver)
{
    struct trial best = {0};
    const struct swo_coding *coding = receiver->coding;
    size_t stop = SWO_MIN(receiver->next + 2 * TRIAL_STARTS, receiver->count - 1);
    int steps = (int)(log(coding->longest_bit / coding->shortest_bit) / log(TRIAL_STEP));
    for (size_t first = receiver->next; first < stop && best.edges < TRIAL_EDGES; first += 2) {
        double bit = (receiver->edges[first + 1] - receiver->edges[first]) * coding->shortest_bit;
        for (int step = 0; step <= steps && bit > 0; step++, bit *= TRIAL_STEP) {
            struct trial trial = run_trial(receiver, first, bit);
            if (!trial.coprime || (trial.edges < 8 && trial.edges < receiver->count))
                continue;
            trial = run_trial(receiver, first, trial.bit);
            if (is_convincing(receiver, &trial) && is_better(&trial, &best))
                best = trial;
        }
    }
    return best;
}

/* How far the current bit time reads from any of the next few edges. */
static size_t current_reach(const struct swo_edge_decoder *receiver)
{
    size_t reach = 0;
    for (size_t i = 1; receiver->bit && i < TRIAL_STARTS && reach < TRIAL_EDGES; i++) {
        struct trial trial = run_trial(receiver, receiver->next + 2 * i, receiver->bit);
        reach = trial.coprime ? SWO_MAX(reach, trial.edges) : reach;
    }
    return reach;
}

static enum swo_status flush(struct swo_edge_decoder *receiver, struct swo_error *err)
{
    struct swo_buffer *output = &receiver->output;
    if (output->size)
        SWO_TRY(receiver->sink.bytes(receiver->sink.context, output->data, output->size, err));
    swo_buffer_clear(output);
    return SWO_OK;
}

static enum swo_status send_sideband(void *context, const struct swo_sideband *sideband,
                                     struct swo_error *err)
{
    struct swo_edge_decoder *receiver = context;
    SWO_TRY(flush(receiver, err));
    return receiver->sink.sideband(receiver->sink.context, sideband, err);
}

static enum swo_status send_loss(struct swo_edge_decoder *receiver, struct swo_error *err)
{
    if (receiver->in_gap)
        return SWO_OK;
    receiver->in_gap = true;
    receiver->reception.gaps++;
    return send_sideband(
        receiver, &(struct swo_sideband){.kind = SWO_SIDEBAND_LOSS, .cycles = SWO_NO_CYCLES}, err);
}

/* Accounts for skipped edges. At an end of the capture, a burst's worth may be merely cut off. */
static enum swo_status close_gap(struct swo_edge_decoder *receiver, bool at_an_end,
                                 struct swo_error *err)
{
    uint64_t excused = receiver->coding == &swo_nrz ? 4 * TRIAL_STARTS : SWO_BURST_EDGE_LIMIT / 2;
    bool lost = receiver->skipped > (at_an_end ? excused : 0);
    receiver->skipped = 0;
    return lost ? send_loss(receiver, err) : SWO_OK;
}

/* Reports the unseen spans up to a burst's end, and says whether the analyser saw all of it. */
static enum swo_status pass_unseen_spans(struct swo_edge_decoder *receiver, const struct held *held,
                                         bool *seen, struct swo_error *err)
{
    double start = receiver->edges[held->first];
    double end = start + receiver->bit * (8 * held->burst.size + 1);
    *seen = true;
    for (; receiver->unseen_count && receiver->unseen->from < end;
         receiver->unseen++, receiver->unseen_count--) {
        if (receiver->offset && isfinite(receiver->unseen->to))
            SWO_TRY(send_loss(receiver, err));
        if (receiver->unseen->to >= start) {
            *seen = false;
            break;
        }
    }
    return SWO_OK;
}

/* Passes on the oldest `count` of the held bursts. */
static enum swo_status release(struct swo_edge_decoder *receiver, size_t count,
                               struct swo_error *err)
{
    const struct swo_sink in_order = {NULL, send_sideband, receiver};
    if (count)
        SWO_TRY(close_gap(receiver, !receiver->offset, err));
    for (size_t i = 0; i < count; i++) {
        const struct swo_burst *burst = &receiver->held[i].burst;
        double start = receiver->edges[receiver->held[i].first];
        bool seen = true;
        SWO_TRY(pass_unseen_spans(receiver, &receiver->held[i], &seen, err));
        if (!seen)
            continue;
        SWO_TRY(swo_arrivals_byte(&receiver->arrivals, start, &in_order, err));
        if (!receiver->part.bytes)
            receiver->part = (struct swo_rate_part){.seconds = start, .offset = receiver->offset};
        receiver->in_gap = false;
        swo_buffer_append(&receiver->output, burst->bytes, burst->size);
        receiver->part.bytes += burst->size;
        receiver->offset += burst->size;
        receiver->fit.bits_squared += burst->fit.bits_squared;
        receiver->fit.bits_by_seconds += burst->fit.bits_by_seconds;
    }
    if (count && receiver->part.bytes >= HELD_LIMIT)
        receiver->bit = receiver->fit.bits_by_seconds / receiver->fit.bits_squared;
    receiver->held_count -= count;
    memmove(receiver->held, receiver->held + count, receiver->held_count * sizeof *receiver->held);
    return receiver->output.size >= OUTPUT_BLOCK ? flush(receiver, err) : SWO_OK;
}

/* At a fault: passes on all that is held, unless it is so short a run between two faults that it
 * may be noise which happened to frame. */
static enum swo_status settle(struct swo_edge_decoder *receiver, struct swo_error *err)
{
    while (receiver->skipped && receiver->held_count && receiver->held_count < SHORTEST_RUN)
        receiver->skipped += receiver->held[--receiver->held_count].burst.edges;
    return release(receiver, receiver->held_count, err);
}

static void end_part(struct swo_edge_decoder *receiver)
{
    struct swo_reception *reception = &receiver->reception;
    if (receiver->part.bytes && reception->part_count < SWO_RATE_PART_LIMIT) {
        receiver->part.hz = receiver->fit.bits_squared / receiver->fit.bits_by_seconds;
        reception->parts[reception->part_count++] = receiver->part;
    }
    receiver->part = (struct swo_rate_part){0};
    receiver->fit = (struct swo_bit_fit){0};
}

static double idle_before(const struct swo_edge_decoder *receiver, size_t first)
{
    return first ? receiver->edges[first] - receiver->edges[first - 1] : 0;
}

/* Of the edges from which the new rate reads on without a fault, the change most likely came at
 * the one with the longest pause before it. */
static size_t find_change(const struct swo_edge_decoder *receiver, const struct trial *trial)
{
    size_t change = trial->first;
    for (size_t first = trial->first; first >= 2;) {
        first -= 2;
        bool is_held = receiver->held_count && first >= receiver->held->first;
        if (!is_held && first < receiver->next)
            break;
        size_t at = first;
        for (struct swo_burst burst;
             at < trial->first && read_burst(receiver, at, trial->bit, &burst) &&
             burst.misfit <= burst.edges * pow(3 * trial->misfit + 0.03, 2);)
            at += burst.edges;
        if (at >= trial->first && idle_before(receiver, first) > idle_before(receiver, change))
            change = first;
    }
    return change;
}

static enum swo_status change_rate(struct swo_edge_decoder *receiver, const struct trial *trial,
                                   struct swo_error *err)
{
    size_t change = receiver->bit ? find_change(receiver, trial) : trial->first;
    size_t resume = receiver->next;
    while (receiver->held_count && resume > change)
        resume = receiver->held[--receiver->held_count].first;
    SWO_TRY(settle(receiver, err));
    receiver->skipped += change - SWO_MIN(resume, change);
    if (receiver->part.bytes) {
        SWO_TRY(close_gap(receiver, false, err));
        struct swo_sideband sideband = {
            .kind = SWO_SIDEBAND_BREAK, .id = SWO_BREAK_RATE_CHANGE, .cycles = SWO_NO_CYCLES};
        SWO_TRY(send_sideband(receiver, &sideband, err));
    }
    end_part(receiver);
    receiver->bit = trial->bit;
    receiver->next = change;
    return SWO_OK;
}

/* The next edge starts no burst: finds another rate, or skips the edge. */
static enum swo_status recover(struct swo_edge_decoder *receiver, struct swo_error *err)
{
    if (receiver->next >= receiver->searched_to) {
        receiver->searched_to = receiver->next + 2 * TRIAL_STARTS;
        size_t reach = current_reach(receiver);
        struct trial best = reach < TRIAL_EDGES ? search(receiver) : (struct trial){0};
        bool differs = fabs(best.bit - receiver->bit) > SAME_RATE * best.bit;
        if (differs && best.edges > 2 * reach)
            return change_rate(receiver, &best, err);
    }
    SWO_TRY(settle(receiver, err));
    receiver->skipped += 2;
    receiver->next += 2;
    return SWO_OK;
}

static enum swo_status advance(struct swo_edge_decoder *receiver, size_t stop,
                               struct swo_error *err)
{
    while (receiver->next < stop) {
        if (receiver->held_count == HELD_LIMIT)
            SWO_TRY(release(receiver, HELD_LIMIT / 2, err));
        struct held *held = &receiver->held[receiver->held_count];
        if (!receiver->bit || !read_burst(receiver, receiver->next, receiver->bit, &held->burst)) {
            SWO_TRY(recover(receiver, err));
            continue;
        }
        held->first = receiver->next;
        receiver->held_count++;
        receiver->next += held->burst.edges;
    }
    return SWO_OK;
}

/* Drops the edges that are done with, but for the pulse before the first that is not. */
static void slide(struct swo_edge_decoder *receiver)
{
    size_t done = (receiver->held_count ? receiver->held->first : receiver->next) - 2;
    receiver->count -= done;
    receiver->next -= done;
    receiver->searched_to -= SWO_MIN(receiver->searched_to, done);
    memmove(receiver->edges, receiver->edges + done, receiver->count * sizeof *receiver->edges);
    for (size_t i = 0; i < receiver->held_count; i++)
        receiver->held[i].first -= done;
}

struct swo_edge_decoder *swo_edge_decoder_create(const struct swo_coding *coding, bool starts_high,
                                                 struct swo_sink sink)
{
    struct swo_edge_decoder *receiver = swo_alloc(1, sizeof *receiver);
    receiver->coding = coding;
    receiver->sink = sink;
    receiver->starts_active = starts_high != coding->idles_high;
    receiver->end = INFINITY;
    return receiver;
}

void swo_edge_decoder_set_unseen(struct swo_edge_decoder *receiver,
                                 const struct swo_unseen_span *spans, size_t count)
{
    receiver->unseen = spans;
    receiver->unseen_count = count;
}

void swo_edge_decoder_keep_time(struct swo_edge_decoder *receiver, struct swo_arrivals arrivals)
{
    receiver->arrivals = arrivals;
}

enum swo_status swo_edge_decoder_edge(struct swo_edge_decoder *receiver, double seconds,
                                      struct swo_error *err)
{
    if (receiver->starts_active) {
        receiver->starts_active = false;
        return SWO_OK;
    }
    receiver->edges[receiver->count++] = seconds;
    if (receiver->count == WINDOW) {
        SWO_TRY(advance(receiver, WINDOW - LOOKAHEAD, err));
        slide(receiver);
    }
    return SWO_OK;
}

enum swo_status swo_edge_decoder_finish(struct swo_edge_decoder *receiver, double end,
                                        struct swo_reception *reception, struct swo_error *err)
{
    receiver->end = end;
    SWO_TRY(advance(receiver, receiver->count, err));
    SWO_TRY(release(receiver, receiver->held_count, err));
    SWO_TRY(close_gap(receiver, true, err));
    /* A span after the last byte may have hidden more. */
    if (receiver->offset && receiver->unseen_count && isfinite(receiver->unseen->to))
        SWO_TRY(send_loss(receiver, err));
    const struct swo_unseen_span *last =
        receiver->unseen_count ? &receiver->unseen[receiver->unseen_count - 1] : NULL;
    double seen_until = last && isinf(last->to) ? last->from : isinf(end) ? NAN : end;
    SWO_TRY(swo_arrivals_end(&receiver->arrivals, seen_until,
                             &(struct swo_sink){NULL, send_sideband, receiver}, err));
    end_part(receiver);
    *reception = receiver->reception;
    return flush(receiver, err);
}

void swo_edge_decoder_destroy(struct swo_edge_decoder *receiver)
{
    if (receiver)
        swo_buffer_free(&receiver->output);
    free(receiver);
}
