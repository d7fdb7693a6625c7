/* What the stream held, how long it lasted, and what it lost. */
#ifndef SWO_ANALYSIS_TRAFFIC_H
#define SWO_ANALYSIS_TRAFFIC_H

#include "analysis/analysis.h"

/* Later breaks are counted and not listed. */
#define SWO_BREAK_LIMIT 1024

struct swo_break_record {
    uint64_t cycle;
    uint32_t clock_hz; /* from here on; 0 if unchanged */
    enum swo_break cause;
};

struct swo_traffic {
    uint64_t packets[SWO_KIND_COUNT]; /* PC samples include polled ones */
    uint64_t console_bytes[SWO_PORT_COUNT];
    uint64_t bytes, undecoded_bytes, host_lost_bytes, channel_bytes;

    /* Cycles. */
    uint64_t end;             /* of the last packet */
    uint64_t last_timestamp;  /* 0 if there is none */
    uint64_t longest_silence; /* the largest timestamp, in prescaled ticks */
    uint64_t armed_doubt;     /* see SWO_MARK_ARMED */
    uint64_t overrun;         /* how long before `end` the counters may have been stopped */
    uint64_t mark_lead;       /* how far the latest mark was ahead of the pin's own time */
    uint64_t host_ns;
    enum swo_time_base time_base;

    size_t break_count;
    struct swo_break_record breaks[SWO_BREAK_LIMIT];
};

extern const struct swo_analysis swo_traffic_analysis;

/* Overflows, undecoded stretches and losses on the host. Breaks are not among them. */
uint64_t swo_traffic_losses(const struct swo_traffic *traffic);
uint64_t swo_traffic_console_bytes(const struct swo_traffic *traffic);
/* Valid packets that came over the pin or from target memory. */
uint64_t swo_traffic_packets(const struct swo_traffic *traffic);

#endif
