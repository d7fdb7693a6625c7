#include "export/samples.h"

#include <string.h>

#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "query/task_events.h"
#include "query/walk.h"
#include "views/profile.h"

/* Beyond this many pairs of context and address, samples lose their context. */
#define PAIR_LIMIT (1u << 19)

struct context {
    struct swo_tally addresses;
    uint64_t others[SWO_SAMPLE_IS_CODE];
};

struct gatherer {
    struct swo_window window;
    const struct swo_profile *profile;
    struct context *contexts[SWO_TASK_COUNT + 1][SWO_EXCEPTION_COUNT]; /* the last task is none */
    size_t pairs;
};

static void count_sample(struct gatherer *gatherer, const struct swo_packet *packet,
                         struct swo_context in)
{
    struct context **slot =
        gatherer->pairs < PAIR_LIMIT
            ? &gatherer->contexts[SWO_MIN(in.task, SWO_TASK_COUNT)][SWO_MAX(in.exception, 0)]
            : &gatherer->contexts[SWO_TASK_COUNT][0];
    struct context *context = *slot = *slot ? *slot : swo_alloc(1, sizeof **slot);
    const struct swo_tally *kept = &gatherer->profile->addresses;
    uint32_t address = packet->value & ~1u, before = context->addresses.used;
    if (packet->size != 4)
        context->others[packet->value == SWO_SAMPLE_ASLEEP ? SWO_SAMPLE_IS_SLEEP
                                                           : SWO_SAMPLE_IS_PROHIBITED]++;
    else if (kept->spilled && !swo_tally_get(kept, address))
        context->others[SWO_SAMPLE_IS_SPILLED]++;
    else
        swo_tally_add(&context->addresses, address, 1);
    gatherer->pairs += context->addresses.used - before;
}

static void take_stretch(void *context, struct swo_walker *walker,
                         const struct swo_stretch *stretch)
{
    struct gatherer *gatherer = context;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_SAMPLES]; i++) {
        size_t at = stretch->index[SWO_GROUP_SAMPLES][i];
        const struct swo_packet *packet = &stretch->batch.packets[at];
        if (packet->cycle >= gatherer->window.from && packet->cycle < gatherer->window.to)
            count_sample(gatherer, packet, swo_walker_context(walker, stretch, at));
    }
}

static void add_sample(struct swo_samples *samples, struct swo_sample sample)
{
    if (!sample.count)
        return;
    samples->items =
        swo_grow(samples->items, &samples->capacity, samples->count + 1, sizeof sample);
    samples->items[samples->count++] = sample;
    samples->total += sample.count;
}

