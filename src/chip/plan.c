#include "chip/plan.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "chip/planning.h"
#include "chip/polls.h"

#define SAMPLING_INTERVAL 16384
#define SHORTEST_CHOSEN_INTERVAL 1024
#define FALLBACK_CLOCK_HZ 64e6

SWO_PRINTF(3)
static struct swo_refusal *refuse(struct swo_plan *plan, const char *code, const char *format, ...)
{
    if (plan->refusal_count < SWO_PLAN_LIST_LIMIT)
        plan->refusal_count++;
    struct swo_refusal *refusal = &plan->refusals[plan->refusal_count - 1];
    *refusal = (struct swo_refusal){.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(refusal->message, sizeof refusal->message, format, arguments);
    va_end(arguments);
    return refusal;
}

#define HINT(refusal, ...) snprintf((refusal)->hint, sizeof(refusal)->hint, __VA_ARGS__)

static const char *way_out(const struct swo_plan *plan, enum swo_control_id id)
{
    static const struct {
        const char *code, *hint;
    } ways[] = {
        {"needs_swo", "leave it out, or use --trace-source swo"},
        {"polling_forced", "leave it out, or use --data-path auto"},
        {"timer_shared", "choose between --pc-interval and the cycle event"},
        {"no_profiling_counters", "leave it out; PC samples also give the CPU load"},
        {"no_pc_register", "use --data-path auto, or --profiling off"},
    };
    if (id == SWO_CONTROL_MANCHESTER)
        return "use --protocol nrz";
    for (size_t i = 0; i < SWO_COUNT(ways); i++)
        if (strcmp(plan->controls[id].code, ways[i].code) == 0)
            return ways[i].hint;
    return "leave it out: --profiling sampling polls a profile through the probe, and "
           "--trace-source rtt carries text and tasks";
}

/* Whether a control can run; if not, `flag` is refused. */
static bool allows(struct swo_plan *plan, enum swo_control_id id, const char *flag)
{
    const struct swo_control *control = &plan->controls[id];
    if (!control->code)
        return true;
    struct swo_refusal *refusal =
        refuse(plan, control->code, "%s cannot run: %s", flag, control->reason);
    HINT(refusal, "%s%s", way_out(plan, id),
         id == SWO_CONTROL_WATCHES ? "; --poll samples variables on any core, with no pin" : "");
    refusal->in_controls = true;
    return false;
}

static bool available(const struct swo_plan *plan, enum swo_control_id id)
{
    return !plan->controls[id].code;
}

static bool wants_cycle_event(const struct swo_settings *settings)
{
    return (settings->trace.counters >> SWO_CYC & 1) || settings->trace.cycle_interval;
}

static bool says_no_samples(const struct swo_settings *settings)
{
    return !settings->trace.pc_interval && swo_settings_given(settings, "pc-interval");
}

static enum swo_profiling level_of(const struct swo_settings *settings)
{
    if (settings->trace.profiling == SWO_PROFILING_OFF ||
        settings->trace.profiling == SWO_PROFILING_ON_CHIP)
        return settings->trace.profiling;
    struct swo_settings others = *settings;
    if (settings->trace.profiling == SWO_PROFILING_SAMPLING &&
        others.trace.pc_interval == SAMPLING_INTERVAL)
        others.trace.pc_interval = 0;
    return swo_names_a_source(&others) ? SWO_PROFILING_ON_CHIP : SWO_PROFILING_SAMPLING;
}

static void choose_clocks(struct swo_plan *plan, const struct swo_settings *settings)
{
    const struct swo_family *family = plan->capabilities.family;
    double usual_hz = plan->capabilities.usual_clock_hz;
    plan->clock_assumed = !settings->trace.clock_hz;
    plan->clock_hz = settings->trace.clock_hz ? settings->trace.clock_hz
                     : usual_hz               ? usual_hz
                                              : FALLBACK_CLOCK_HZ;
    plan->trace_clock_hz = settings->trace.trace_clock_hz     ? settings->trace.trace_clock_hz
                           : family && family->trace_clock_hz ? family->trace_clock_hz
                                                              : plan->clock_hz;
    plan->trace_clock_assumed =
        !settings->trace.trace_clock_hz && family && family->own_trace_clock;
}

static bool knows_trace_clock(const struct swo_plan *plan, const struct swo_settings *settings)
{
    const struct swo_family *family = plan->capabilities.family;
    return !plan->clock_assumed || settings->trace.trace_clock_hz ||
           (family && family->trace_clock_hz);
}

static void choose_pin(struct swo_plan *plan, const struct swo_settings *settings)
{
    const struct swo_capabilities *chip = &plan->capabilities;
    plan->uses_pin = available(plan, SWO_CONTROL_CONSOLE);
    if (settings->trace.protocol == SWO_PROTOCOL_MANCHESTER &&
        allows(plan, SWO_CONTROL_MANCHESTER, "--protocol manchester"))
        plan->protocol = SWO_PROTOCOL_MANCHESTER;
    if (!plan->uses_pin)
        return;
    if (!chip->nrz && available(plan, SWO_CONTROL_MANCHESTER))
        plan->protocol = SWO_PROTOCOL_MANCHESTER;

    struct swo_error why;
    if (swo_pin_rate_choose(plan->trace_clock_hz, settings->trace.swo_hz, plan->protocol,
                            &plan->probe, &plan->pin, &why) == SWO_OK)
        return;
    /* A rate cannot be judged by a clock that is only a guess. */
    if (!knows_trace_clock(plan, settings) && settings->trace.swo_hz > 0 &&
        settings->trace.swo_hz <= plan->probe.max_hz)
        plan->pin.hz = plan->pin.probe_hz = settings->trace.swo_hz;
    else
        HINT(refuse(plan, "bad_swo_freq", "%.230s", why.message), "%.230s", why.hint);
    plan->uses_pin = plan->pin.divisor > 0;
}

static void refuse_unaligned(struct swo_plan *plan, const struct swo_watch *watch)
{
    uint64_t size = 1, last = (uint64_t)watch->address + watch->size - 1;
    while (watch->address / size != last / size)
        size *= 2;
    struct swo_refusal *refusal =
        refuse(plan, "bad_watch",
               "this core watches only aligned powers of two, and %.60s is %u bytes at 0x%08X",
               watch->name, watch->size, watch->address);
    HINT(refusal,
         "the nearest range that holds it is --watch 0x%08X:%llu; or watch one member, or use "
         "--poll",
         (uint32_t)(watch->address / size * size), (unsigned long long)size);
}

/* Returns how many of the watches, from the first, can run. */
static size_t check_watches(struct swo_plan *plan, size_t count)
{
    const struct swo_capabilities *chip = &plan->capabilities;
    unsigned limit = SWO_MIN(chip->comparators, SWO_COMPARATOR_COUNT);
    for (size_t i = 0; i < count; i++) {
        const struct swo_watch *watch = &plan->watches[i], *last = &plan->watches[count - 1];
        if (watch->comparator + watch->comparator_count > limit) {
            unsigned needed = last->comparator + last->comparator_count;
            struct swo_refusal *refusal = refuse(
                plan, "too_many_watches", "%zu watches need %u comparators, and this core has %u%s",
                count, needed, limit, chip->comparators > limit ? " that can trace" : "");
            HINT(refusal, "the first %zu fit: remove %zu, or sample any number with --poll%s", i,
                 count - i,
                 needed > count ? "; on Armv8-M a range or an address takes an even and odd pair"
                                : "");
        } else if (!chip->core->armv8 && !swo_watch_is_aligned(watch)) {
            refuse_unaligned(plan, watch);
        } else if (!chip->core->armv8 && watch->mode == SWO_WATCH_ADDRESS && watch->with_pc) {
            HINT(refuse(plan, "bad_watch",
                        "on this core one comparator cannot give both address and PC for %.60s",
                        watch->name),
                 "watch it twice, once with :address and once with :pc");
        } else {
            continue;
        }
        return i;
    }
    return count;
}

static void take_timer_for_samples(struct swo_plan *plan, unsigned interval)
{
    plan->sources.pc_interval = interval;
    plan->pc_source = SWO_PC_SWO;
    struct swo_control *cycle_event = &plan->controls[SWO_CONTROL_CYCLE_EVENT];
    *cycle_event = (struct swo_control){
        "timer_shared", "PC sampling is on, and the cycle event would need the same timer"};
}

static void poll(struct swo_plan *plan, const struct swo_settings *settings)
{
    if (settings->trace.data_path == SWO_PATH_SWO)
        allows(plan, SWO_CONTROL_PC_SAMPLING, "--data-path swo");
    else if (available(plan, SWO_CONTROL_PC_POLLING))
        plan->pc_source = SWO_PC_POLLING;
    else if (settings->trace.data_path == SWO_PATH_POLLING)
        allows(plan, SWO_CONTROL_PC_POLLING, "--data-path polling");
}

static void take_named_sources(struct swo_plan *plan, const struct swo_settings *settings)
{
    struct swo_sources *sources = &plan->sources;
    if (settings->trace.pc_interval && allows(plan, SWO_CONTROL_PC_SAMPLING, "--pc-interval"))
        take_timer_for_samples(plan, settings->trace.pc_interval);
    if (settings->trace.exceptions)
        sources->exceptions = allows(plan, SWO_CONTROL_EXCEPTIONS, "--exceptions");
    if (swo_wanted_counters(settings) &&
        allows(plan, SWO_CONTROL_COUNTERS, settings->trace.counters ? "--counters" : "--multiplex"))
        sources->counters = swo_wanted_counters(settings);
    if (wants_cycle_event(settings) && allows(plan, SWO_CONTROL_CYCLE_EVENT, "the cycle event")) {
        sources->counters |= 1u << SWO_CYC;
        sources->cycle_interval =
            settings->trace.cycle_interval ? settings->trace.cycle_interval : SAMPLING_INTERVAL;
    }
    if (settings->trace.watch_count && allows(plan, SWO_CONTROL_WATCHES, "--watch"))
        sources->watch_count = check_watches(plan, settings->trace.watch_count);
    swo_plan_take_tasks(plan, settings);
    if (settings->trace.pc_interval ? !sources->pc_interval : !available(plan, SWO_CONTROL_CONSOLE))
        poll(plan, settings);
}

/* Where the five counters do not fit beside the chosen sources, they take turns. Failing that they
 * run in windows, unless the tasks need the pin and its timestamps. */
static void choose_multiplexing(struct swo_plan *plan, const struct swo_settings *settings,
                                const struct swo_traffic_model *model)
{
    struct swo_sources asked = plan->sources;
    asked.counters = SWO_FIVE_COUNTERS;
    asked.pc_interval = asked.pc_interval ? SWO_LONGEST_INTERVAL : 0;
    struct swo_sources turns = swo_plan_turns(plan, settings, asked);
    asked = (struct swo_sources){.counters = SWO_FIVE_COUNTERS, .watch_count = asked.watch_count};
    if (!plan->rates.failed_choices && swo_turns_suffice(model, turns)) {
        plan->sources = turns;
        plan->can_yield = true;
    } else if (!(model->recorder && plan->rates.recorder.value > 0) &&
               !swo_windows_obstacle(plan, settings, asked)) {
        plan->sources = swo_plan_windows(plan, settings, asked);
        plan->can_yield = false;
    }
}

/* Counter windows on a pin that is too slow even for samples leave the profile to the probe. */
static bool lacks_samples_beside_windows(const struct swo_plan *plan,
                                         const struct swo_settings *settings)
{
    return plan->sources.counter_windows && !plan->sources.pc_interval &&
           !says_no_samples(settings) && available(plan, SWO_CONTROL_PC_POLLING);
}

/* A source that the user switched off, as with `--counters none`, stays off. */
static void choose_sources(struct swo_plan *plan, const struct swo_settings *settings)
{
    bool samples = available(plan, SWO_CONTROL_PC_SAMPLING) && plan->uses_pin;
    swo_plan_take_tasks(plan, settings);
    if (plan->uses_pin) {
        bool counters =
            available(plan, SWO_CONTROL_COUNTERS) && !swo_settings_given(settings, "counters");
        struct swo_sources wanted = {
            .pc_interval = samples && !says_no_samples(settings) ? SHORTEST_CHOSEN_INTERVAL : 0,
            .counters = counters ? SWO_FIVE_COUNTERS : 0,
            .exceptions = available(plan, SWO_CONTROL_EXCEPTIONS) &&
                          !swo_settings_given(settings, "exceptions"),
            .watch_count = plan->sources.watch_count,
            .timestamps = settings->trace.timestamps,
        };
        struct swo_traffic_model model = swo_plan_traffic(plan, settings);
        plan->sources = swo_sources_that_fit(&model, wanted);
        plan->sources_chosen = true;
        for (unsigned i = 0; i < plan->rates.failed_choices; i++) {
            swo_sources_yield(&wanted, plan->sources, settings);
            plan->sources = swo_sources_that_fit(&model, wanted);
        }
        plan->can_yield = swo_sources_yield(&wanted, plan->sources, settings);
        if (counters && plan->sources.counters != SWO_FIVE_COUNTERS)
            choose_multiplexing(plan, settings, &model);
    }
    if (plan->sources.pc_interval)
        take_timer_for_samples(plan, plan->sources.pc_interval);
    else if (!samples || (plan->task_source && !says_no_samples(settings) &&
                          settings->trace.data_path != SWO_PATH_SWO))
        poll(plan, settings);
}

/* The interval can be no longer, so where a fast core would overflow the pin, the timestamps go. */
static void take_default_samples(struct swo_plan *plan, const struct swo_settings *settings)
{
    take_timer_for_samples(plan, SAMPLING_INTERVAL);
    if (!plan->uses_pin || swo_settings_given(settings, "timestamps"))
        return;
    struct swo_traffic_model model = swo_plan_traffic(plan, settings);
    struct swo_sources untimed = plan->sources;
    untimed.timestamps = 0;
    struct swo_budget with, without;
    swo_budget_make(&model, &plan->sources, &with);
    swo_budget_make(&model, &untimed, &without);
    if (with.will_overflow && !without.will_overflow)
        plan->sources = untimed;
}

static void take_sources(struct swo_plan *plan, const struct swo_settings *settings)
{
    plan->sources.timestamps = settings->trace.timestamps;
    if (plan->level == SWO_PROFILING_OFF) {
        swo_plan_take_tasks(plan, settings);
        return;
    }
    if (plan->level == SWO_PROFILING_ON_CHIP && swo_names_a_source(settings))
        take_named_sources(plan, settings);
    else if (plan->level == SWO_PROFILING_ON_CHIP)
        choose_sources(plan, settings);
    else if (!available(plan, SWO_CONTROL_PC_SAMPLING))
        poll(plan, settings);
    else if (!says_no_samples(settings))
        take_default_samples(plan, settings);
}

static void take_turns(struct swo_plan *plan, const struct swo_plan_request *request)
{
    const struct swo_settings *settings = request->settings;
    struct swo_sources *sources = &plan->sources;
    if (!settings->trace.multiplex || !plan->uses_pin || plan->sources_chosen)
        return;
    if (request->kept_turns && request->kept_turns->turn_count) {
        memcpy(sources->turns, request->kept_turns->turns, sizeof sources->turns);
        sources->turn_count = request->kept_turns->turn_count;
        return;
    }
    const char *obstacle = swo_windows_obstacle(plan, settings, *sources);
    if (settings->trace.counter_windows && sources->counters && obstacle)
        HINT(refuse(plan, "no_counter_windows", "--counter-windows cannot run: %s", obstacle),
             "use --multiplex, which lets the counters take turns instead");
    *sources = swo_plan_multiplex(plan, settings, *sources);
    if (sources->pc_interval)
        take_timer_for_samples(plan, sources->pc_interval);
}

/* Polled samples keep step with nothing, so they need no varying. */
static void vary_interval(struct swo_plan *plan, const struct swo_settings *settings)
{
    if (!settings->trace.vary_interval || plan->pc_source != SWO_PC_SWO)
        return;
    if (!settings->trace.timestamps) {
        HINT(refuse(plan, "needs_timestamps",
                    "--vary-interval cannot run: it pauses CYCCNT, so only timestamps can tell the "
                    "time"),
             "use --timestamps 64, which costs the pin least");
        return;
    }
    plan->sources.vary_interval = true;
    plan->itm_ports &= ~swo_own_ports(settings); /* what they carry is timed by CYCCNT */
}

static void write_profile_line(struct swo_plan *plan)
{
    char *line = plan->profile_line;
    size_t size = sizeof plan->profile_line;
    unsigned interval = plan->sources.pc_interval;
    if (plan->pc_source == SWO_PC_SWO)
        snprintf(line, size, "%s samples a second over SWO (one per %u cycles%s)%s%s",
                 swo_show_count(round(plan->clock_hz / interval)).text, interval,
                 plan->sources.vary_interval     ? ", varied"
                 : plan->sources.counter_windows ? ", between the counter windows"
                                                 : "",
                 plan->clock_assumed ? ", if the clock is " : "",
                 plan->clock_assumed ? swo_show_rate(plan->clock_hz).text : "");
    else if (plan->pc_source == SWO_PC_POLLING)
        snprintf(line, size, "polled through the %s, as fast as it allows", plan->probe.label);
    else if (plan->level == SWO_PROFILING_OFF)
        snprintf(line, size, "no profile: profiling is off");
    else if (!available(plan, SWO_CONTROL_PC_SAMPLING))
        snprintf(line, size, "no profile: %s", plan->controls[SWO_CONTROL_PC_SAMPLING].reason);
    else
        snprintf(line, size, "no profile: PC sampling is off; --pc-interval turns it on");
}

/* A TPR bit shuts unprivileged code out of eight ports. It is set only if none of them may be
 * written, since a console that is silently shut is worse than a port left open. */
static uint32_t privilege_bits(uint32_t unprivileged_ports)
{
    uint32_t bits = 0;
    for (unsigned group = 0; group < 4; group++)
        bits |= (uint32_t) !(unprivileged_ports >> 8 * group & 0xff) << group;
    return bits;
}

static void choose_ram_reads(struct swo_plan *plan, const struct swo_plan_request *request)
{
    const struct swo_trace_setup *trace = &request->settings->trace;
    const struct swo_connection *connection = &request->settings->connection;
    struct swo_variable block;
    struct swo_error unknown;
    plan->has_rtt =
        swo_symbols_variable_named(request->symbols, SWO_RTT_SYMBOL, &block, &unknown) == SWO_OK;
    bool by_default = plan->has_rtt && !connection->openocd && !connection->gdb;
    plan->reads_rtt = trace->trace_source != SWO_SOURCE_RTT &&
                      (trace->rtt == SWO_RTT_AUTO ? by_default : trace->rtt == SWO_RTT_ON);
    plan->reads_ram =
        trace->trace_source != SWO_SOURCE_SWO || trace->rtt == SWO_RTT_ON || trace->poll_count;
    if (trace->trace_source == SWO_SOURCE_RTT && trace->rtt == SWO_RTT_OFF)
        HINT(refuse(plan, "bad_setting", "--rtt off cannot go with --trace-source rtt"),
             "leave one of them out");
}

static enum swo_status count_polls(struct swo_plan *plan, const struct swo_plan_request *request,
                                   struct swo_error *err)
{
    struct swo_polls polls;
    enum swo_status status = swo_polls_resolve(request->settings, request->symbols, &polls, err);
    plan->polled_values = polls.count;
    plan->poll_reads = polls.read_count;
    swo_polls_free(&polls);
    return status;
}

enum swo_status swo_plan_make(const struct swo_plan_request *request, struct swo_plan *plan,
                              struct swo_error *err)
{
    const struct swo_settings *settings = request->settings;
    struct swo_capabilities chip;
    struct swo_probe_limits probe;
    if (request->capabilities)
        chip = *request->capabilities;
    else
        SWO_TRY(swo_capabilities_assume(settings, &chip, err));
    if (request->probe)
        probe = *request->probe;
    else
        SWO_TRY(swo_probe_limits_of(settings, &probe, err));
    struct swo_event_rates rates =
        request->rates ? *request->rates : swo_event_rates_assumed(request->symbols);

