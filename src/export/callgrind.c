/* Callgrind's profile format (valgrind.org/docs/manual/cl-format.html). */
#include <inttypes.h>

#include "base/names.h"
#include "base/text.h"
#include "export/samples.h"

/* Always behind a number, since a bare name that begins with "(1)" would be read as one. */
static void put_name(FILE *out, const char *key, struct swo_names *table, const char *name)
{
    size_t known = table->count, place = swo_names_add(table, name);
    fprintf(out, "%s=(%zu)", key, place + 1);
    if (place == known) {
        fputc(' ', out);
        swo_text_print(out, name);
    }
    fputc('\n', out);
}

static const char *file_of(const struct swo_frame *frame)
{
    return frame->file ? frame->file : "???";
}

static void put_function(FILE *out, const char *file_key, const char *name_key,
                         struct swo_names *files, struct swo_names *functions,
                         const struct swo_frame *frame)
{
    put_name(out, file_key, files, file_of(frame));
    put_name(out, name_key, functions, frame->function);
}

/* Samples cannot count calls, so each says 1. A function that recurses gets the cost once. */
static void put_calls(FILE *out, const struct swo_samples *samples, const struct swo_sample *sample,
                      struct swo_names *files, struct swo_names *functions)
{
    struct swo_frame frames[SWO_FRAME_LIMIT];
    size_t own = swo_sample_frames(samples, sample, frames) - 1;
    struct swo_frame callee = frames[own];
    struct swo_names seen = {0};
    swo_names_add(&seen, callee.function);
    for (const struct swo_path_frame *at = sample->callers;
         at < sample->callers + sample->caller_count; at++) {
        if (at->inlined || swo_names_find(&seen, at->name) < seen.count)
            continue;
        swo_names_add(&seen, at->name);
        size_t depth =
            at->unknown ? 0 : swo_symbols_frames_at(samples->stacks->symbols, at->address, frames);
        struct swo_frame caller =
            depth ? frames[depth - 1] : (struct swo_frame){.function = at->name};
        fputc('\n', out);
        put_function(out, "fl", "fn", files, functions, &caller);
        put_function(out, "cfl", "cfn", files, functions, &callee);
        fprintf(out, "calls=1 0x0 0\n0x%" PRIx32 " %u %" PRIu64 "\n", at->address, caller.line,
                sample->count);
        callee = caller;
    }
    swo_names_free(&seen);
}

static void put_costs(FILE *out, const struct swo_samples *samples)
{
    struct swo_names files = {0}, functions = {0};
    const char *function = NULL;
    size_t home = 0, current = 0;
    for (size_t i = 0; i < samples->count; i++) {
        const struct swo_sample *sample = &samples->items[i];
        struct swo_frame frames[SWO_FRAME_LIMIT];
        const struct swo_frame *outer = &frames[swo_sample_frames(samples, sample, frames) - 1];
        if (outer->function != function) {
            function = outer->function;
            fputc('\n', out);
            put_function(out, "fl", "fn", &files, &functions, outer);
            home = current = swo_names_add(&files, file_of(outer));
        }
        size_t file = swo_names_find(&files, file_of(frames));
        if (file != current)
            put_name(out, file == home ? "fe" : "fi", &files, file_of(frames));
        current = file;
        fprintf(out, "0x%" PRIx32 " %u %" PRIu64 "\n", sample->address, frames->line,
                sample->count);
    }
    for (size_t i = 0; samples->stacks && i < samples->count; i++)
        put_calls(out, samples, &samples->items[i], &files, &functions);
    swo_names_free(&files);
    swo_names_free(&functions);
}

static void put_profile(const struct swo_export *export, const struct swo_samples *samples)
{
    FILE *out = export->out;
    const char *elf = swo_recording_settings(export->recording)->presentation.elf;
    fputs("# callgrind format\nversion: 1\ncreator: swoscope " SWO_VERSION "\ncmd: ", out);
    swo_text_print(out, export->title);
    fprintf(out,
            "\ndesc: Profile: %s\npositions: instr line\nevents: Samples\nsummary: %" PRIu64 "\n",
            samples->description, samples->total);
    fputs("\nob=(1) ", out);
    swo_text_print(out, elf ? elf : "???");
    fputc('\n', out);
    put_costs(out, samples);
    fprintf(out, "\ntotals: %" PRIu64 "\n", samples->total);
}

static enum swo_status write_callgrind(const struct swo_export *export, struct swo_error *err)
{
    struct swo_samples samples;
    enum swo_status status = swo_samples_gather(export, 0, &samples, err);
    if (status == SWO_OK)
        put_profile(export, &samples);
    swo_samples_free(&samples);
    return status;
}

const struct swo_export_format swo_export_callgrind = {
    "callgrind", "Open it with kcachegrind or callgrind_annotate.", false, write_callgrind};
