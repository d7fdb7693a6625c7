/* A number that says how far to trust it, and arithmetic that carries its range along. */
#ifndef SWO_BASE_FIGURE_H
#define SWO_BASE_FIGURE_H

#include <stdbool.h>

enum swo_quality {
    SWO_UNAVAILABLE, /* no value; the reason says what would give one */
    SWO_EXACT,
    SWO_BOUNDED,     /* nothing was lost, and the truth lies in low..high */
    SWO_LOWER_BOUND, /* loss pulls the value down */
    SWO_UPPER_BOUND, /* loss pushes the value up */
    SWO_ESTIMATE,    /* sampled: low..high is a 95 % interval */
};

/* An unknown side is infinite. `reason` is NULL or text that outlives the figure. */
struct swo_figure {
    double value, low, high;
    enum swo_quality quality;
    const char *reason;
};

struct swo_figure swo_exact(double value);
struct swo_figure swo_unavailable(const char *reason);
/* Exact when `low` equals `high`. */
struct swo_figure swo_bounded(double value, double low, double high, const char *reason);
/* Moves `value` into the range, should it lie outside. */
struct swo_figure swo_ranged(enum swo_quality quality, double value, double low, double high,
                             const char *reason);
/* The share that `hits` of `trials` independent samples estimate (Wilson's interval). */
struct swo_figure swo_proportion(double hits, double trials);

/* Interval arithmetic. The result has the worse quality and its reason; where one operand errs
 * up and the other down, the left one names the direction. */
struct swo_figure swo_add(struct swo_figure a, struct swo_figure b);
struct swo_figure swo_subtract(struct swo_figure a, struct swo_figure b);
/* For figures that cannot be negative. Unavailable when `b` is zero. */
struct swo_figure swo_divide(struct swo_figure a, struct swo_figure b);
/* `factor` is above zero. */
struct swo_figure swo_scale(struct swo_figure a, double factor);
/* Narrows the range to what is physically possible. */
struct swo_figure swo_clamp(struct swo_figure a, double lowest, double highest);

static inline bool swo_available(struct swo_figure figure)
{
    return figure.quality != SWO_UNAVAILABLE;
}

/* As JSON spells it: "lower_bound". */
const char *swo_quality_name(enum swo_quality quality);

#endif
