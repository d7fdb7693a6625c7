#include "analysis/handler_time.h"

#include "analysis/context.h"
#include "base/alloc.h"

static struct swo_handler_reading carry_on(struct swo_handler_reading reading, uint64_t cycle)
{
    if (cycle > reading.cycle) {
        reading.cycles += reading.mode == SWO_MODE_HANDLER ? cycle - reading.cycle : 0;
        reading.cycle = cycle;
    }
    return reading;
}

static const struct swo_handler_reading *latest(const struct swo_handler_time *time)
{
    return &time->changes[time->count % SWO_HANDLER_HISTORY];
}

void swo_handler_time_lose(struct swo_handler_time *time)
{
    struct swo_handler_reading next = *latest(time);
    if (next.mode == SWO_MODE_UNKNOWN)
        return;
    next.mode = SWO_MODE_UNKNOWN;
    next.lapses++;
    time->changes[++time->count % SWO_HANDLER_HISTORY] = next;
}

void swo_handler_time_add(struct swo_handler_time *time, const struct swo_packet *packet)
{
    enum swo_action action = swo_exception_action(packet);
    enum swo_core_mode was = latest(time)->mode;
    bool as_thread =
        time->thread_exception && swo_exception_number(packet) == time->thread_exception;
    enum swo_core_mode mode = as_thread || swo_running_after(packet) == SWO_THREAD_MODE
                                  ? SWO_MODE_THREAD
                                  : SWO_MODE_HANDLER;
    if (packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED)) {
        swo_handler_time_lose(time);
        return;
    }
    if (was == mode && (mode == SWO_MODE_HANDLER || time->thread_exception))
        return;
    struct swo_handler_reading next = carry_on(*latest(time), packet->cycle);
    next.mode = mode;
    next.entries += mode == SWO_MODE_HANDLER;
    next.doubt += packet->slack;
    next.lapses += was == SWO_MODE_THREAD && action != SWO_ENTER;
    time->changes[++time->count % SWO_HANDLER_HISTORY] = next;
    time->traced |= !(packet->flags & SWO_APPROXIMATE);
}

struct swo_handler_reading swo_handler_time_at(const struct swo_handler_time *time, uint64_t cycle)
{
    struct swo_handler_reading reading = *latest(time);
    for (uint64_t age = 0; age <= SWO_MIN(time->count, SWO_HANDLER_HISTORY - 1); age++) {
        reading = time->changes[(time->count - age) % SWO_HANDLER_HISTORY];
        if (reading.cycle <= cycle)
            return carry_on(reading, cycle);
    }
    reading.mode = SWO_MODE_UNKNOWN;
    return reading;
}

void swo_handler_reading_save(const struct swo_handler_reading *reading, struct swo_buffer *out)
{
    const uint64_t numbers[] = {reading->cycle, reading->cycles, reading->entries,
                                reading->doubt, reading->lapses, reading->mode};
    for (size_t i = 0; i < SWO_COUNT(numbers); i++)
        swo_put_number(out, numbers[i]);
}

struct swo_handler_reading swo_handler_reading_load(struct swo_fields *in)
{
    struct swo_handler_reading reading;
    reading.cycle = swo_get_number(in);
    reading.cycles = swo_get_number(in);
    reading.entries = swo_get_number(in);
    reading.doubt = swo_get_number(in);
    reading.lapses = swo_get_number(in);
    reading.mode = swo_get_at_most(in, SWO_MODE_HANDLER);
    return reading;
}

void swo_handler_time_save(const struct swo_handler_time *time, struct swo_buffer *out)
{
    swo_put_number(out, time->traced);
    swo_put_number(out, time->thread_exception);
    swo_put_number(out, time->count);
    for (size_t i = 0; i <= SWO_MIN(time->count, SWO_HANDLER_HISTORY - 1); i++)
        swo_handler_reading_save(&time->changes[i], out);
}

void swo_handler_time_load(struct swo_handler_time *time, struct swo_fields *in)
{
    *time = (struct swo_handler_time){.traced = swo_get_at_most(in, 1)};
    time->thread_exception = swo_get_at_most(in, SWO_EXCEPTION_COUNT - 1);
    time->count = swo_get_number(in);
    for (size_t i = 0; i <= SWO_MIN(time->count, SWO_HANDLER_HISTORY - 1); i++)
        time->changes[i] = swo_handler_reading_load(in);
}
