#include "analysis/traffic.h"

#include <string.h>

#include "base/alloc.h"

uint64_t swo_traffic_losses(const struct swo_traffic *traffic)
{
    return traffic->packets[SWO_OVERFLOW] + traffic->packets[SWO_UNDECODED] +
           traffic->packets[SWO_HOST_LOSS];
}

uint64_t swo_traffic_console_bytes(const struct swo_traffic *traffic)
{
    uint64_t bytes = 0;
    for (size_t port = 0; port < SWO_PORT_COUNT; port++)
        bytes += traffic->console_bytes[port];
    return bytes;
}

uint64_t swo_traffic_packets(const struct swo_traffic *traffic)
{
    uint64_t packets = traffic->packets[SWO_CHANNEL_DATA];
    for (enum swo_kind kind = SWO_SYNC; kind < SWO_UNDECODED; kind++)
        packets += traffic->packets[kind];
    return packets;
}

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_traffic));
}

static void add_break(struct swo_traffic *traffic, struct swo_break_record record)
{
    if (traffic->break_count < SWO_BREAK_LIMIT)
        traffic->breaks[traffic->break_count++] = record;
}

static void count_other(struct swo_traffic *traffic, const struct swo_packet *packet)
{
    traffic->packets[packet->kind]++;
    if (packet->kind < SWO_UNDECODED)
        return;
    if (packet->kind == SWO_UNDECODED)
        traffic->undecoded_bytes += packet->value;
    else if (packet->kind == SWO_HOST_LOSS)
        traffic->host_lost_bytes += packet->value;
    else if (packet->kind == SWO_BREAK)
        add_break(traffic, (struct swo_break_record){packet->cycle, packet->value, packet->id});
    else if (packet->kind == SWO_TIME_MARK && packet->id == SWO_MARK_ARMED)
        traffic->armed_doubt = packet->value;
    else if (packet->kind == SWO_TIME_MARK && packet->id != SWO_MARK_HOST)
        traffic->mark_lead = packet->value;
    if (packet->kind == SWO_TIME_MARK && packet->id == SWO_MARK_FINAL)
        traffic->overrun = packet->slack;
}

static void count_timestamps(struct swo_traffic *traffic, const struct swo_stretch *stretch)
{
    size_t count = stretch->count[SWO_GROUP_TIMESTAMPS];
    if (!count)
        return;
    uint32_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = SWO_MAX(longest, swo_stretch_at(stretch, SWO_GROUP_TIMESTAMPS, i)->value);
    traffic->longest_silence = SWO_MAX(traffic->longest_silence, longest);
    traffic->last_timestamp = swo_stretch_at(stretch, SWO_GROUP_TIMESTAMPS, count - 1)->cycle;
    traffic->packets[SWO_LOCAL_TIMESTAMP] += count;
}

static void count_ports(struct swo_traffic *traffic, const struct swo_stretch *stretch)
{
    size_t count = stretch->count[SWO_GROUP_PORTS];
    /* A batch comes from the pin or from one channel, never from both. */
    bool channel = stretch->batch.packets[0].kind == SWO_CHANNEL_DATA;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_PORTS, i);
        traffic->console_bytes[packet->id] += packet->size * !stretch->claimed[i];
        bytes += packet->size;
    }
    traffic->packets[channel ? SWO_CHANNEL_DATA : SWO_STIMULUS] += count;
    traffic->channel_bytes += channel ? bytes : 0;
}

