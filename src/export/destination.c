#include "export/destination.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static enum swo_status open_draft(struct swo_destination *destination, struct swo_error *err)
{
    SWO_TRY(swo_draft_create(&destination->draft, destination->path, err));
    destination->temporary = swo_strdup(destination->draft.partial_path);
    mode_t mask = umask(0);
    umask(mask);
    fchmod(destination->draft.fd, 0666 & ~mask);
    destination->out = fdopen(dup(destination->draft.fd), "w");
    return destination->out ? SWO_OK : swo_fail_file(err, "write", destination->path);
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
        return open_draft(destination, err);
    if (S_ISFIFO(about.st_mode) || S_ISCHR(about.st_mode)) {
        destination->out = fopen(path, "we");
        return destination->out ? SWO_OK : swo_fail_file(err, "write", path);
    }
    if (!S_ISREG(about.st_mode))
        return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_file", "give -o the name of a file",
                             "%s is not a regular file", path);
    if (!force)
        return swo_fail_exists(err, path);
    /* A link stays a link. */
    char *target = realpath(path, NULL);
    if (!target)
        return swo_fail_file(err, "write", path);
    free(destination->path);
    destination->path = target;
    return open_draft(destination, err);
}

enum swo_status swo_destination_publish(struct swo_destination *destination, struct swo_error *err)
{
    FILE *out = destination->out;
    if (fflush(out) != 0 || ferror(out))
        return swo_fail_file(err, "write", out == stdout ? "the output" : destination->path);
    if (!destination->temporary)
        return SWO_OK;
    if (!destination->force && access(destination->path, F_OK) == 0)
        return swo_fail_exists(err, destination->path);
    return swo_draft_publish(&destination->draft, err);
}

void swo_destination_close(struct swo_destination *destination)
{
    if (destination->out && destination->out != stdout)
        fclose(destination->out);
    swo_draft_close(&destination->draft);
    free(destination->temporary);
    free(destination->path);
}
