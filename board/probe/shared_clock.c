#include "shared_clock.h"

#include "../board.h"
#include "pacer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_LEAD (50 * MILLISECOND)
#define READER_GONE SECOND /* of the host's time, with no reading */

struct clock_file {
    _Atomic uint64_t elapsed_ns;
    _Atomic uint64_t readings; /* a reader adds one each time that it looks */
};

struct shared_clock {
    char path[128];
    struct clock_file *file;
    uint64_t readings;
    uint64_t read_at_ns;     /* the board's time at the last reading */
    int64_t read_at_host_ns; /* and the host's */
};

/* A board that was killed leaves its file behind. Any other file is somebody else's. */
static int open_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
        status.st_size == sizeof(struct clock_file))
        unlink(path);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

struct shared_clock *shared_clock_create(const char *socket, struct board_error *error)
{
    struct shared_clock *clock = calloc(1, sizeof *clock);
    if (!clock) {
        board_fail(error, BOARD_FAILED, "out of memory");
        return NULL;
    }
    snprintf(clock->path, sizeof clock->path, "%s.clock", socket);
    int fd = open_file(clock->path);
    clock->file = fd >= 0 && ftruncate(fd, sizeof *clock->file) == 0
                      ? mmap(NULL, sizeof *clock->file, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                      : MAP_FAILED;
    if (clock->file == MAP_FAILED)
        board_fail(error, BOARD_BAD_INPUT, "cannot create '%s': %s; choose another --probe-socket",
                   clock->path, strerror(errno));
    if (fd >= 0)
        close(fd);
    if (clock->file != MAP_FAILED)
        return clock;
    free(clock);
    return NULL;
}

void shared_clock_destroy(struct shared_clock *clock)
{
    if (!clock)
        return;
    unlink(clock->path);
    munmap(clock->file, sizeof *clock->file);
    free(clock);
}

void shared_clock_publish(struct shared_clock *clock, uint64_t elapsed_ns)
{
    atomic_store(&clock->file->elapsed_ns, elapsed_ns);
}

bool shared_clock_reader_lags(struct shared_clock *clock)
{
    uint64_t readings = atomic_load(&clock->file->readings);
    uint64_t elapsed_ns = atomic_load(&clock->file->elapsed_ns);
    if (readings != clock->readings) {
        clock->readings = readings;
        clock->read_at_ns = elapsed_ns;
        clock->read_at_host_ns = host_ns();
    }
    return readings && elapsed_ns - clock->read_at_ns > LONGEST_LEAD &&
           host_ns() - clock->read_at_host_ns < READER_GONE;
}
