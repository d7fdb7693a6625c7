#include "import/census.h"

#include <math.h>

static void count_packets(void *context, const struct swo_batch *batch)
{
    struct swo_census *census = context;
    for (size_t i = 0; i < batch->count; i++) {
        const struct swo_packet *packet = &batch->packets[i];
        census->packets += packet->kind > SWO_OVERFLOW && packet->kind < SWO_UNDECODED;
        census->overflows += packet->kind == SWO_OVERFLOW;
        census->undecoded_bytes += packet->kind == SWO_UNDECODED ? packet->value : 0;
    }
}

static enum swo_status take_bytes(void *context, const uint8_t *bytes, size_t size,
                                  struct swo_error *err)
{
    (void)err;
    struct swo_census *census = context;
    census->bytes += size;
    for (size_t i = 0; i < size; i++)
        census->byte_counts[bytes[i]]++;
    swo_timeline_feed(census->timeline, bytes, size);
    return SWO_OK;
}

static enum swo_status take_note(void *context, const struct swo_note *note, struct swo_error *err)
{
    (void)err;
    struct swo_census *census = context;
    census->losses += note->kind == SWO_NOTE_LOSS;
    swo_timeline_note(census->timeline, note);
    return SWO_OK;
}

struct swo_sink swo_census_start(struct swo_census *census, unsigned trace_id)
{
    struct swo_timeline_options options = {.trace_id = trace_id, .prescaler = 1, .bias = 1};
    *census = (struct swo_census){.timeline = swo_timeline_create(&options, count_packets, census)};
    return (struct swo_sink){take_bytes, take_note, census};
}

void swo_census_finish(struct swo_census *census)
{
    swo_timeline_finish(census->timeline);
    swo_timeline_status(census->timeline, &census->status);
    swo_timeline_destroy(census->timeline);
    census->timeline = NULL;
}

double swo_census_score(const struct swo_census *census)
{
    unsigned values = 0;
    for (unsigned byte = 0; byte < 256; byte++)
        values += census->byte_counts[byte] > 0;
    if (!values)
        return 0;
    /* A clock or PWM signal reads as one byte over and over, which may be a valid packet. */
    if (values == 1)
        return 1e-6;
    double bytes = census->bytes;
    double received = bytes / (bytes + 8.0 * census->losses);
    double decoded = census->packets ? fmax(0, 1 - census->undecoded_bytes / bytes) : 0;
    double framed = census->status.framing == SWO_FRAMING_TPIU;
    return pow(received, 2) * (0.01 + pow(decoded, 4) + 0.5 * framed) * log2(2 + bytes);
}
