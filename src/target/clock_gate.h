/* Sets one bit of a clock-enable register that the running firmware writes too. Reading it and
 * writing it back could undo a write of the firmware's in between, or write back the zeros that a
 * sleeping bus returns, and so stop every peripheral's clock. */
#ifndef SWO_TARGET_CLOCK_GATE_H
#define SWO_TARGET_CLOCK_GATE_H

#include "chip/plan.h"
#include "link/link.h"

/* Through the bit-band alias if the write has one. Failing that, while the core is halted: for a
 * moment by us, if the write's `may_halt` allows it. Otherwise the bit stays as it is. */
enum swo_status swo_clock_gate_open(struct swo_link *link, const struct swo_register_write *write,
                                    struct swo_error *err);

enum swo_ram_state {
    SWO_RAM_AWAKE,     /* it can be read while the core sleeps */
    SWO_RAM_WOKEN,     /* from now on: what was read before may be zeros */
    SWO_RAM_MAY_SLEEP, /* only a halt could change that */
};

/* Opens the plan's gates again if a reset or the firmware has shut them. Never halts. */
enum swo_status swo_keep_ram_awake(struct swo_link *link, const struct swo_plan *plan,
                                   enum swo_ram_state *state, struct swo_error *err);

#endif