    memset(plan, 0, sizeof *plan);
    plan->capabilities = chip;
    plan->probe = probe;
    plan->rates = rates;
    plan->level = level_of(settings);
    plan->itm_ports = settings->trace.itm_ports;
    plan->itm_tpr = privilege_bits(settings->trace.itm_privilege);
    SWO_TRY(swo_watches_resolve(settings, request->symbols, plan->watches, err));
    swo_watches_allot(plan->watches, settings->trace.watch_count, chip.core->armv8);

    SWO_TRY(count_polls(plan, request, err));
    SWO_TRY(swo_plan_find_kernel(plan, request, err));

    swo_controls_decide(settings, &chip, &probe, plan->controls);
    choose_ram_reads(plan, request);
    choose_clocks(plan, settings);
    choose_pin(plan, settings);
    take_sources(plan, settings);
    take_turns(plan, request);
    if (lacks_samples_beside_windows(plan, settings))
        plan->pc_source = SWO_PC_POLLING;
    vary_interval(plan, settings);
    write_profile_line(plan);
    if (plan->uses_pin) {
        struct swo_traffic_model model = swo_plan_traffic(plan, settings);
        swo_budget_make(&model, &plan->sources, &plan->budget);
        swo_plan_propose(plan, settings);
    }
    swo_plan_advise(plan, settings);
    swo_plan_list_writes(plan, settings);
    return SWO_OK;
}

void swo_plan_replace_sources(struct swo_plan *plan, const struct swo_settings *settings,
                              struct swo_sources sources, uint32_t ports)
{
    plan->sources = sources;
    plan->itm_ports = ports;
    plan->write_count = 0;
    swo_plan_list_writes(plan, settings);
}

enum swo_status swo_plan_refuse(const struct swo_plan *plan, struct swo_error *err)
{
    if (!plan->refusal_count)
        return SWO_OK;
    const struct swo_refusal *first = &plan->refusals[0];
    return swo_fail_hint(err, SWO_BAD_INPUT, first->code, first->hint, "%s", first->message);
}

static void set_number(struct swo_settings *settings, const char *name, double number)
{
    char text[32];
    snprintf(text, sizeof text, "%.0f", number);
    swo_settings_set(settings, name, number > 0 ? text : "off", NULL);
}

void swo_plan_settings(const struct swo_plan *plan, const struct swo_settings *asked,
                       struct swo_settings *running)
{
    const struct swo_capabilities *chip = &plan->capabilities;
    swo_settings_copy(running, asked);
    swo_settings_set(running, "profiling", swo_profiling_name(plan->level), NULL);
    if (chip->core != swo_core_default())
        swo_settings_set(running, "core", chip->core->name, NULL);
    if (chip->device[0])
        swo_settings_set(running, "device", chip->device, NULL);
    if (plan->uses_pin && knows_trace_clock(plan, asked))
        set_number(running, "swo-freq", plan->pin.hz);
    if (plan->protocol == SWO_PROTOCOL_MANCHESTER)
        swo_settings_set(running, "protocol", "manchester", NULL);
    bool multiplexed = plan->sources.turn_count || plan->sources.counter_windows;
    if (asked->trace.counter_windows != plan->sources.counter_windows)
        swo_settings_set(running, "counter-windows", plan->sources.counter_windows ? "yes" : "no",
                         NULL);
    if (asked->trace.multiplex != multiplexed)
        swo_settings_set(running, "multiplex", multiplexed ? "yes" : "no", NULL);
    if (asked->trace.vary_interval && !plan->sources.vary_interval)
        swo_settings_set(running, "vary-interval", "no", NULL);
    if (plan->task_source)
        swo_settings_set(running, "tasks", "yes", NULL);
    if (plan->level == SWO_PROFILING_OFF)
        return; /* the rest describe what the firmware set up */

    const struct swo_sources *sources = &plan->sources;
    if (!plan->uses_pin)
        swo_settings_set(running, "timestamps", "off", NULL);
    else if (sources->timestamps != asked->trace.timestamps)
        set_number(running, "timestamps", sources->timestamps);
    set_number(running, "pc-interval", sources->pc_interval);
    set_number(running, "cycle-interval", sources->cycle_interval);
    swo_settings_set(running, "counters", swo_show_counters(sources->counters).text, NULL);
    swo_settings_set(running, "exceptions", sources->exceptions ? "yes" : "no", NULL);
}
