#include "import/logic.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "import/census.h"
#include "import/receiver.h"

/* A channel is judged by this many of its first edges. */
#define SAMPLE_EDGES 20000
#define RATES_SHOWN 8
#define UNSEEN_SPAN_LIMIT 1000000

struct channel {
    char *name;
    double *edges;
    size_t count, capacity;
    double seen_from;
    struct swo_unseen_span *unseen;
    size_t unseen_count, unseen_capacity;
};

struct swo_logic {
    struct channel channels[SWO_CHANNEL_LIMIT];
    uint64_t wanted;               /* channels whose edges are still of use */
    uint64_t first_levels, levels; /* a channel that is not seen keeps its last level */
    uint64_t seen;                 /* channels that have had a level in this pass */
    uint64_t unknown, was_unknown;
    size_t unseen_spans;
    double sample_hz, last_change, now;
    struct swo_edge_decoder *receiver; /* on the second pass */
};

struct choice {
    unsigned channel;
    const struct swo_coding *coding;
    double score;
    struct swo_arrivals arrivals;
};

void swo_logic_name(struct swo_logic *logic, unsigned channel, const char *name)
{
    if (logic->receiver || channel >= SWO_CHANNEL_LIMIT || logic->channels[channel].name)
        return;
    logic->channels[channel].name = swo_format("%.80s", name);
    logic->wanted |= 1ull << channel;
}

void swo_logic_set_sample_rate(struct swo_logic *logic, double hz)
{
    logic->sample_hz = hz;
}

void swo_logic_set_unknown(struct swo_logic *logic, uint64_t channels)
{
    logic->unknown = channels;
}

static enum swo_status follow_unseen_spans(struct swo_logic *logic, double seconds,
                                           struct swo_error *err)
{
    for (uint64_t fresh = ~logic->seen & ~logic->unknown; fresh; fresh &= fresh - 1)
        logic->channels[__builtin_ctzll(fresh)].seen_from = seconds;
    uint64_t changed = (logic->unknown ^ logic->was_unknown) & logic->seen;
    logic->was_unknown = logic->unknown;
    for (; changed; changed &= changed - 1) {
        unsigned index = __builtin_ctzll(changed);
        struct channel *channel = &logic->channels[index];
        if (!(logic->unknown >> index & 1)) {
            channel->unseen[channel->unseen_count - 1].to = seconds;
            continue;
        }
        if (++logic->unseen_spans > UNSEEN_SPAN_LIMIT)
            return swo_fail_hint(err, SWO_BAD_INPUT, "too_large", "capture at a lower sample rate",
                                 "the capture has over %s gaps",
                                 swo_show_count(UNSEEN_SPAN_LIMIT).text);
        channel->unseen = swo_grow(channel->unseen, &channel->unseen_capacity,
                                   channel->unseen_count + 1, sizeof *channel->unseen);
        channel->unseen[channel->unseen_count++] = (struct swo_unseen_span){seconds, INFINITY};
    }
    return SWO_OK;
}

enum swo_status swo_logic_levels(struct swo_logic *logic, double seconds, uint64_t levels,
                                 struct swo_error *err)
{
    if (!logic->receiver)
        SWO_TRY(follow_unseen_spans(logic, seconds, err));
    uint64_t fresh = ~logic->seen & ~logic->unknown;
    logic->seen |= fresh;
    logic->first_levels = (logic->first_levels & ~fresh) | (levels & fresh);
    logic->levels = (logic->levels & ~fresh) | (levels & fresh);
    levels = (levels & ~logic->unknown) | (logic->levels & logic->unknown);
    uint64_t changed = (levels ^ logic->levels) & logic->wanted;
    logic->last_change = levels != logic->levels ? seconds : logic->last_change;
    logic->levels = levels;
    logic->now = seconds;
    if (logic->receiver)
        return changed ? swo_edge_decoder_edge(logic->receiver, seconds, err) : SWO_OK;
    for (; changed; changed &= changed - 1) {
        unsigned index = __builtin_ctzll(changed);
        struct channel *channel = &logic->channels[index];
        channel->edges = swo_grow(channel->edges, &channel->capacity, channel->count + 1,
                                  sizeof *channel->edges);
        channel->edges[channel->count++] = seconds;
        if (channel->count == SAMPLE_EDGES)
            logic->wanted &= ~(1ull << index);
    }
    return SWO_OK;
}

/* A file that stops at its last change does not say how long the capture went on. */
static double end_of(const struct swo_logic *logic)
{
    return logic->now > logic->last_change ? logic->now : INFINITY;
}