static void count_data(struct swo_traffic *traffic, const struct swo_stretch *stretch)
{
    size_t count = stretch->count[SWO_GROUP_DATA], pcs = 0, addresses = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned kind = swo_stretch_at(stretch, SWO_GROUP_DATA, i)->kind;
        pcs += kind == SWO_DATA_PC;
        addresses += kind == SWO_DATA_ADDRESS;
    }
    traffic->packets[SWO_DATA_PC] += pcs;
    traffic->packets[SWO_DATA_ADDRESS] += addresses;
    traffic->packets[SWO_DATA_VALUE] += count - pcs - addresses;
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_traffic *traffic = self;
    const struct swo_batch *batch = &stretch->batch;
    traffic->bytes += batch->bytes;
    traffic->end = batch->packets[batch->count - 1].cycle;
    traffic->host_ns = batch->host_ns;
    traffic->time_base = SWO_MAX(traffic->time_base, batch->time_base);
    traffic->packets[SWO_EVENT_COUNTER] += stretch->count[SWO_GROUP_COUNTERS];
    traffic->packets[SWO_EXCEPTION] += stretch->count[SWO_GROUP_EXCEPTIONS];
    traffic->packets[SWO_PC_SAMPLE] += stretch->count[SWO_GROUP_SAMPLES];
    count_timestamps(traffic, stretch);
    count_ports(traffic, stretch);
    count_data(traffic, stretch);
    for (size_t i = 0; i < stretch->count[SWO_GROUP_OTHER]; i++)
        count_other(traffic, swo_stretch_at(stretch, SWO_GROUP_OTHER, i));
}

static void clear_totals(void *self)
{
    memset(self, 0, offsetof(struct swo_traffic, breaks));
}

#define SUMS(traffic)                                                                \
    {                                                                                \
        &(traffic)->bytes, &(traffic)->undecoded_bytes, &(traffic)->host_lost_bytes, \
            &(traffic)->channel_bytes                                                \
    }
#define MAXIMA(traffic)                                                           \
    {                                                                             \
        &(traffic)->end, &(traffic)->last_timestamp, &(traffic)->longest_silence, \
            &(traffic)->armed_doubt, &(traffic)->overrun, &(traffic)->host_ns     \
    }

static void save_totals(const void *self, struct swo_buffer *out)
{
    const struct swo_traffic *traffic = self;
    const uint64_t *const sums[] = SUMS(traffic), *const maxima[] = MAXIMA(traffic);
    swo_put_numbers(out, traffic->packets, SWO_KIND_COUNT);
    swo_put_numbers(out, traffic->console_bytes, SWO_PORT_COUNT);
    for (size_t i = 0; i < SWO_COUNT(sums); i++)
        swo_put_number(out, *sums[i]);
    for (size_t i = 0; i < SWO_COUNT(maxima); i++)
        swo_put_number(out, *maxima[i]);
    swo_put_number(out, traffic->mark_lead);
    swo_put_number(out, traffic->time_base);
    swo_put_number(out, traffic->break_count);
    for (size_t i = 0; i < traffic->break_count; i++) {
        swo_put_number(out, traffic->breaks[i].cycle);
        swo_put_number(out, traffic->breaks[i].clock_hz);
        swo_put_number(out, traffic->breaks[i].cause);
    }
}

static void merge_totals(void *self, struct swo_fields *in)
{
    struct swo_traffic *traffic = self;
    uint64_t *const sums[] = SUMS(traffic), *const maxima[] = MAXIMA(traffic);
    uint64_t marks_before = traffic->packets[SWO_TIME_MARK];
    swo_add_numbers(in, traffic->packets, SWO_KIND_COUNT);
    swo_add_numbers(in, traffic->console_bytes, SWO_PORT_COUNT);
    for (size_t i = 0; i < SWO_COUNT(sums); i++)
        *sums[i] += swo_get_number(in);
    for (size_t i = 0; i < SWO_COUNT(maxima); i++) {
        uint64_t later = swo_get_at_most(in, INT64_MAX);
        *maxima[i] = SWO_MAX(*maxima[i], later);
    }
    uint64_t mark_lead = swo_get_number(in);
    if (traffic->packets[SWO_TIME_MARK] > marks_before)
        traffic->mark_lead = mark_lead;
    enum swo_time_base base = (enum swo_time_base)swo_get_at_most(in, SWO_TIME_CYCCNT);
    traffic->time_base = SWO_MAX(traffic->time_base, base);
    for (uint64_t left = swo_get_at_most(in, SWO_BREAK_LIMIT); left; left--) {
        struct swo_break_record record;
        record.cycle = swo_get_at_most(in, INT64_MAX);
        record.clock_hz = (uint32_t)swo_get_at_most(in, UINT32_MAX);
        record.cause = (enum swo_break)swo_get_at_most(in, UINT8_MAX);
        add_break(traffic, record);
    }
}

const struct swo_analysis swo_traffic_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, NULL, NULL,
};
