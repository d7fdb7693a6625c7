#include "query/streams.h"

#include <math.h>
#include <string.h>

#include "analysis/profile.h"
#include "base/units.h"

#define PCSR_BYTES 4

const struct swo_streams *swo_recording_streams(const struct swo_recording *recording)
{
    return swo_summary_part(swo_recording_summary(recording), SWO_ANALYSIS_STREAMS);
}

int swo_query_stream(const struct swo_recording *recording, const struct swo_query *query)
{
    if (query->channel >= 0)
        return SWO_STREAM_CHANNEL + query->channel;
    if (query->port < 0)
        return -1;
    unsigned port = SWO_STREAM_PORT + (unsigned)query->port;
    bool on_pin = swo_streams_totals(swo_recording_streams(recording), port)->bytes;
    return on_pin ? (int)port : SWO_STREAM_CHANNEL + query->port;
}

static void add_row(json_t *rows, const struct swo_stream_identity *stream, double number,
                    uint64_t bytes)
{
    json_t *row = swo_json_append_object(rows);
    swo_json_set_text(row, "carrier", swo_carrier_name(stream->carrier));
    swo_json_set_number(row, "number", number);
    swo_json_set_text(row, "name", stream->name[0] ? stream->name : NULL);
    swo_json_set_text(row, "format", stream->format[0] ? stream->format : NULL);
    swo_json_set_count(row, "bytes", bytes);
}

void swo_streams_list(const struct swo_selection *selection, json_t *result)
{
    const struct swo_streams *here = swo_summary_part(selection->summary, SWO_ANALYSIS_STREAMS);
    const struct swo_streams *whole = swo_summary_part(selection->whole, SWO_ANALYSIS_STREAMS);
    json_t *rows = swo_json_add_array(result, "streams");
    for (unsigned id = 0; id < SWO_STREAM_COUNT; id++) {
        uint64_t bytes = swo_streams_totals(here, id)->bytes;
        if (!bytes)
            continue;
        struct swo_stream_identity stream = swo_streams_describe(whole, id);
        add_row(rows, &stream, swo_stream_number(id), bytes);
        if (stream.format[0] && strcmp(stream.format, SWO_FORMAT_BINARY) != 0 &&
            !swo_streams_decoder(whole, id))
            swo_json_note(result, "warning", "unknown_format",
                          "%s bytes are in the format '%s', which this swoscope cannot decode. A "
                          "later one may.",
                          swo_show_count((double)bytes).text, stream.format);
    }
    const struct swo_profile *profile = swo_summary_part(selection->summary, SWO_ANALYSIS_PROFILE);
    if (profile->polled)
        add_row(rows, &(struct swo_stream_identity){.carrier = SWO_CARRIER_POLLS, .name = "PCSR"},
                NAN, profile->polled * PCSR_BYTES);
}
