#include "timeline/sieve.h"

#include <math.h>

#include "base/alloc.h"

enum {
    /* Noise makes a run this long about once in a megabyte, and then repeats few headers. */
    TRUSTED_RUN = 48,
    /* The most that is trimmed from a run's edge, and so the most held back for what follows. */
    EDGE = 32,
    /* After this many packets, a header that is still new is a sign of noise. */
    EXPERIENCED = 200,
    LEARNING_LIMIT = 4096,
    /* Fewer invalid packets than this, close together, are faults in a stream and not noise. */
    NOISY_FAULTS = 3,
    /* Bits of evidence that keep a short run between two invalid packets. */
    CONVINCING_BITS = 24,
    /* And a short run at an end of the stream: one letter of text. */
    PLAUSIBLE_BITS = 3,
    /* More than an M3's or M4's 21-bit counter can send. */
    ODD_TIMESTAMP = 1 << 21,
};

/* Valid packets between two of: an invalid packet, a sync, the ends of the input. */
struct run {
    size_t from, to;
    bool noise_before, noise_after;
};

struct judge {
    const struct swo_sieve *sieve;
    const uint8_t *bytes;
    struct swo_packet *packets;
    size_t count, used;
    int familiar_bits;
};

static bool is_familiar(const struct swo_sieve *sieve, uint8_t header)
{
    return (sieve->familiar[header / 64] >> (header % 64)) & 1;
}

static void learn(struct swo_sieve *sieve, const uint8_t *bytes, const struct swo_packet *packets,
                  size_t from, size_t to)
{
    /* Once experienced, a sample of each run keeps up with a stream that changes. */
    if (sieve->learned >= LEARNING_LIMIT)
        to = SWO_MIN(to, from + EDGE);
    for (size_t i = from; i < to; i++) {
        uint8_t header = bytes[packets[i].offset];
        sieve->familiar[header / 64] |= 1ull << (header % 64);
        if (header == 0x17)
            sieve->code_regions |= 1ull << (packets[i].value >> 26);
        if (packets[i].kind == SWO_LOCAL_TIMESTAMP)
            sieve->longest_stamp = SWO_MAX(sieve->longest_stamp, packets[i].value);
        sieve->learned += sieve->learned < LEARNING_LIMIT;
    }
}

static bool bounds_run(const struct swo_packet *packet)
{
    return packet->kind == SWO_UNDECODED || packet->kind == SWO_SYNC;
}

static struct run run_at(const struct judge *judge, size_t from)
{
    struct run run = {from, from, judge->sieve->after_noise, false};
    if (from)
        run.noise_before = judge->packets[from - 1].kind == SWO_UNDECODED;
    while (run.to < judge->count && !bounds_run(&judge->packets[run.to]))
        run.to++;
    run.noise_after = run.to < judge->count && judge->packets[run.to].kind == SWO_UNDECODED;
    return run;
}

static bool is_trusted(const struct judge *judge, struct run run)
{
    size_t length = run.to - run.from, repeats = 0;
    if (length < TRUSTED_RUN || length >= 2 * (size_t)TRUSTED_RUN)
        return length >= TRUSTED_RUN;
    bool seen[256] = {false};
    for (size_t i = run.from; i < run.to; i++) {
        uint8_t header = judge->bytes[judge->packets[i].offset];
        repeats += seen[header];
        seen[header] = true;
    }
    return 2 * repeats >= length;
}

static void learn_from_runs(struct swo_sieve *sieve, const struct judge *judge)
{
    for (size_t from = 0; from < judge->count;) {
        struct run run = run_at(judge, from);
        /* Packets near noise may be part of it, and teach nothing. */
        size_t margin = SWO_MIN(EDGE, (run.to - run.from) / 3);
        size_t head = run.noise_before ? margin : 0;
        size_t tail = run.noise_after || run.to == judge->count ? margin : 0;
        if (is_trusted(judge, run) || (!run.noise_before && !run.noise_after))
            learn(sieve, judge->bytes, judge->packets, run.from + head, run.to - tail);
        from = run.to + 1;
    }
}

