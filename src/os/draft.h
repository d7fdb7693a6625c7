/* How every command writes a file. The file has no name until it is published, so that not even
 * kill -9 leaves half of it behind; where the file system cannot do that, it is NAME.partial-PID-N
 * meanwhile. A draft reserves its name until it is closed, so a second writer is refused. */
#ifndef SWO_OS_DRAFT_H
#define SWO_OS_DRAFT_H

#include <stdbool.h>

#include "base/error.h"

struct swo_draft {
    int fd;
    const char *path;   /* as it was given; outlives the draft */
    char *target;       /* that, past any symbolic link, so that a link stays a link */
    char *partial_path; /* its name meanwhile; or NULL */
    bool force, published;
    int folder;   /* holds the reservation; or -1 */
    int replaced; /* the file that had the name before; or -1 */
};

/* Fails as swo_draft_create would, and makes nothing: call it before slow work. */
enum swo_status swo_draft_check(const char *path, bool force, struct swo_error *err);

/* Fails if `path` exists without `force`, is no regular file, or is being written. Close it
 * whatever the result. */
enum swo_status swo_draft_create(struct swo_draft *draft, const char *path, bool force,
                                 struct swo_error *err);
/* Whether a file has its name now. */
bool swo_draft_would_replace(const struct swo_draft *draft);
/* Gives it its name. Without `force`, it never replaces a file, even one that came meanwhile. */
enum swo_status swo_draft_publish(struct swo_draft *draft, struct swo_error *err);

/* For a file that is written on after it was published. */

/* Whether the name still leads to it. */
bool swo_draft_has_name(const struct swo_draft *draft);
/* Takes the name back, and restores the file that had it. Leaves alone another that has it now. */
void swo_draft_withdraw(struct swo_draft *draft);
/* Fails if it has lost its name, and says where the data is: one that was deleted is saved again.
 */
enum swo_status swo_draft_confirm(struct swo_draft *draft, struct swo_error *err);

/* Harmless if it is zeroed or closed. */
void swo_draft_close(struct swo_draft *draft);

/* Of an errno. */
bool swo_means_disk_full(int cause);

#endif
