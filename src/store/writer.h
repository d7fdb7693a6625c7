/* Makes a recording. One thread uses a writer at a time. */
#ifndef SWO_STORE_WRITER_H
#define SWO_STORE_WRITER_H

#include "analysis/summary.h"
#include "analysis/traffic.h"

struct swo_writer;

struct swo_writer_options {
    const char *path;
    bool force; /* replace an existing file */
    /* Live: readers may open it at once, and commits survive a crash. Otherwise it appears under
     * its name only when closed. */
    bool live;
    enum swo_framing framing;
    /* What really runs, not what was asked for: the clock as measured, the counters that are on,
     * the sample interval, the core. Copied. The files that `elf` and `svd` name are stored too. */
    const struct swo_settings *settings;
};

/* Fails if `path` exists without `force`, is being written or cannot be: call it before slow work.
 */
enum swo_status swo_writer_check_path(const char *path, bool force, struct swo_error *err);

enum swo_status swo_writer_create(const struct swo_writer_options *options,
                                  struct swo_writer **created, struct swo_error *err);

struct swo_sink swo_writer_sink(struct swo_writer *writer);

/* Keeps a piece of text that is not a setting. The views use "cpuid" (hex), "profile_line",
 * "source" and "ended" (why the capture stopped); the overview shows all under "facts". */
enum swo_status swo_writer_set_fact(struct swo_writer *writer, const char *name, const char *value,
                                    struct swo_error *err);
/* Keeps a file beside the ELF. */
enum swo_status swo_writer_add_file(struct swo_writer *writer, const char *name,
                                    const struct swo_buffer *contents, struct swo_error *err);
/* Corrects a setting that only turns cycles into seconds or names things: clock, swo-freq... */
enum swo_status swo_writer_set_setting(struct swo_writer *writer, const char *name,
                                       const char *value, struct swo_error *err);

/* Makes all that was written so far durable and visible to readers. Call it every 250 ms. */
enum swo_status swo_writer_commit(struct swo_writer *writer, struct swo_error *err);

/* Running figures for a progress line. They lag by what the timeline holds back. */
struct swo_writer_progress {
    uint64_t bytes, packets, undecoded_bytes, overflows, samples, channel_bytes, cycles;
    uint64_t gaps;
    struct swo_gap last_gap; /* if there is one */
};

struct swo_writer_progress swo_writer_progress(const struct swo_writer *writer);

/* Ends the stream. Then the calls below describe all of it. */
enum swo_status swo_writer_finish(struct swo_writer *writer, struct swo_error *err);
void swo_writer_status(const struct swo_writer *writer, struct swo_timeline_status *status);
/* Fails with "no_itm" or "empty", saying what the stream does hold, if nothing in it is usable. */
enum swo_status swo_writer_verdict(const struct swo_writer *writer, struct swo_error *err);

/* Finishes if need be, keeps the file, and frees the writer even on failure. */
enum swo_status swo_writer_close(struct swo_writer *writer, struct swo_error *err);
/* Frees the writer and removes its file. A file that it was to replace stays, or comes back. */
void swo_writer_discard(struct swo_writer *writer);

#endif
