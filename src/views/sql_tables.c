#include "views/sql_tables.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "views/packets.h"

/* A page costs at least one chunk's decoding, and ends at this many rows or bytes of text. */
#define PAGE_ROWS 32768
#define PAGE_TEXT (4u << 20)

struct sql_table {
    sqlite3_vtab base;
    const struct swo_sql_source *source;
    const struct swo_list *list;
    bool events;
};

struct sql_cursor {
    sqlite3_vtab_cursor base;
    struct swo_query query;
    struct swo_cell *cells; /* a text cell's `integer` is its place in `texts` */
    struct swo_buffer texts;
    size_t columns, capacity, rows, row;
    int64_t row_id;
    bool more;
};

static const struct swo_list *list_named(const char *name)
{
    const struct swo_view *view = NULL;
    if (strcmp(name, "samples") == 0)
        return &swo_sample_list;
    if (strcmp(name, "events") == 0)
        return &swo_packet_list;
    return swo_view_find(name, &view, NULL) == SWO_OK ? view->list : NULL;
}

static int connect_table(sqlite3 *database, void *source, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **error)
{
    (void)argc;
    (void)error;
    const struct swo_list *list = list_named(argv[2]);
    if (!list)
        return SQLITE_ERROR;
    struct swo_buffer schema = {0};
    for (const char *const *column = list->columns; *column; column++)
        swo_buffer_printf(&schema, "%s\"%s\"", schema.size ? ", " : "CREATE TABLE x(", *column);
    swo_buffer_printf(&schema, ")");
    int result = sqlite3_declare_vtab(database, swo_buffer_text(&schema));
    swo_buffer_free(&schema);
    if (result != SQLITE_OK)
        return result;
    struct sql_table *table = swo_alloc(1, sizeof *table);
    *table =
        (struct sql_table){.source = source,
                           .list = list,
                           .events = list != &swo_packet_list || strcmp(argv[2], "events") == 0};
    *connected = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int best_index(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    (void)table;
    plan->estimatedCost = 1e7;
    plan->estimatedRows = 1000000;
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    (void)table;
    *opened = swo_alloc(1, sizeof(struct sql_cursor));
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct sql_cursor *cursor = (struct sql_cursor *)base;
    swo_buffer_free(&cursor->texts);
    free(cursor->cells);
    free(cursor);
    return SQLITE_OK;
}

static void begin_page(void *context, const char *const *columns, size_t count)
{
    (void)columns;
    ((struct sql_cursor *)context)->columns = count;
}

static bool keep_row(void *context, const struct swo_cell *cells)
{
    struct sql_cursor *cursor = context;
    cursor->cells = swo_grow(cursor->cells, &cursor->capacity, (cursor->rows + 1) * cursor->columns,
                             sizeof *cells);
    struct swo_cell *kept = cursor->cells + cursor->rows++ * cursor->columns;
    for (size_t i = 0; i < cursor->columns; i++) {
        kept[i] = cells[i];
        if (cells[i].type != SWO_CELL_TEXT)
            continue;
        size_t start = cursor->texts.size;
        swo_text_append_utf8(&cursor->texts, cells[i].text, cells[i].size);
        kept[i].integer = (int64_t)start;
        kept[i].size = (uint32_t)(cursor->texts.size - start);
    }
    uint64_t next = (uint64_t)cells[cursor->columns - 1].integer + 1;
    cursor->query.from_position = SWO_MAX(cursor->query.from_position, next);
    return cursor->texts.size < PAGE_TEXT;
}

static int read_page(struct sql_cursor *cursor)
{
    struct sql_table *table = (struct sql_table *)cursor->base.pVtab;
    struct swo_query page = cursor->query;
    struct swo_error err;
    cursor->rows = cursor->row = 0;
    swo_buffer_clear(&cursor->texts);
    if (swo_list_run(table->list, table->source->recording, &page,
                     &(struct swo_rows){begin_page, keep_row, cursor}, &cursor->more,
                     &err) == SWO_OK) {
        cursor->more |= cursor->texts.size >= PAGE_TEXT;
        return SQLITE_OK;
    }
    sqlite3_free(table->base.zErrMsg);
    table->base.zErrMsg = sqlite3_mprintf("%s", err.message);
    return SQLITE_ERROR;
}

static int start_scan(sqlite3_vtab_cursor *base, int index, const char *index_name, int argc,
                      sqlite3_value **argv)
{
    (void)index;
    (void)index_name;
    (void)argc;
    (void)argv;
    struct sql_cursor *cursor = (struct sql_cursor *)base;
    const struct sql_table *table = (struct sql_table *)base->pVtab;
    /* A join scans its inner table again for each outer row; one that fits a page is kept. */
    bool kept = cursor->columns && !cursor->more && cursor->row_id == (int64_t)cursor->row;
    cursor->row_id = 0;
    cursor->row = 0;
    if (kept)
        return SQLITE_OK;
    cursor->query = swo_query_all();
    cursor->query.window = table->source->window;
    cursor->query.events = table->events;
    cursor->query.limit = PAGE_ROWS;
    return read_page(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct sql_cursor *cursor = (struct sql_cursor *)base;
    cursor->row_id++;
    return ++cursor->row == cursor->rows && cursor->more ? read_page(cursor) : SQLITE_OK;
}

static int at_end(sqlite3_vtab_cursor *base)
{
    const struct sql_cursor *cursor = (struct sql_cursor *)base;
    return cursor->row >= cursor->rows;
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct sql_cursor *cursor = (struct sql_cursor *)base;
    const struct swo_cell *cell = &cursor->cells[cursor->row * cursor->columns + (size_t)column];
    if (cell->type == SWO_CELL_TEXT)
        sqlite3_result_text(result, swo_buffer_text(&cursor->texts) + cell->integer,
                            (int)cell->size, SQLITE_TRANSIENT);
    else if (cell->type == SWO_CELL_REAL)
        sqlite3_result_double(result, cell->real);
    else if (cell->type != SWO_CELL_NULL)
        sqlite3_result_int64(result, cell->integer);
    return SQLITE_OK;
}

static int read_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row_id)
{
    *row_id = ((struct sql_cursor *)base)->row_id;
    return SQLITE_OK;
}

static const sqlite3_module module = {
    .xCreate = connect_table,
    .xConnect = connect_table,
    .xBestIndex = best_index,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_scan,
    .xNext = next_row,
    .xEof = at_end,
    .xColumn = read_column,
    .xRowid = read_row_id,
};

static int create_table(sqlite3 *database, const char *name)
{
    char *sql = sqlite3_mprintf("CREATE VIRTUAL TABLE \"%w\" USING swoscope_list", name);
    int result = sqlite3_exec(database, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    return result;
}

int swo_sql_create_tables(sqlite3 *database, struct swo_sql_source *source)
{
    int result = sqlite3_create_module(database, "swoscope_list", &module, source);
    for (const struct swo_view *const *view = swo_views(); *view && result == SQLITE_OK; view++)
        if ((*view)->list && (*view)->list->columns)
            result = create_table(database, (*view)->name);
    result = result == SQLITE_OK ? create_table(database, "samples") : result;
    return result == SQLITE_OK ? create_table(database, "events") : result;
}
