/* What every source of events shares: their tracks, and the way out. */
#include "base/alloc.h"
#include "export/events.h"

struct swo_track *swo_events_track(struct swo_events *events, enum swo_track_kind kind, unsigned id,
                                   const char *name)
{
    struct swo_track **slot = &events->tracks[kind][id];
    if (!*slot) {
        *slot = swo_alloc(1, sizeof **slot);
        **slot = (struct swo_track){.kind = kind, .id = id, .name = swo_strdup(name)};
    }
    return *slot;
}

void swo_events_emit(struct swo_events *events, const struct swo_event *event)
{
    enum swo_track_kind kind =
        event->shape == SWO_EVENT_WAKE ? SWO_TRACK_TASK_STATE : event->track->kind;
    if (!events->stopped && (events->kinds >> kind & 1))
        events->stopped = !events->take(events->context, event);
}
