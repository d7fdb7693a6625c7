#include "chip/capabilities.h"

#include <stdarg.h>
#include <stdio.h>

#include "chip/parts.h"

enum swo_status swo_capabilities_assume(const struct swo_settings *settings,
                                        struct swo_capabilities *capabilities,
                                        struct swo_error *err)
{
    const struct swo_part *part =
        settings->trace.device ? swo_part_find(settings->trace.device) : NULL;
    const struct swo_core *core = NULL;
    if (settings->trace.core)
        SWO_TRY(swo_core_find(settings->trace.core, &core, err));
    else if (settings->trace.device)
        core = swo_core_named(part ? part->core : settings->trace.device);
    enum swo_capability_source source = core ? SWO_FROM_PART_NUMBER : SWO_FROM_DEFAULT;
    if (!core)
        core = swo_core_default();

    const struct swo_family *family = part && part->family ? swo_family_named(part->family) : NULL;
    *capabilities = (struct swo_capabilities){
        .source = source,
        .core = core,
        .family = family,
        .usual_clock_hz = part ? part->megahertz * 1e6 : 0,
        .comparators = core->comparators,
        .itm = core->mainline,
        .trace_packets = core->mainline,
        .cycle_counter = core->mainline,
        .profiling_counters = core->mainline,
        .pc_register = true,
        .pmu = core->pmu,
        .swo_pin = core->mainline && (!family || family->pin),
        .nrz = core->mainline,
        .manchester = core->mainline,
    };
    snprintf(capabilities->device, sizeof capabilities->device, "%s",
             settings->trace.device ? settings->trace.device : "");
    return SWO_OK;
}

static const struct {
    const char *name, *label;
} control_names[SWO_CONTROL_COUNT] = {
    {"pc_sampling", "PC sampling"},    {"pc_polling", "PC polling"},
    {"exceptions", "Exception trace"}, {"counters", "Event counters"},
    {"cycle_event", "Cycle event"},    {"watches", "Watches"},
    {"console", "ITM console"},        {"manchester", "Manchester"},
};

const char *swo_control_name(enum swo_control_id id)
{
    return control_names[id].name;
}

const char *swo_control_label(enum swo_control_id id)
{
    return control_names[id].label;
}

#define CONTROL(name) (1u << SWO_CONTROL_##name)
#define TIMED (CONTROL(PC_SAMPLING) | CONTROL(CYCLE_EVENT))
#define FROM_DWT (TIMED | CONTROL(EXCEPTIONS) | CONTROL(COUNTERS) | CONTROL(WATCHES))
#define ON_THE_PIN (FROM_DWT | CONTROL(CONSOLE))

/* A control keeps the first reason that it is given. */
SWO_PRINTF(4)
static void rule_out(struct swo_control *controls, unsigned which, const char *code,
                     const char *format, ...)
{
    for (size_t id = 0; id < SWO_CONTROL_COUNT; id++) {
        if (!(which >> id & 1) || controls[id].code)
            continue;
        controls[id].code = code;
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(controls[id].reason, sizeof controls[id].reason, format, arguments);
        va_end(arguments);
    }
}

static void decide_for_chip(const struct swo_capabilities *chip, struct swo_control *controls)
{
    const char *core = chip->core->name;
    if (!chip->itm)
        rule_out(controls, ON_THE_PIN, "no_itm", "%s %s has no ITM, so it sends no trace",
                 chip->core->mainline ? "this" : "the", core);
    if (!chip->trace_packets)
        rule_out(controls, FROM_DWT, "no_trace_packets",
                 "this %s was built without DWT trace packets", core);
    if (!chip->cycle_counter)
        rule_out(controls, TIMED, "no_cycle_counter",
                 "this %s was built without the cycle counter that times it", core);
    if (!chip->profiling_counters)
        rule_out(controls, CONTROL(COUNTERS), "no_profiling_counters",
                 "this %s was built without the profiling counters", core);
    if (!chip->pc_register)
        rule_out(controls, CONTROL(PC_POLLING), "no_pc_register",
                 "this %s was built without the PC sample register", core);
    if (!chip->swo_pin)
        rule_out(controls, ON_THE_PIN, "no_swo_pin", "the %s has no SWO pin",
                 chip->device[0] ? chip->device : "chip");
}

