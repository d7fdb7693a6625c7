#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "cli/stat_gate.h"
#include "compare/check.h"
#include "measure/stat.h"
#include "os/signals.h"
#include "os/terminal.h"
#include "os/wait.h"
#include "report/compare.h"
#include "report/counts.h"
#include "store/measured.h"
#include "store/writer.h"

#define START_TIMEOUT 10
#define END_TIMEOUT 30
#define MAX_STEPS 20000
#define MAX_PACED_CYCLES 20000000
#define QUIET_SECONDS 1 /* before progress is shown */
#define REDRAW_SECONDS 0.2
#define LOG_SECONDS 10

static const struct swo_flag flags[] = {
    {"function", "NAME",
     "Measure a call: its first instruction through its return. Repeatable, or a list with commas.",
     SWO_FLAG_REPEATS},
    {"start", "LOC", "Measure from this symbol, FILE:LINE or address, inclusive.", 0},
    {"stop", "LOC", "Measure up to this one, exclusive.", 0},
    {"repeat", "N", "Measure N runs, and give the minimum, median and maximum.", 0},
    {"mask-interrupts", NULL, "Hold interrupts off inside the region.", 0},
    {"timeout", "T", "How long to wait for the start (default: 10s), and for the end (30s).", 0},
    {"max-steps", "N", "The most instructions to count by stepping (default: 20000).", 0},
    {"max-paced-cycles", "N",
     "The most cycles to count by halting often (default: 20000000); 0 for none.", 0},
    {"output", "FILE", "Save a recording, with a regions row for each function.", 0},
    {"force", NULL, "Replace it if it exists.", SWO_FLAG_NEEDS_TRUST},
    {"require", "RULE", "Exit 1 unless this holds, such as 'fir.cycles < 5000'. Repeatable.",
     SWO_FLAG_REPEATS},
    {0},
};

static volatile sig_atomic_t cancelled;

static void cancel(int signal_number)
{
    (void)signal_number;
    cancelled = 1;
}

struct progress_line {
    double began, next;
    uint64_t done;
    bool drawn;
};

static void clear_progress(struct progress_line *line)
{
    if (line->drawn)
        fputs("\r\033[K", stderr);
    line->drawn = false;
}

static void show_progress(void *context, uint64_t done, uint64_t total)
{
    struct progress_line *line = context;
    const double now = swo_monotonic_seconds();
    if (!line->done || done < line->done)
        *line = (struct progress_line){now, now + QUIET_SECONDS, .drawn = line->drawn};
    line->done = done;
    if (now < line->next || done >= total)
        return;
    const double share = (double)done / (double)total;
    clear_progress(line);
    line->drawn = swo_is_terminal(stderr);
    line->next = now + (line->drawn ? REDRAW_SECONDS : LOG_SECONDS);
    fprintf(stderr, "Pacing the core: %.0f %% of %s cycles, %.0f s to go%s", 100 * share,
            swo_show_count((double)total).text, (now - line->began) * (1 - share) / share,
            line->drawn ? "" : "\n");
}

/* A comma inside brackets belongs to a C++ name. */
static void add_functions(struct swo_words *functions, const char *list)
{
    int depth = 0;
    for (const char *start = list, *at = list;; at++) {
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
        if (*at && (*at != ',' || depth > 0))
            continue;
        const char *end = at;
        start += strspn(start, " \t");
        while (end > start && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        if (end > start)
            swo_words_add(functions, "%.*s", (int)(end - start), start);
        if (!*at)
            return;
        start = at + 1;
    }
}

static enum swo_status read_request(const struct swo_args *args, struct swo_words *functions,
                                    struct swo_stat_request *request, struct swo_error *err)
{
    for (size_t i = 0; i < args->own_count; i++)
        if (strcmp(args->own[i].name, "function") == 0)
            add_functions(functions, args->own[i].value);
    *request = (struct swo_stat_request){
        .settings = &args->settings,
        .functions = (const char *const *)functions->items,
        .function_count = functions->count,
        .start = swo_args_text(args, "start"),
        .stop = swo_args_text(args, "stop"),
        .start_timeout = START_TIMEOUT,
        .end_timeout = END_TIMEOUT,
        .max_steps = MAX_STEPS,
        .max_paced_cycles = MAX_PACED_CYCLES,
        .mask_interrupts = swo_args_switch(args, "mask-interrupts"),
        .cancel = &cancelled,
    };
    if (functions->count ? request->start || request->stop : !request->start || !request->stop)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "'swoscope stat --help' has examples",
                             "give either --function, or both --start and --stop");
    uint64_t repeat = 1;
    SWO_TRY(swo_args_unsigned(args, "repeat", SWO_STAT_REPEAT_LIMIT, &repeat, err));
    SWO_TRY(swo_args_unsigned(args, "max-steps", UINT32_MAX, &request->max_steps, err));
    SWO_TRY(
        swo_args_unsigned(args, "max-paced-cycles", INT64_MAX, &request->max_paced_cycles, err));
    SWO_TRY(swo_args_duration(args, "timeout", &request->start_timeout, err));
    SWO_TRY(swo_args_duration(args, "timeout", &request->end_timeout, err));
    request->repeat = (unsigned)repeat;
    if (!repeat || !request->max_steps || request->start_timeout <= 0)
        return swo_fail(err, SWO_BAD_INPUT, "usage", "--%s must be above 0",
                        !repeat               ? "repeat"
                        : !request->max_steps ? "max-steps"
                                              : "timeout");
    if (functions->count > SWO_STAT_REGION_LIMIT ||
        functions->count * repeat > SWO_MEASURED_RUN_LIMIT)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage", "split the list, or repeat less",
                             "stat takes at most %d functions, and %d runs in all",
                             SWO_STAT_REGION_LIMIT, SWO_MEASURED_RUN_LIMIT);
    return SWO_OK;
}

