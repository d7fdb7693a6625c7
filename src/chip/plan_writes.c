/* A plan's register writes, in an order that is safe on a running core. */
#include <math.h>
#include <stdio.h>

#include "base/alloc.h"
#include "chip/planning.h"
#include "chip/registers.h"

#define ALL 0xffffffffu
#define TCR_FIELDS                                                                       \
    (SWO_TCR_ITMENA | SWO_TCR_TSENA | SWO_TCR_SYNCENA | SWO_TCR_TXENA | SWO_TCR_SWOENA | \
     SWO_TCR_STALLENA | SWO_TCR_PRESCALE | SWO_TCR_GTSFREQ | SWO_TCR_BUS_ID)
#define CTRL_TIMING (SWO_CTRL_POSTPRESET | SWO_CTRL_POSTINIT | SWO_CTRL_CYCTAP | SWO_CTRL_SYNCTAP)
#define V7_FUNCTION_FIELDS \
    (SWO_V7_FUNCTION | SWO_V7_EMITRANGE | SWO_V7_CYCMATCH | SWO_V7_DATAVMATCH)
#define V8_FUNCTION_FIELDS (SWO_V8_MATCH | SWO_V8_ACTION | SWO_V8_DATAVSIZE)
#define ALIAS_SIZE 0x10000u
#define HALVINGS 3u
#define PERIPHERALS 0x40000000u
#define BIT_BAND_SIZE 0x100000u
#define BIT_BAND_ALIAS 0x42000000u

/* Adds a word write that is undone on exit and not read back. */
static struct swo_register_write *add(struct swo_plan *plan, enum swo_phase phase, const char *name,
                                      uint32_t address, uint32_t value, uint32_t mask,
                                      const char *purpose)
{
    struct swo_register_write *write = &plan->writes[plan->write_count++];
    *write = (struct swo_register_write){.purpose = purpose,
                                         .phase = phase,
                                         .address = address,
                                         .value = value,
                                         .mask = mask,
                                         .size = 4,
                                         .restore = true};
    snprintf(write->name, sizeof write->name, "%s", name);
    const struct swo_family *family = plan->capabilities.family;
    if (family && family->alias.access_port && address - family->alias.from < ALIAS_SIZE) {
        write->access_port = family->alias.access_port;
        write->port_address = address - family->alias.from + family->alias.to;
    }
    return write;
}

/* On a Cortex-M3 or M4, each bit of the first megabyte of peripherals has a word of its own
 * (Cortex-M4 TRM, 3.7). */
static uint32_t bit_band_address(const struct swo_core *core, uint32_t address, uint32_t bit)
{
    bool has_alias = core == swo_core_named("M3") || core == swo_core_named("M4");
    if (!has_alias || address - PERIPHERALS >= BIT_BAND_SIZE)
        return 0;
    return BIT_BAND_ALIAS + 32 * (address - PERIPHERALS) + 4 * (uint32_t)__builtin_ctz(bit);
}

static bool reads_ram(const struct swo_plan *plan)
{
    return plan->reads_ram || plan->reads_rtt;
}

static void add_step(struct swo_plan *plan, const struct swo_settings *settings,
                     const struct swo_step *step)
{
    unsigned shift = step->per_core ? settings->connection.core_index & 1 : 0;
    uint32_t mask = step->action ? ALL : (step->mask ? step->mask : step->value) << shift;
    struct swo_register_write *write = add(plan, SWO_PHASE_POWER, step->name, step->address,
                                           step->value << shift, mask, step->purpose);
    bool checked = !step->action && !step->optional && !step->gate;
    write->for_pin = checked && step->need == SWO_FOR_PIN ? mask : 0;
    if (step->halvings) {
        double halvings = log2(plan->capabilities.family->trace_clock_hz / plan->trace_clock_hz);
        write->value |= (uint32_t)SWO_MIN(SWO_MAX(lround(halvings), 0), HALVINGS);
        write->mask |= HALVINGS;
    }
    write->size = step->byte ? 1 : 4;
    write->verify = checked ? write->mask : 0;
    write->restore = !step->action && !step->keep && !step->gate && !step->keeps_link;
    write->keeps_link = step->keeps_link;
    write->vendor = true;
    write->optional = step->optional;
    write->gate = step->gate;
    write->may_halt = step->gate && plan->reads_ram;
    if (step->gate)
        write->bit_band = bit_band_address(plan->capabilities.core, step->address, step->value);
}

