#include "decoders/trace_event.h"

#include "base/alloc.h"

void swo_trace_events_add(struct swo_trace_events *events, const struct swo_trace_event *event)
{
    events->all = swo_grow(events->all, &events->capacity, events->count + 1, sizeof *event);
    struct swo_trace_event *added = &events->all[events->count++];
    *added = *event;
    added->stream = events->stream;
    added->at = events->at;
    if (event->size)
        swo_buffer_append(&events->data, event->data, event->size);
}

void swo_trace_events_seal(struct swo_trace_events *events)
{
    const uint8_t *data = (const uint8_t *)swo_buffer_text(&events->data);
    for (size_t i = 0; i < events->count; i++) {
        events->all[i].data = data;
        data += events->all[i].size;
    }
}

void swo_trace_events_clear(struct swo_trace_events *events)
{
    events->count = 0;
    swo_buffer_clear(&events->data);
}

void swo_trace_events_free(struct swo_trace_events *events)
{
    free(events->all);
    swo_buffer_free(&events->data);
}

struct swo_packet swo_trace_exception_packet(const struct swo_trace_event *event)
{
    /* Only differences are measured from it, and its own clock keeps those exact. */
    return (struct swo_packet){
        .kind = SWO_EXCEPTION,
        .cycle = event->cycle,
        .value = event->id % SWO_EXCEPTION_COUNT | (uint32_t)(event->count & 3) << 12,
        .flags = event->slack ? SWO_APPROXIMATE : 0,
    };
}