/* With several regions, each run starts with its region's name. */
static void print_csv(const json_t *result)
{
    const json_t *regions = json_object_get(result, "regions");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i), *runs = json_object_get(region, "runs");
        for (size_t run = 0; run < json_array_size(runs); run++) {
            json_t *row = swo_json_append_object(rows);
            if (json_array_size(regions) > 1)
                json_object_set(row, "name", json_object_get(region, "name"));
            json_object_update(row, json_array_get(runs, run));
        }
    }
    swo_print_csv_table(stdout, rows);
    swo_print_notes(stderr, result);
    json_decref(rows);
}

static void print(const struct swo_args *args, json_t *result)
{
    json_t *check = json_object_get(result, "check");
    if (args->output == SWO_OUTPUT_JSON) {
        swo_print_json(stdout, result);
        return;
    }
    FILE *out = args->output == SWO_OUTPUT_CSV ? stderr : stdout;
    if (args->output == SWO_OUTPUT_CSV)
        print_csv(result);
    else
        swo_report_stat(stdout, result);
    if (check) {
        json_array_clear(json_object_get(check, "notes")); /* they repeat those above */
        fputc('\n', out);
        swo_report_check(out, check);
    }
}

static enum swo_status conclude(const struct swo_args *args, const struct swo_words *rules,
                                json_t *result, struct swo_error *err)
{
    const char *path = swo_args_text(args, "output");
    enum swo_status status = SWO_OK;
    if (path)
        status =
            swo_measured_save(result, &args->settings, path, swo_args_switch(args, "force"), err);
    if (status == SWO_OK && rules->count)
        status = swo_stat_judge(args, rules, path, result, err);
    if (status == SWO_OK || args->output != SWO_OUTPUT_JSON) /* the counts are not lost */
        print(args, result);
    if (status != SWO_OK || !rules->count)
        return status;
    err->message[0] = '\0';
    return swo_check_status(json_object_get(result, "check"));
}

static enum swo_status measure(const struct swo_args *args, struct swo_words *functions,
                               struct swo_words *rules, struct swo_error *err)
{
    const char *path = swo_args_text(args, "output");
    struct swo_stat_request request;
    struct progress_line line = {0};
    SWO_TRY(read_request(args, functions, &request, err));
    SWO_TRY(swo_stat_rules(args, rules, err));
    if (path)
        SWO_TRY(swo_writer_check_path(path, swo_args_switch(args, "force"), err));
    request.progress = (struct swo_progress){show_progress, &line};
    swo_on_stop_request(cancel, 0);
    json_t *result = NULL;
    enum swo_status status = swo_stat(&request, &result, err);
    clear_progress(&line);
    if (status == SWO_OK)
        status = conclude(args, rules, result, err);
    json_decref(result);
    return status;
}

static enum swo_status run(struct swo_args *args, struct swo_error *err)
{
    struct swo_words functions = {0}, rules = {0};
    enum swo_status status = measure(args, &functions, &rules, err);
    swo_words_free(&functions);
    swo_words_free(&rules);
    return status;
}

const struct swo_command swo_command_stat = {
    .name = "stat",
    .summary = "Count the cycles and instructions of functions, or between two places",
    .operands = "--function NAME... | --start LOC --stop LOC",
    .about =
        "Halts the core at both ends of the region, and names its method: one pass, one counter "
        "a pass, pacing, stepping, or else a range. Code that runs only at start-up needs --reset. "
        "With --probe virtual it needs no hardware, and a build always gives the same counts. As "
        "CSV it prints a row for each run.",
    .example = "swoscope stat --probe stlink --elf app.elf --function fir --repeat 10\n"
               "swoscope stat --openocd localhost:6666 --elf app.elf --start main.c:40 --stop "
               "main.c:52\n"
               "swoscope stat --probe virtual --elf bench.elf --function fir,crc -o bench.swodb "
               "--require 'fir.cycles < 5000'",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_CSV,
    .run = run,
};