static void add_vendor_steps(struct swo_plan *plan, const struct swo_settings *settings)
{
    const struct swo_family *family = plan->capabilities.family;
    const bool needs[] = {
        [SWO_FOR_PIN] = plan->uses_pin,
        [SWO_FOR_SLEEP] = plan->level != SWO_PROFILING_OFF || reads_ram(plan),
        [SWO_FOR_ALWAYS] = true,
        [SWO_FOR_RAM] = reads_ram(plan),
    };
    for (size_t i = 0; family && i < SWO_STEP_LIMIT && family->steps[i].name; i++)
        if (needs[family->steps[i].need])
            add_step(plan, settings, &family->steps[i]);
}

static void add_power(struct swo_plan *plan, const struct swo_settings *settings)
{
    const struct swo_capabilities *chip = &plan->capabilities;
    bool profiling = plan->level != SWO_PROFILING_OFF;
    if (profiling || plan->uses_pin)
        add(plan, SWO_PHASE_POWER, "DEMCR", SWO_DEMCR, SWO_DEMCR_TRCENA, SWO_DEMCR_TRCENA,
            "powers the trace units (TRCENA)")
            ->verify = SWO_DEMCR_TRCENA;
    add_vendor_steps(plan, settings);
    /* Only the M7 has these locks, but early ones misreport them, and the key harms no other. */
    if (profiling && plan->uses_pin)
        add(plan, SWO_PHASE_POWER, "ITM_LAR", SWO_ITM + SWO_LAR, SWO_UNLOCK_KEY, ALL,
            "unlocks the ITM")
            ->restore = false;
    if (profiling && chip->core->mainline)
        add(plan, SWO_PHASE_POWER, "DWT_LAR", SWO_DWT + SWO_LAR, SWO_UNLOCK_KEY, ALL,
            "unlocks the DWT")
            ->restore = false;
}

static uint32_t cycle_counter_bit(const struct swo_plan *plan)
{
    return plan->capabilities.cycle_counter ? SWO_CTRL_CYCCNTENA : 0;
}

static void add_quiet(struct swo_plan *plan)
{
    uint32_t counting = cycle_counter_bit(plan);
    if (plan->uses_pin) {
        add(plan, SWO_PHASE_QUIET, "DWT_CTRL", SWO_DWT_CTRL, counting, SWO_CTRL_SOURCES | counting,
            "stops the sources, and starts CYCCNT");
        add(plan, SWO_PHASE_QUIET, "ITM_TCR", SWO_ITM_TCR, 0, TCR_FIELDS, "stops the ITM")
            ->wait_clear = SWO_TCR_BUSY;
    } else if (counting) {
        add(plan, SWO_PHASE_QUIET, "DWT_CTRL", SWO_DWT_CTRL, counting, counting, "starts CYCCNT")
            ->verify = counting;
    }
}

static void add_pin(struct swo_plan *plan)
{
    const struct swo_family *family = plan->capabilities.family;
    bool own = family && family->swo_unit, nrz = plan->protocol == SWO_PROTOCOL_NRZ;
    uint32_t base = own ? family->swo_unit : SWO_TPIU;
    add(plan, SWO_PHASE_PIN, own ? "SWO_CODR" : "TPIU_ACPR", base + SWO_TPIU_ACPR,
        plan->pin.divisor - 1, ALL, "divides the trace clock down to the pin rate")
        ->verify = SWO_DIVISOR_LIMIT - 1;
    add(plan, SWO_PHASE_PIN, own ? "SWO_SPPR" : "TPIU_SPPR", base + SWO_TPIU_SPPR,
        nrz ? SWO_SPPR_NRZ : SWO_SPPR_MANCHESTER, ALL, nrz ? "selects NRZ" : "selects Manchester")
        ->verify = SWO_SPPR_TXMODE;
    if (!own)
        add(plan, SWO_PHASE_PIN, "TPIU_FFCR", base + SWO_TPIU_FFCR, SWO_FFCR_TRIGIN,
            SWO_FFCR_TRIGIN | SWO_FFCR_ENFCONT, "turns the formatter off")
            ->verify = SWO_FFCR_ENFCONT;
}

