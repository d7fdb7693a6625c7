/* Which sources the settings name, and what they send. */
#include <math.h>

#include "chip/plan.h"
#include "chip/planning.h"

unsigned swo_wanted_counters(const struct swo_settings *settings)
{
    bool implied = settings->trace.multiplex && !swo_settings_given(settings, "counters");
    return implied ? SWO_FIVE_COUNTERS : settings->trace.counters & SWO_FIVE_COUNTERS;
}

bool swo_names_a_source(const struct swo_settings *settings)
{
    return settings->trace.pc_interval || settings->trace.exceptions || settings->trace.counters ||
           swo_wanted_counters(settings) || settings->trace.cycle_interval ||
           settings->trace.watch_count || settings->trace.tasks;
}

uint32_t swo_own_ports(const struct swo_settings *settings)
{
    return 1u << settings->trace.recorder_port | 1u << settings->trace.marker_port;
}

struct swo_traffic_model swo_plan_traffic(const struct swo_plan *plan,
                                          const struct swo_settings *settings)
{
    uint32_t ours = swo_own_ports(settings);
    return (struct swo_traffic_model){
        .clock_hz = plan->clock_hz,
        .capacity =
            fmin(swo_pin_capacity(plan->pin.hz, plan->protocol), plan->probe.bytes_per_second),
        .rates = plan->rates,
        .watches = plan->watches,
        .console = plan->itm_ports & ~ours,
        .recorder = plan->itm_ports & ours,
    };
}
