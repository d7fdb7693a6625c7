#include "analysis/watches.h"

#include "analysis/streams.h"
#include "base/alloc.h"

static void *create(const struct swo_settings *settings)
{
    (void)settings;
    return swo_alloc(1, sizeof(struct swo_watches));
}

static void feed(void *self, const struct swo_stretch *stretch)
{
    struct swo_watches *watches = self;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_DATA]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_DATA, i);
        if (swo_streams_decoder(stretch->streams, swo_stream_of(packet)))
            continue;
        watches->counts[packet->id][packet->kind - SWO_DATA_PC + (packet->flags & SWO_WRITE)]++;
    }
}

static void clear_totals(void *self)
{
    *(struct swo_watches *)self = (struct swo_watches){0};
}

static void save_totals(const void *self, struct swo_buffer *out)
{
    for (size_t i = 0; i < SWO_COMPARATOR_COUNT; i++)
        swo_put_numbers(out, ((const struct swo_watches *)self)->counts[i], SWO_DATA_PACKET_COUNT);
}

static void merge_totals(void *self, struct swo_fields *in)
{
    for (size_t i = 0; i < SWO_COMPARATOR_COUNT; i++)
        swo_add_numbers(in, ((struct swo_watches *)self)->counts[i], SWO_DATA_PACKET_COUNT);
}

const struct swo_analysis swo_watches_analysis = {
    create, free, feed, clear_totals, save_totals, merge_totals, NULL, NULL,
};
