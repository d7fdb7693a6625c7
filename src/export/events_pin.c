/* The events that the hardware's packets give: gaps, exceptions and PC samples. */
#include <string.h>

#include "analysis/exceptions.h"
#include "analysis/traffic.h"
#include "base/alloc.h"
#include "export/events.h"
#include "views/profile.h"

struct walker {
    struct swo_events *events;
    struct swo_window window;
    struct swo_symbols *symbols;
    /* The entries that no slice has accounted for yet; each has a track while it waits. */
    struct swo_event entries[SWO_EXCEPTION_COUNT];
    size_t waiting;
};

static bool is_inside(const struct walker *walker, const struct swo_packet *packet)
{
    return packet->cycle >= walker->window.from && packet->cycle < walker->window.to;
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

static void settle_entry(struct walker *walker, unsigned number, bool timed)
{
    struct swo_event *entry = &walker->entries[number];
    if (entry->track && !timed)
        swo_events_emit(walker->events, entry);
    walker->waiting -= entry->track != NULL;
    entry->track = NULL;
}

static void give_up_entries(struct walker *walker)
{
    for (unsigned number = 0; walker->waiting; number++)
        settle_entry(walker, number, false);
}

static void emit_run(struct walker *walker, struct swo_event event, const struct swo_run *run)
{
    event.shape = SWO_EVENT_SLICE;
    event.begin = run->start;
    event.approximate = run->total.low != run->total.high;
    event.facts[0] = (struct swo_event_fact){"cycles", (double)run->total.value};
    event.facts[1] = (struct swo_event_fact){"self_cycles", (double)run->self.value};
    swo_events_emit(walker->events, &event);
}

static void take_exception(void *context, const struct swo_exception_event *seen)
{
    struct walker *walker = context;
    const struct swo_packet *packet = seen->packet;
    if (!is_inside(walker, packet))
        return;
    unsigned number = swo_exception_number(packet);
    struct swo_track *track = walker->events->tracks[SWO_TRACK_EXCEPTION][number];
    if (!track)
        track = swo_events_track(walker->events, SWO_TRACK_EXCEPTION, number,
                                 swo_symbols_exception(walker->symbols, number).name);
    struct swo_event edge = event_at(track, packet, NULL);
    edge.shape = SWO_EVENT_EDGE;
    edge.action = number ? swo_exception_action(packet) : SWO_RETURN;
    swo_events_emit(walker->events, &edge);
    if (edge.action == SWO_RETURN)
        return;

    settle_entry(walker, number, seen->run != NULL);
    if (edge.action == SWO_ENTER) {
        walker->entries[number] = event_at(track, packet, "entered (untimed)");
        walker->waiting++;
    } else if (seen->run) {
        emit_run(walker, edge, seen->run);
    } else {
        struct swo_event exit = event_at(track, packet, "left (untimed)");
        swo_events_emit(walker->events, &exit);
    }
}

static void take_sample(struct walker *walker, const struct swo_packet *packet)
{
    if (!is_inside(walker, packet) || (packet->flags & SWO_POLLED))
        return;
    uint32_t address = packet->value & ~1u;
    bool awake = packet->size == 4;
    const struct swo_function *function =
        awake ? swo_symbols_function_at(walker->symbols, address) : NULL;
    struct swo_event event =
        event_at(swo_events_track(walker->events, SWO_TRACK_SAMPLES, 0, "PC samples"), packet,
                 function                             ? function->name
                 : awake                              ? SWO_UNKNOWN_ROW
                 : packet->value == SWO_SAMPLE_ASLEEP ? SWO_SLEEP_ROW
                                                      : SWO_PROHIBITED_ROW);
    event.facts[0] = (struct swo_event_fact){awake ? "pc" : NULL, address};
    swo_events_emit(walker->events, &event);
}

static void take_loss(struct walker *walker, const struct swo_stretch *stretch)
{
    const struct swo_packet *loss = stretch->loss;
    uint64_t since = swo_stretch_loss_start(stretch);
    if (loss->cycle < walker->window.from ||
        (!is_inside(walker, loss) && since >= walker->window.to))
        return;
    give_up_entries(walker);
    struct swo_event gap =
        event_at(swo_events_track(walker->events, SWO_TRACK_GAPS, 0, "Packets lost"), loss,
                 loss->kind == SWO_BREAK ? swo_break_name(loss->id) : swo_kind_name(loss->kind));
    gap.shape = SWO_EVENT_SLICE;
    gap.begin = SWO_MAX(since, walker->window.from);
    gap.end = SWO_MIN(loss->cycle, walker->window.to);
    swo_events_emit(walker->events, &gap);
}

static void take_stretch(void *context, const struct swo_stretch *stretch)
{
    struct walker *walker = context;
    if (walker->events->kinds & 1u << SWO_TRACK_SAMPLES)
        for (size_t i = 0; i < stretch->count[SWO_GROUP_SAMPLES]; i++)
            take_sample(walker, swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i));
    if (stretch->loss)
        take_loss(walker, stretch);
}

static bool goes_on(void *context, const struct swo_batch *batch)
{
    (void)batch;
    return !((const struct walker *)context)->events->stopped;
}

enum swo_status swo_events_walk_pin(struct swo_events *events, struct swo_error *err)
{
    struct swo_recording *recording = events->export->recording;
    struct walker *walker = swo_alloc(1, sizeof *walker);
    walker->events = events;
    walker->window = events->export->window;
    walker->symbols = swo_recording_symbols(recording);
    struct swo_summary *summary = swo_summary_create(swo_recording_settings(recording));
    struct swo_exceptions *exceptions = swo_summary_part(summary, SWO_ANALYSIS_EXCEPTIONS);
    exceptions->listen = take_exception;
    exceptions->listener = walker;
    swo_summary_select(summary, 1u << SWO_ANALYSIS_EXCEPTIONS);
    swo_summary_observe(summary, take_stretch, walker);
    struct swo_replay replay = {
        .window = walker->window, .summary = summary, .visit = goes_on, .context = walker};
    enum swo_status status = swo_recording_replay(recording, &replay, err);
    give_up_entries(walker);
    swo_summary_destroy(summary);
    free(walker);
    return status;
}
