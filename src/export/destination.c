#include "export/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static enum swo_status refuse_existing(const char *path, struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "exists",
                         "choose another name, or add --force to replace it", "%s already exists",
                         path);
}

static enum swo_status open_temporary(struct swo_destination *destination, struct swo_error *err)
{
    const char *path = destination->path, *slash = strrchr(path, '/');
    char *name = swo_format("%.*s.swoscope-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    errno = ENOENT;
    int file = path[0] ? mkostemp(name, O_CLOEXEC) : -1;
    if (file < 0) {
        enum swo_status status = swo_fail_file(err, "write", path);
        free(name);
        return status;
    }
    destination->temporary = name;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, 0666 & ~mask);
    destination->out = fdopen(file, "w");
    return destination->out ? SWO_OK : swo_fail_file(err, "write", path);
}

enum swo_status swo_destination_open(struct swo_destination *destination, const char *path,
                                     bool force, struct swo_error *err)
{
    *destination = (struct swo_destination){.path = swo_strdup(path), .force = force};
    struct stat about;
    if (strcmp(path, "-") == 0) {
        destination->out = stdout;
        return SWO_OK;
    }
    if (stat(path, &about) != 0)
        return open_temporary(destination, err);
    if (S_ISFIFO(about.st_mode) || S_ISCHR(about.st_mode)) {
        destination->out = fopen(path, "we");
        return destination->out ? SWO_OK : swo_fail_file(err, "write", path);
    }
    if (!S_ISREG(about.st_mode))
        return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_file", "give -o the name of a file",
                             "%s is not a regular file", path);
    if (!force)
        return refuse_existing(path, err);
    /* A link stays a link. */
    char *target = realpath(path, NULL);
    if (!target)
        return swo_fail_file(err, "write", path);
    free(destination->path);
    destination->path = target;
    return open_temporary(destination, err);
}

enum swo_status swo_destination_publish(struct swo_destination *destination, struct swo_error *err)
{
    FILE *out = destination->out;
    if (fflush(out) != 0 || ferror(out))
        return swo_fail_file(err, "write", out == stdout ? "the output" : destination->path);
    if (!destination->temporary)
        return SWO_OK;
    bool replaces = access(destination->path, F_OK) == 0;
    if (replaces && !destination->force)
        return refuse_existing(destination->path, err);
    /* A power cut must not cost both the old file and the new. */
    if ((replaces && fsync(fileno(out)) != 0) ||
        rename(destination->temporary, destination->path) != 0)
        return swo_fail_file(err, "write", destination->path);
    return SWO_OK;
}

void swo_destination_close(struct swo_destination *destination)
{
    if (destination->out && destination->out != stdout)
        fclose(destination->out);
    if (destination->temporary)
        unlink(destination->temporary);
    free(destination->temporary);
    free(destination->path);
}
