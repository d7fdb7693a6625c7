/* Prints the console text of a raw SWO stream, or the CPU load and hot functions of a recording.
 *
 *     cc summary.c -o summary $(pkg-config --cflags --libs swoscope)
 *     ./summary < trace.bin
 *     ./summary run.swodb
 */
#include <stdio.h>

#include <swoscope/swoscope.h>

static int fail(swoscope_error *error)
{
    fprintf(stderr, "%s\n%s\n", swoscope_error_message(error), swoscope_error_hint(error));
    swoscope_error_free(error);
    return 1;
}

static bool print_text(void *context, const swoscope_event *event)
{
    if (event->kind == SWOSCOPE_STIMULUS && event->id == 0) {
        for (uint32_t i = 0; i < event->size; i++)
            fputc((int)(event->value >> 8 * i & 0xff), (FILE *)context);
    } else if (event->kind == SWOSCOPE_OVERFLOW) {
        fputs("[overflow]", (FILE *)context);
    }
    return true;
}

static int decode_stream(void)
{
    swoscope_error *error = NULL;
    swoscope_decoder *decoder = swoscope_decoder_new(NULL, print_text, stdout, &error);
    if (!decoder)
        return fail(error);
    char bytes[4096];
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, stdin)) > 0;)
        swoscope_decoder_feed(decoder, bytes, size);
    swoscope_decoder_finish(decoder);
    swoscope_decoder_free(decoder);
    return 0;
}

static void print_share(const char *name, swoscope_figure share)
{
    if (share.quality == SWOSCOPE_UNAVAILABLE)
        printf("%s: unavailable: %s\n", name, share.reason);
    else
        printf("%s: %.1f %% (%.1f to %.1f)\n", name, 100 * share.value, 100 * share.low,
               100 * share.high);
}

static int read_recording(const char *file)
{
    const char *const top_three[] = {"limit=3", NULL};
    swoscope_error *error = NULL;
    swoscope_result *counters = NULL, *profile = NULL;
    swoscope_recording *recording = swoscope_recording_open(file, NULL, &error);
    if (recording)
        counters = swoscope_recording_query(recording, "dwt-counters", NULL, &error);
    if (counters) {
        print_share("CPU load", swoscope_result_figure(counters, "cpu_load"));
        profile = swoscope_recording_query(recording, "profile", top_three, &error);
    }
    for (size_t i = 0; profile && i < swoscope_result_length(profile, "functions"); i++) {
        char name[64], share[64];
        snprintf(name, sizeof name, "functions.%zu.name", i);
        snprintf(share, sizeof share, "functions.%zu.share", i);
        print_share(swoscope_result_text(profile, name), swoscope_result_figure(profile, share));
    }
    swoscope_result_free(profile);
    swoscope_result_free(counters);
    swoscope_recording_close(recording);
    return error ? fail(error) : 0;
}

int main(int argc, char **argv)
{
    return argc > 1 ? read_recording(argv[1]) : decode_stream();
}
