/* A window's totals with what is needed to read them: its length, its clock and its losses. */
#ifndef SWO_QUERY_SCOPE_H
#define SWO_QUERY_SCOPE_H

#include "analysis/traffic.h"
#include "query/query.h"

/* For totals of separate pieces of a window, such as one task's runs. */
struct swo_scope_part {
    double pieces;
    struct swo_figure cycles;
    double strays[SWO_COUNTER_COUNT]; /* wraps that may lie on the other side of an edge */
};

struct swo_scope {
    const struct swo_summary *summary; /* of the window */
    const struct swo_summary *whole;   /* of the recording: it shows what was turned on */
    const struct swo_settings *settings;
    struct swo_recording *recording; /* NULL for a summary that is in no recording */
    struct swo_symbols *symbols;     /* only for such a summary; use swo_scope_symbols */
    uint64_t from, to;               /* cycles, within the recording */
    bool reaches_end;
    struct swo_edges edges;
    uint32_t cpuid;                    /* 0 if unknown */
    const struct swo_scope_part *part; /* NULL for the whole window */
};

enum swo_status swo_scope_open(struct swo_scope *scope, struct swo_recording *recording,
                               struct swo_window window, struct swo_error *err);
/* For totals kept in memory, which began at cycle `from`. `symbols` may be NULL. */
struct swo_scope swo_scope_of(const struct swo_summary *summary,
                              const struct swo_settings *settings, struct swo_symbols *symbols,
                              uint64_t from);

static inline const struct swo_traffic *swo_scope_traffic(const struct swo_scope *scope)
{
    return swo_summary_part(scope->summary, SWO_ANALYSIS_TRAFFIC);
}

struct swo_symbols *swo_scope_symbols(const struct swo_scope *scope);

/* Whether anything gives packets a time in cycles. */
bool swo_scope_is_timed(const struct swo_scope *scope);
/* Whether something was lost in the window. */
bool swo_scope_lost_packets(const struct swo_scope *scope);
/* The same, or a break fell in it. */
bool swo_scope_is_lossy(const struct swo_scope *scope);
/* The window's length, or NAN. With no clock, seconds come from the host's. */
double swo_scope_cycles(const struct swo_scope *scope);
double swo_scope_seconds(const struct swo_scope *scope);
/* NAN if the clock is unknown. */
double swo_scope_seconds_at(const struct swo_scope *scope, uint64_t cycle);

/* The part of the scope in which the DWT's sources ran. */
struct swo_window swo_scope_sources_on(const struct swo_scope *scope);
/* Its length in cycles. */
struct swo_figure swo_scope_elapsed(const struct swo_scope *scope);
/* The same in seconds. */
struct swo_figure swo_scope_elapsed_seconds(const struct swo_scope *scope);

/* "3 overflows and 12 undecoded bytes", or "" if nothing was lost. Free it. */
char *swo_scope_describe_loss(const struct swo_scope *scope);
/* Adds "cycles", "seconds", "clock_hz" and "lossless". */
void swo_scope_describe(const struct swo_scope *scope, json_t *result);

#endif