static void add_itm(struct swo_plan *plan)
{
    unsigned prescaler = plan->sources.timestamps;
    uint32_t prescale = prescaler == 64 ? 3 : prescaler == 16 ? 2 : prescaler == 4;
    uint32_t control = SWO_TCR_ITMENA | SWO_TCR_SYNCENA | SWO_TCR_TXENA |
                       1u << SWO_TCR_BUS_ID_SHIFT | (prescaler ? SWO_TCR_TSENA : 0) |
                       prescale << SWO_TCR_PRESCALE_SHIFT;
    add(plan, SWO_PHASE_ITM, "ITM_TCR", SWO_ITM_TCR, control, TCR_FIELDS, "starts the ITM")
        ->verify = TCR_FIELDS;
    add(plan, SWO_PHASE_ITM, "ITM_TPR", SWO_ITM_TPR, plan->itm_tpr, SWO_TPR_PRIVMASK,
        "says which ports need privilege")
        ->verify = SWO_TPR_PRIVMASK;
    add(plan, SWO_PHASE_ITM, "ITM_TER", SWO_ITM_TER, plan->itm_ports, ALL, "turns the ports on")
        ->verify = ALL;
}

static struct swo_register_write *add_numbered(struct swo_plan *plan, const char *stem, unsigned n,
                                               uint32_t address, uint32_t value,
                                               const char *purpose)
{
    char name[24];
    snprintf(name, sizeof name, "DWT_%s%u", stem, n);
    return add(plan, SWO_PHASE_SOURCES, name, address, value, ALL, purpose);
}

static void add_comparator(struct swo_plan *plan, unsigned n, uint32_t address, uint32_t size,
                           uint32_t function)
{
    bool armv8 = plan->capabilities.core->armv8;
    add_numbered(plan, "FUNCTION", n, SWO_DWT_FUNCTION(n), 0, "stops the comparator");
    add_numbered(plan, "COMP", n, SWO_DWT_COMP(n), address, "the address to watch")->verify = ALL;
    if (!armv8)
        add_numbered(plan, "MASK", n, SWO_DWT_MASK(n), (uint32_t)__builtin_ctz(size),
                     "how many low address bits to ignore")
            ->verify = SWO_MASK_MASK;
    add_numbered(plan, "FUNCTION", n, SWO_DWT_FUNCTION(n), function, "what to send on a match")
        ->verify = armv8 ? V8_FUNCTION_FIELDS : V7_FUNCTION_FIELDS;
}

