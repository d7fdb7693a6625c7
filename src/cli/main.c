#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "cli/args.h"
#include "os/signals.h"
#include "report/print.h"

static bool has_word(char **words, size_t count, const char *word)
{
    for (size_t i = 0; i < count && strcmp(words[i], "--") != 0; i++)
        if (strcmp(words[i], word) == 0)
            return true;
    return false;
}

static void print_error(const struct swo_error *err, bool json)
{
    if (json) {
        json_t *result = swo_json_error(err);
        swo_print_json(stdout, result);
        json_decref(result);
    }
    fprintf(stderr, "swoscope: %serror:%s ", swo_colour(stderr, SWO_RED),
            swo_colour(stderr, SWO_PLAIN));
    swo_text_print(stderr, err->message);
    if (err->hint[0]) {
        fputs("\n  hint: ", stderr);
        swo_text_print(stderr, err->hint);
    }
    fputc('\n', stderr);
}

static enum swo_status run(char **words, size_t count, bool *json, struct swo_error *err)
{
    bool help = strcmp(words[0], "help") == 0;
    if ((help && count == 1) || has_word(words, 1, "--help") || has_word(words, 1, "-h")) {
        swo_print_overall_help(stdout);
        return SWO_OK;
    }
    if (has_word(words, 1, "--version") || has_word(words, 1, "version")) {
        puts("swoscope " SWO_VERSION);
        return SWO_OK;
    }
    const struct swo_command *command = NULL;
    SWO_TRY(swo_command_find(words[help], &command, err));
    if (help || has_word(words, count, "--help") || has_word(words, count, "-h")) {
        swo_print_command_help(stdout, command);
        return SWO_OK;
    }
    struct swo_args args;
    enum swo_status status = swo_args_parse(&args, command, words, count, err);
    if (status == SWO_OK) {
        *json = args.output == SWO_OUTPUT_JSON;
        status = command->run(&args, err);
    }
    swo_args_free(&args);
    return status;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        swo_print_overall_help(stderr);
        return SWO_BAD_INPUT;
    }
    swo_survive_size_limit();
    struct swo_error err = {0};
    bool json = has_word(argv + 1, (size_t)argc - 1, "--json");
    enum swo_status status = run(argv + 1, (size_t)argc - 1, &json, &err);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == SWO_OK && errno != EPIPE) {
        status = swo_fail_file(&err, "write", "the output");
        json = false;
    }
    if (status != SWO_OK && err.message[0])
        print_error(&err, json);
    return (int)status;
}
