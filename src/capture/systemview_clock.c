#include "capture/systemview_clock.h"

#include "base/alloc.h"
#include "decoders/systemview.h"

#define ATTEMPT_LIMIT 200

/* Any other clock than CYCCNT is read through one of these. */
static uint32_t find_last_time(struct swo_symbols *symbols)
{
    static const char *const clocks[] = {"SEGGER_SYSVIEW_X_GetTimestamp", "sysview_get_timestamp"};
    const struct swo_function *function;
    struct swo_variable variable;
    for (size_t i = 0; i < SWO_COUNT(clocks); i++)
        if (swo_symbols_function_named(symbols, clocks[i], &function, NULL) == SWO_OK)
            return 0;
    return swo_symbols_variable_named(symbols, "_SYSVIEW_Globals.LastTxTimeStamp", &variable,
                                      NULL) == SWO_OK
               ? variable.address
               : 0;
}

enum swo_status swo_sysview_clock_follow(struct swo_sysview_clock *clock, struct swo_rtt *rtt,
                                         size_t index, struct swo_tap_context *context,
                                         struct swo_error *err)
{
    unsigned stream = SWO_STREAM_CHANNEL + (unsigned)index;
    if (clock->breaks != context->feed->breaks)
        *clock = (struct swo_sysview_clock){.breaks = context->feed->breaks};
    if (!clock->looked) {
        clock->looked = true;
        clock->address = find_last_time(context->session->symbols);
        SWO_TRY(swo_stream_tell_decoder(stream, (uint64_t[]){SWO_SYSVIEW_NEW}, 1, NULL,
                                        &context->sink, err));
    }
    if (clock->sent || !clock->address || !context->cycle_offset_known ||
        clock->attempts++ >= ATTEMPT_LIMIT)
        return SWO_OK;
    /* With no event between the readings, the bytes up to that offset end with the one noted. */
    const uint32_t addresses[] = {clock->address, swo_rtt_write_offset_address(rtt, index),
                                  clock->address};
    uint32_t values[SWO_COUNT(addresses)];
    SWO_TRY(swo_link_read_each(rtt->link, addresses, SWO_COUNT(addresses), values, err));
    if (values[0] != values[2] || values[1] >= rtt->buffers[index].size)
        return SWO_OK;
    rtt->buffers[index].write_offset = values[1];
    SWO_TRY(swo_rtt_take(rtt, &context->sink, err));
    clock->sent = true;
    return swo_stream_tell_decoder(
        stream, (uint64_t[]){SWO_SYSVIEW_CLOCK, values[0], context->cycle_offset}, 3, NULL,
        &context->sink, err);
}
