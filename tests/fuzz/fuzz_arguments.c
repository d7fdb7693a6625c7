/* A command line, a word to a line, whose operands are rules for `check`. No command is run. */
#include "cli/args.h"
#include "compare/check.h"
#include "fuzz.h"

#define WORD_LIMIT 16

static const struct swo_flag flags[] = {
    {"output", "FILE", "", 0},
    {"tolerance", "SHARE", "", 0},
    {"compare", "NAME", "", 0},
    {0},
};

static const struct swo_command command = {
    .name = "check",
    .operands = "RULE...",
    .flags = flags,
    .traits = SWO_TAKES_SETTINGS | SWO_TAKES_CONNECTION | SWO_TAKES_QUERY | SWO_TAKES_CSV,
    .min_operands = 1,
    .max_operands = 4,
};

/* In place of the real one, which would read any file that --config names. */
enum swo_status swo_args_add_config(struct swo_args *args, struct swo_error *err)
{
    (void)args, (void)err;
    return SWO_OK;
}

static void judge(const struct swo_args *args)
{
    struct swo_catalogue catalogue;
    require(swo_catalogue_load(&catalogue, small_recording(), SWO_WHOLE, NULL) == SWO_OK);
    const char *compare = swo_args_text(args, "compare");
    const char *tolerance = swo_args_text(args, "tolerance");
    struct swo_check check = {.pair = {compare ? &catalogue : NULL, &catalogue},
                              .rules = {args->operands, args->operand_count},
                              .compare = {&compare, compare != NULL}};
    struct swo_error err = {0};
    if (tolerance &&
        succeeded(swo_parse_share("tolerance", tolerance, &check.tolerance, &err), &err))
        require(check.tolerance >= 0);
    json_t *result = NULL;
    if (succeeded(swo_check_run(&check, &result, &err), &err))
        json_decref(result);
    swo_catalogue_free(&catalogue);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *words[WORD_LIMIT] = {swo_strdup(command.name)};
    size_t count = 1;
    for (struct swo_fields input = {data, size, false}; input.left && count < WORD_LIMIT;)
        words[count++] = take_text(&input, "\n");
    struct swo_args args;
    struct swo_error err = {0};
    if (succeeded(swo_args_parse(&args, &command, words, count, &err), &err))
        judge(&args);
    swo_args_free(&args);
    while (count)
        free(words[--count]);
    return 0;
}