/* Roughly log2 of how much likelier the packet is in this stream than in noise. */
static int evidence(const struct judge *judge, size_t i)
{
    const struct swo_packet *packet = &judge->packets[i];
    uint8_t header = judge->bytes[packet->offset];
    const struct swo_sieve *sieve = judge->sieve;
    bool experienced = sieve->learned >= EXPERIENCED, familiar = is_familiar(sieve, header);
    uint32_t odd_stamp = experienced ? 2 * sieve->longest_stamp + 128 : ODD_TIMESTAMP;
    if (packet->kind == SWO_LOCAL_TIMESTAMP && packet->value >= odd_stamp)
        return -6;
    if (familiar && header == 0x17 && !(sieve->code_regions >> (packet->value >> 26) & 1))
        return -6;
    if (familiar)
        return judge->familiar_bits;
    bool text = header == 0x01 && (packet->value == '\n' || (packet->value - ' ') < 0x5f);
    if (text || header == 0x0e || header == 0x15 || header == 0x05)
        return 3; /* their payloads could have been invalid, and were not */
    if (header == 0x17 && packet->value % 2 == 0)
        return 1;
    bool dates_previous = packet->kind == SWO_LOCAL_TIMESTAMP && header <= 0xc0;
    return experienced ? -6 : dates_previous ? 0 : -2;
}

/* How many packets to drop from one end of a run: as many as leaves the most evidence. */
static size_t trim(const struct judge *judge, size_t first, ptrdiff_t step, size_t length)
{
    size_t best = 0;
    int sum = 0, least = 0;
    for (size_t taken = 0; taken < SWO_MIN(length, EDGE); taken++) {
        size_t i = first + (size_t)((ptrdiff_t)taken * step);
        /* A timestamp straight after noise dates nothing that we have. */
        bool orphan = step > 0 && taken == best && judge->packets[i].kind == SWO_LOCAL_TIMESTAMP;
        sum += orphan ? -1 : evidence(judge, i);
        if (sum < least) {
            least = sum;
            best = taken + 1;
        }
    }
    return best;
}

static int run_evidence(const struct judge *judge, struct run run)
{
    int sum = 0;
    for (size_t i = run.from; i < run.to; i++)
        sum += evidence(judge, i);
    return sum;
}

/* Invalid packets within a trusted run's length of `from`, with no sync between. */
static size_t faults_near(const struct judge *judge, ptrdiff_t from, ptrdiff_t step)
{
    size_t faults = 0;
    for (ptrdiff_t i = from; i != from + step * TRUSTED_RUN && faults < NOISY_FAULTS; i += step) {
        if (i < 0)
            return faults + (judge->sieve->after_noise ? NOISY_FAULTS : 0);
        if ((size_t)i >= judge->count || judge->packets[i].kind == SWO_SYNC)
            break;
        faults += judge->packets[i].kind == SWO_UNDECODED;
    }
    return faults;
}

/* The part of a run that is kept. `unproven`: it needs evidence unless it is long. */
static struct run judge_run(const struct judge *judge, struct run run, bool unproven)
{
    bool trusted = is_trusted(judge, run);
    bool at_an_end = (run.noise_after && !run.from && !judge->sieve->learned) ||
                     (run.noise_before && run.to == judge->count);
    bool noisy = faults_near(judge, (ptrdiff_t)run.from - 1, -1) +
                     faults_near(judge, (ptrdiff_t)run.to, 1) >=
                 NOISY_FAULTS;
    /* In a young stream, a bad byte or two say nothing against the packets around them. */
    if (!noisy && judge->sieve->learned < EXPERIENCED)
        return run;
    if (run.noise_before)
        run.from += trim(judge, run.from, 1, run.to - run.from);
    if (run.noise_after)
        run.to -= trim(judge, run.to - 1, -1, run.to - run.from);
    if (noisy && !trusted && (unproven || at_an_end) &&
        run_evidence(judge, run) < (unproven ? CONVINCING_BITS : PLAUSIBLE_BITS))
        run.to = run.from;
    return run;
}

static int familiar_bits(const struct swo_sieve *sieve)
{
    int headers = 0;
    for (size_t i = 0; i < SWO_COUNT(sieve->familiar); i++)
        headers += __builtin_popcountll(sieve->familiar[i]);
    return (int)fmin(4, fmax(1, log2(256.0 / (headers + 1))));
}

/* Leaves out invalid packets so near the end that what follows may yet show them to be noise. */
static void defer_last_faults(struct judge *judge, struct swo_itm_result *decoded)
{
    size_t first = judge->count;
    for (size_t i = first; i > 0 && i + TRUSTED_RUN > first; i--)
        first = judge->packets[i - 1].kind == SWO_UNDECODED ? i - 1 : first;
    if (first == judge->count ||
        faults_near(judge, (ptrdiff_t)judge->count - 1, -1) >= NOISY_FAULTS ||
        judge->count - first > NOISY_FAULTS * TRUSTED_RUN)
        return;
    for (size_t i = first; i < judge->count; i++)
        decoded->invalid -= judge->packets[i].kind == SWO_UNDECODED;
    judge->used = judge->packets[first].offset;
    judge->count = first;
}

