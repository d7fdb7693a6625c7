#include "api/api.h"
#include "base/alloc.h"

static enum swo_status override(void *recording, const char *name, const char *value,
                                struct swo_error *err)
{
    return swo_recording_override(recording, name, value, err);
}

static enum swo_status open_with(const char *path, const char *const *settings,
                                 struct swo_recording **recording, struct swo_error *err)
{
    SWO_TRY(swo_recording_open(path, recording, err));
    enum swo_status status = swo_api_apply(settings, override, *recording, err);
    if (status != SWO_OK)
        swo_recording_close(*recording);
    return status;
}

swoscope_recording *swoscope_recording_open(const char *path, const char *const *settings,
                                            swoscope_error **error)
{
    struct swo_error err = {0};
    struct swo_recording *inner = NULL;
    locale_t earlier = swo_api_use_c_locale();
    enum swo_status status = open_with(path, settings, &inner, &err);
    swo_api_restore_locale(earlier);
    if (!swo_api_succeeded(status, &err, error))
        return NULL;
    swoscope_recording *recording = swo_alloc(1, sizeof *recording);
    recording->inner = inner;
    return recording;
}

bool swoscope_recording_refresh(swoscope_recording *recording, swoscope_error **error)
{
    struct swo_error err = {0};
    locale_t earlier = swo_api_use_c_locale();
    enum swo_status status = swo_recording_refresh(recording->inner, &err);
    swo_api_restore_locale(earlier);
    return swo_api_succeeded(status, &err, error);
}

static bool visit(void *context, const struct swo_batch *batch)
{
    struct swo_api_listener *listener = context;
    swo_api_deliver(listener, batch);
    return !listener->done;
}

bool swoscope_recording_events(swoscope_recording *recording, uint64_t from, uint64_t to,
                               swoscope_event_fn *take, void *context, swoscope_error **error)
{
    struct swo_error err = {0};
    struct swo_api_listener listener = {take, context, {from, SWO_MAX(from, to)}, false};
    struct swo_replay replay = {.window = listener.window, .visit = visit, .context = &listener};
    return swo_api_succeeded(swo_recording_replay(recording->inner, &replay, &err), &err, error);
}

double swoscope_recording_seconds(const swoscope_recording *recording, uint64_t cycle)
{
    return swo_recording_seconds(recording->inner, cycle);
}

void swoscope_recording_close(swoscope_recording *recording)
{
    if (recording)
        swo_recording_close(recording->inner);
    free(recording);
}
