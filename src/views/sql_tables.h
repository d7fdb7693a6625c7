/* The lists as SQLite virtual tables, read a page at a time. */
#ifndef SWO_VIEWS_SQL_TABLES_H
#define SWO_VIEWS_SQL_TABLES_H

#include <sqlite3.h>

#include "query/query.h"

struct swo_sql_source {
    struct swo_recording *recording;
    struct swo_window window;
};

/* Creates one table for each view that has a list, plus "samples" and "events". `source` outlives
 * the database. Returns an SQLite result. */
int swo_sql_create_tables(sqlite3 *database, struct swo_sql_source *source);

#endif
