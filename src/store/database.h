/* The SQLite file under a recording: its schema, its compressed blobs and its errors. */
#ifndef SWO_STORE_DATABASE_H
#define SWO_STORE_DATABASE_H

#include <sqlite3.h>
#include <zstd.h>

#include "base/buffer.h"
#include "os/draft.h"

#define SWO_FORMAT_VERSION 1
#define SWO_APPLICATION_ID 0x53574f53 /* "SWOS" */

struct swo_database {
    sqlite3 *handle;
    const char *name; /* for messages; outlives it */
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct swo_buffer packed;
    bool was_full; /* with no journal, what follows a failed write looks like damage */
};

/* The row of `files` that holds an image: "elf", "elf 1", "elf 2"... */
struct swo_file_row {
    char name[32];
};

struct swo_file_row swo_image_row(size_t index);

/* With no `draft` it is a temporary one, which vanishes when closed. */
enum swo_status swo_database_create(struct swo_database *database, const struct swo_draft *draft,
                                    struct swo_error *err);
/* Opens one of ours again, to append to it in WAL mode. */
enum swo_status swo_database_reopen_live(struct swo_database *database, const char *path,
                                         struct swo_error *err);
/* Opens a file from anywhere. Nothing in it can run, and a newer format is refused. */
enum swo_status swo_database_open(struct swo_database *database, const char *path,
                                  struct swo_error *err);
void swo_database_close(struct swo_database *database);

/* Makes the file whole without its WAL, unless someone has it open. */
void swo_database_fold(const char *path);
/* Whether the cache tables are as this version makes them. */
bool swo_database_has_cache(struct swo_database *database);
/* Whether the file is shorter than it says it is. */
bool swo_database_is_truncated(struct swo_database *database);

enum swo_status swo_database_fail(const struct swo_database *database, int result,
                                  struct swo_error *err);

/* Runs one statement. Each letter of `types` binds an argument: 'i' an int64_t, 't' a string, 'b'
 * a `const struct swo_buffer *`, and 'z' the same, compressed. */
enum swo_status swo_database_run(struct swo_database *database, struct swo_error *err,
                                 const char *sql, const char *types, ...);
/* The same, stopped at its first row; NULL if it has none or fails. Finalise it. */
sqlite3_stmt *swo_database_row(struct swo_database *database, const char *sql, const char *types,
                               ...);
int64_t swo_database_number(struct swo_database *database, const char *sql, int64_t otherwise);

/* Replaces `out` with the data as a zstd frame with a checksum. */
void swo_pack(ZSTD_CCtx **packer, const struct swo_buffer *data, struct swo_buffer *out);
/* Replaces `out` with a column's data. False if that is damaged or over `limit` bytes. */
bool swo_database_unpack(struct swo_database *database, sqlite3_stmt *row, int column, size_t limit,
                         struct swo_buffer *out);

#endif