static size_t offset_of(const struct judge *judge, size_t i)
{
    return i < judge->count ? judge->packets[i].offset : judge->used;
}

/* Marks packets as noise, leaving the bounds of runs as they are. */
static void condemn(const struct judge *judge, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        judge->packets[i].flags = UINT8_MAX;
}

/* Returns how many packets are decided. */
static size_t judge_runs(const struct judge *judge, enum swo_push push, bool *after_noise)
{
    for (size_t from = 0;;) {
        struct run run = run_at(judge, from);
        bool last = run.to == judge->count, open = last && push < SWO_PUSH_IDLE;
        struct run kept = judge_run(judge, run, run.noise_before && (run.noise_after || open));
        size_t wanted = push == SWO_PUSH_NONE ? TRUSTED_RUN + 2 * EDGE : 0;
        *after_noise =
            run.noise_before && (kept.from == kept.to || (open && run.to - from < wanted));
        if (open && *after_noise)
            return from;
        condemn(judge, run.from, kept.from);
        condemn(judge, kept.to, run.to);
        if (last)
            return push == SWO_PUSH_NONE ? run.to - SWO_MIN(EDGE, run.to - kept.from) : run.to;
        from = run.to + 1;
    }
}

static struct swo_sifted join_noise(const struct judge *judge, size_t decided)
{
    struct swo_sifted sifted = {.end = offset_of(judge, decided)};
    struct swo_packet *packets = judge->packets;
    for (size_t i = 0; i < decided; i++) {
        if (packets[i].kind != SWO_UNDECODED && packets[i].flags != UINT8_MAX) {
            packets[sifted.decided++] = packets[i];
            continue;
        }
        uint32_t offset = packets[i].offset, length = (uint32_t)offset_of(judge, i + 1) - offset;
        if (!sifted.decided || sifted.settled != sifted.decided)
            packets[sifted.decided++] =
                (struct swo_packet){.kind = SWO_UNDECODED, .offset = offset};
        packets[sifted.decided - 1].value += length;
        sifted.settled = sifted.decided;
    }
    return sifted;
}

struct swo_sifted swo_sieve_run(struct swo_sieve *sieve, const uint8_t *bytes,
                                struct swo_packet *packets, struct swo_itm_result decoded,
                                enum swo_push push)
{
    struct judge judge = {sieve, bytes, packets, decoded.packets, decoded.used, 0};
    if (decoded.invalid && push == SWO_PUSH_NONE)
        defer_last_faults(&judge, &decoded);
    if (!decoded.invalid && !sieve->after_noise) {
        size_t decided = judge.count - (push == SWO_PUSH_NONE ? SWO_MIN(EDGE, judge.count) : 0);
        learn(sieve, bytes, packets, 0, decided);
        return (struct swo_sifted){decided, 0, offset_of(&judge, decided)};
    }
    learn_from_runs(sieve, &judge);
    judge.familiar_bits = familiar_bits(sieve);
    bool after_noise = false;
    struct swo_sifted sifted = join_noise(&judge, judge_runs(&judge, push, &after_noise));
    sieve->after_noise = after_noise;
    if (after_noise)
        sifted.settled = sifted.decided;
    return sifted;
}

void swo_sieve_save(const struct swo_sieve *sieve, struct swo_buffer *out)
{
    for (size_t i = 0; i < SWO_COUNT(sieve->familiar); i++)
        swo_put_number(out, sieve->familiar[i]);
    swo_put_number(out, sieve->code_regions);
    swo_put_number(out, sieve->longest_stamp);
    swo_put_number(out, sieve->learned);
    swo_put_number(out, sieve->after_noise);
}

void swo_sieve_load(struct swo_sieve *sieve, struct swo_fields *in)
{
    for (size_t i = 0; i < SWO_COUNT(sieve->familiar); i++)
        sieve->familiar[i] = swo_get_number(in);
    sieve->code_regions = swo_get_number(in);
    sieve->longest_stamp = (uint32_t)swo_get_at_most(in, UINT32_MAX);
    sieve->learned = (uint32_t)swo_get_at_most(in, LEARNING_LIMIT);
    sieve->after_noise = swo_get_number(in);
}
