/* The planner's steps, for the files that make it up. */
#ifndef SWO_CHIP_PLANNING_H
#define SWO_CHIP_PLANNING_H

#include "base/buffer.h"
#include "chip/plan.h"

struct swo_traffic_model swo_plan_traffic(const struct swo_plan *plan,
                                          const struct swo_settings *settings);

/* As many of `wanted` as fit the pin, the most useful first. Watches always stay. A sample
 * interval in `wanted` is the shortest to consider. */
struct swo_sources swo_sources_that_fit(const struct swo_traffic_model *model,
                                        struct swo_sources wanted);

/* Takes out of `wanted` the least useful thing that may have made `chosen` overflow. False if
 * nothing is left to give up. */
bool swo_sources_yield(struct swo_sources *wanted, struct swo_sources chosen,
                       const struct swo_settings *settings);

/* `asked`, with the counters in turns that fit, and without those that fit in none. Where the
 * settings leave it free, PC samples stand in for the sleep counter and timestamps give way. */
struct swo_sources swo_plan_turns(const struct swo_plan *plan, const struct swo_settings *settings,
                                  struct swo_sources asked);
/* Whether such turns give every counter that was asked for, and leave room to spare. */
bool swo_turns_suffice(const struct swo_traffic_model *model, struct swo_sources turns);
/* What rules counter windows out beside these sources, as a clause; NULL if nothing does. */
const char *swo_windows_obstacle(const struct swo_plan *plan, const struct swo_settings *settings,
                                 struct swo_sources sources);
/* `asked`, with the counters in windows and, unless the settings say, PC samples that fit. */
struct swo_sources swo_plan_windows(const struct swo_plan *plan,
                                    const struct swo_settings *settings, struct swo_sources asked);
/* What --multiplex makes of `asked`: turns where they suffice, since they are tighter. */
struct swo_sources swo_plan_multiplex(const struct swo_plan *plan,
                                      const struct swo_settings *settings,
                                      struct swo_sources asked);

/* Sets `kernel` if --tasks is given, or on-chip names no source and nothing else reports tasks. */
enum swo_status swo_plan_find_kernel(struct swo_plan *plan, const struct swo_plan_request *request,
                                     struct swo_error *err);
/* Comes after the watches are taken. */
void swo_plan_take_tasks(struct swo_plan *plan, const struct swo_settings *settings);

/* Each fills its part of a plan that is otherwise complete. */
void swo_plan_propose(struct swo_plan *plan, const struct swo_settings *settings);
void swo_plan_advise(struct swo_plan *plan, const struct swo_settings *settings);
void swo_plan_list_writes(struct swo_plan *plan, const struct swo_settings *settings);

struct swo_counter_list {
    char text[32];
};

/* As --counters spells it: "sleep,lsu", "none". */
struct swo_counter_list swo_show_counters(unsigned counters);

/* Those of the five counters that the settings ask for. */
unsigned swo_wanted_counters(const struct swo_settings *settings);
/* The ports of the recorder and the markers, as a mask. */
uint32_t swo_own_ports(const struct swo_settings *settings);
/* Whether the settings ask for an on-chip source by name. */
bool swo_names_a_source(const struct swo_settings *settings);

#endif
