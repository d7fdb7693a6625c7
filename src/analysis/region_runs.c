#include "analysis/region_runs.h"

#include <math.h>
#include <string.h>

#define CYCCNT_PERIOD 4294967296.0
#define WRAP_LIMIT (UINT64_C(1) << 48) /* of a saved count, so that sums cannot overflow */

/* The last data word. */
#define FLAG_CYCLES 0x001u
#define FLAG_COUNTERS_SHIFT 1
#define FLAG_SIX_COUNTERS 0x03fu
#define FLAG_UNORDERED 0x040u
#define FLAG_UNHEARD 0x080u
#define FLAG_EARLY_M3 0x100u
#define FLAG_OTHER_CORE 0x200u
#define FLAG_BITS 10

static void close_slot(struct swo_region_runs *runs, unsigned slot, bool lost)
{
    runs->lost += lost && runs->slots[slot].begin_word;
    runs->slots[slot].begin_word = 0;
    runs->counting &= ~(1u << slot);
}

/* Timestamps tell how often CYCCNT wrapped. */
static int64_t count_cycles(const struct swo_region_slot *open)
{
    uint32_t cycles = open->data[0] | open->data[1] << 20;
    double beyond = (double)(open->end_cycle - open->begin_cycle) - cycles;
    double wraps = open->timed && beyond > 0 ? fmin(round(beyond / CYCCNT_PERIOD), 1e6) : 0;
    return cycles + (int64_t)(wraps * CYCCNT_PERIOD) - (open->data[1] >> 12);
}

/* Each count may be out by `slack`. */
static struct swo_span span_of(const struct swo_region_runs *runs,
                               const struct swo_region_slot *open, unsigned flags, int64_t slack)
{
    /* A marker that may have overtaken wrap packets may have overtaken an overflow too. */
    bool lossy = open->lossy || (open->later_loss && (flags & FLAG_UNORDERED));
    struct swo_span span = {
        .formula = flags & FLAG_EARLY_M3     ? SWO_FORMULA_EARLY_M3
                   : flags & FLAG_OTHER_CORE ? SWO_FORMULA_UNDOCUMENTED
                                             : SWO_FORMULA_DOCUMENTED,
        .has_cycles = flags & FLAG_CYCLES,
        .cycles_skip_sleep = runs->cycles_skip_sleep,
        .cycles = count_cycles(open),
        .counters = runs->multiplexed ? 0 : flags >> FLAG_COUNTERS_SHIFT & SWO_FIVE_COUNTERS,
        .doubt = flags & FLAG_UNHEARD ? SWO_DOUBT_UNHEARD
                 : lossy              ? SWO_DOUBT_LOST
                                      : SWO_DOUBT_UNORDERED,
    };
    uint64_t amounts =
        open->data[2] | (uint64_t)open->data[3] << 20 | (uint64_t)open->data[4] << 40;
    for (int i = 0; i < SWO_SMALL_COUNTERS; i++, amounts >>= 12) {
        int64_t amount = (int64_t)((amounts & 0xfff) ^ 0x800) - 0x800;
        int64_t count = SWO_SMALL_WRAP * (int64_t)open->wraps[i] + amount;
        span.least[i] = flags & FLAG_UNHEARD ? (int64_t)(amounts & 0xff) : count - slack;
        span.most[i] = span.doubt == SWO_DOUBT_UNORDERED ? count + slack : SWO_NO_CEILING;
    }
    return span;
}

static struct swo_counts solve(const struct swo_region_runs *runs,
                               const struct swo_region_slot *open, unsigned flags)
{
    struct swo_span span = span_of(runs, open, flags, 0);
    struct swo_counts counts = swo_span_solve(&span);
    if (flags & FLAG_UNORDERED) { /* each anchor can be a wrap out */
        struct swo_counts as_heard = counts;
        span = span_of(runs, open, flags, 2 * SWO_SMALL_WRAP);
        counts = swo_span_solve(&span);
        for (unsigned i = 0; i < SWO_COUNTS_FIGURES; i++) {
            struct swo_figure *wide = swo_counts_figure(&counts, i);
            double value = swo_counts_figure(&as_heard, i)->value;
            if (wide->low <= value && value <= wide->high)
                wide->value = value;
        }
    }
    if (open->nested)
        swo_counts_overstate(&counts, SWO_DOUBT_NESTED);
    return counts;
}

static bool complete(const struct swo_region_runs *runs, const struct swo_region_slot *open,
                     struct swo_region_run *run)
{
    uint32_t last = open->data[SWO_MARKER_DATA_WORDS - 1], flags = last & ((1u << FLAG_BITS) - 1);
    if (swo_marker_check(open->check, flags) >> 22 != last >> FLAG_BITS)
        return false;
    *run = (struct swo_region_run){
        .address = swo_marker_payload(open->end_word) << 12 | (open->begin_word & 0xfff),
        .name = open->name,
        .cycle = open->begin_cycle,
        .timed = open->timed,
        .marker_cycles = open->data[1] >> 12,
        .counters_on = (unsigned)__builtin_popcount(flags & FLAG_SIX_COUNTERS),
        .counts = solve(runs, open, flags),
    };
    return true;
}

/* An anchor that comes again replaces the one before. */
static void begin(struct swo_region_runs *runs, unsigned slot, const struct swo_packet *marker)
{
    struct swo_region_slot *open = &runs->slots[slot];
    close_slot(runs, slot, open->begin_word != marker->value || open->end_word);
    *open = (struct swo_region_slot){.begin_word = marker->value,
                                     .begin_cycle = marker->cycle,
                                     .timed = !(marker->flags & SWO_UNTIMED)};
    runs->counting |= 1u << slot;
}

