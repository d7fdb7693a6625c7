#include "api/api.h"
#include "base/alloc.h"

struct swoscope_decoder {
    struct swo_timeline *timeline;
    struct swo_api_listener listener;
};

static enum swo_status set(void *settings, const char *name, const char *value,
                           struct swo_error *err)
{
    return swo_settings_set(settings, name, value, err);
}

static void deliver(void *listener, const struct swo_batch *batch)
{
    swo_api_deliver(listener, batch);
}

swoscope_decoder *swoscope_decoder_new(const char *const *settings, swoscope_event_fn *take,
                                       void *context, swoscope_error **error)
{
    struct swo_error err = {0};
    struct swo_settings parsed;
    swo_settings_init(&parsed);
    enum swo_status status = swo_api_apply(settings, set, &parsed, &err);
    struct swo_timeline_options options = swo_timeline_options_for(&parsed, SWO_FRAMING_AUTO);
    swo_settings_free(&parsed);
    if (!swo_api_succeeded(status, &err, error))
        return NULL;
    swoscope_decoder *decoder = swo_alloc(1, sizeof *decoder);
    decoder->listener = (struct swo_api_listener){take, context, SWO_WHOLE, false};
    decoder->timeline = swo_timeline_create(&options, deliver, &decoder->listener);
    return decoder;
}

void swoscope_decoder_feed(swoscope_decoder *decoder, const void *bytes, size_t size)
{
    if (size && !decoder->listener.done)
        swo_timeline_feed(decoder->timeline, bytes, size);
}

void swoscope_decoder_tick(swoscope_decoder *decoder)
{
    struct swo_sideband mark = {
        .kind = SWO_SIDEBAND_MARK, .id = SWO_MARK_HOST, .cycles = SWO_NO_CYCLES};
    if (!decoder->listener.done)
        swo_timeline_sideband(decoder->timeline, &mark);
}

void swoscope_decoder_finish(swoscope_decoder *decoder)
{
    if (!decoder->listener.done)
        swo_timeline_finish(decoder->timeline);
    decoder->listener.done = true;
}

void swoscope_decoder_free(swoscope_decoder *decoder)
{
    if (decoder)
        swo_timeline_destroy(decoder->timeline);
    free(decoder);
}
