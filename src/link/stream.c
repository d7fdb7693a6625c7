#include "link/stream.h"

#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "os/socket.h"

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static enum swo_status open_tcp(const char *address, struct swo_stream *stream,
                                struct swo_error *err)
{
    struct swo_endpoint endpoint;
    SWO_TRY(swo_endpoint_parse("swo", address, &endpoint, err));
    stream->kind = SWO_STREAM_TCP;
    return swo_socket_connect(endpoint.host, endpoint.port, &stream->fd, err);
}

/* termios2 takes any rate, as SWO needs, and works on the pseudo-terminals that bridges make. */
static enum swo_status make_raw(const char *path, double hz, struct swo_stream *stream,
                                struct swo_error *err)
{
    struct termios2 mode;
    if (ioctl(stream->fd, TCGETS2, &mode) != 0)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                             "leave out 'serial:' to read a file or a FIFO",
                             "%s is not a serial port", path);
    mode.c_iflag = mode.c_oflag = mode.c_lflag = 0;
    mode.c_cflag = (mode.c_cflag & ~(CSIZE | PARENB | CSTOPB | CRTSCTS)) | CS8 | CREAD | CLOCAL;
    mode.c_cc[VMIN] = 1;
    mode.c_cc[VTIME] = 0;
    if (hz) {
        mode.c_cflag = (mode.c_cflag & ~(CBAUD | CIBAUD)) | BOTHER;
        mode.c_ispeed = mode.c_ospeed = (speed_t)(hz + 0.5);
    }
    if (ioctl(stream->fd, TCSETS2, &mode) != 0 || ioctl(stream->fd, TCGETS2, &mode) != 0 ||
        mode.c_ospeed < hz * 0.97 || (hz && mode.c_ospeed > hz * 1.03))
        return swo_fail_hint(err, SWO_BAD_INPUT, "swo_rate",
                             "give a --swo-freq that the adapter supports",
                             "%s cannot receive at %s", path, swo_show_rate(hz).text);
    stream->kind = SWO_STREAM_SERIAL;
    stream->hz = mode.c_ospeed;
    return SWO_OK;
}

static enum swo_status open_path(const char *path, bool serial, double hz,
                                 struct swo_stream *stream, struct swo_error *err)
{
    bool standard = !serial && strcmp(path, "-") == 0;
    stream->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat info;
    if (stream->fd < 0 || fstat(stream->fd, &info) != 0) {
        bool denied = errno == EACCES;
        enum swo_status status = swo_fail_file(err, "read", path);
        if (serial && denied)
            swo_hint(err, "join the group that owns the port, usually dialout, and log in again");
        else if (!serial && strchr(path, ':'))
            swo_hint(err, "a TCP port is written tcp://HOST:PORT, and a serial port serial:DEVICE");
        return status;
    }
    if (serial || (!standard && isatty(stream->fd)))
        return make_raw(path, hz, stream, err);
    if (S_ISDIR(info.st_mode)) {
        errno = EISDIR;
        return swo_fail_file(err, "read", path);
    }
    stream->kind = S_ISREG(info.st_mode) ? SWO_STREAM_FILE
                   : standard            ? SWO_STREAM_PIPE
                                         : SWO_STREAM_FIFO;
    return SWO_OK;
}

enum swo_status swo_stream_open(const char *name, double hz, struct swo_stream *stream,
                                struct swo_error *err)
{
    *stream = (struct swo_stream){.fd = -1};
    const char *address = after_prefix(name, "tcp://"), *device = after_prefix(name, "serial:");
    enum swo_status status = address ? open_tcp(address, stream, err)
                                     : open_path(device ? device : name, device, hz, stream, err);
    if (status != SWO_OK)
        swo_stream_close(stream);
    return status;
}

void swo_stream_close(struct swo_stream *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}