static void add_to_name(struct swo_region_slot *open, uint32_t word)
{
    for (int shift = 0; shift < 16 && open->name_size < SWO_REGION_NAME_LIMIT; shift += 8)
        open->name[open->name_size++] = (char)(word >> shift);
}

bool swo_region_runs_marker(struct swo_region_runs *runs, const struct swo_packet *marker,
                            struct swo_region_run *run)
{
    const uint32_t word = marker->value;
    const unsigned slot = swo_marker_slot(word);
    struct swo_region_slot *open = &runs->slots[slot];
    for (unsigned rest = runs->counting & ~(1u << slot); rest; rest &= rest - 1)
        runs->slots[__builtin_ctz(rest)].nested |= !runs->slots[__builtin_ctz(rest)].end_word;
    if (swo_marker_type(word) == SWO_MARKER_BEGIN) {
        begin(runs, slot, marker);
        return false;
    }
    if (!open->begin_word)
        return false;
    if (swo_marker_type(word) == SWO_MARKER_END) {
        open->end_word = word;
        open->end_cycle = marker->cycle;
        open->check = swo_marker_check(swo_marker_check(0, open->begin_word), word);
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
            open->wraps[i] += open->later_wraps[i];
        memset(open->later_wraps, 0, sizeof open->later_wraps);
        open->lossy |= open->later_loss;
        open->later_loss = false;
        return false;
    }
    runs->counting &= ~(1u << slot);
    if (swo_marker_type(word) == SWO_MARKER_NAME)
        add_to_name(open, word);
    else
        open->data[open->data_count++] = swo_marker_payload(word);
    if (open->data_count < SWO_MARKER_DATA_WORDS) {
        open->check = swo_marker_check(open->check, word);
        return false;
    }
    bool whole = open->end_word && complete(runs, open, run);
    close_slot(runs, slot, !whole);
    return whole;
}

void swo_region_runs_wrap(struct swo_region_runs *runs, unsigned counters)
{
    for (unsigned rest = runs->counting; rest; rest &= rest - 1)
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++)
            runs->slots[__builtin_ctz(rest)].later_wraps[i] += counters >> i & 1;
}

void swo_region_runs_loss(struct swo_region_runs *runs, const struct swo_packet *loss)
{
    bool fatal = loss->kind == SWO_BREAK;
    for (unsigned slot = 0; slot < SWO_MARKER_SLOTS; slot++) {
        runs->slots[slot].later_loss = true;
        if (fatal)
            close_slot(runs, slot, true);
    }
}

void swo_region_runs_save(const struct swo_region_runs *runs, struct swo_buffer *out)
{
    swo_put_number(out, runs->counting);
    for (const struct swo_region_slot *open = runs->slots; open < runs->slots + SWO_MARKER_SLOTS;
         open++) {
        swo_put_number(out, open->begin_word);
        if (!open->begin_word)
            continue;
        swo_put_number(out, open->end_word);
        swo_put_number(out, open->check);
        swo_put_number(out, open->begin_cycle);
        swo_put_number(out, open->end_cycle);
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
            swo_put_number(out, open->wraps[i]);
            swo_put_number(out, open->later_wraps[i]);
        }
        swo_put_number(out, open->lossy);
        swo_put_number(out, open->later_loss);
        swo_put_number(out, open->nested);
        swo_put_number(out, open->timed);
        swo_put_number(out, open->data_count);
        for (unsigned i = 0; i < open->data_count; i++)
            swo_put_number(out, open->data[i]);
        swo_put_bytes(out, open->name, open->name_size);
    }
}

void swo_region_runs_load(struct swo_region_runs *runs, struct swo_fields *in)
{
    runs->counting = (unsigned)swo_get_at_most(in, (1u << SWO_MARKER_SLOTS) - 1);
    for (struct swo_region_slot *open = runs->slots; open < runs->slots + SWO_MARKER_SLOTS;
         open++) {
        *open = (struct swo_region_slot){.begin_word = (uint32_t)swo_get_number(in)};
        if (!open->begin_word)
            continue;
        open->end_word = (uint32_t)swo_get_number(in);
        open->check = (uint32_t)swo_get_number(in);
        open->begin_cycle = swo_get_number(in);
        open->end_cycle = swo_get_number(in);
        for (int i = 0; i < SWO_SMALL_COUNTERS; i++) {
            open->wraps[i] = swo_get_at_most(in, WRAP_LIMIT);
            open->later_wraps[i] = swo_get_at_most(in, WRAP_LIMIT);
        }
        open->lossy = swo_get_number(in);
        open->later_loss = swo_get_number(in);
        open->nested = swo_get_number(in);
        open->timed = swo_get_number(in);
        open->data_count = (unsigned)swo_get_at_most(in, SWO_MARKER_DATA_WORDS - 1);
        for (unsigned i = 0; i < open->data_count; i++)
            open->data[i] = swo_marker_payload((uint32_t)swo_get_number(in));
        struct swo_fields name = swo_get_bytes(in, SWO_REGION_NAME_LIMIT);
        for (open->name_size = 0; open->name_size < name.left; open->name_size++)
            open->name[open->name_size] = (char)name.at[open->name_size];
    }
}
