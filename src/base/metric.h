/* What each number in a view means. metrics.json declares them, one a line, for this table and for
 * the page's types. Its groups are the views' tables, and "core" for what is in no table. Its
 * members are those of `swo_metric`, with an enum's value in lower case: "loss": "lowers".
 *
 * `diff` and `check` know a number only if it is declared. */
#ifndef SWO_BASE_METRIC_H
#define SWO_BASE_METRIC_H

#include "base/json.h"

/* The declaration also takes "cycles", for a count with `in_cycles`. */
enum swo_unit {
    SWO_UNIT_COUNT,
    SWO_UNIT_SHARE,
    SWO_UNIT_RATIO,
    SWO_UNIT_SECONDS,
};

/* The value is the sign of what a rise costs. */
enum swo_better {
    SWO_BETTER_MORE = -1,
    SWO_BETTER_NEITHER = 0,
    SWO_BETTER_LESS = 1,
};

enum swo_adds {
    SWO_ADDS_NO,
    SWO_ADDS_ROWS, /* over rows, as shares do */
    SWO_ADDS_TIME, /* over rows and over time: a total, which grows with the recording */
};

/* Which way lost packets move the value. */
enum swo_loss_effect {
    SWO_LOSS_NONE, /* it counts the loss, or what got through */
    SWO_LOSS_LOWERS,
    SWO_LOSS_RAISES,
    SWO_LOSS_EITHER,
};

/* Whether `check --baseline` compares it unasked. */
enum swo_gate {
    SWO_GATE_NEVER,
    SWO_GATE_ALWAYS,
    SWO_GATE_FAILURES, /* its range is often too wide to pass, so it is listed only when it fails */
};

struct swo_metric {
    const char *table; /* "exceptions"; "" for one of the whole core */
    const char *key;   /* its path in the row or view, "per_run.cycles.mean"; may end in ".*" */
    const char *label;
    enum swo_unit unit;
    bool in_cycles;
    enum swo_better better;
    enum swo_adds adds;
    enum swo_loss_effect loss;
    enum swo_gate gate;
    bool plain;     /* the view has it as a bare number, not as a figure */
    bool headline;  /* `diff` shows it even if it stayed the same */
    bool repeats;   /* another says the same, so `diff` shows it only on request */
    bool marks_row; /* `diff` shows this one for a row that came or went */
};

/* Ends with one that has no key. */
extern const struct swo_metric swo_metrics[];

/* NULL if it is not declared. */
const struct swo_metric *swo_metric_find(const char *table, const char *key);
/* For a key in the program's own text: ends the program if it is not declared. */
const struct swo_metric *swo_metric(const char *table, const char *key);
/* Its figure in a row or a view's summary, by its path. */
struct swo_figure swo_metric_in(const struct swo_metric *metric, const json_t *object);

/* `seen` is what the packets that arrived give. Opens the side that loss leaves unknown. */
struct swo_figure swo_metric_after_loss(const struct swo_metric *metric, struct swo_figure seen,
                                        const char *reason);

/* Sentences for a note, which name the figures that are bounds, as they stand in `objects`: a
 * view's summary if `table` is "", else its array of rows. "" if there is none. Free it. */
char *swo_metric_describe_bounds(const char *table, const json_t *objects);

/* As JSON spells it: "share". */
const char *swo_unit_name(enum swo_unit unit);
/* A count, unless it is another's name. */
enum swo_unit swo_unit_named(const char *name);

#endif