static int by_address(const void *left, const void *right)
{
    const struct swo_sample *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

static void add_context(struct swo_samples *samples, const struct context *context, unsigned task,
                        unsigned exception)
{
    const struct swo_tally *tally = &context->addresses;
    size_t first = samples->count;
    for (uint32_t i = 0; i < tally->capacity; i++)
        add_sample(samples, (struct swo_sample){.count = tally->slots[i].count,
                                                .kind = SWO_SAMPLE_IS_CODE,
                                                .address = tally->slots[i].key,
                                                .task = task,
                                                .exception = exception});
    if (samples->count > first)
        qsort(samples->items + first, samples->count - first, sizeof *samples->items, by_address);
    for (enum swo_sample_kind kind = 0; kind < SWO_SAMPLE_IS_CODE; kind++) {
        uint64_t spilled = kind == SWO_SAMPLE_IS_SPILLED ? tally->spilled : 0;
        add_sample(samples, (struct swo_sample){.count = context->others[kind] + spilled,
                                                .kind = kind,
                                                .task = task,
                                                .exception = exception});
    }
}

static enum swo_status gather_in_context(struct swo_samples *samples, struct swo_window window,
                                         const struct swo_profile *profile, bool by_task,
                                         struct swo_error *err)
{
    struct gatherer *gatherer = swo_alloc(1, sizeof *gatherer);
    gatherer->window = window;
    gatherer->profile = profile;
    struct swo_walk walk = {
        .replay = {.window = window},
        .needs_exception = true,
        .needs_task = by_task,
        .stretch = take_stretch,
        .context = gatherer,
    };
    enum swo_status status = swo_walk(samples->recording, &walk, err);
    for (unsigned task = 0; task <= SWO_TASK_COUNT; task++) {
        for (unsigned exception = 0; exception < SWO_EXCEPTION_COUNT; exception++) {
            struct context *context = gatherer->contexts[task][exception];
            if (!context)
                continue;
            add_context(samples, context, task < SWO_TASK_COUNT ? task : SWO_NO_TASK, exception);
            swo_tally_free(&context->addresses);
            free(context);
        }
    }
    free(gatherer);
    return status;
}

static char *describe(const json_t *profile, const struct swo_selection *selection)
{
    struct swo_buffer text = {0};
    double interval = swo_json_get_number(profile, "interval");
    double lost = swo_json_get_number(profile, "lost");
    swo_buffer_printf(
        &text, "%s %sPC samples", swo_show_count(swo_json_get_number(profile, "samples")).text,
        strcmp(swo_json_get_text(profile, "source"), "polling") == 0 ? "polled " : "");
    if (interval > 0)
        swo_buffer_printf(&text, ", one per %.0f cycles", interval);
    if (swo_selection_is_lossy(selection)) {
        char *loss = swo_selection_describe_loss(selection);
        swo_buffer_printf(&text, "; %s may be missing, after %s",
                          lost > 0 ? swo_show_count(lost).text : "some", loss);
        free(loss);
    }
    return (char *)text.data;
}

/* Every export reports loss already. */
static void pass_on_notes(const json_t *profile, json_t *result)
{
    const json_t *notes = json_object_get(profile, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        json_t *note = json_array_get(notes, i);
        if (!swo_is_listed(swo_json_get_text(note, "code"), "overflow empty"))
            json_array_append(json_object_get(result, "notes"), note);
    }
}

enum swo_status swo_samples_gather(const struct swo_export *export, unsigned options,
                                   struct swo_samples *samples, struct swo_error *err)
{
    *samples = (struct swo_samples){.recording = export->recording};
    struct swo_selection selection;
    SWO_TRY(swo_export_view(export, "profile", &samples->profile, err));
    SWO_TRY(swo_selection_open(&selection, export->recording, export->window, err));
    const struct swo_profile *profile = swo_shares_of(&selection).sampling.profile;
    if (!profile->samples && !(options & SWO_SAMPLES_OPTIONAL))
        return swo_fail_hint(err, SWO_BAD_INPUT, "no_samples",
                             "record with --profiling sampling or --pc-interval, or export as "
                             "perfetto, vcd or html",
                             "this format is for PC samples, and there are none");
    samples->description = describe(samples->profile, &selection);
    pass_on_notes(samples->profile, export->result);

    const struct swo_traffic *whole = swo_summary_part(selection.whole, SWO_ANALYSIS_TRAFFIC);
    bool by_task =
        swo_recording_tasks(export->recording)->any && whole->packets[SWO_LOCAL_TIMESTAMP];
    bool with_stacks = selection.settings->trace.stacks_hz && profile->samples;
    if ((options & SWO_SAMPLES_IN_CONTEXT) && !with_stacks && profile->samples &&
        !profile->polled && (by_task || whole->packets[SWO_EXCEPTION]))
        return gather_in_context(samples, export->window, profile, by_task, err);
    struct context all = {profile->addresses, {profile->asleep, profile->prohibited, 0}};
    add_context(samples, &all, SWO_NO_TASK, 0);
    if (with_stacks)
        swo_samples_add_callers(samples, &selection);
    return SWO_OK;
}

void swo_samples_free(struct swo_samples *samples)
{
    if (samples->stacks)
        swo_call_stacks_free(samples->stacks);
    free(samples->stacks);
    free(samples->items);
    free(samples->description);
    json_decref(samples->profile);
}

size_t swo_sample_frames(const struct swo_samples *samples, const struct swo_sample *sample,
                         struct swo_frame frames[SWO_FRAME_LIMIT])
{
    static const char *const rows[] = {SWO_SLEEP_ROW, SWO_PROHIBITED_ROW, SWO_UNKNOWN_ROW,
                                       SWO_UNKNOWN_ROW};
    struct swo_symbols *symbols =
        sample->kind == SWO_SAMPLE_IS_CODE ? swo_recording_symbols(samples->recording) : NULL;
    const struct swo_function *function = swo_symbols_function_at(symbols, sample->address);
    size_t depth = function ? swo_symbols_frames_at(symbols, sample->address, frames) : 0;
    if (!depth)
        frames[depth++] = (struct swo_frame){0};
    frames[depth - 1].function = function ? function->name : rows[sample->kind];
    for (size_t i = 0; i < depth; i++)
        frames[i].function = frames[i].function ? frames[i].function : SWO_UNKNOWN_ROW;
    return depth;
}

static void append_name(struct swo_buffer *stack, const char *before, const char *name,
                        const char *after)
{
    swo_buffer_printf(stack, "%s%s", stack->size ? "\n" : "", before);
    swo_text_append_printable(stack, name, strlen(name));
    swo_buffer_printf(stack, "%s", after);
}

static void spell_stack(const struct swo_samples *samples, const struct swo_sample *sample,
                        struct swo_buffer *stack)
{
    struct swo_symbols *symbols = swo_recording_symbols(samples->recording);
    if (sample->task != SWO_NO_TASK)
        append_name(stack, "[task ",
                    swo_task_name(swo_recording_tasks(samples->recording), sample->task).text, "]");
    if (sample->exception)
        append_name(stack, "[exception ", swo_symbols_exception(symbols, sample->exception).name,
                    "]");
    for (size_t i = sample->caller_count; i--;)
        append_name(stack, "", sample->callers[i].name, "");
    struct swo_frame frames[SWO_FRAME_LIMIT];
    for (size_t depth = swo_sample_frames(samples, sample, frames); depth--;)
        append_name(stack, "", frames[depth].function, "");
    if (sample->kind == SWO_SAMPLE_IS_CODE && !swo_symbols_function_at(symbols, sample->address))
        swo_buffer_printf(stack, "\n0x%08x", sample->address);
}

struct swo_names swo_samples_stacks(const struct swo_samples *samples)
{
    struct swo_names stacks = {0};
    struct swo_buffer stack = {0};
    for (size_t i = 0; i < samples->count; i++) {
        swo_buffer_clear(&stack);
        spell_stack(samples, &samples->items[i], &stack);
        *swo_names_weight(&stacks, swo_names_add(&stacks, swo_buffer_text(&stack))) +=
            (double)samples->items[i].count;
    }
    swo_buffer_free(&stack);
    return stacks;
}
