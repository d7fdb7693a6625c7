#include "os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/path.h"

int swo_file_open(const char *path)
{
    return path ? open(path, O_RDONLY | O_CLOEXEC) : swo_file_duplicate(STDIN_FILENO);
}

int swo_file_open_temporary(void)
{
    char *path = swo_format("%s/swoscope-XXXXXX", swo_temporary_parent());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

int swo_file_duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

bool swo_file_pipe(int *reader, FILE **writer)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *reader = ends[0];
    *writer = fdopen(ends[1], "w");
    if (!*writer) {
        close(ends[0]);
        close(ends[1]);
    }
    return *writer != NULL;
}

FILE *swo_file_write_stream(int fd)
{
    return fdopen(swo_file_duplicate(fd), "w");
}

bool swo_file_read(int fd, void *bytes, size_t capacity, size_t *got)
{
    ssize_t size = read(fd, bytes, capacity);
    *got = (size_t)SWO_MAX(size, 0);
    return size >= 0;
}

bool swo_file_read_at(int fd, uint64_t offset, void *bytes, size_t capacity, size_t *got)
{
    ssize_t size = pread(fd, bytes, capacity, (off_t)offset);
    *got = (size_t)SWO_MAX(size, 0);
    return size >= 0;
}

bool swo_file_write_at(int fd, uint64_t offset, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (wrote < 0 && errno != EINTR)
            return false;
        done += (size_t)SWO_MAX(wrote, 0);
    }
    return true;
}

bool swo_file_truncate(int fd, uint64_t size)
{
    return ftruncate(fd, (off_t)size) == 0;
}

bool swo_file_is_at_start(int fd)
{
    return lseek(fd, 0, SEEK_CUR) == 0;
}

bool swo_file_rewind(int fd)
{
    return lseek(fd, 0, SEEK_SET) == 0;
}
