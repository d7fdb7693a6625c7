/* Views: what a recording says about a window. The terminal, the web page, exports and checks
 * all read these. A view has a summary, which is a JSON object, or a list, which streams, or both.
 *
 * To add one: a file that defines its `swo_view`, a row in views/views.c, and for readable text a
 * row in report/views.c. */
#ifndef SWO_QUERY_QUERY_H
#define SWO_QUERY_QUERY_H

#include <math.h>

#include "base/json.h"
#include "store/recording.h"

enum swo_profile_by {
    SWO_BY_FUNCTION,
    SWO_BY_LINE,
    SWO_BY_ADDRESS,
};

struct swo_query {
    struct swo_window window;
    uint64_t limit; /* rows; UINT64_MAX for all */

    /* Paging. Each row of a list has a rising `position`: see SWO_POSITIONS_PER_PACKET. */
    uint64_t from_position, to_position; /* the half-open range of positions wanted */
    bool tail;                           /* the last `limit` rows, not the first */
    uint64_t around; /* half of `limit` rows before this cycle and the rest after; or UINT64_MAX */

    enum swo_profile_by by;
    bool stalls;            /* profile: add IPC and stalls */
    bool events;            /* list each event, not just the totals */
    int port;               /* console: one port; -1 for all */
    int channel;            /* console: one channel, though a port has its number; else -1 */
    int number;             /* exceptions, data: one exception or comparator; -1 for all */
    const char *variable;   /* data: only the one of this name, and its parts; or NULL */
    double rising, falling; /* data: only values that cross these levels; NAN for none */
    unsigned level;         /* console: the least, as swo_log_level_parse ranks it */
    const char *search;     /* console: lines that hold this, in any letter case */
    const char *task;       /* profile, dwt-counters: only while this one ran; or NULL */
    const char *object;     /* waits: a kernel object; or NULL */
    unsigned width;         /* timeline: at most this many columns; 0 for its default */
    const char *sql;
    const char *callers;    /* profile: the function whose callers and callees to add; or NULL */
    const char *function;   /* annotate */
    const char *source_dir; /* annotate: where source may be read; NULL for the current folder */
};

static inline bool swo_query_has_trigger(const struct swo_query *query)
{
    return !isnan(query->rising) || !isnan(query->falling);
}

/* Everything, with no limit. */
struct swo_query swo_query_all(void);

/* The options that swo_query_set takes, ending with one that has no name. */
const struct swo_flag *swo_query_flags(void);
/* Parses one option as the command line and the web page spell it: "from", "1.5s". `value` must
 * outlive the query. */
enum swo_status swo_query_set(struct swo_query *query, struct swo_recording *recording,
                              const char *name, const char *value, struct swo_error *err);

enum swo_cell_type {
    SWO_CELL_NULL,
    SWO_CELL_INTEGER,
    SWO_CELL_ADDRESS, /* an integer that people read in hex */
    SWO_CELL_BOOL,
    SWO_CELL_REAL,
    SWO_CELL_TEXT, /* any bytes: whoever shows it makes it safe */
};

struct swo_cell {
    enum swo_cell_type type;
    uint32_t size; /* of text */
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* Takes a list's rows. Cells are valid during the call only. */
struct swo_rows {
    void (*begin)(void *context, const char *const *columns, size_t count);
    bool (*row)(void *context, const struct swo_cell *cells); /* false stops the list */
    void *context;
};

struct swo_list {
    const char *key;            /* of the array in JSON */
    const char *const *columns; /* NULL-terminated, "position" last; NULL if they vary */
    /* Calls `begin`, then `row` for each row in the window and the range of positions. `limit` and
     * `tail` are swo_list_run's job. */
    enum swo_status (*run)(struct swo_recording *recording, const struct swo_query *query,
                           const struct swo_rows *rows, struct swo_error *err);
};

struct swo_view {
    const char *name, *help;
    /* Adds members to `result`. May be NULL. */
    enum swo_status (*summarise)(struct swo_recording *recording, const struct swo_query *query,
                                 json_t *result, struct swo_error *err);
    const struct swo_list *list; /* may be NULL */
    bool list_on_request;        /* only with `events` */
};

/* NULL-terminated. */
const struct swo_view *const *swo_views(void);
/* An unknown name fails, naming the nearest. */
enum swo_status swo_view_find(const char *name, const struct swo_view **found,
                              struct swo_error *err);

/* The named view's summary, with "schema" and "notes". The caller releases it. */
enum swo_status swo_view_summary(struct swo_recording *recording, const char *name,
                                 const struct swo_query *query, json_t **result,
                                 struct swo_error *err);

/* Adds "cores" and "core_index". */
void swo_view_describe_cores(const struct swo_recording *recording, json_t *result);
/* Adds or updates the note on a damaged recording. A list can find damage that totals do not. */
void swo_view_note_damage(const struct swo_recording *recording, json_t *result);

/* Runs a list within the query's `limit`. `more`, if not NULL, says whether rows were left out. */
enum swo_status swo_list_run(const struct swo_list *list, struct swo_recording *recording,
                             const struct swo_query *query, const struct swo_rows *rows, bool *more,
                             struct swo_error *err);

#endif
