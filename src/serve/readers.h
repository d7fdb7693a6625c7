/* One recording, open as many times as there are threads that read it at once, so that a slow
 * request holds up no other. */
#ifndef SWO_SERVE_READERS_H
#define SWO_SERVE_READERS_H

#include "store/recording.h"

struct swo_readers;

/* `core_index` may be NULL. The caller holds the result. */
enum swo_status swo_readers_open(const char *path, const char *core_index,
                                 struct swo_readers **opened, struct swo_error *err);
/* It closes when its last holder releases it. Each takes NULL. */
struct swo_readers *swo_readers_hold(struct swo_readers *readers);
void swo_readers_release(struct swo_readers *readers);

const char *swo_readers_path(const struct swo_readers *readers);
const char *swo_readers_core_index(const struct swo_readers *readers);

enum swo_file_change {
    SWO_FILE_UNCHANGED,
    SWO_FILE_GROWING,  /* it is being recorded */
    SWO_FILE_MODIFIED, /* after it was finished */
    SWO_FILE_REPLACED, /* its name leads to another file */
};

/* Looks at the file. Unless the caller has seen it `finished`, each reader catches up before it is
 * next lent. */
enum swo_file_change swo_readers_check(struct swo_readers *readers, bool finished);

/* A reader that is the caller's alone until it is given back. */
struct swo_reader {
    struct swo_recording *recording;
    unsigned checks; /* how many there had been when it last caught up */
};

enum swo_status swo_readers_borrow(struct swo_readers *readers, struct swo_reader *reader,
                                   struct swo_error *err);
void swo_readers_give_back(struct swo_readers *readers, struct swo_reader reader);

#endif
