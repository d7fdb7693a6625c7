#include "report/report.h"

#include <string.h>

#include "base/alloc.h"
#include "report/rows.h"
#include "report/text.h"
#include "views/findings.h"

/* A profile's long tail says little, and would scroll its head away. */
#define TEXT_PROFILE_ROWS 30

struct report {
    FILE *out;
    struct swo_recording *recording;
    const struct swo_query *query;
    const struct swo_view_layout *layout;
    const struct swo_list *list; /* NULL if none is wanted */
    json_t *summary;
};

/* Sends warnings to stderr: all of them, or only those about the input rather than the figures,
 * which then leave the summary. */
static void warn(json_t *summary, bool all)
{
    json_t *notes = json_object_get(summary, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        const char *code = swo_json_get_text(note, "code");
        bool about_input = strcmp(code, "damaged") == 0 || strcmp(code, "elf_mismatch") == 0;
        if (strcmp(swo_json_get_text(note, "level"), "warning") != 0 || !(all || about_input))
            continue;
        swo_warn("%s", swo_json_get_text(note, "text"));
        if (!all)
            json_array_remove(notes, i--);
    }
}

static void drop_repeated_notes(json_t *summary)
{
    json_t *notes = json_object_get(summary, "notes");
    for (size_t i = json_array_size(notes); i--;)
        if (swo_note_is_a_finding(summary, json_array_get(notes, i)))
            json_array_remove(notes, i);
}

static enum swo_status write_text(struct report *report, struct swo_error *err)
{
    const struct swo_view_layout *layout = report->layout;
    if (layout->print)
        layout->print(report->out, report->summary);
    if (report->list)
        SWO_TRY(swo_write_text_rows(report->out, layout->print ? "\n" : "", layout->columns,
                                    report->list, report->recording, report->query, err));
    swo_view_note_damage(report->recording, report->summary);
    fflush(report->out);
    warn(report->summary, false);
    drop_repeated_notes(report->summary);
    swo_print_notes(report->out, report->summary);
    return SWO_OK;
}

static enum swo_status write_csv(struct report *report, struct swo_error *err)
{
    const json_t *table = NULL;
    for (const char *at = report->layout->tables; at && *at && !table; at += strspn(at, " ")) {
        table = json_object_getn(report->summary, at, strcspn(at, " "));
        at += strcspn(at, " ");
    }
    if (report->list)
        SWO_TRY(
            swo_write_csv_rows(report->out, report->list, report->recording, report->query, err));
    else if (table)
        swo_print_csv_table(report->out, table);
    else
        swo_print_csv_fields(report->out, report->summary);
    swo_view_note_damage(report->recording, report->summary);
    warn(report->summary, true);
    return SWO_OK;
}

/* The list comes first, so that the rest can say what reading it found. */
static enum swo_status write_json(struct report *report, struct swo_error *err)
{
    enum swo_status status = SWO_OK;
    bool begun = false, more = false;
    if (report->list) {
        status = swo_write_json_rows(report->out, "{\n  \"schema\": 1,\n  ", report->list,
                                     report->recording, report->query, &begun, &more, err);
        if (!begun)
            return status;
        json_object_del(report->summary, "schema");
        swo_json_set_bool(report->summary, "more", more);
        swo_view_note_damage(report->recording, report->summary);
    }
    if (status != SWO_OK) {
        /* Half an object is out, so the failure has to finish it. */
        json_t *failure = swo_json_error(err);
        json_object_set(report->summary, "error", json_object_get(failure, "error"));
        json_decref(failure);
        swo_warn("%s", err->message);
        err->message[0] = '\0';
    }
    char *text = json_dumps(report->summary, SWO_JSON_FLAGS | JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fprintf(report->out, "%s%s\n", begun ? "," : "", text ? text + begun : "}");
    free(text);
    if (report->out == stdout)
        warn(report->summary, true);
    return status;
}

enum swo_status swo_report_view(FILE *out, enum swo_output output, struct swo_recording *recording,
                                const struct swo_view *view, const struct swo_query *asked,
                                struct swo_error *err)
{
    struct swo_query query = *asked;
    if (output == SWO_OUTPUT_TEXT && swo_is_listed(view->name, "profile stacks")) {
        query.limit = query.limit == UINT64_MAX ? TEXT_PROFILE_ROWS : query.limit;
        /* With no ELF, every function would be "(unknown)". */
        if (!swo_symbols_have_elf(swo_recording_symbols(recording)) && !query.stalls)
            query.by = SWO_BY_ADDRESS;
    }
    struct report report = {out,
                            recording,
                            &query,
                            swo_view_layout(view->name),
                            view->list_on_request && !query.events ? NULL : view->list,
                            NULL};
    SWO_TRY(swo_view_summary(recording, view->name, &query, &report.summary, err));
    enum swo_status status = output == SWO_OUTPUT_TEXT  ? write_text(&report, err)
                             : output == SWO_OUTPUT_CSV ? write_csv(&report, err)
                                                        : write_json(&report, err);
    json_decref(report.summary);
    return status;
}
