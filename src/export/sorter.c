/* SQLite does the work, in a temporary database. */
#include "export/sorter.h"

#include <math.h>
#include <sqlite3.h>

#include "base/alloc.h"

struct swo_sorter {
    sqlite3 *database;
    sqlite3_stmt *insert, *select;
    int failure;
};

static bool check(struct swo_sorter *sorter, int code)
{
    if (!sorter->failure && code != SQLITE_ROW && code != SQLITE_DONE)
        sorter->failure = code;
    return !sorter->failure;
}

static bool prepare(struct swo_sorter *sorter, const char *sql, sqlite3_stmt **statement)
{
    return check(sorter, sqlite3_prepare_v2(sorter->database, sql, -1, statement, NULL));
}

struct swo_sorter *swo_sorter_create(void)
{
    static const char setup[] = "PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE; BEGIN;"
                                "CREATE TABLE records (cycle, tag, value)";
    struct swo_sorter *sorter = swo_alloc(1, sizeof *sorter);
    if (check(sorter, sqlite3_open_v2("", &sorter->database,
                                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)) &&
        check(sorter, sqlite3_exec(sorter->database, setup, NULL, NULL, NULL)) &&
        prepare(sorter, "INSERT INTO records VALUES (?, ?, ?)", &sorter->insert))
        prepare(sorter, "SELECT * FROM records ORDER BY cycle, rowid", &sorter->select);
    return sorter;
}

void swo_sorter_destroy(struct swo_sorter *sorter)
{
    sqlite3_finalize(sorter->insert);
    sqlite3_finalize(sorter->select);
    sqlite3_close(sorter->database);
    free(sorter);
}

bool swo_sorter_add(struct swo_sorter *sorter, struct swo_sorted record)
{
    if (sorter->failure)
        return false;
    sqlite3_bind_int64(sorter->insert, 1, (int64_t)SWO_MIN(record.cycle, INT64_MAX));
    sqlite3_bind_int64(sorter->insert, 2, record.tag);
    sqlite3_bind_double(sorter->insert, 3, record.value); /* NAN becomes NULL */
    check(sorter, sqlite3_step(sorter->insert));
    return check(sorter, sqlite3_reset(sorter->insert));
}

bool swo_sorter_next(struct swo_sorter *sorter, struct swo_sorted *record)
{
    sqlite3_stmt *select = sorter->select;
    int code = sorter->failure ? sorter->failure : sqlite3_step(select);
    if (!check(sorter, code) || code != SQLITE_ROW)
        return false;
    *record = (struct swo_sorted){
        (uint64_t)sqlite3_column_int64(select, 0), (uint32_t)sqlite3_column_int64(select, 1),
        sqlite3_column_type(select, 2) == SQLITE_NULL ? NAN : sqlite3_column_double(select, 2)};
    return true;
}

enum swo_status swo_sorter_verdict(const struct swo_sorter *sorter, struct swo_error *err)
{
    if (!sorter->failure)
        return SWO_OK;
    return swo_fail_hint(err, SWO_SYSTEM, "temporary_file",
                         "set TMPDIR to a folder with more room, or narrow the window",
                         "cannot sort the events: %s", sqlite3_errstr(sorter->failure));
}
