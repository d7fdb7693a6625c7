#include "store/draft_vfs.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/draft.h"

struct draft_file {
    sqlite3_file base;
    int fd;
};

static int fd_of(sqlite3_file *file)
{
    return ((struct draft_file *)file)->fd;
}

static int read_file(sqlite3_file *file, void *data, int size, sqlite3_int64 at)
{
    ssize_t got = pread(fd_of(file), data, (size_t)size, at);
    if (got < 0)
        return SQLITE_IOERR_READ;
    memset((char *)data + got, 0, (size_t)(size - got));
    return got < size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 at)
{
    for (ssize_t done = 0; done < size;) {
        ssize_t wrote =
            pwrite(fd_of(file), (const char *)data + done, (size_t)(size - done), at + done);
        if (wrote < 0 && errno != EINTR)
            return swo_means_disk_full(errno) ? SQLITE_FULL : SQLITE_IOERR_WRITE;
        done += SWO_MAX(wrote, 0);
    }
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return ftruncate(fd_of(file), size) == 0 ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat about;
    if (fstat(fd_of(file), &about) != 0)
        return SQLITE_IOERR_FSTAT;
    *size = about.st_size;
    return SQLITE_OK;
}

/* SQLITE_OK, and also "no special traits" and "the default sector size". */
static int give_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int do_nothing(sqlite3_file *file, int detail)
{
    (void)file, (void)detail;
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *file, int *locked)
{
    (void)file;
    *locked = false;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static const sqlite3_io_methods methods = {
    .iVersion = 1,
    .xClose = give_zero,
    .xRead = read_file,
    .xWrite = write_file,
    .xTruncate = truncate_file,
    .xSync = do_nothing,
    .xFileSize = measure_file,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = check_lock,
    .xFileControl = control_file,
    .xSectorSize = give_zero,
    .xDeviceCharacteristics = give_zero,
};

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *given)
{
    (void)vfs;
    bool is_draft = flags & SQLITE_OPEN_MAIN_DB;
    *(struct draft_file *)file =
        (struct draft_file){{is_draft ? &methods : NULL}, is_draft ? atoi(name) : -1};
    if (given)
        *given = flags;
    return is_draft ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int find_no_file(sqlite3_vfs *vfs, const char *name, int flags, int *found)
{
    (void)vfs, (void)name, (void)flags;
    *found = false;
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
    (void)vfs;
    snprintf(full, (size_t)size, "%s", name);
    return SQLITE_OK;
}

static sqlite3_vfs draft_vfs;

static void register_vfs(void)
{
    draft_vfs = *sqlite3_vfs_find(NULL);
    draft_vfs.zName = "swoscope-draft";
    draft_vfs.szOsFile = sizeof(struct draft_file);
    draft_vfs.xOpen = open_file;
    draft_vfs.xAccess = find_no_file;
    draft_vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&draft_vfs, false);
}

const char *swo_draft_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return draft_vfs.zName;
}
