#include "base/figure.h"

#include <math.h>
#include <stddef.h>

struct swo_figure swo_exact(double value)
{
    return (struct swo_figure){value, value, value, SWO_EXACT, NULL};
}

struct swo_figure swo_unavailable(const char *reason)
{
    return (struct swo_figure){NAN, -INFINITY, INFINITY, SWO_UNAVAILABLE, reason};
}

struct swo_figure swo_ranged(enum swo_quality quality, double value, double low, double high,
                             const char *reason)
{
    return (struct swo_figure){fmin(fmax(value, low), high), low, high, quality, reason};
}

struct swo_figure swo_bounded(double value, double low, double high, const char *reason)
{
    return low == high ? swo_exact(low) : swo_ranged(SWO_BOUNDED, value, low, high, reason);
}

struct swo_figure swo_proportion(double hits, double trials)
{
    if (trials <= 0)
        return swo_unavailable("there are no samples");
    const double z = 1.959963984540054;
    double share = hits / trials, pull = z * z / trials;
    double centre = (share + pull / 2) / (1 + pull);
    double half = z * sqrt(share * (1 - share) / trials + pull / (4 * trials)) / (1 + pull);
    return swo_ranged(SWO_ESTIMATE, share, hits <= 0 ? 0 : centre - half,
                      hits >= trials ? 1 : centre + half, "sampled; the range is a 95 % interval");
}

static int severity(enum swo_quality quality)
{
    static const int ranks[] = {
        [SWO_EXACT] = 0,       [SWO_BOUNDED] = 1,     [SWO_ESTIMATE] = 2,
        [SWO_LOWER_BOUND] = 3, [SWO_UPPER_BOUND] = 3, [SWO_UNAVAILABLE] = 4,
    };
    return ranks[quality];
}

/* `b` as it bears on a result that falls when `b` rises. */
static struct swo_figure opposed(struct swo_figure b)
{
    if (b.quality == SWO_LOWER_BOUND)
        b.quality = SWO_UPPER_BOUND;
    else if (b.quality == SWO_UPPER_BOUND)
        b.quality = SWO_LOWER_BOUND;
    return b;
}

static struct swo_figure combine(struct swo_figure a, struct swo_figure b, double value, double low,
                                 double high)
{
    struct swo_figure worse = severity(b.quality) > severity(a.quality) ? b : a;
    if (!swo_available(worse))
        return worse;
    return swo_ranged(worse.quality, value, low, high, worse.reason);
}

struct swo_figure swo_add(struct swo_figure a, struct swo_figure b)
{
    return combine(a, b, a.value + b.value, a.low + b.low, a.high + b.high);
}

struct swo_figure swo_subtract(struct swo_figure a, struct swo_figure b)
{
    return combine(a, opposed(b), a.value - b.value, a.low - b.high, a.high - b.low);
}

struct swo_figure swo_divide(struct swo_figure a, struct swo_figure b)
{
    if (swo_available(a) && swo_available(b) && b.value <= 0)
        return swo_unavailable("no time was covered");
    return combine(a, opposed(b), a.value / b.value, fmax(a.low, 0) / b.high,
                   b.low > 0 ? a.high / b.low : INFINITY);
}

struct swo_figure swo_scale(struct swo_figure a, double factor)
{
    return combine(a, a, a.value * factor, a.low * factor, a.high * factor);
}

struct swo_figure swo_clamp(struct swo_figure a, double lowest, double highest)
{
    return combine(a, a, a.value, fmin(fmax(a.low, lowest), highest),
                   fmax(fmin(a.high, highest), lowest));
}

const char *swo_quality_name(enum swo_quality quality)
{
    static const char *const names[] = {
        [SWO_UNAVAILABLE] = "unavailable", [SWO_EXACT] = "exact",
        [SWO_BOUNDED] = "bounded",         [SWO_LOWER_BOUND] = "lower_bound",
        [SWO_UPPER_BOUND] = "upper_bound", [SWO_ESTIMATE] = "estimate",
    };
    return names[quality];
}
