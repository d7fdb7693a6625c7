/* The events that the hardware's packets give: gaps, exceptions and PC samples. */
#include <string.h>

#include "analysis/traffic.h"
#include "base/alloc.h"
#include "export/events.h"
#include "query/walk.h"
#include "views/profile.h"

struct pin_events {
    struct swo_events *events;
    struct swo_window window;
    struct swo_symbols *symbols;
    /* The entries that no slice has accounted for yet; each has a track while it waits. */
    struct swo_event entries[SWO_EXCEPTION_COUNT];
    size_t waiting;
};

static bool is_inside(const struct pin_events *pin, const struct swo_packet *packet)
{
    return packet->cycle >= pin->window.from && packet->cycle < pin->window.to;
}

static struct swo_event event_at(struct swo_track *track, const struct swo_packet *packet,
                                 const char *text)
{
    return (struct swo_event){.track = track,
                              .shape = SWO_EVENT_POINT,
                              .begin = packet->cycle,
                              .end = packet->cycle,
                              .approximate = (packet->flags & SWO_APPROXIMATE) || packet->slack,
                              .text = text,
                              .size = text ? strlen(text) : 0};
}

static void settle_entry(struct pin_events *pin, unsigned number, bool timed)
{
    struct swo_event *entry = &pin->entries[number];
    if (entry->track && !timed)
        swo_events_emit(pin->events, entry);
    pin->waiting -= entry->track != NULL;
    entry->track = NULL;
}

static void give_up_entries(struct pin_events *pin)
{
    for (unsigned number = 0; pin->waiting; number++)
        settle_entry(pin, number, false);
}

static void emit_run(struct pin_events *pin, struct swo_event event, const struct swo_run *run)
{
    event.shape = SWO_EVENT_SLICE;
    event.begin = run->start;
    event.approximate = run->total.low != run->total.high;
    event.facts[0] = (struct swo_event_fact){"cycles", (double)run->total.value};
    event.facts[1] = (struct swo_event_fact){"self_cycles", (double)run->self.value};
    swo_events_emit(pin->events, &event);
}

static void take_exception(void *context, struct swo_walker *walker,
                           const struct swo_exception_event *seen)
{
    (void)walker;
    struct pin_events *pin = context;
    const struct swo_packet *packet = seen->packet;
    if (!is_inside(pin, packet))
        return;
    unsigned number = swo_exception_number(packet);
    struct swo_track *track = pin->events->tracks[SWO_TRACK_EXCEPTION][number];
    if (!track)
        track = swo_events_track(pin->events, SWO_TRACK_EXCEPTION, number,
                                 swo_symbols_exception(pin->symbols, number).name);
    struct swo_event edge = event_at(track, packet, NULL);
    edge.shape = SWO_EVENT_EDGE;
    edge.action = number ? swo_exception_action(packet) : SWO_RETURN;
    swo_events_emit(pin->events, &edge);
    if (edge.action == SWO_RETURN)
        return;

    settle_entry(pin, number, seen->run != NULL);
    if (edge.action == SWO_ENTER) {
        pin->entries[number] = event_at(track, packet, "entered (untimed)");
        pin->waiting++;
    } else if (seen->run) {
        emit_run(pin, edge, seen->run);
    } else {
        struct swo_event exit = event_at(track, packet, "left (untimed)");
        swo_events_emit(pin->events, &exit);
    }
}

static void take_sample(struct pin_events *pin, const struct swo_packet *packet)
{
    if (!is_inside(pin, packet) || (packet->flags & SWO_POLLED))
        return;
    uint32_t address = packet->value & ~1u;
    bool awake = packet->size == 4;
    const struct swo_function *function =
        awake ? swo_symbols_function_at(pin->symbols, address) : NULL;
    struct swo_event event =
        event_at(swo_events_track(pin->events, SWO_TRACK_SAMPLES, 0, "PC samples"), packet,
                 function                             ? function->name
                 : awake                              ? SWO_UNKNOWN_ROW
                 : packet->value == SWO_SAMPLE_ASLEEP ? SWO_SLEEP_ROW
                                                      : SWO_PROHIBITED_ROW);
    event.facts[0] = (struct swo_event_fact){awake ? "pc" : NULL, address};
    swo_events_emit(pin->events, &event);
}

static void take_loss(struct pin_events *pin, const struct swo_stretch *stretch)
{
    const struct swo_packet *loss = stretch->loss;
    uint64_t since = swo_stretch_loss_start(stretch);
    if (loss->cycle < pin->window.from || (!is_inside(pin, loss) && since >= pin->window.to))
        return;
    give_up_entries(pin);
    struct swo_event gap =
        event_at(swo_events_track(pin->events, SWO_TRACK_GAPS, 0, "Packets lost"), loss,
                 loss->kind == SWO_BREAK ? swo_break_name(loss->id) : swo_kind_name(loss->kind));
    gap.shape = SWO_EVENT_SLICE;
    gap.begin = SWO_MAX(since, pin->window.from);
    gap.end = SWO_MIN(loss->cycle, pin->window.to);
    swo_events_emit(pin->events, &gap);
}

static void take_stretch(void *context, struct swo_walker *walker,
                         const struct swo_stretch *stretch)
{
    (void)walker;
    struct pin_events *pin = context;
    if (pin->events->kinds & 1u << SWO_TRACK_SAMPLES)
        for (size_t i = 0; i < stretch->count[SWO_GROUP_SAMPLES]; i++)
            take_sample(pin, swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i));
    if (stretch->loss)
        take_loss(pin, stretch);
}

static bool goes_on(void *context, const struct swo_batch *batch)
{
    (void)batch;
    return !((const struct pin_events *)context)->events->stopped;
}

enum swo_status swo_events_walk_pin(struct swo_events *events, struct swo_error *err)
{
    struct swo_recording *recording = events->export->recording;
    struct pin_events *pin = swo_alloc(1, sizeof *pin);
    pin->events = events;
    pin->window = events->export->window;
    pin->symbols = swo_recording_symbols(recording);
    struct swo_walk walk = {
        .replay = {.window = pin->window},
        .exception = take_exception,
        .stretch = take_stretch,
        .goes_on = goes_on,
        .context = pin,
    };
    enum swo_status status = swo_walk(recording, &walk, err);
    give_up_entries(pin);
    free(pin);
    return status;
}
