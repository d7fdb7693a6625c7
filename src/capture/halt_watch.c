#include "capture/halt_watch.h"

#include <math.h>

#include "base/units.h"
#include "chip/registers.h"

double swo_halt_watch_seconds(const struct swo_halt_watch *watch, uint32_t dhcsr, double elapsed,
                              double counted)
{
    bool halted = dhcsr & SWO_DHCSR_S_HALT;
    if (!halted && !watch->halted)
        return 0;
    if (!isnan(counted))
        return fmax(elapsed - counted, 0);
    return halted && watch->halted ? elapsed : elapsed / 2;
}

enum swo_status swo_halt_watch_report(struct swo_halt_watch *watch, struct swo_feed *feed,
                                      const struct swo_messenger *to, uint32_t dhcsr,
                                      double halted_seconds, uint64_t cycles, struct swo_error *err)
{
    struct swo_halt_watch before = *watch;
    watch->halted = dhcsr & SWO_DHCSR_S_HALT;
    watch->locked_up = dhcsr & SWO_DHCSR_S_LOCKUP;
    struct swo_sideband record = {.kind = SWO_SIDEBAND_HALT, .cycles = SWO_NO_CYCLES};
    if (watch->locked_up && !before.locked_up) {
        swo_say(to, SWO_MESSAGE_WARNING, "lockup",
                "the core locked up at %s: it took a fault that it could not handle",
                swo_show_seconds(swo_feed_seconds(feed)).text);
        record.id = SWO_HALT_LOCKUP;
        SWO_TRY(swo_feed_sideband(feed, record, err));
    }
    if (!watch->halted && !before.halted)
        return SWO_OK;
    if (!before.halted && !watch->halts++)
        swo_say(to, SWO_MESSAGE_INFO, "halted",
                "a debugger or a breakpoint has halted the core; the figures leave halts out");
    record.id = before.halted ? SWO_HALT_CONTINUED : SWO_HALT_DEBUGGER;
    record.value = (uint32_t)fmin(halted_seconds * 1e6, UINT32_MAX);
    record.cycles = cycles;
    return swo_feed_sideband(feed, record, err);
}
