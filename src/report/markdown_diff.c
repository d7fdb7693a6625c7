/* A diff for a merge request, in the Markdown of GitHub and GitLab. */
#include <string.h>

#include "base/text.h"
#include "report/compare.h"

#define REGION_FIGURE ".per_run.cycles.mean"

/* In a code span, text from firmware can be no markup, link or mention. */
static void print_code(FILE *out, const char *text, bool in_table)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, strlen(text));
    fputc('`', out);
    for (size_t i = 0; i < safe.size; i++) {
        if (safe.data[i] == '|' && in_table) /* a backslash before it must not undo the escape */
            fputs(i && safe.data[i - 1] == '\\' ? " \\" : "\\", out);
        fputc(safe.data[i] == '`' ? '\'' : safe.data[i], out);
    }
    fputc('`', out);
    swo_buffer_free(&safe);
}

static void print_prose(FILE *out, const char *text)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, strlen(text));
    for (size_t i = 0; i < safe.size; i++) {
        if (strchr("\\`*_[]<>|&~$", safe.data[i]))
            fputc('\\', out);
        fputc(safe.data[i], out);
        if (safe.data[i] == '@')
            fputs("&#8203;", out); /* or it would notify someone */
    }
    swo_buffer_free(&safe);
}

static void print_figure(FILE *out, const json_t *change, const char *side)
{
    struct swo_figure figure = swo_json_get_figure(change, side);
    fprintf(out, " %s",
            swo_available(figure) ? swo_show_figure(figure, swo_unit_of(change)).text : "-");
    if (swo_available(figure) && figure.quality != SWO_EXACT)
        fprintf(out, " (%s)", swo_show_range(figure, swo_unit_of(change)).text);
    fputs(" |", out);
}

static bool is_of_a_region(const json_t *change)
{
    return strcmp(swo_json_get_text(change, "table"), "regions") == 0;
}

/* A region gets one row, its cycles a run; on a core that has no cycle counter, its instructions.
 */
static bool stands_for_region(const json_t *changes, const json_t *change)
{
    const char *row = swo_json_get_text(change, "row");
    const char *field = swo_json_get_text(change, "name") + strlen("regions.") + strlen(row);
    if (strcmp(field, ".per_run.instructions.mean") != 0)
        return strcmp(field, REGION_FIGURE) == 0;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *other = json_array_get(changes, i);
        if (is_of_a_region(other) && strcmp(swo_json_get_text(other, "row"), row) == 0 &&
            strstr(swo_json_get_text(other, "name"), REGION_FIGURE))
            return false;
    }
    return true;
}

static void print_row(FILE *out, const json_t *change, bool by_region)
{
    const char *name = swo_json_get_text(change, "name"), *remark = swo_remark_on(change);
    const char *bold = strcmp(remark, "worse") == 0 ? "**" : "";
    fputs("| ", out);
    print_code(out, by_region ? swo_json_get_text(change, "row") : name, true);
    if (by_region)
        fputs(strstr(name, REGION_FIGURE) ? ", cycles a run" : ", instructions a run", out);
    fputs(" |", out);
    print_figure(out, change, "before");
    print_figure(out, change, "after");
    if (swo_json_get_bool(change, "significant"))
        fprintf(out, " %s", swo_show_relative(swo_json_get_number(change, "relative")).text);
    fprintf(out, " %s%s%s | ", bold, remark, bold);
    if (swo_json_get_text(change, "cause")[0])
        fprintf(out, "`%s`: ", swo_json_get_text(change, "cause"));
    print_prose(out, swo_json_get_text(change, "explanation"));
    fputs(" |\n", out);
}

static void print_list(FILE *out, const char *lead, const json_t *items)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        fprintf(out, "\n> %s", lead);
        print_prose(out, swo_json_get_text(json_array_get(items, i), "text"));
        fputc('\n', out);
    }
}

void swo_report_diff_markdown(FILE *out, const json_t *result, bool all)
{
    const json_t *changes = json_object_get(result, "changes");
    const json_t *before = json_object_get(result, "before"),
                 *after = json_object_get(result, "after");
    fputs("### ", out);
    print_code(out, swo_json_get_text(after, "path"), false);
    fputs(" against ", out);
    print_code(out, swo_json_get_text(before, "path"), false);
    fputc('\n', out);
    print_list(out, "**The later firmware failed.** ", json_object_get(after, "incidents"));
    print_list(out, "**The earlier firmware failed.** ", json_object_get(before, "incidents"));
    fputs("\n| Figure | Before | After | Change | Why |\n|---|--:|--:|---|---|\n", out);
    for (int changed = 1; changed >= 0; changed--) {
        for (size_t i = 0; i < json_array_size(changes); i++) {
            const json_t *change = json_array_get(changes, i);
            bool by_region = is_of_a_region(change) && !all;
            bool shown =
                by_region ? stands_for_region(changes, change) : all || swo_change_is_shown(change);
            if (shown && (swo_remark_on(change)[0] != '\0') == changed)
                print_row(out, change, by_region);
        }
    }
    print_list(out, "", json_object_get(result, "notes"));
}