static struct swo_edge_decoder *create_receiver(const struct swo_logic *logic, struct choice choice,
                                                struct swo_sink sink)
{
    const struct channel *channel = &logic->channels[choice.channel];
    struct swo_edge_decoder *receiver =
        swo_edge_decoder_create(choice.coding, logic->first_levels >> choice.channel & 1, sink);
    swo_edge_decoder_set_unseen(receiver, channel->unseen, channel->unseen_count);
    swo_edge_decoder_keep_time(receiver, choice.arrivals);
    return receiver;
}

static enum swo_status receive_sample(const struct swo_logic *logic, struct choice choice,
                                      struct swo_sink sink, struct swo_reception *reception,
                                      struct swo_error *err)
{
    const struct channel *channel = &logic->channels[choice.channel];
    struct swo_edge_decoder *receiver = create_receiver(logic, choice, sink);
    enum swo_status status = SWO_OK;
    for (size_t i = 0; i < channel->count && status == SWO_OK; i++)
        status = swo_edge_decoder_edge(receiver, channel->edges[i], err);
    if (status == SWO_OK)
        status = swo_edge_decoder_finish(receiver, end_of(logic), reception, err);
    swo_edge_decoder_destroy(receiver);
    return status;
}

static void try_channel(const struct swo_logic *logic, unsigned channel,
                        const struct swo_settings *settings, struct choice *best)
{
    static const struct swo_coding *const codings[] = {
        [SWO_PROTOCOL_NRZ] = &swo_nrz, [SWO_PROTOCOL_MANCHESTER] = &swo_manchester};
    for (size_t i = 0; i < SWO_COUNT(codings) && logic->channels[channel].count; i++) {
        if (swo_settings_given(settings, "protocol") && settings->trace.protocol != i)
            continue;
        struct choice choice = {.channel = channel, .coding = codings[i]};
        struct swo_census census;
        struct swo_reception reception;
        receive_sample(logic, choice, swo_census_start(&census, settings->trace.trace_id),
                       &reception, NULL);
        swo_census_finish(&census);
        choice.score = swo_census_score(&census);
        choice.arrivals =
            swo_arrivals_for(&census, settings->trace.clock_hz, logic->channels[channel].seen_from);
        if (strcasestr(logic->channels[channel].name, "SWO"))
            choice.score *= 2;
        if (choice.score > best->score)
            *best = choice;
    }
}

/* By name, or else by number from 0. -1 if there is none. */
static int find_channel(const struct swo_logic *logic, const char *name)
{
    for (int i = 0; i < SWO_CHANNEL_LIMIT; i++)
        if (logic->channels[i].name && !strcasecmp(logic->channels[i].name, name))
            return i;
    uint64_t number;
    bool numbered = swo_parse_unsigned(name, SWO_CHANNEL_LIMIT - 1, &number);
    return numbered && logic->channels[number].name ? (int)number : -1;
}

static enum swo_status unknown_channel(const struct swo_logic *logic,
                                       const struct swo_import *import, struct swo_error *err)
{
    struct swo_buffer names = {0};
    for (unsigned i = 0; i < SWO_CHANNEL_LIMIT; i++)
        if (logic->channels[i].name)
            swo_buffer_printf(&names, "%s'%s'", names.size ? ", " : "", logic->channels[i].name);
    swo_error_set(err, SWO_BAD_INPUT, "usage", "%s has no channel '%s'", import->input->name,
                  import->channel);
    swo_hint(err, "it has %s", names.size ? swo_buffer_text(&names) : "none");
    swo_buffer_free(&names);
    return SWO_BAD_INPUT;
}

static enum swo_status choose(const struct swo_logic *logic, const struct swo_import *import,
                              struct choice *best, struct swo_error *err)
{
    int named = import->channel ? find_channel(logic, import->channel) : -1;
    if (import->channel && named < 0)
        return unknown_channel(logic, import, err);
    size_t edges = 0;
    for (int i = 0; i < SWO_CHANNEL_LIMIT; i++) {
        if (named >= 0 && i != named)
            continue;
        edges += logic->channels[i].count;
        try_channel(logic, i, import->settings, best);
        SWO_TRY(swo_input_report(import->input, import->input->done, import->input->total, err));
    }
    const char *which = import->channel ? "that channel" : "any channel";
    if (!edges)
        return swo_fail_hint(err, SWO_BAD_INPUT, "empty",
                             "check the wiring, and that trace was on during the capture",
                             "%s shows no change of level on %s", import->input->name, which);
    if (!best->coding)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_itm",
                             "sample the SWO pin at four times its baud rate or more, or slow the "
                             "pin down; in a text export, keep every digit of the times",
                             "%s holds no NRZ or Manchester bytes on %s", import->input->name,
                             which);
    return SWO_OK;
}

