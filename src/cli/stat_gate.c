#include "cli/stat_gate.h"

#include <string.h>

#include "base/alloc.h"
#include "compare/check.h"
#include "os/path.h"
#include "store/measured.h"

#define TABLE "regions."

/* "cycles" is every region's, and "fir.cycles" one's. Both are of the longest run, so that a limit
 * means the same with --repeat. */
static void add_rule(struct swo_words *rules, const char *text, const char *name)
{
    const char *rest = strstr(text, name) + strlen(name), *dot = strrchr(name, '.');
    const char *last = dot ? dot + 1 : name;
    const char *row = swo_metric_find("regions", name) ? "*." : "";
    if (strncmp(name, TABLE, strlen(TABLE)) == 0)
        swo_words_add(rules, "%s", text);
    else if (strcmp(last, "cycles") == 0 || strcmp(last, "instructions") == 0)
        swo_words_add(rules, TABLE "%s%.*sper_run.%s.max%s", row, (int)(last - name), name, last,
                      rest);
    else
        swo_words_add(rules, TABLE "%s%s%s", row, name, rest);
}

enum swo_status swo_stat_rules(const struct swo_args *args, struct swo_words *rules,
                               struct swo_error *err)
{
    for (size_t i = 0; i < args->own_count; i++) {
        struct swo_rule rule;
        if (strcmp(args->own[i].name, "require") != 0)
            continue;
        SWO_TRY(swo_rule_parse(args->own[i].value, &rule, err));
        add_rule(rules, args->own[i].value, rule.name);
        free(rule.name);
    }
    return SWO_OK;
}

static enum swo_status judge(const struct swo_words *rules, const char *path, json_t *result,
                             struct swo_error *err)
{
    struct swo_recording *recording = NULL;
    struct swo_catalogue catalogue;
    json_t *verdict = NULL;
    SWO_TRY(swo_recording_open(path, &recording, err));
    struct swo_check check = {.pair.after = &catalogue,
                              .rules = {(const char **)rules->items, rules->count}};
    enum swo_status status = swo_catalogue_load(&catalogue, recording, SWO_WHOLE, err);
    if (status == SWO_OK)
        status = swo_check_run(&check, &verdict, err);
    if (status == SWO_OK)
        swo_json_set(result, "check", verdict);
    swo_catalogue_free(&catalogue);
    swo_recording_close(recording);
    return status;
}

enum swo_status swo_stat_judge(const struct swo_args *args, const struct swo_words *rules,
                               const char *path, json_t *result, struct swo_error *err)
{
    if (path)
        return judge(rules, path, result, err);
    char *folder = swo_folder_make_temporary(swo_temporary_parent());
    if (!folder)
        return swo_fail_file(err, "write", swo_temporary_parent());
    char *temporary = swo_format("%s/stat.swodb", folder);
    enum swo_status status = swo_measured_save(result, &args->settings, temporary, false, err);
    if (status == SWO_OK)
        status = judge(rules, temporary, result, err);
    swo_folder_remove(folder);
    free(temporary);
    free(folder);
    return status;
}
