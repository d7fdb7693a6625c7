/* The inside of an open recording, shared by the files that implement recording.h. */
#ifndef SWO_STORE_READER_H
#define SWO_STORE_READER_H

#include "store/chunk.h"
#include "store/indexer.h"
#include "store/recording.h"

/* Where a chunk starts. It ends where the next one starts. */
struct swo_chunk_start {
    uint64_t cycle, sequence;
    unsigned groups;
};

struct swo_recording {
    char *path;
    struct swo_database file;
    struct swo_database rebuilt; /* a temporary cache, when the file's own will not do */
    struct swo_database *cache;  /* one of the two */

    struct swo_settings settings, overrides;
    struct swo_setting_text *facts;
    size_t fact_count;
    enum swo_framing framing;
    bool finished;

    struct swo_chunk_start *places;
    size_t chunk_count, place_capacity;
    struct swo_chunk last_chunk; /* kept here, since a live writer rewrites it */
    struct swo_chunk chunk;
    struct swo_buffer blob;

    struct swo_summary *whole, *sealed, *windowed;
    size_t sealed_chunks; /* that `sealed` covers */
    struct swo_window window;
    struct swo_edges edges; /* of `window` */
    bool has_window;
    struct swo_timeline_status status;

    struct swo_traced_cores cores;
    unsigned recorded_core;   /* --core-index, as it was given then */
    unsigned cached_trace_id; /* of the core that the cache and the sideband are about */
    unsigned other_trace_id;  /* of the core that is read instead; else 0 */

    struct swo_symbols *symbols;
    const struct swo_summary *symbols_follow; /* whose images are in force; NULL if that is stale */
    bool symbols_tried;
    struct json_t *measured; /* see store/measured.h; NULL until it is asked for */
    struct swo_buffer damage;
    bool cache_damaged;
};

/* Adds to what swo_recording_damage says, unless that already says it. */
void swo_recording_add_damage(struct swo_recording *recording, const char *what);
void swo_recording_free_facts(struct swo_recording *recording);
enum swo_status swo_recording_load_symbols(struct swo_recording *recording, struct swo_error *err);
void swo_recording_drop_symbols(struct swo_recording *recording);
/* Reads the settings, the facts and the cache afresh, for the core that `other_trace_id` says. */
enum swo_status swo_recording_load(struct swo_recording *recording, struct swo_error *err);

/* cores.c. Lists the cores, once the status of the one that was cached is known. */
void swo_recording_find_cores(struct swo_recording *recording);
enum swo_status swo_recording_choose_core(struct swo_recording *recording, unsigned index,
                                          struct swo_error *err);
/* Takes out of the recorded settings and facts what holds only for the core that was cached. */
void swo_recording_describe_other_core(struct swo_recording *recording);
/* As swo_chunk_read, less what the host knew only of another core. */
bool swo_recording_read_chunk(struct swo_recording *recording, struct swo_chunk *chunk,
                              uint64_t id);

/* Reads a row of the cache into `blob`. Failure sets `cache_damaged`. */
bool swo_recording_read_cache(struct swo_recording *recording, const char *sql, int64_t key,
                              struct swo_fields *fields);
/* Makes a cache from the bytes, and reads it in. */
enum swo_status swo_recording_rebuild(struct swo_recording *recording, struct swo_error *err);

/* Adds the totals of chunks `first` up to `end`, within `window`. If that takes in the last chunk
 * of a recording that is not finished, the status is updated too. */
struct swo_edges swo_recording_add_totals(struct swo_recording *recording, size_t first, size_t end,
                                          struct swo_window window, struct swo_summary *summary);
/* Feeds `count` chunks to a summary, from the state at the first. Failure sets `cache_damaged`. */
void swo_recording_feed_chunks(struct swo_recording *recording, size_t first, size_t count,
                               struct swo_summary *summary);

#endif
