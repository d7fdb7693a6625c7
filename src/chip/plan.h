/* Settings, a chip and a probe into a plan: what runs, what it costs, and the register writes that
 * make it so. No I/O: a plan is data, and may be copied. */
#ifndef SWO_CHIP_PLAN_H
#define SWO_CHIP_PLAN_H

#include "chip/budget.h"
#include "chip/capabilities.h"
#include "kernels/kernel.h"

enum swo_pc_source {
    SWO_PC_NONE,
    SWO_PC_SWO,
    SWO_PC_POLLING,
};

enum swo_task_source {
    SWO_TASKS_OFF,
    SWO_TASKS_WATCHED, /* by the last of the plan's watches */
    SWO_TASKS_POLLED,
};

/* In the order of the writes. */
enum swo_phase {
    SWO_PHASE_POWER, /* TRCENA, the vendor's steps, locks. None depends on the clock */
    SWO_PHASE_QUIET, /* sources and the ITM off, CYCCNT on */
    SWO_PHASE_PIN,   /* the TPIU or SWO unit. Start the receiver after these */
    SWO_PHASE_ITM,
    SWO_PHASE_SOURCES, /* comparators, then DWT_CTRL */
};

/* register = (register & ~mask) | value; with a full mask there is no need to read. */
struct swo_register_write {
    char name[24];
    const char *purpose;
    enum swo_phase phase;
    uint32_t address, value, mask;
    unsigned size; /* of the access: 4 or 1 */
    /* Bits that equal `value` for as long as the plan is in force. 0 for a key, and for a write
     * that a later one replaces. */
    uint32_t verify;
    uint32_t wait_clear; /* afterwards wait, for a bounded time, until these bits read 0 */
    bool restore;        /* put the `mask` bits back on exit */
    bool vendor;
    bool optional;   /* a bus fault is no error */
    bool keeps_link; /* undone after everything else, though `restore` is not set */
    bool gate;       /* see target/clock_gate.h for this and the next two */
    bool may_halt;
    uint32_t bit_band; /* the bit's own address, or 0 */
    uint32_t for_pin;  /* those of a vendor's `verify` bits that the pin depends on */
    /* If not 0, prefer `port_address` behind this access port, where the link can reach one. */
    unsigned access_port;
    uint32_t port_address;
};

struct swo_plan_note {
    bool warning;
    const char *code;
    char text[400];
};

/* A setting that cannot run. */
struct swo_refusal {
    const char *code;
    char message[240], hint[240]; /* the hint is the nearest thing that works */
    bool in_controls;             /* a control carries the same code */
};

/* Settings that would fit the pin. */
struct swo_proposal {
    char flags[120]; /* "--pc-interval 8192"; each replaces the flag of the same name */
    char effect[160];
    double share;
    bool guessed; /* as in swo_budget; `effect` says so */
};

#define SWO_WRITE_LIMIT (32 + 5 * SWO_WATCH_LIMIT)
#define SWO_PLAN_LIST_LIMIT 16

struct swo_plan {
    struct swo_capabilities capabilities;
    struct swo_probe_limits probe;
    struct swo_control controls[SWO_CONTROL_COUNT];

    enum swo_profiling level; /* never DEFAULT */
    enum swo_pc_source pc_source;
    char profile_line[200];
    struct swo_sources sources; /* what we switch on; with level OFF, nothing */
    bool sources_chosen;        /* by us, since on-chip named none */
    bool can_yield;             /* a choice that fails leaves a smaller one to try */
    struct swo_watch watches[SWO_WATCH_LIMIT];
    uint32_t itm_ports, itm_tpr;
    struct swo_kernel kernel; /* its kind is NULL unless tasks are wanted */
    enum swo_task_source task_source;
    size_t polled_values, poll_reads; /* of --poll, and the requests that one sample takes */
    bool reads_ram; /* a flag asks for that, which is worth a moment's halt to keep RAM awake */
    bool has_rtt;   /* the ELF has a control block */
    bool reads_rtt; /* beside the pin */

    double clock_hz, trace_clock_hz;
    bool clock_assumed;       /* none was given: good for an estimate, never for ACPR */
    bool trace_clock_assumed; /* the chip has its own, and none was given */
    bool uses_pin;            /* if not, `pin` and `budget` are zero */
    enum swo_protocol protocol;
    struct swo_pin_rate pin;

    struct swo_event_rates rates;
    struct swo_budget budget;
    struct swo_proposal proposals[SWO_PLAN_LIST_LIMIT];
    struct swo_plan_note notes[SWO_PLAN_LIST_LIMIT];
    struct swo_refusal refusals[SWO_PLAN_LIST_LIMIT];
    struct swo_register_write writes[SWO_WRITE_LIMIT];
    size_t proposal_count, note_count, refusal_count, write_count;
};

/* Only `settings` is needed; NULL elsewhere means what the settings imply. To plan for a measured
 * clock, set "clock" in a copy of the settings. */
struct swo_plan_request {
    const struct swo_settings *settings;
    const struct swo_capabilities *capabilities;
    const struct swo_probe_limits *probe;
    struct swo_symbols *symbols; /* for watches; the plan borrows their type names */
    const struct swo_event_rates *rates;
    const struct swo_sources *kept_turns; /* if it has turns, they stay, whether or not they fit */
};

/* Fails only on what makes no sense for any chip: an unknown core, probe or variable. A setting
 * that this chip or probe cannot run is left out of the plan, and listed in `refusals`. */
enum swo_status swo_plan_make(const struct swo_plan_request *request, struct swo_plan *plan,
                              struct swo_error *err);

/* Makes the plan's writes those of other sources and ports, for a trial. The rest stays. */
void swo_plan_replace_sources(struct swo_plan *plan, const struct swo_settings *settings,
                              struct swo_sources sources, uint32_t ports);

/* The first refusal as an error, for commands that would run the plan. */
enum swo_status swo_plan_refuse(const struct swo_plan *plan, struct swo_error *err);

/* `asked`, corrected to what really runs: for the recording, or to plan again after a clock change
 * without choosing other sources. Never holds an assumed clock. `running` need not be
 * initialised. */
void swo_plan_settings(const struct swo_plan *plan, const struct swo_settings *asked,
                       struct swo_settings *running);

/* What `swoscope plan --json` prints. */
json_t *swo_plan_json(const struct swo_plan *plan);

#endif
