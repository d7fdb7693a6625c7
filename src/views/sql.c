/* Read-only SQL over the events. It runs in an empty database of its own, so that the statement
 * cannot reach the recording's file, nor the file the statement. */
#include "base/alloc.h"
#include "os/cancel.h"
#include "query/list.h"
#include "views/sql_tables.h"

#define STEPS_BETWEEN_CHECKS 10000

static int authorise(void *refused, int action, const char *name, const char *detail,
                     const char *database, const char *trigger)
{
    (void)database;
    (void)trigger;
    bool allowed = action == SQLITE_SELECT || action == SQLITE_READ || action == SQLITE_RECURSIVE ||
                   (action == SQLITE_FUNCTION && strcmp(detail, "load_extension") != 0 &&
                    strcmp(detail, "fts3_tokenizer") != 0) ||
                   (action == SQLITE_PRAGMA && strcmp(name, "table_info") == 0) ||
                   /* SQLite asks this when it first sets up a table-valued function. */
                   (action == SQLITE_UPDATE && strcmp(name, "sqlite_master") == 0);
    *(bool *)refused |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static enum swo_status refuse(struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "sql", "give one SELECT statement",
                         "the SQL is read-only, and one statement long");
}

static enum swo_status fail(sqlite3 *database, struct swo_error *err)
{
    SWO_TRY(swo_check_cancelled(err));
    swo_error_set(err, SWO_BAD_INPUT, "sql", "SQL error: %s", sqlite3_errmsg(database));
    struct swo_buffer tables = {0};
    for (const struct swo_view *const *view = swo_views(); *view; view++)
        if ((*view)->list && (*view)->list->columns)
            swo_buffer_printf(&tables, "%s, ", (*view)->name);
    swo_hint(err, "the tables are %ssamples and events; 'PRAGMA table_info(packets)' lists columns",
             swo_buffer_text(&tables));
    swo_buffer_free(&tables);
    return SWO_BAD_INPUT;
}

static struct swo_cell cell_of(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return SWO_NO_CELL;
    case SQLITE_INTEGER:
        return swo_integer_cell(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return swo_real_cell(sqlite3_column_double(statement, column));
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        return (struct swo_cell){.type = SWO_CELL_TEXT,
                                 .size = (uint32_t)sqlite3_column_bytes(statement, column),
                                 .text = text ? text : ""};
    }
    }
}

static int send_rows(sqlite3_stmt *statement, const struct swo_rows *rows)
{
    /* The first step comes before any output, so that most failures print nothing else. */
    int result = sqlite3_step(statement), count = sqlite3_column_count(statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        return result;
    const char **columns = swo_alloc((size_t)count, sizeof *columns);
    struct swo_cell *cells = swo_alloc((size_t)count, sizeof *cells);
    for (int i = 0; i < count; i++)
        columns[i] = sqlite3_column_name(statement, i);
    rows->begin(rows->context, columns, (size_t)count);
    while (result == SQLITE_ROW) {
        for (int i = 0; i < count; i++)
            cells[i] = cell_of(statement, i);
        result = rows->row(rows->context, cells) ? sqlite3_step(statement) : SQLITE_DONE;
    }
    free(columns);
    free(cells);
    return result;
}

static int is_cancelled(void *unused)
{
    (void)unused;
    return swo_is_cancelled();
}

static enum swo_status execute(sqlite3 *database, const struct swo_query *query,
                               const struct swo_rows *rows, struct swo_error *err)
{
    bool refused = false;
    sqlite3_set_authorizer(database, authorise, &refused);
    sqlite3_progress_handler(database, STEPS_BETWEEN_CHECKS, is_cancelled, NULL);
    sqlite3_stmt *statement = NULL, *second = NULL;
    const char *rest = NULL;
    enum swo_status status = SWO_OK;
    if (sqlite3_prepare_v2(database, query->sql, -1, &statement, &rest) != SQLITE_OK)
        status = refused || strstr(sqlite3_errmsg(database), "may not be") ? refuse(err)
                                                                           : fail(database, err);
    else if (!statement || !sqlite3_stmt_readonly(statement) ||
             sqlite3_prepare_v2(database, rest, -1, &second, NULL) != SQLITE_OK || second)
        status = refuse(err);
    else if (send_rows(statement, rows) != SQLITE_DONE)
        status = fail(database, err);
    sqlite3_finalize(statement);
    sqlite3_finalize(second);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    sqlite3_set_authorizer(database, NULL, NULL);
    return status;
}

static enum swo_status run(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err)
{
    if (!query->sql)
        return swo_fail_hint(
            err, SWO_BAD_INPUT, "usage",
            "swoscope query sql 'SELECT kind, count(*) FROM packets GROUP BY kind'",
            "the sql view needs a statement");
    struct swo_sql_source source = {recording, query->window};
    sqlite3 *database = NULL;
    enum swo_status status =
        sqlite3_open(":memory:", &database) == SQLITE_OK &&
                swo_sql_create_tables(database, &source) == SQLITE_OK
            ? execute(database, query, rows, err)
            : swo_fail(err, SWO_SYSTEM, "sql", "SQLite failed: %s", sqlite3_errmsg(database));
    sqlite3_close_v2(database);
    return status;
}

static const struct swo_list list = {"rows", NULL, run};

const struct swo_view swo_view_sql = {
    .name = "sql",
    .help = "Read-only SQL over the events: query sql 'SELECT ...'.",
    .list = &list,
};