static enum swo_status receive_all(struct swo_logic *logic, struct swo_import *import,
                                   swo_scan_fn *scan, struct choice choice,
                                   struct swo_reception *reception, struct swo_error *err)
{
    if (logic->channels[choice.channel].count < SAMPLE_EDGES)
        return receive_sample(logic, choice, import->sink, reception, err);
    logic->receiver = create_receiver(logic, choice, import->sink);
    logic->wanted = 1ull << choice.channel;
    logic->seen = logic->unknown = 0;
    SWO_TRY(swo_input_rewind(import->input, err));
    SWO_TRY(scan(import->input, logic, err));
    return swo_edge_decoder_finish(logic->receiver, end_of(logic), reception, err);
}

static void describe_rates(json_t *result, const struct swo_coding *coding,
                           const struct swo_reception *reception)
{
    json_t *rates = swo_json_add_array(result, "rates");
    struct swo_buffer text = {0};
    swo_buffer_printf(&text, "%s at", coding == &swo_nrz ? "NRZ" : "Manchester");
    for (size_t i = 0; i < reception->part_count; i++) {
        const struct swo_rate_part *part = &reception->parts[i];
        json_t *rate = swo_json_append_object(rates);
        swo_json_set_number(rate, "hz", round(part->hz));
        swo_json_set_number(rate, "seconds", part->seconds);
        swo_json_set_count(rate, "offset", part->offset);
        swo_json_set_count(rate, "bytes", part->bytes);
        if (i < RATES_SHOWN)
            swo_buffer_printf(&text, "%s %s baud", i ? ", then" : "",
                              swo_show_count(round(part->hz)).text);
        if (i && i < RATES_SHOWN)
            swo_buffer_printf(&text, " from %.6f s (byte %s)", part->seconds,
                              swo_show_count(part->offset).text);
    }
    if (reception->part_count > RATES_SHOWN)
        swo_buffer_printf(&text, ", and more");
    swo_json_set_text(result, "rates_text", swo_buffer_text(&text));
    swo_buffer_free(&text);
}

static void describe(const struct swo_logic *logic, struct swo_import *import, struct choice choice,
                     const struct swo_reception *reception)
{
    json_t *result = import->result;
    swo_json_set_text(result, "channel", logic->channels[choice.channel].name);
    swo_json_set_text(result, "protocol", choice.coding->name);
    swo_json_set_count(result, "gaps", reception->gaps);
    describe_rates(result, choice.coding, reception);

    const struct swo_rate_part *longest = reception->parts;
    double fastest = 0, given = import->settings->trace.swo_hz;
    for (size_t i = 0; i < reception->part_count; i++) {
        const struct swo_rate_part *part = &reception->parts[i];
        longest = part->bytes > longest->bytes ? part : longest;
        fastest = fmax(fastest, part->hz);
    }
    if (longest->hz >= 1)
        swo_json_set_number(result, "swo_hz", round(longest->hz));
    if (reception->part_count > 1)
        swo_json_note(result, "warning", "rate_change",
                      "the pin's rate changes, most likely with the core clock: a receiver at any "
                      "one rate shows garbage for the rest. Set the SWO prescaler again after "
                      "changing the clock");
    if (given && fabs(longest->hz / given - 1) > 0.03)
        swo_json_note(result, "warning", "other_rate", "the pin runs at %s, not the %s given",
                      swo_show_rate(longest->hz).text, swo_show_rate(given).text);
    if (logic->sample_hz && logic->sample_hz < 3.9 * fastest)
        swo_json_note(result, "warning", "few_samples",
                      "only %.1f samples a bit; with fewer than four, bytes can be misread",
                      logic->sample_hz / fastest);
}

static enum swo_status run(struct swo_logic *logic, struct swo_import *import, swo_scan_fn *scan,
                           struct swo_error *err)
{
    struct choice choice = {0};
    struct swo_reception reception;
    SWO_TRY(swo_input_rewind(import->input, err));
    SWO_TRY(scan(import->input, logic, err));
    SWO_TRY(choose(logic, import, &choice, err));
    SWO_TRY(receive_all(logic, import, scan, choice, &reception, err));
    describe(logic, import, choice, &reception);
    return SWO_OK;
}

enum swo_status swo_logic_import(struct swo_import *import, swo_scan_fn *scan,
                                 struct swo_error *err)
{
    struct swo_logic logic = {0};
    enum swo_status status = run(&logic, import, scan, err);
    swo_edge_decoder_destroy(logic.receiver);
    for (unsigned i = 0; i < SWO_CHANNEL_LIMIT; i++) {
        free(logic.channels[i].name);
        free(logic.channels[i].edges);
        free(logic.channels[i].unseen);
    }
    return status;
}
