#include "timeline/stream.h"

#include <string.h>

struct swo_stream_identity swo_stream_undeclared(unsigned id)
{
    return (struct swo_stream_identity){.id = id,
                                        .carrier = id < SWO_STREAM_CHANNEL ? SWO_CARRIER_ITM
                                                   : id < SWO_STREAM_COMPARATOR
                                                       ? SWO_CARRIER_MEMORY
                                                       : SWO_CARRIER_COMPARATOR};
}

const char *swo_carrier_name(enum swo_carrier carrier)
{
    static const char *const names[SWO_CARRIER_COUNT] = {"itm", "comparator", "memory",
                                                         "rtt", "ram",        "polls"};
    return carrier < SWO_CARRIER_COUNT ? names[carrier] : "unknown";
}

void swo_stream_save(const struct swo_stream_identity *stream, struct swo_buffer *out)
{
    swo_put_number(out, stream->id);
    swo_put_number(out, stream->carrier);
    swo_put_bytes(out, stream->format, strlen(stream->format));
    swo_put_bytes(out, stream->name, strlen(stream->name));
}

static void load_text(struct swo_fields *in, char *text, size_t room)
{
    struct swo_fields bytes = swo_get_bytes(in, room - 1);
    if (bytes.left)
        memcpy(text, bytes.at, bytes.left);
}

struct swo_stream_identity swo_stream_load(struct swo_fields *in)
{
    struct swo_stream_identity stream = {.id = (unsigned)swo_get_at_most(in, SWO_STREAM_COUNT - 1)};
    stream.carrier = (enum swo_carrier)swo_get_at_most(in, UINT8_MAX);
    load_text(in, stream.format, sizeof stream.format);
    load_text(in, stream.name, sizeof stream.name);
    return stream;
}

enum swo_status swo_stream_declare(const struct swo_stream_identity *stream,
                                   const struct swo_sink *sink, struct swo_error *err)
{
    struct swo_buffer data = {0};
    swo_stream_save(stream, &data);
    struct swo_sideband sideband = {
        .kind = SWO_SIDEBAND_STREAM, .cycles = SWO_NO_CYCLES, .data = data.data, .size = data.size};
    enum swo_status status = sink->sideband(sink->context, &sideband, err);
    swo_buffer_free(&data);
    return status;
}

enum swo_status swo_stream_tell_decoder(unsigned stream, const uint64_t *numbers, size_t count,
                                        const char *text, const struct swo_sink *sink,
                                        struct swo_error *err)
{
    struct swo_buffer data = {0};
    for (size_t i = 0; i < count; i++)
        swo_put_number(&data, numbers[i]);
    if (text)
        swo_put_bytes(&data, text, strlen(text));
    struct swo_sideband record = {.kind = SWO_SIDEBAND_FOR_DECODER,
                                  .value = stream,
                                  .cycles = SWO_NO_CYCLES,
                                  .data = data.data,
                                  .size = data.size};
    enum swo_status status = sink->sideband(sink->context, &record, err);
    swo_buffer_free(&data);
    return status;
}

bool swo_stream_declared_by(const struct swo_sideband *sideband, struct swo_stream_identity *stream)
{
    if (!sideband || sideband->kind != SWO_SIDEBAND_STREAM)
        return false;
    struct swo_fields fields = {sideband->data, sideband->size, false};
    *stream = swo_stream_load(&fields);
    return !fields.damaged;
}
