/* The faults view: each crash that was read from the core or seen in the trace, and what led up to
 * it. */
#include <math.h>

#include "base/alloc.h"
#include "query/list.h"
#include "views/fault_reports.h"
#include "views/incidents.h"

#define ROWS_BEFORE 8

static bool is_reported(const json_t *reports, const json_t *incident)
{
    for (size_t i = 0; i < json_array_size(reports); i++)
        if (swo_json_get_bool(json_array_get(reports, i), "locked_up") ||
            json_equal(json_object_get(json_array_get(reports, i), "exception"),
                       json_object_get(incident, "exception")))
            return true;
    return false;
}

static json_t *row_of(const json_t *incident)
{
    static const char *const unknown[] = {"address",  "pc",   "instruction",
                                          "function", "file", "line"};
    json_t *row = json_deep_copy(incident);
    json_object_del(row, "kind");
    for (size_t i = 0; i < SWO_COUNT(unknown); i++)
        swo_json_set(row, unknown[i], json_null());
    swo_json_add_array(row, "causes");
    swo_json_add_array(row, "stack");
    swo_json_set_text(row, "explanation",
                      "only the trace saw it: the core was not in the handler for long enough to "
                      "be read, or no probe was attached");
    return row;
}

static void add_before(struct swo_recording *recording, json_t *fault)
{
    static const struct {
        const char *key, *view;
    } lists[] = {
        {"exceptions", "exceptions"}, {"tasks", "tasks"}, {"data", "data"}, {"console", "console"}};
    struct swo_query query = swo_query_all();
    double cycle = swo_json_get_number(fault, "cycle");
    query.window.to = isfinite(cycle) ? (uint64_t)cycle + 1 : UINT64_MAX;
    json_t *before = swo_json_add_object(fault, "before");
    for (size_t i = 0; i < SWO_COUNT(lists); i++) {
        const struct swo_view *view = NULL;
        swo_view_find(lists[i].view, &view, NULL);
        swo_json_set(before, lists[i].key,
                     swo_list_tail(view->list, recording, query, ROWS_BEFORE));
    }
    const json_t *events = json_object_get(before, "exceptions");
    swo_json_set(fault, "task", json_null());
    if (json_array_size(events))
        json_object_set(
            fault, "task",
            json_object_get(json_array_get(events, json_array_size(events) - 1), "task"));
}

static enum swo_status summarise(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err)
{
    struct swo_selection selection;
    SWO_TRY(swo_selection_open(&selection, recording, query->window, err));
    json_t *faults = swo_fault_reports(&selection), *incidents = swo_incidents_of(&selection);
    for (size_t i = 0; i < json_array_size(incidents); i++) {
        const json_t *incident = json_array_get(incidents, i);
        if (swo_incident_is_fault(incident) && !is_reported(faults, incident))
            json_array_append_new(faults, row_of(incident));
    }
    json_decref(incidents);
    while (json_array_size(faults) > query->limit)
        json_array_remove(faults, json_array_size(faults) - 1);
    for (size_t i = 0; i < json_array_size(faults); i++)
        add_before(recording, json_array_get(faults, i));
    swo_json_set(result, "faults", faults);
    if (json_array_size(faults) && !swo_symbols_have_elf(swo_recording_symbols(recording)))
        swo_json_note(result, "info", "no_elf", "Add --elf to see functions and the backtrace.");
    return SWO_OK;
}

const struct swo_view swo_view_faults = {
    .name = "faults",
    .help = "Each crash: its cause, its backtrace, and what came before it.",
    .summarise = summarise,
};
