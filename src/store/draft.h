/* A file that has no name until it is whole, so that not even kill -9 leaves half of it behind.
 * Where the file system cannot do that, it is NAME.partial-PID meanwhile. */
#ifndef SWO_STORE_DRAFT_H
#define SWO_STORE_DRAFT_H

#include <stdbool.h>

#include "base/error.h"

struct swo_draft {
    int fd;
    const char *path; /* that it will have; outlives it */
    char *partial_path;
    bool is_partial; /* it is there under `partial_path` */
};

/* Close it whatever the result. */
enum swo_status swo_draft_create(struct swo_draft *draft, const char *path, struct swo_error *err);
/* Gives it its name, replacing any file that has it, and closes it. */
enum swo_status swo_draft_publish(struct swo_draft *draft, struct swo_error *err);
/* Harmless if it is zeroed, closed or published. */
void swo_draft_close(struct swo_draft *draft);

/* Of an errno. */
bool swo_means_disk_full(int cause);

/* SQLite opens files only by name. Under this VFS the name is a draft's `fd`, in decimal, and the
 * database has neither locks nor a journal. Returns the name of the VFS. */
const char *swo_draft_vfs(void);

#endif
