#include "os/descriptor.h"

#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/serial.h>
#include <math.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "os/wait.h"

bool swo_descriptor_open(const char *path, int *fd, enum swo_descriptor_kind *kind)
{
    *fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
               : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    struct stat info;
    if (*fd < 0)
        return false;
    if (fstat(*fd, &info) != 0 || S_ISDIR(info.st_mode)) {
        close(*fd);
        errno = EISDIR;
        return false;
    }
    *kind = S_ISREG(info.st_mode) ? SWO_DESCRIPTOR_FILE
            : isatty(*fd)         ? SWO_DESCRIPTOR_TERMINAL
                                  : SWO_DESCRIPTOR_OTHER;
    return true;
}

void swo_descriptor_close(int fd)
{
    close(fd);
}

bool swo_descriptor_read(int fd, void *bytes, size_t capacity, double deadline, size_t *size)
{
    *size = 0;
    int milliseconds = (int)ceil(fmax(deadline - swo_monotonic_seconds(), 0) * 1000);
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) <= 0)
        return true;
    errno = 0;
    ssize_t got = read(fd, bytes, capacity);
    *size = got > 0 ? (size_t)got : 0;
    return got > 0 || errno == EAGAIN || errno == EINTR;
}

/* Linux's termios2 takes any rate, as SWO needs, and works on the pseudo-terminals of bridges. */
double swo_serial_make_raw(int fd, double hz)
{
    struct termios2 mode;
    if (ioctl(fd, TCGETS2, &mode) != 0)
        return 0;
    mode.c_iflag = mode.c_oflag = mode.c_lflag = 0;
    mode.c_cflag = (mode.c_cflag & ~(CSIZE | PARENB | CSTOPB | CRTSCTS)) | CS8 | CREAD | CLOCAL;
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (hz) {
        mode.c_cflag = (mode.c_cflag & ~(CBAUD | CIBAUD)) | BOTHER;
        mode.c_ispeed = mode.c_ospeed = (speed_t)(hz + 0.5);
    }
    return ioctl(fd, TCSETS2, &mode) == 0 && ioctl(fd, TCGETS2, &mode) == 0 ? mode.c_ospeed : 0;
}

unsigned swo_serial_overruns(int fd)
{
    struct serial_icounter_struct counts = {0};
    ioctl(fd, TIOCGICOUNT, &counts);
    return (unsigned)counts.overrun + (unsigned)counts.buf_overrun;
}
