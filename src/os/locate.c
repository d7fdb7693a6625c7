#include "os/locate.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

char *swo_locate_self(void)
{
    return realpath("/proc/self/exe", NULL);
}

enum swo_status swo_locate(const char *name, char **path, struct swo_error *err)
{
    /* The last serves a second build inside the first, such as the sanitised one. */
    static const char *const places[] = {
        ".", "../lib/swoscope", "../libexec/swoscope", "../share/swoscope", "..",
    };
    char *folder = swo_locate_self();
    if (!folder)
        return swo_fail_file(err, "find", "/proc/self/exe");
    *strrchr(folder, '/') = '\0';

    *path = NULL;
    for (size_t i = 0; i < SWO_COUNT(places) && !*path; i++) {
        char *candidate = swo_format("%s/%s/%s", folder, places[i], name);
        *path = realpath(candidate, NULL);
        free(candidate);
    }
    enum swo_status status = SWO_OK;
    if (!*path)
        status = swo_fail_hint(err, SWO_SYSTEM, "file_missing",
                               "run `make` in the source folder, or install swoscope again",
                               "%s is neither in %s nor installed beside it", name, folder);
    free(folder);
    return status;
}

/* Takes over `path`. */
static char *if_executable(char *path)
{
    struct stat info;
    if (stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

char *swo_locate_on_path(const char *name)
{
    const char *at = getenv("PATH");
    char *found = NULL;
    while (at && *at && !found) {
        size_t length = strcspn(at, ":");
        if (length)
            found = if_executable(swo_format("%.*s/%s", (int)length, at, name));
        at += length + (at[length] == ':');
    }
    return found;
}

char *swo_locate_in(const char *place, const char *name)
{
    char *found = if_executable(swo_strdup(place));
    if (!found)
        found = if_executable(swo_format("%s/%s", place, name));
    if (!found)
        found = if_executable(swo_format("%s/bin/%s", place, name));
    return found;
}
