/* A few rows of a list, for a summary to hold. */
#include "base/alloc.h"
#include "query/list.h"

struct row_collector {
    json_t *rows;
    const char *const *columns;
    size_t count;
};

static void take_columns(void *context, const char *const *columns, size_t count)
{
    struct row_collector *collector = context;
    collector->columns = columns;
    collector->count = count;
}

json_t *swo_cell_json(struct swo_cell cell)
{
    switch (cell.type) {
    case SWO_CELL_INTEGER:
    case SWO_CELL_ADDRESS:
        return json_integer(cell.integer);
    case SWO_CELL_BOOL:
        return json_boolean(cell.integer);
    case SWO_CELL_REAL:
        return swo_json_number(cell.real);
    case SWO_CELL_TEXT:
        return swo_json_printf("%.*s", (int)cell.size, cell.text);
    default:
        return json_null();
    }
}

static bool take_row(void *context, const struct swo_cell *cells)
{
    struct row_collector *collector = context;
    json_t *row = swo_json_append_object(collector->rows);
    for (size_t i = 0; i < collector->count; i++)
        swo_json_set(row, collector->columns[i], swo_cell_json(cells[i]));
    return true;
}

json_t *swo_list_tail(const struct swo_list *list, struct swo_recording *recording,
                      struct swo_query query, uint64_t count)
{
    struct row_collector collector = {.rows = json_array()};
    query.tail = true;
    query.limit = count;
    swo_list_run(list, recording, &query, &(struct swo_rows){take_columns, take_row, &collector},
                 NULL, &(struct swo_error){0});
    return collector.rows;
}
