/* What the lists share: cells, and a walk over the packets that a query asks for. */
#ifndef SWO_QUERY_LIST_H
#define SWO_QUERY_LIST_H

#include <math.h>
#include <string.h>

#include "query/query.h"

#define SWO_NO_CELL ((struct swo_cell){.type = SWO_CELL_NULL})

static inline struct swo_cell swo_integer_cell(int64_t integer)
{
    return (struct swo_cell){.type = SWO_CELL_INTEGER, .integer = integer};
}

static inline struct swo_cell swo_address_cell(uint32_t address)
{
    return (struct swo_cell){.type = SWO_CELL_ADDRESS, .integer = address};
}

static inline struct swo_cell swo_bool_cell(bool truth)
{
    return (struct swo_cell){.type = SWO_CELL_BOOL, .integer = truth};
}

/* Null unless finite. */
static inline struct swo_cell swo_real_cell(double real)
{
    return isfinite(real) ? (struct swo_cell){.type = SWO_CELL_REAL, .real = real} : SWO_NO_CELL;
}

/* Null for NULL. */
static inline struct swo_cell swo_text_cell(const char *text)
{
    return text ? (struct swo_cell){.type = SWO_CELL_TEXT,
                                    .size = (uint32_t)strlen(text),
                                    .text = text}
                : SWO_NO_CELL;
}

/* NAN for null. Not for text. */
static inline double swo_cell_number(struct swo_cell cell)
{
    return cell.type == SWO_CELL_NULL   ? NAN
           : cell.type == SWO_CELL_REAL ? cell.real
                                        : (double)cell.integer;
}

/* A single-precision number as its shortest decimal: 0.1, not 0.100000001490116. */
struct swo_cell swo_float_cell(uint32_t bits);

struct swo_lister {
    struct swo_recording *recording;
    const struct swo_query *query;
    const struct swo_rows *rows;
    bool stopped; /* the reader of the rows wants no more */
};

/* Calls the rows' `begin` with a NULL-terminated list of columns. */
struct swo_lister swo_lister_begin(struct swo_recording *recording, const struct swo_query *query,
                                   const struct swo_rows *rows, const char *const *columns);

/* Whether a row with this time and position is in the query's window and range. */
bool swo_lister_wants(const struct swo_lister *lister, uint64_t cycle, uint64_t position);
/* Whether no later batch can begin a wanted row. */
bool swo_lister_is_past(const struct swo_lister *lister, const struct swo_batch *batch);
void swo_lister_emit(struct swo_lister *lister, const struct swo_cell *cells);

json_t *swo_cell_json(struct swo_cell cell);

/* The last `count` rows of what the query asks for, as objects. The caller releases it. */
json_t *swo_list_tail(const struct swo_list *list, struct swo_recording *recording,
                      struct swo_query query, uint64_t count);

/* Null where nothing tells the time. */
struct swo_cell swo_cycle_cell(const struct swo_packet *packet);
struct swo_cell swo_seconds_cell(const struct swo_lister *lister, const struct swo_packet *packet);

/* A replay of the query's window and range, for the caller to add to. */
struct swo_replay swo_lister_replay(const struct swo_lister *lister, unsigned groups);

/* Calls `take` for each packet in the window and range, in chunks that hold any of `groups`. */
typedef void swo_packet_fn(void *context, const struct swo_packet *packet, uint64_t offset,
                           uint64_t position);
enum swo_status swo_lister_walk(struct swo_lister *lister, unsigned groups, swo_packet_fn *take,
                                void *context, struct swo_error *err);

#endif
