/* Files and folders, by name. A function that fails leaves the cause in errno. */
#ifndef SWO_OS_PATH_H
#define SWO_OS_PATH_H

#include <stdbool.h>
#include <stdint.h>

#include "os/child.h"

enum swo_path_kind {
    SWO_PATH_MISSING,
    SWO_PATH_FILE,
    SWO_PATH_FOLDER,
    SWO_PATH_STREAM, /* a FIFO or a character device */
    SWO_PATH_OTHER,
};

struct swo_path_info {
    enum swo_path_kind kind;
    uint64_t size;
    int64_t modified_ns;
    uint64_t device, number; /* together, which file it is */
};

/* Follows symbolic links. */
struct swo_path_info swo_path_info(const char *path);
struct swo_path_info swo_descriptor_info(int fd);
bool swo_path_exists(const char *path);
bool swo_is_same_file(struct swo_path_info a, struct swo_path_info b);

/* Absolute and with no links, or NULL if it is missing. Free it. */
char *swo_path_resolve(const char *path);
/* What follows the last folder. */
const char *swo_path_name(const char *path);

/* Removes a file or a link, never a folder. Safe in a signal handler. */
void swo_path_remove(const char *path);
bool swo_path_link(const char *target, const char *path);

/* The names that are not hidden, with numbers in them sorted by value. */
bool swo_folder_list(const char *folder, struct swo_words *names);
/* Makes it if need be. False unless it is ours, and nobody else may use it. */
bool swo_folder_make_private(const char *folder);
/* Where the system wants temporary files. */
const char *swo_temporary_parent(void);
/* A new private folder in `parent`, or NULL. Free it. */
char *swo_folder_make_temporary(const char *parent);
/* With all that is in it. Follows no link. */
void swo_folder_remove(const char *folder);

#endif
