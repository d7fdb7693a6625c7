/* The two taps that halt the core: one reads a crash, and one samples call stacks. */
#include <math.h>

#include "base/alloc.h"
#include "base/units.h"
#include "capture/tap.h"
#include "target/snapshots.h"
#include "unwind/fault.h"

/* Some firmware takes faults on purpose, and returns from them. */
#define FAULT_POLL_SECONDS 0.1
#define FAULT_CONFIRM_SECONDS 0.015
#define FAULT_SIGHTINGS 4

#define FIRST_STACK_BYTES 512
#define STACK_BYTES_LIMIT 8192

static enum swo_status send(struct swo_tap_context *context, enum swo_sideband_kind kind,
                            const struct swo_taken_snapshot *taken, struct swo_error *err)
{
    uint64_t cycles = swo_tap_cycles(context, taken->cyccnt);
    struct swo_sideband halt = {.kind = SWO_SIDEBAND_HALT,
                                .id = SWO_HALT_SAMPLE,
                                .value = (uint32_t)ceil(taken->seconds * 1e6),
                                .cycles = context->cycle_offset_known ? cycles : SWO_NO_CYCLES};
    struct swo_sideband snapshot = {
        .kind = kind, .cycles = cycles, .data = taken->saved.data, .size = taken->saved.size};
    if (!taken->was_halted)
        SWO_TRY(context->sink.sideband(context->sink.context, &halt, err));
    return context->sink.sideband(context->sink.context, &snapshot, err);
}

struct fault_watch {
    unsigned sightings; /* in a row */
};

static enum swo_status open_fault_watch(struct swo_tap_context *context, void **state,
                                        struct swo_error *err)
{
    (void)context, (void)err;
    *state = swo_alloc(1, sizeof(struct fault_watch));
    return SWO_OK;
}

static enum swo_status report_fault(struct swo_tap_context *context, struct fault_watch *watch,
                                    struct swo_taken_snapshot *taken, struct swo_error *err)
{
    watch->sightings--; /* so that it is tried again after a failure */
    SWO_TRY(swo_snapshot_fault(context->session, taken, err));
    struct swo_snapshot snapshot = swo_taken_snapshot_load(taken);
    if (!swo_snapshot_is_faulted(&snapshot))
        return SWO_OK;
    watch->sightings++;
    json_t *fault = swo_fault_describe(context->session->symbols, &snapshot);
    swo_say(&context->session->messenger, SWO_MESSAGE_WARNING, "fault", "%s",
            swo_json_get_text(fault, "text"));
    json_decref(fault);
    return send(context, SWO_SIDEBAND_FAULT, taken, err);
}

static enum swo_status poll_fault(struct swo_tap_context *context, void *state,
                                  struct swo_error *err)
{
    struct fault_watch *watch = state;
    struct swo_core_state core;
    SWO_TRY(swo_core_state_read(context->session, &core, err));
    /* An interrupt may pre-empt the handler of a fault that was already reported. */
    bool reported = watch->sightings >= FAULT_SIGHTINGS;
    if (!core.faulted && !(reported && core.exception))
        watch->sightings = 0;
    if (!core.faulted || reported || ++watch->sightings < FAULT_SIGHTINGS)
        return SWO_OK;
    struct swo_taken_snapshot taken = {0};
    enum swo_status status = report_fault(context, watch, &taken, err);
    swo_buffer_free(&taken.saved);
    return status;
}

static double pause_fault(void *state)
{
    const struct fault_watch *watch = state;
    return watch->sightings % FAULT_SIGHTINGS ? FAULT_CONFIRM_SECONDS : FAULT_POLL_SECONDS;
}

static void restart_fault(struct swo_tap_context *context, void *state, enum swo_break cause)
{
    (void)context;
    if (cause == SWO_BREAK_RESET)
        *(struct fault_watch *)state = (struct fault_watch){0};
}

const struct swo_tap swo_tap_faults = {.open = open_fault_watch,
                                       .poll = poll_fault,
                                       .restart = restart_fault,
                                       .pause = pause_fault,
                                       .close = free};

struct stack_sampler {
    struct swo_unwinder *unwinder;
    struct swo_taken_snapshot taken;
    double period;
    uint32_t stack_bytes;
    unsigned short random[3];
    bool started;
};

static enum swo_status open_sampler(struct swo_tap_context *context, void **state,
                                    struct swo_error *err)
{
    struct swo_session *session = context->session;
    if (!session->settings.trace.stacks_hz)
        return SWO_OK;
    if (!swo_symbols_have_elf(session->symbols))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_elf", "add --elf",
                             "--stacks needs the firmware's ELF to follow a stack");
    struct stack_sampler *sampler = *state = swo_alloc(1, sizeof *sampler);
    sampler->unwinder = swo_unwinder_create(session->symbols);
    sampler->period = 1 / session->settings.trace.stacks_hz;
    sampler->stack_bytes = FIRST_STACK_BYTES;
    sampler->random[1] = (unsigned short)(uint64_t)(swo_monotonic_seconds() * 1e6);
    swo_calls_survey(swo_unwinder_calls(sampler->unwinder));
    return SWO_OK;
}

static enum swo_status poll_sampler(struct swo_tap_context *context, void *state,
                                    struct swo_error *err)
{
    struct stack_sampler *sampler = state;
    if (!sampler->started) { /* the first poll comes at no random moment */
        sampler->started = true;
        return SWO_OK;
    }
    SWO_TRY(swo_snapshot_callers(context->session, sampler->stack_bytes, &sampler->taken, err));
    if (sampler->taken.was_halted)
        return SWO_OK;
    /* The core runs again by now. Later stops read more if this one read too little. */
    struct swo_snapshot snapshot = swo_taken_snapshot_load(&sampler->taken);
    struct swo_stack stack;
    swo_unwind(sampler->unwinder, &snapshot, SWO_UNWIND_CALLERS, &stack);
    if (stack.end == SWO_STACK_NOT_READ && snapshot.blocks[0].size == sampler->stack_bytes)
        sampler->stack_bytes = SWO_MIN(2 * sampler->stack_bytes, STACK_BYTES_LIMIT);
    return send(context, SWO_SIDEBAND_STACK, &sampler->taken, err);
}

/* The firmware always gets at least as long to run as it was stopped. */
static double pause_sampler(void *state)
{
    struct stack_sampler *sampler = state;
    double mean = fmax(sampler->period - sampler->taken.seconds, sampler->taken.seconds);
    return mean * (0.5 + erand48(sampler->random));
}

static void close_sampler(void *state)
{
    struct stack_sampler *sampler = state;
    swo_unwinder_destroy(sampler->unwinder);
    swo_buffer_free(&sampler->taken.saved);
    free(sampler);
}

const struct swo_tap swo_tap_stacks = {
    .open = open_sampler, .poll = poll_sampler, .pause = pause_sampler, .close = close_sampler};
