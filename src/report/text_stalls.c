#include <string.h>

#include "base/alloc.h"
#include "base/names.h"
#include "report/text.h"

static void add_figure(struct swo_table *table, const json_t *row, const char *key,
                       enum swo_unit unit)
{
    struct swo_figure figure = swo_json_get_figure(row, key);
    swo_table_cell(table, "%s", swo_show_number(figure.value, unit).text);
    swo_table_cell(table, "%s", swo_show_range(figure, unit).text);
}

static void print_kind(FILE *out, const json_t *rows, const char *kind, const char *title)
{
    char *headings = swo_format(">Time|>IPC|95 %% interval|>CPI stalls||>Load/store||%s", title);
    struct swo_table *table = NULL;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(swo_json_get_text(row, "kind"), kind) != 0)
            continue;
        table = table ? table : swo_table_create(headings);
        struct swo_figure ipc = swo_json_get_figure(row, "ipc");
        swo_table_cell(
            table, "%s",
            swo_show_number(swo_json_get_figure(row, "share").value, SWO_UNIT_SHARE).text);
        swo_table_cell(table, "%s", swo_show_number(ipc.value, SWO_UNIT_RATIO).text);
        swo_table_cell(table, "%s",
                       !swo_available(ipc) && swo_json_get_bool(row, "sparse")
                           ? "too sparse to tell"
                           : swo_show_range(ipc, SWO_UNIT_RATIO).text);
        add_figure(table, row, "cpi_share", SWO_UNIT_SHARE);
        add_figure(table, row, "lsu_share", SWO_UNIT_SHARE);
        swo_table_cell(table, "%s", swo_json_get_text(row, "name"));
    }
    free(headings);
    if (!table)
        return;
    fputc('\n', out);
    swo_table_print(table, out);
}

/* Each different reason for a missing IPC, once. */
static void print_reasons(FILE *out, const json_t *rows)
{
    struct swo_names said = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        struct swo_figure ipc = swo_json_get_figure(json_array_get(rows, i), "ipc");
        if (swo_available(ipc) || swo_names_find(&said, ipc.reason) < said.count)
            continue;
        swo_names_add(&said, ipc.reason);
        fputs("  No IPC: ", out);
        swo_print_wrapped(out, 10, 4, ipc.reason);
    }
    swo_names_free(&said);
}

void swo_print_stalls(FILE *out, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    print_kind(out, rows, "function", "Function");
    print_kind(out, rows, "exception", "Interrupt");
    print_kind(out, rows, "task", "Task");
    fputs("\n  Stalls are shares of all stalls of that kind. Time and IPC leave sleep out.\n", out);
    print_reasons(out, rows);
}
