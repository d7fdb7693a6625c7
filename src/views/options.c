/* A query's options, as text. */
#include <string.h>

#include "analysis/traffic.h"
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "decoders/log_line.h"
#include "views/timeline.h"

static const struct swo_flag flags[] = {
    {"from", "TIME", "Start of the window, such as 1.5s, 250ms or 40000cycles.", 0},
    {"to", "TIME", "End of the window, which it leaves out.", 0},
    {"limit", "N", "At most this many rows.", 0},
    {"tail", NULL, "With --limit: the last rows, not the first.", 0},
    {"around", "TIME", "Lists: the rows on both sides of this moment; 10 unless --limit says.", 0},
    {"by", "function|line|address", "profile: what a row is. Default function.", 0},
    {"stalls", NULL, "profile: IPC and stalls for each function, interrupt and task.", 0},
    {"callers", "NAME", "profile: who calls this function, and what it calls.", 0},
    {"events", NULL, "List each event too. packets: add what is not a packet, such as noise.", 0},
    {"port", "N", "console: one port only.", 0},
    {"channel", "N", "console: one RTT channel only, where an ITM port has the same number.", 0},
    {"level", SWO_LOG_LEVELS, "console: leave out lines of a lower level.", 0},
    {"number", "N", "exceptions --events, data: one exception or comparator only.", 0},
    {"variable", "NAME", "data: only this variable, or the parts of this struct or array.", 0},
    {"rising", "LEVEL", "data: only values that reach LEVEL from below.", 0},
    {"falling", "LEVEL", "data: only values that reach LEVEL from above.", 0},
    {"search", "TEXT", "console: only lines that hold TEXT, in any letter case.", 0},
    {"task", "NAME",
     "profile, stacks, dwt-counters: only the time when this task ran. waits: its worst cases.", 0},
    {"object", "NAME", "waits: the worst cases of this mutex, semaphore or queue.", 0},
    {"function", "NAME", "annotate: the function, by name or address.", 0},
    {"source-dir", "DIR", "annotate: the folder that holds the source. Default: the current one.",
     SWO_FLAG_NEEDS_TRUST},
    {"width", "N", "timeline: at most this many columns. Default 80.", 0},
    {"from-position", "N", "Paging: rows at or after this position.", 0},
    {"to-position", "N", "Paging: rows before this position.", 0},
    {0},
};

const struct swo_flag *swo_query_flags(void)
{
    return flags;
}

struct swo_query swo_query_all(void)
{
    return (struct swo_query){.window = SWO_WHOLE,
                              .limit = UINT64_MAX,
                              .to_position = UINT64_MAX,
                              .around = UINT64_MAX,
                              .rising = NAN,
                              .falling = NAN,
                              .port = -1,
                              .channel = -1,
                              .number = -1};
}

static enum swo_status refuse(const char *name, const char *value, const char *hint,
                              struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "usage", hint, "--%s cannot be '%s'", name, value);
}

static bool parse_cycles(const char *text, uint64_t *cycles)
{
    char digits[24];
    size_t length = strspn(text, "0123456789");
    const char *unit = text + length + strspn(text + length, " ");
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    return (strcasecmp(unit, "cycles") == 0 || strcasecmp(unit, "c") == 0) &&
           swo_parse_unsigned(digits, INT64_MAX, cycles);
}

static enum swo_status parse_time(struct swo_recording *recording, const char *name,
                                  const char *value, uint64_t *cycle, struct swo_error *err)
{
    const struct swo_traffic *traffic =
        swo_summary_part(swo_recording_summary(recording), SWO_ANALYSIS_TRAFFIC);
    double seconds = 0;
    bool in_cycles = parse_cycles(value, cycle);
    if (!in_cycles && !swo_parse_duration(value, &seconds))
        return refuse(name, value, "write a time like 10, 1.5s, 250ms or 40000cycles", err);
    if (traffic->time_base == SWO_TIME_NONE)
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_time",
                             "record with timestamps, or import with --pc-interval or "
                             "--cycle-interval",
                             "--%s needs times, and nothing in this recording tells the time",
                             name);
    if (in_cycles)
        return SWO_OK;
    if (!(swo_recording_settings(recording)->trace.clock_hz > 0))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_clock",
                             "add --clock, or give the time in cycles, such as 40000cycles",
                             "--%s %s is in seconds, and the core clock is unknown", name, value);
    *cycle = swo_recording_cycle_at(recording, seconds);
    return SWO_OK;
}

static enum swo_status set_window(struct swo_query *query, struct swo_recording *recording,
                                  const char *name, const char *value, struct swo_error *err)
{
    uint64_t *edge = strcmp(name, "from") == 0 ? &query->window.from : &query->window.to;
    SWO_TRY(parse_time(recording, name, value, edge, err));
    if (query->window.from > query->window.to)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "swap them", "--from is later than --to");
    return SWO_OK;
}

