/* Callgrind's profile format (valgrind.org/docs/manual/cl-format.html), with no calls. */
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
            put_name(out, "fl", &files, file_of(outer));
            put_name(out, "fn", &functions, function);
            home = current = swo_names_add(&files, file_of(outer));
        }
        size_t file = swo_names_find(&files, file_of(frames));
        if (file != current)
            put_name(out, file == home ? "fe" : "fi", &files, file_of(frames));
        current = file;
        fprintf(out, "0x%" PRIx32 " %u %" PRIu64 "\n", sample->address, frames->line,
                sample->count);
    }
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