static void add_watch(struct swo_plan *plan, const struct swo_watch *watch)
{
    /* By mode, without and with the PC. */
    static const uint8_t armv7[][2] = {
        [SWO_WATCH_DATA_W] = {SWO_V7_DATA_W, SWO_V7_PC_DATA_W},
        [SWO_WATCH_DATA_R] = {SWO_V7_DATA_R, SWO_V7_PC_DATA_R},
        [SWO_WATCH_DATA_RW] = {SWO_V7_DATA_RW, SWO_V7_PC_DATA_RW},
        [SWO_WATCH_PC] = {SWO_V7_PC_RW, SWO_V7_PC_RW},
        [SWO_WATCH_ADDRESS] = {SWO_V7_PC_RW | SWO_V7_EMITRANGE, SWO_V7_PC_RW | SWO_V7_EMITRANGE},
    };
    static const uint8_t armv8[] = {
        [SWO_WATCH_DATA_W] = SWO_V8_MATCH_VALUE_W | SWO_V8_ACTION_DATA,
        [SWO_WATCH_DATA_R] = SWO_V8_MATCH_VALUE_R | SWO_V8_ACTION_DATA,
        [SWO_WATCH_DATA_RW] = SWO_V8_MATCH_VALUE_RW | SWO_V8_ACTION_DATA,
        [SWO_WATCH_PC] = SWO_V8_MATCH_ADDRESS_RW | SWO_V8_ACTION_PC,
        [SWO_WATCH_ADDRESS] = SWO_V8_MATCH_ADDRESS_RW,
    };
    uint32_t function = armv8[watch->mode] | (watch->with_pc ? SWO_V8_ACTION_PC : 0);
    unsigned n = watch->comparator;
    if (!plan->capabilities.core->armv8) {
        add_comparator(plan, n, watch->address, watch->size, armv7[watch->mode][watch->with_pc]);
    } else if (watch->comparator_count == 1) {
        add_comparator(plan, n, watch->address, watch->size,
                       function | watch->size / 2 << SWO_V8_DATAVSIZE_SHIFT);
    } else {
        add_comparator(plan, n, watch->address, 1, function);
        add_comparator(plan, n + 1, watch->address + watch->size - 1, 1,
                       SWO_V8_MATCH_LIMIT |
                           (watch->mode == SWO_WATCH_ADDRESS ? SWO_V8_ACTION_PC : 0));
    }
}

static void add_sources(struct swo_plan *plan)
{
    const struct swo_sources *sources = &plan->sources;
    for (size_t i = 0; i < sources->watch_count; i++)
        add_watch(plan, &plan->watches[i]);

    uint32_t counting = cycle_counter_bit(plan);
    /* A sync packet would take up most of a small FIFO that a counter window needs empty. */
    uint32_t sync = sources->counter_windows ? 0 : 1u << SWO_CTRL_SYNCTAP_SHIFT;
    uint32_t timing = counting ? counting | sync : 0;
    unsigned interval = sources->pc_interval ? sources->pc_interval : sources->cycle_interval;
    if (interval) {
        uint32_t reload = interval / (interval > 1024 ? 1024 : 64) - 1;
        timing |= (interval > 1024 ? SWO_CTRL_CYCTAP : 0) | reload << SWO_CTRL_POSTPRESET_SHIFT |
                  reload << SWO_CTRL_POSTINIT_SHIFT;
        /* POSTINIT cannot be written while its timer is in use. */
        add(plan, SWO_PHASE_SOURCES, "DWT_CTRL", SWO_DWT_CTRL, timing, CTRL_TIMING | counting,
            "sets the interval");
    }
    unsigned counters = sources->counter_windows ? 0
                        : sources->turn_count
                            ? (sources->counters & ~SWO_FIVE_COUNTERS) | sources->turns[0]
                            : sources->counters;
    uint32_t enables = (sources->pc_interval ? SWO_CTRL_PCSAMPLENA : 0) |
                       (sources->exceptions ? SWO_CTRL_EXCTRCENA : 0) |
                       counters << SWO_CTRL_EVTENA_SHIFT;
    uint32_t mask = SWO_CTRL_SOURCES | CTRL_TIMING | counting;
    /* On the M3, POSTINIT reads as the running timer. */
    add(plan, SWO_PHASE_SOURCES, "DWT_CTRL", SWO_DWT_CTRL, timing | enables, mask,
        "starts the sources")
        ->verify = mask & ~SWO_CTRL_POSTINIT;
}

void swo_plan_list_writes(struct swo_plan *plan, const struct swo_settings *settings)
{
    bool profiling = plan->level != SWO_PROFILING_OFF;
    if (!profiling && !plan->uses_pin && !reads_ram(plan))
        return;
    add_power(plan, settings);
    if (profiling)
        add_quiet(plan);
    if (plan->uses_pin)
        add_pin(plan);
    if (profiling && plan->uses_pin) {
        add_itm(plan);
        add_sources(plan);
    }
}
