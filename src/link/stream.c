#include "link/stream.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "chip/probes.h"
#include "os/descriptor.h"
#include "os/socket.h"

static struct swo_received receive(struct swo_receiver *receiver,
                                   uint8_t bytes[SWO_RECEIVER_CAPACITY], double deadline)
{
    struct swo_stream *stream = (struct swo_stream *)receiver;
    struct swo_received got = {0};
    got.ended = !swo_descriptor_read(stream->fd, bytes, SWO_RECEIVER_CAPACITY, deadline, &got.size);
    got.error = got.ended ? errno : 0;
    if (stream->kind == SWO_STREAM_SERIAL && got.size) {
        unsigned overruns = swo_serial_overruns(stream->fd);
        got.overrun = overruns != stream->overruns;
        stream->overruns = overruns;
    }
    return got;
}

static const char *after_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

enum swo_status swo_stream_connect(const char *host, unsigned port, struct swo_stream *stream,
                                   struct swo_error *err)
{
    *stream = (struct swo_stream){.receiver = {.read = receive, .has_backlog = true}};
    SWO_TRY(swo_socket_connect(host, port, &stream->fd, err));
    stream->kind = SWO_STREAM_TCP;
    return SWO_OK;
}

static enum swo_status set_up_port(const char *path, enum swo_descriptor_kind kind, double hz,
                                   struct swo_stream *stream, struct swo_error *err)
{
    stream->kind = SWO_STREAM_SERIAL;
    if (kind != SWO_DESCRIPTOR_TERMINAL)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                             "leave out 'serial:' to read a file or a FIFO",
                             "%s is not a serial port", path);
    stream->receiver.hz = swo_serial_make_raw(stream->fd, hz);
    stream->overruns = swo_serial_overruns(stream->fd);
    if (hz && fabs(stream->receiver.hz - hz) > hz * SWO_RATE_TOLERANCE)
        return swo_fail_hint(err, SWO_BAD_INPUT, "swo_rate",
                             "give a --swo-freq that the adapter supports",
                             "%s cannot receive at %s", path, swo_show_rate(hz).text);
    return SWO_OK;
}

static enum swo_status open_path(const char *path, bool serial, double hz,
                                 struct swo_stream *stream, struct swo_error *err)
{
    bool standard = !serial && strcmp(path, "-") == 0;
    enum swo_descriptor_kind kind = SWO_DESCRIPTOR_OTHER;
    if (!swo_descriptor_open(standard ? NULL : path, &stream->fd, &kind)) {
        bool denied = errno == EACCES;
        enum swo_status status = swo_fail_file(err, "read", path);
        if (serial && denied)
            swo_hint(err, "join the group that owns the port, usually dialout, and log in again");
        else if (!serial && strchr(path, ':'))
            swo_hint(err, "a TCP port is written tcp://HOST:PORT, and a serial port serial:DEVICE");
        return status;
    }
    if (serial || (!standard && kind == SWO_DESCRIPTOR_TERMINAL))
        return set_up_port(path, kind, hz, stream, err);
    stream->kind = kind == SWO_DESCRIPTOR_FILE ? SWO_STREAM_FILE
                   : standard                  ? SWO_STREAM_PIPE
                                               : SWO_STREAM_FIFO;
    stream->receiver.can_wait = stream->kind != SWO_STREAM_FIFO;
    return SWO_OK;
}

enum swo_status swo_stream_open(const char *name, double hz, struct swo_stream *stream,
                                struct swo_error *err)
{
    *stream = (struct swo_stream){.receiver.read = receive};
    const char *address = after_prefix(name, "tcp://"), *device = after_prefix(name, "serial:");
    if (address) {
        struct swo_endpoint endpoint;
        SWO_TRY(swo_endpoint_parse("swo", address, &endpoint, err));
        return swo_stream_connect(endpoint.host, endpoint.port, stream, err);
    }
    enum swo_status status = open_path(device ? device : name, device, hz, stream, err);
    if (status != SWO_OK)
        swo_stream_close(stream);
    return status;
}

void swo_stream_close(struct swo_stream *stream)
{
    if (stream->kind != SWO_STREAM_CLOSED)
        swo_descriptor_close(stream->fd);
    stream->kind = SWO_STREAM_CLOSED;
}
