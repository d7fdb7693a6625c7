#include "export/samples.h"

#include <string.h>

#include "analysis/exceptions.h"
#include "analysis/profile.h"
#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "query/task_map.h"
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

    /* A task's records come after its samples, so its runs are read first, into a file. */
    FILE *runs;
    struct swo_task_run run;

    const struct swo_exceptions *exceptions;
    struct change {
        uint64_t sequence;
        unsigned active;
    } changes[SWO_BATCH_LIMIT]; /* of the active exception, in this stretch */
    size_t change_count;
    unsigned active;
};

static bool spool_run(void *runs, const struct swo_task_event *event)
{
    if (event->kind != SWO_TASK_SLICE || event->slack == SWO_UNPLACED)
        return true;
    struct swo_task_run run = {.begin = event->begin, .end = event->end, .task = event->id};
    return fwrite(&run, sizeof run, 1, runs) == 1;
}

static enum swo_status spool_runs(struct swo_recording *recording, struct gatherer *gatherer,
                                  struct swo_error *err)
{
    FILE *runs = gatherer->runs = tmpfile();
    if (runs)
        SWO_TRY(swo_tasks_replay(recording, gatherer->window, 0, spool_run, runs, err));
    if (!runs || ferror(runs) || fseek(runs, 0, SEEK_SET) != 0)
        return swo_fail_file(err, "write", "a temporary file");
    return SWO_OK;
}

static unsigned task_at(struct gatherer *gatherer, const struct swo_packet *packet)
{
    struct swo_task_run *run = &gatherer->run;
    if (!gatherer->runs || (packet->flags & (SWO_UNBOUNDED | SWO_UNTIMED)))
        return SWO_TASK_COUNT;
    while (run->end <= packet->cycle)
        if (fread(run, sizeof *run, 1, gatherer->runs) != 1)
            run->begin = run->end = UINT64_MAX;
    return run->begin <= packet->cycle ? run->task : SWO_TASK_COUNT;
}

static unsigned active_exception(const struct swo_exceptions *exceptions)
{
    return exceptions->open.depth ? exceptions->open.runs[exceptions->open.depth - 1].number : 0;
}

static void keep_change(void *context, const struct swo_exception_event *event)
{
    struct gatherer *gatherer = context;
    gatherer->changes[gatherer->change_count++] =
        (struct change){event->sequence, active_exception(gatherer->exceptions)};
}

static void count_sample(struct gatherer *gatherer, const struct swo_packet *packet)
{
    struct context **slot = gatherer->pairs < PAIR_LIMIT
                                ? &gatherer->contexts[task_at(gatherer, packet)][gatherer->active]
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

static void take_stretch(void *context, const struct swo_stretch *stretch)
{
    struct gatherer *gatherer = context;
    size_t next = 0;
    for (size_t i = 0; i < stretch->count[SWO_GROUP_SAMPLES]; i++) {
        const struct swo_packet *packet = swo_stretch_at(stretch, SWO_GROUP_SAMPLES, i);
        uint64_t sequence = stretch->batch.sequence + stretch->index[SWO_GROUP_SAMPLES][i];
        while (next < gatherer->change_count && gatherer->changes[next].sequence < sequence)
            gatherer->active = gatherer->changes[next++].active;
        if (packet->cycle >= gatherer->window.from && packet->cycle < gatherer->window.to)
            count_sample(gatherer, packet);
    }
    gatherer->active = active_exception(gatherer->exceptions);
    gatherer->change_count = 0;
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

static enum swo_status replay_samples(struct swo_recording *recording, struct gatherer *gatherer,
                                      struct swo_error *err)
{
    struct swo_summary *summary = swo_summary_create(swo_recording_settings(recording));
    struct swo_exceptions *exceptions = swo_summary_part(summary, SWO_ANALYSIS_EXCEPTIONS);
    gatherer->exceptions = exceptions;
    exceptions->listen = keep_change;
    exceptions->listener = gatherer;
    swo_summary_select(summary, 1u << SWO_ANALYSIS_EXCEPTIONS);
    swo_summary_observe(summary, take_stretch, gatherer);
    struct swo_replay replay = {.window = gatherer->window, .lead_in = 1, .summary = summary};
    enum swo_status status = swo_recording_replay(recording, &replay, err);
    swo_summary_destroy(summary);
    return status;
}

static enum swo_status gather_in_context(struct swo_samples *samples, struct swo_window window,
                                         const struct swo_profile *profile, bool by_task,
                                         struct swo_error *err)
{
    struct gatherer *gatherer = swo_alloc(1, sizeof *gatherer);
    gatherer->window = window;
    gatherer->profile = profile;
    enum swo_status status = by_task ? spool_runs(samples->recording, gatherer, err) : SWO_OK;
    if (status == SWO_OK)
        status = replay_samples(samples->recording, gatherer, err);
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
    if (gatherer->runs)
        fclose(gatherer->runs);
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
