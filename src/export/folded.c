/* Folded stacks, for flame graph tools: "root;leaf COUNT". */
#include <string.h>

#include "export/samples.h"

/* flamegraph.pl takes a number at the end of a name for a second count. */
static bool precedes_a_count(const char *at)
{
    return at[0] == ' ' && at[1] && !at[1 + strspn(at + 1, "0123456789.")];
}

static void put_stacks(FILE *out, struct swo_names stacks)
{
    for (size_t i = 0; i < stacks.count; i++) {
        /* The format has no escape for a semicolon, as in Rust's [u8; 4]. */
        for (const char *at = swo_names_text(&stacks, i); *at; at++)
            fputc(*at == '\n' ? ';' : *at == ';' ? ':' : precedes_a_count(at) ? '_' : *at, out);
        fprintf(out, " %.0f\n", *swo_names_weight(&stacks, i));
    }
    swo_names_free(&stacks);
}

static enum swo_status write_folded(const struct swo_export *export, struct swo_error *err)
{
    struct swo_samples samples;
    enum swo_status status = swo_samples_gather(export, SWO_SAMPLES_IN_CONTEXT, &samples, err);
    if (status == SWO_OK)
        put_stacks(export->out, swo_samples_stacks(&samples));
    swo_samples_free(&samples);
    return status;
}

const struct swo_export_format swo_export_folded = {
    "folded", "Give it to flamegraph.pl, inferno or speedscope.", false, write_folded};
