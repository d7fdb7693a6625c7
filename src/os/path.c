#include "os/path.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static struct swo_path_info describe(const struct stat *status)
{
    mode_t mode = status->st_mode;
    return (struct swo_path_info){
        .kind = S_ISREG(mode)                     ? SWO_PATH_FILE
                : S_ISDIR(mode)                   ? SWO_PATH_FOLDER
                : S_ISFIFO(mode) || S_ISCHR(mode) ? SWO_PATH_STREAM
                                                  : SWO_PATH_OTHER,
        .size = (uint64_t)status->st_size,
        .modified_ns = status->st_mtim.tv_sec * 1000000000LL + status->st_mtim.tv_nsec,
        .device = status->st_dev,
        .number = status->st_ino,
    };
}

struct swo_path_info swo_path_info(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? describe(&status) : (struct swo_path_info){0};
}

struct swo_path_info swo_descriptor_info(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? describe(&status) : (struct swo_path_info){0};
}

bool swo_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool swo_is_same_file(struct swo_path_info a, struct swo_path_info b)
{
    return a.kind && b.kind && a.device == b.device && a.number == b.number;
}

char *swo_path_resolve(const char *path)
{
    return realpath(path, NULL);
}

const char *swo_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

void swo_path_remove(const char *path)
{
    unlink(path);
}

bool swo_path_link(const char *target, const char *path)
{
    return symlink(target, path) == 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

bool swo_folder_list(const char *folder, struct swo_words *names)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        swo_words_add(names, "%s", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool swo_folder_make_private(const char *folder)
{
    struct stat status;
    if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &status) != 0)
        return false;
    errno = EACCES;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077) &&
           access(folder, W_OK) == 0;
}

const char *swo_temporary_parent(void)
{
    const char *parent = getenv("TMPDIR");
    return parent && parent[0] ? parent : "/tmp";
}

char *swo_folder_make_temporary(const char *parent)
{
    char *folder = swo_format("%s/swoscope-XXXXXX", parent);
    if (mkdtemp(folder))
        return folder;
    free(folder);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void swo_folder_remove(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
