/* Samples call stacks at random moments, for --stacks. */
#include <math.h>

#include "base/alloc.h"
#include "base/units.h"
#include "capture/tap.h"
#include "os/wait.h"
#include "unwind/unwind.h"

#define FIRST_STACK_BYTES 512
#define STACK_BYTES_LIMIT 8192

struct stack_sampler {
    struct swo_unwinder *unwinder;
    struct swo_taken_snapshot taken;
    double period;
    uint32_t stack_bytes;
    unsigned short random[3];
    bool frame_pointer, started;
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
    SWO_TRY(swo_snapshot_callers(context->session, sampler->stack_bytes, sampler->frame_pointer,
                                 &sampler->taken, err));
    if (sampler->taken.was_halted)
        return SWO_OK;
    context->stopped_seconds += sampler->taken.seconds;
    context->counts_in_halt = sampler->taken.counts_in_halt;
    context->cycle_offset_known &= !context->counts_in_halt;
    /* The core runs again by now. Later stops read more if this one read too little. */
    struct swo_snapshot snapshot = swo_taken_snapshot_load(&sampler->taken);
    struct swo_stack stack;
    swo_unwind(sampler->unwinder, &snapshot, SWO_UNWIND_CALLERS, &stack);
    sampler->frame_pointer |= stack.lacked_register;
    if (stack.lacked_memory && snapshot.blocks[0].size == sampler->stack_bytes)
        sampler->stack_bytes = SWO_MIN(2 * sampler->stack_bytes, STACK_BYTES_LIMIT);
    return swo_tap_send_snapshot(context, SWO_SIDEBAND_STACK, &sampler->taken, err);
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
