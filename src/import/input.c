#include "import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define BLOCK_SIZE ((size_t)256 << 10)

static enum swo_status interrupted(struct swo_error *err)
{
    return swo_fail(err, SWO_SYSTEM, "interrupted", "interrupted; nothing was written");
}

enum swo_status swo_input_open(struct swo_input *input, const char *path, struct swo_error *err)
{
    bool standard = strcmp(path, "-") == 0;
    *input = (struct swo_input){
        .name = standard ? "the standard input" : path,
        .fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC),
    };
    struct stat about;
    if (input->fd < 0 || fstat(input->fd, &about) != 0)
        return errno == EINTR ? interrupted(err) : swo_fail_file(err, "read", input->name);
    if (S_ISDIR(about.st_mode))
        return swo_fail_hint(err, SWO_BAD_INPUT, "not_a_file", "name one of the files in it",
                             "%s is a folder", input->name);
    input->seekable = S_ISREG(about.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0;
    input->total = input->seekable ? about.st_size : 0;
    input->block = swo_alloc(BLOCK_SIZE, 1);
    return SWO_OK;
}

struct swo_input swo_input_from_memory(const char *name, const void *bytes, size_t size)
{
    return (struct swo_input){
        .name = name, .bytes = bytes, .size = size, .last = true, .fd = -1, .total = size};
}

void swo_input_close(struct swo_input *input)
{
    if (input->fd >= 0)
        close(input->fd);
    free(input->block);
    *input = (struct swo_input){.fd = -1};
}

enum swo_status swo_input_report(struct swo_input *input, uint64_t done, uint64_t total,
                                 struct swo_error *err)
{
    bool go_on = !input->progress || input->progress(input->context, done, total);
    return go_on ? SWO_OK : interrupted(err);
}

enum swo_status swo_input_next(struct swo_input *input, struct swo_error *err)
{
    input->size = 0;
    if (input->fd < 0)
        return SWO_OK;
    input->bytes = input->block;
    while (!input->last && input->size < BLOCK_SIZE) {
        SWO_TRY(swo_input_report(input, input->done, input->total, err));
        ssize_t got = read(input->fd, input->block + input->size, BLOCK_SIZE - input->size);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return swo_fail_file(err, "read", input->name);
        input->size += got;
        input->done += got;
        input->last = !got;
    }
    return swo_input_report(input, input->done, input->total, err);
}

static enum swo_status copy_to(struct swo_input *input, int copy, struct swo_error *err)
{
    while (input->size) {
        for (size_t done = 0; done < input->size;) {
            ssize_t wrote = write(copy, input->bytes + done, input->size - done);
            if (wrote < 0)
                return swo_fail_file(err, "write", "a temporary copy of the input");
            done += wrote;
        }
        SWO_TRY(swo_input_next(input, err));
    }
    return SWO_OK;
}

static enum swo_status spool(struct swo_input *input, struct swo_error *err)
{
    const char *folder = getenv("TMPDIR");
    char *path = swo_format("%s/swoscope-XXXXXX", folder && *folder ? folder : "/tmp");
    int copy = mkostemp(path, O_CLOEXEC);
    enum swo_status status = copy < 0 ? swo_fail_file(err, "write", path) : SWO_OK;
    if (copy >= 0) {
        unlink(path);
        status = copy_to(input, copy, err);
        close(input->fd);
        input->fd = copy;
        input->seekable = true;
        input->total = input->done;
    }
    free(path);
    return status;
}

enum swo_status swo_input_rewind(struct swo_input *input, struct swo_error *err)
{
    if (input->fd < 0) {
        input->size = input->total;
        return SWO_OK;
    }
    if (!input->seekable)
        SWO_TRY(spool(input, err));
    if (lseek(input->fd, 0, SEEK_SET) < 0)
        return swo_fail_file(err, "read", input->name);
    input->done = 0;
    input->last = false;
    return swo_input_next(input, err);
}

bool swo_input_starts_with(const struct swo_input *input, const char *magic)
{
    return input->size >= strlen(magic) && memcmp(input->bytes, magic, strlen(magic)) == 0;
}