static enum swo_status set_count(uint64_t *member, const char *name, const char *value,
                                 struct swo_error *err)
{
    return swo_parse_unsigned(value, INT64_MAX, member)
               ? SWO_OK
               : refuse(name, value, "give a whole number", err);
}

static enum swo_status set_index(int *member, unsigned count, const char *name, const char *value,
                                 struct swo_error *err)
{
    uint64_t number;
    if (!swo_parse_unsigned(value, count - 1, &number)) {
        refuse(name, value, "", err);
        swo_hint(err, "give a whole number from 0 to %u", count - 1);
        return SWO_BAD_INPUT;
    }
    *member = (int)number;
    return SWO_OK;
}

static enum swo_status set_level(double *member, const char *name, const char *value,
                                 struct swo_error *err)
{
    char *end = NULL;
    *member = strtod(value, &end);
    return end > value && !*end && isfinite(*member)
               ? SWO_OK
               : refuse(name, value, "give a number, such as 1500 or -0.5", err);
}

static enum swo_status set_width(struct swo_query *query, const char *value, struct swo_error *err)
{
    uint64_t width;
    if (!swo_parse_unsigned(value, SWO_WIDTH_LIMIT, &width) || width < 2) {
        refuse("width", value, "", err);
        swo_hint(err, "give a whole number from 2 to %u", SWO_WIDTH_LIMIT);
        return SWO_BAD_INPUT;
    }
    query->width = (unsigned)width;
    return SWO_OK;
}

static enum swo_status set_switch(bool *member, const char *name, const char *value,
                                  struct swo_error *err)
{
    return swo_parse_switch(value && value[0] ? value : "yes", member)
               ? SWO_OK
               : refuse(name, value, "give yes or no", err);
}

static enum swo_status set_text(const char **member, const char *value)
{
    *member = value;
    return SWO_OK;
}

static enum swo_status set_by(struct swo_query *query, const char *value, struct swo_error *err)
{
    static const char *const names[] = {"function", "line", "address"};
    for (size_t i = 0; i < SWO_COUNT(names); i++) {
        query->by = (enum swo_profile_by)i;
        if (strcasecmp(value, names[i]) == 0)
            return SWO_OK;
    }
    return refuse("by", value, "give function, line or address", err);
}

enum swo_status swo_query_set(struct swo_query *query, struct swo_recording *recording,
                              const char *name, const char *value, struct swo_error *err)
{
    if (strcmp(name, "from") == 0 || strcmp(name, "to") == 0)
        return set_window(query, recording, name, value, err);
    if (strcmp(name, "around") == 0)
        return parse_time(recording, name, value, &query->around, err);
    if (strcmp(name, "limit") == 0)
        return set_count(&query->limit, name, value, err);
    if (strcmp(name, "from-position") == 0)
        return set_count(&query->from_position, name, value, err);
    if (strcmp(name, "to-position") == 0)
        return set_count(&query->to_position, name, value, err);
    if (strcmp(name, "channel") == 0)
        return set_index(&query->channel, SWO_PORT_COUNT, name, value, err);
    if (strcmp(name, "level") == 0)
        return swo_log_level_parse(value, &query->level, err);
    if (strcmp(name, "port") == 0)
        return set_index(&query->port, SWO_PORT_COUNT, name, value, err);
    if (strcmp(name, "number") == 0)
        return set_index(&query->number, SWO_EXCEPTION_COUNT, name, value, err);
    if (strcmp(name, "width") == 0)
        return set_width(query, value, err);
    if (strcmp(name, "tail") == 0)
        return set_switch(&query->tail, name, value, err);
    if (strcmp(name, "events") == 0)
        return set_switch(&query->events, name, value, err);
    if (strcmp(name, "stalls") == 0)
        return set_switch(&query->stalls, name, value, err);
    if (strcmp(name, "by") == 0)
        return set_by(query, value, err);
    if (strcmp(name, "task") == 0) {
        query->task = value && value[0] ? value : NULL;
        return SWO_OK;
    }
    if (strcmp(name, "object") == 0)
        return set_text(&query->object, value);
    if (strcmp(name, "callers") == 0)
        return set_text(&query->callers, value);
    if (strcmp(name, "variable") == 0)
        return set_text(&query->variable, value);
    if (strcmp(name, "rising") == 0)
        return set_level(&query->rising, name, value, err);
    if (strcmp(name, "falling") == 0)
        return set_level(&query->falling, name, value, err);
    if (strcmp(name, "search") == 0)
        return set_text(&query->search, value);
    if (strcmp(name, "function") == 0)
        return set_text(&query->function, value);
    if (strcmp(name, "source-dir") == 0)
        return set_text(&query->source_dir, value);
    struct swo_nearest nearest = {.word = name};
    for (const struct swo_flag *flag = flags; flag->name; flag++)
        swo_nearest_offer(&nearest, flag->name);
    return swo_fail(err, SWO_BAD_INPUT, "usage", "there is no option '%s'; did you mean '%s'?",
                    name, nearest.best);
}
