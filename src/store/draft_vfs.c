#include "store/draft_vfs.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "os/draft.h"
#include "os/file.h"
#include "os/path.h"
#include "os/thread.h"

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
    size_t got = 0;
    if (!swo_file_read_at(fd_of(file), (uint64_t)at, data, (size_t)size, &got))
        return SQLITE_IOERR_READ;
    memset((char *)data + got, 0, (size_t)size - got);
    return got < (size_t)size ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *data, int size, sqlite3_int64 at)
{
    if (swo_file_write_at(fd_of(file), (uint64_t)at, data, (size_t)size))
        return SQLITE_OK;
    return swo_means_disk_full(errno) ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
    return swo_file_truncate(fd_of(file), (uint64_t)size) ? SQLITE_OK : SQLITE_IOERR_TRUNCATE;
}

static int measure_file(sqlite3_file *file, sqlite3_int64 *size)
{
    struct swo_path_info info = swo_descriptor_info(fd_of(file));
    *size = (sqlite3_int64)info.size;
    return info.kind ? SQLITE_OK : SQLITE_IOERR_FSTAT;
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
    static struct swo_mutex lock = SWO_LOCK_INITIALISER;
    swo_lock(&lock);
    if (!draft_vfs.zName)
        register_vfs();
    swo_unlock(&lock);
    return draft_vfs.zName;
}
