/* Which samples a window's shares come from.
 *
 * The pin's samples are many, but CYCCNT times them: they can keep step with periodic firmware, and
 * they stop while firmware holds CYCCNT back. Samples polled beside them are few, and keep step
 * with nothing. They check the pin's, and stand in for them where those are the worse. */
#ifndef SWO_ESTIMATE_SHARES_H
#define SWO_ESTIMATE_SHARES_H

#include "estimate/aliasing.h"
#include "estimate/sampling.h"

enum swo_stand_in {
    SWO_STAND_IN_NONE,
    SWO_STAND_IN_MISSING,  /* too many of the pin's samples are missing */
    SWO_STAND_IN_IN_STEP,  /* they keep step with the firmware */
    SWO_STAND_IN_DISAGREE, /* they differ from the polled ones by more than chance */
};

struct swo_shares {
    struct swo_sampling sampling;
    struct swo_aliasing aliasing;
    enum swo_stand_in stand_in; /* why `sampling` is of the polled ones */
};

/* Reads at most a few megabytes of the recording. */
struct swo_shares swo_shares_of(const struct swo_selection *selection);
/* The same, but always of the pin's samples, for figures that need each one's time. */
struct swo_shares swo_shares_of_pin(const struct swo_selection *selection);

/* The share of the time that the core was awake. */
struct swo_figure swo_shares_cpu_load(const struct swo_shares *shares);
struct swo_figure swo_profile_cpu_load(const struct swo_selection *selection);

/* Adds a note if polled samples stand in, or if the sampling timer stood still. */
void swo_shares_explain(const struct swo_shares *shares, json_t *result);

#endif
