#include "analysis/verdict.h"

#include "analysis/sources.h"
#include "base/units.h"

enum {
    /* The two ends of pure noise can leave a packet or two behind. */
    STRAY_PACKETS = 8,
    NOISE_BYTES_PER_STRAY = 16,
    NOISE_BYTES_PER_FLUKE = 4096,
};

static enum swo_status describe_sources(const struct swo_timeline_status *status,
                                        struct swo_error *err)
{
    struct swo_buffer list = {0};
    swo_sources_describe(status, true, &list);
    swo_error_set(err, SWO_BAD_INPUT, "no_itm",
                  "the stream holds no ITM: it is TPIU formatter frames that carry %s",
                  list.size ? swo_buffer_text(&list) : "only padding");
    swo_hint(err, "turn the ITM on in the target, or name its source with --trace-id");
    swo_buffer_free(&list);
    return SWO_BAD_INPUT;
}

enum swo_status swo_stream_verdict(const struct swo_timeline_status *status,
                                   const struct swo_traffic *traffic, struct swo_error *err)
{
    uint64_t packets = swo_traffic_packets(traffic), noise = traffic->undecoded_bytes;
    bool stray = !traffic->packets[SWO_SYNC] && !traffic->channel_bytes &&
                 ((packets < STRAY_PACKETS && noise > NOISE_BYTES_PER_STRAY * packets) ||
                  (packets < 100 && noise > NOISE_BYTES_PER_FLUKE * packets));
    if (packets && !stray)
        return SWO_OK;
    if (!status->input_bytes)
        return swo_fail_hint(err, SWO_BAD_INPUT, "empty",
                             "'swoscope doctor' finds out why a pin is silent",
                             "the stream is empty");
    if (status->framing == SWO_FRAMING_TPIU)
        return describe_sources(status, err);
    return swo_fail_hint(
        err, SWO_BAD_INPUT, "no_itm",
        "the usual cause is a wrong baud rate; 'swoscope doctor FILE' looks closer",
        "the stream holds no ITM: its %s bytes are neither packets nor formatter "
        "frames",
        swo_show_count((double)status->input_bytes).text);
}