static void decide_manchester(const struct swo_capabilities *chip,
                              const struct swo_probe_limits *probe, struct swo_control *controls)
{
    if (probe->swo && !probe->manchester)
        rule_out(controls, CONTROL(MANCHESTER), "manchester_unsupported",
                 "the %s receives only NRZ (UART), not Manchester", probe->label);
    if (!chip->itm || !chip->swo_pin || !probe->swo)
        controls[SWO_CONTROL_MANCHESTER] = controls[SWO_CONTROL_MANCHESTER].code
                                               ? controls[SWO_CONTROL_MANCHESTER]
                                               : controls[SWO_CONTROL_CONSOLE];
    if (!chip->manchester)
        rule_out(controls, CONTROL(MANCHESTER), "manchester_unsupported",
                 "this chip's trace port cannot send Manchester");
}

void swo_controls_decide(const struct swo_settings *settings,
                         const struct swo_capabilities *capabilities,
                         const struct swo_probe_limits *probe,
                         struct swo_control controls[SWO_CONTROL_COUNT])
{
    for (size_t id = 0; id < SWO_CONTROL_COUNT; id++)
        controls[id] = (struct swo_control){0};
    decide_for_chip(capabilities, controls);
    if (!probe->swo)
        rule_out(controls, ON_THE_PIN, "probe_no_swo", "the %s does not receive SWO%s",
                 probe->label,
                 settings->connection.gdb ? "; name its trace stream with --swo" : "");
    if (settings->trace.trace_source != SWO_SOURCE_SWO)
        rule_out(controls, ON_THE_PIN, "needs_swo",
                 "it needs the SWO pin, and the trace source is %s",
                 settings->trace.trace_source == SWO_SOURCE_RTT ? "RTT" : "a RAM buffer");
    if (settings->trace.data_path == SWO_PATH_POLLING)
        rule_out(controls, ON_THE_PIN, "polling_forced",
                 "the data path is polling, which turns the pin's sources off");
    decide_manchester(capabilities, probe, controls);
}

static json_t *source_line(const struct swo_capabilities *chip)
{
    if (chip->source == SWO_FROM_SCAN)
        return swo_json_text("read from the core's own registers");
    if (chip->source == SWO_FROM_PART_NUMBER)
        return swo_json_printf("from the %s; scan reads the core's own registers",
                               swo_part_find(chip->device) ? "part number" : "core's name");
    if (chip->device[0])
        return swo_json_printf("'%s' is not a part that we know, so Armv7-M with 4 comparators is "
                               "assumed; scan reads the core's own registers",
                               chip->device);
    return swo_json_text("no device is named, so Armv7-M with 4 comparators is assumed; scan reads "
                         "the core's own registers");
}

static void add_scanned(const struct swo_capabilities *chip, json_t *result)
{
    swo_json_set_count(result, "cpuid", chip->cpuid);
    swo_json_set(result, "revision",
                 swo_json_printf("r%up%u", chip->cpuid >> 20 & 15, chip->cpuid & 15));
    swo_json_set_count(result, "dwt_ctrl", chip->dwt_ctrl);
    swo_json_set_count(result, "designer", chip->designer);
    swo_json_set(result, "device_id",
                 chip->device_id ? json_integer(chip->device_id) : json_null());
}

void swo_capabilities_json(const struct swo_capabilities *capabilities,
                           const struct swo_control controls[SWO_CONTROL_COUNT], json_t *result)
{
    static const char *const sources[] = {"default", "part_number", "scan"};
    const struct swo_family *family = capabilities->family;
    swo_json_set_text(result, "core", capabilities->core->name);
    swo_json_set_text(result, "architecture", capabilities->core->architecture);
    swo_json_set_text(result, "device", capabilities->device[0] ? capabilities->device : NULL);
    swo_json_set_text(result, "family", family ? family->name : NULL);
    swo_json_set_text(result, "swo_pin", family ? family->pin : NULL);
    swo_json_set_count(result, "comparators", capabilities->comparators);
    swo_json_set_bool(result, "pmu", capabilities->pmu);
    swo_json_set_text(result, "capability_source", sources[capabilities->source]);
    swo_json_set(result, "capability_line", source_line(capabilities));
    if (capabilities->source == SWO_FROM_SCAN)
        add_scanned(capabilities, result);

    json_t *all = swo_json_add_object(result, "controls");
    for (size_t id = 0; id < SWO_CONTROL_COUNT; id++) {
        json_t *control = swo_json_add_object(all, control_names[id].name);
        swo_json_set_bool(control, "available", !controls[id].code);
        swo_json_set_text(control, "code", controls[id].code);
        swo_json_set_text(control, "reason", controls[id].code ? controls[id].reason : NULL);
    }
}
