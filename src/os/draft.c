#include "os/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

/* Only through here can a file with no name be given one. */
#define OPEN_FILES "/proc/self/fd"
#define NAME_ATTEMPTS 100

static char *folder_of(const char *path)
{
    char *copy = swo_strdup(path), *folder = swo_strdup(dirname(copy));
    free(copy);
    return folder;
}

/* One byte of the folder stands for a name, at its FNV-1a hash. */
static struct flock lock_for(const char *path, short type)
{
    const char *slash = strrchr(path, '/');
    uint64_t hash = 0xcbf29ce484222325u;
    for (const char *at = slash ? slash + 1 : path; *at; at++)
        hash = (hash ^ (uint8_t)*at) * 0x100000001b3u;
    return (struct flock){.l_type = type, .l_start = (off_t)(hash >> 2), .l_len = 1};
}

/* A lock on the folder leaves no file behind, and ends with the process. A folder takes only shared
 * locks, so each writer takes one and then looks for another's. */
static bool is_reserved_by_another(const struct swo_draft *draft, bool reserve)
{
    struct flock own = lock_for(draft->target, F_RDLCK), other = lock_for(draft->target, F_WRLCK);
    if (reserve)
        fcntl(draft->folder, F_OFD_SETLK, &own);
    return fcntl(draft->folder, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

static enum swo_status aim(struct swo_draft *draft, const char *path, bool force, bool reserve,
                           struct swo_error *err)
{
    char *real = realpath(path, NULL);
    *draft = (struct swo_draft){.fd = -1,
                                .path = path,
                                .target = real ? real : swo_strdup(path),
                                .force = force,
                                .folder = -1,
                                .replaced = -1};
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_file", "give the name of a file",
                             "%s is not a regular file", path);
    char *folder = folder_of(draft->target);
    errno = ENOENT;
    enum swo_status status =
        path[0] && access(folder, W_OK | X_OK) == 0 ? SWO_OK : swo_fail_file(err, "write", path);
    draft->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (is_reserved_by_another(draft, reserve))
        return swo_fail_hint(err, SWO_BAD_INPUT, "being_written",
                             "choose another name, or wait until that command ends",
                             "another command is writing %s", path);
    return !force && swo_draft_would_replace(draft) ? swo_fail_exists(err, path) : status;
}

enum swo_status swo_draft_check(const char *path, bool force, struct swo_error *err)
{
    struct swo_draft draft;
    enum swo_status status = aim(&draft, path, force, false, err);
    swo_draft_close(&draft);
    return status;
}

bool swo_draft_would_replace(const struct swo_draft *draft)
{
    struct stat about;
    return lstat(draft->target, &about) == 0;
}

static bool link_open_file(int fd, const char *path)
{
    char self[32];
    snprintf(self, sizeof self, OPEN_FILES "/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* Makes the file under a name that nothing has, or gives the one that is open such a name. */
static bool take_partial_name(struct swo_draft *draft)
{
    errno = EEXIST;
    for (unsigned n = 0; !draft->partial_path && errno == EEXIST && n < NAME_ATTEMPTS; n++) {
        char *name = swo_format("%s.partial-%ld-%u", draft->target, (long)getpid(), n);
        bool taken = draft->fd >= 0 && link_open_file(draft->fd, name);
        if (draft->fd < 0) {
            draft->fd = open(name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
            taken = draft->fd >= 0;
        }
        if (taken)
            draft->partial_path = name;
        else
            free(name);
    }
    return draft->partial_path != NULL;
}

static bool open_file(struct swo_draft *draft)
{
    char *folder = folder_of(draft->target);
    if (access(OPEN_FILES, X_OK) == 0)
        draft->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    free(folder);
    return draft->fd >= 0 || take_partial_name(draft);
}

enum swo_status swo_draft_create(struct swo_draft *draft, const char *path, bool force,
                                 struct swo_error *err)
{
    SWO_TRY(aim(draft, path, force, true, err));
    return open_file(draft) ? SWO_OK : swo_fail_file(err, "write", path);
}

static bool move_into_place(struct swo_draft *draft)
{
    if (!take_partial_name(draft) || rename(draft->partial_path, draft->target) != 0)
        return false;
    free(draft->partial_path);
    draft->partial_path = NULL;
    return true;
}

enum swo_status swo_draft_publish(struct swo_draft *draft, struct swo_error *err)
{
    /* A link fails where the name is taken, with no moment between the test and the deed. */
    if (!draft->partial_path && link_open_file(draft->fd, draft->target)) {
        draft->published = true;
        return SWO_OK;
    }
    if (swo_draft_would_replace(draft)) {
        if (!draft->force)
            return swo_fail_exists(err, draft->path);
        draft->replaced = open(draft->target, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        struct stat old;
        if (fstat(draft->replaced, &old) == 0)
            fchmod(draft->fd, (old.st_mode & 0777) | S_IRUSR | S_IWUSR);
        /* A power cut must not cost both the old file and the new. */
        if (fsync(draft->fd) != 0)
            return swo_fail_file(err, "write", draft->path);
    }
    draft->published = move_into_place(draft);
    return draft->published ? SWO_OK : swo_fail_file(err, "write", draft->path);
}

bool swo_draft_has_name(const struct swo_draft *draft)
{
    struct stat own, named;
    return draft->published && fstat(draft->fd, &own) == 0 && lstat(draft->target, &named) == 0 &&
           own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

static bool copy_contents(int from, int to)
{
    char block[1 << 16];
    ssize_t got;
    for (off_t at = 0; (got = pread(from, block, sizeof block, at)) > 0; at += got)
        if (write(to, block, (size_t)got) != got)
            return false;
    return got == 0;
}

/* A deleted file cannot be given a name again, but it can be copied while it is open. */
static bool save_copy(int fd, const char *path, bool force)
{
    struct swo_draft copy = {.fd = -1,
                             .path = path,
                             .target = swo_strdup(path),
                             .force = force,
                             .folder = -1,
                             .replaced = -1};
    bool saved =
        open_file(&copy) && copy_contents(fd, copy.fd) && swo_draft_publish(&copy, NULL) == SWO_OK;
    swo_draft_close(&copy);
    return saved;
}

void swo_draft_withdraw(struct swo_draft *draft)
{
    if (!swo_draft_has_name(draft))
        return;
    if (draft->replaced >= 0)
        save_copy(draft->replaced, draft->target, true);
    else
        unlink(draft->target);
    draft->published = false;
}

enum swo_status swo_draft_confirm(struct swo_draft *draft, struct swo_error *err)
{
    struct stat own;
    if (swo_draft_has_name(draft))
        return SWO_OK;
    if (fstat(draft->fd, &own) == 0 && own.st_nlink)
        return swo_fail_hint(err, SWO_SYSTEM, "output_moved", "look for it under its new name",
                             "%s was moved while it was being written", draft->path);
    char *spare = swo_format("%s.saved-%ld", draft->target, (long)getpid());
    swo_error_set(err, SWO_SYSTEM, "output_deleted",
                  "%s was deleted or replaced while it was being written", draft->path);
    if (save_copy(draft->fd, spare, false))
        swo_hint(err, "its data is saved in %s", spare);
    free(spare);
    return SWO_SYSTEM;
}

void swo_draft_close(struct swo_draft *draft)
{
    const int held[] = {draft->fd, draft->replaced, draft->folder};
    if (draft->partial_path)
        unlink(draft->partial_path);
    for (size_t i = 0; draft->target && i < SWO_COUNT(held); i++)
        if (held[i] >= 0)
            close(held[i]);
    free(draft->partial_path);
    free(draft->target);
    *draft = (struct swo_draft){0};
}

bool swo_means_disk_full(int cause)
{
    return cause == ENOSPC || cause == EFBIG || cause == EDQUOT;
}
