#include "link/remote.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "os/descriptor.h"
#include "os/wait.h"

#define PATIENCE 20.0
#define SMALLEST_TRANSFER 64
#define LARGEST_TRANSFER 2048
#define PACKET_OVERHEAD 32
#define RUN_LENGTH_BIAS 29

static void append_hex(struct swo_buffer *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        swo_buffer_printf(out, "%02x", bytes[i]);
}

static bool is_hex(const char *text)
{
    size_t length = strlen(text);
    return length && length % 2 == 0 && strspn(text, "0123456789abcdefABCDEF") == length;
}

static void decode_hex(const char *text, uint8_t *bytes)
{
    for (; *text; text += 2)
        *bytes++ = (uint8_t)strtoul((char[]){text[0], text[1], '\0'}, NULL, 16);
}

static void keep_console(struct swo_remote *remote, const char *hex)
{
    decode_hex(hex, swo_buffer_extend(&remote->console, strlen(hex) / 2));
}

static void expand_runs(struct swo_buffer *out, const uint8_t *at, const uint8_t *end)
{
    swo_buffer_clear(out);
    for (; at < end; at++) {
        if (*at != '*' || !out->size || at + 1 == end) {
            swo_buffer_append(out, at, 1);
            continue;
        }
        uint8_t repeated = out->data[out->size - 1];
        for (int count = *++at - RUN_LENGTH_BIAS; count > 0; count--)
            swo_buffer_append(out, &repeated, 1);
    }
}

/* TCP keeps packets whole, so their checksums go unchecked. */
static bool receive_packet(struct swo_remote *remote, double deadline)
{
    for (struct swo_buffer *in = &remote->in;;) {
        const uint8_t *start = in->size ? memchr(in->data, '$', in->size) : NULL;
        const uint8_t *stop = start ? in->data + in->size : NULL;
        const uint8_t *end = start ? memchr(start, '#', (size_t)(stop - start)) : NULL;
        if (end && stop - end >= 3) {
            expand_runs(&remote->reply, start + 1, end);
            swo_buffer_consume(in, (size_t)(end + 3 - in->data));
            return !remote->acknowledge || swo_socket_send(remote->fd, "+", 1);
        }
        if (!swo_socket_receive(remote->fd, in, deadline))
            return false;
    }
}

/* Skips console output and stop replies, which may come at any time. */
static bool receive_reply(struct swo_remote *remote)
{
    double deadline = swo_monotonic_seconds() + PATIENCE;
    while (receive_packet(remote, deadline) && swo_monotonic_seconds() < deadline) {
        const char *reply = swo_buffer_text(&remote->reply);
        if (reply[0] == 'O' && (is_hex(reply + 1) || !reply[1]))
            keep_console(remote, reply + 1);
        else if ((reply[0] != 'S' && reply[0] != 'T') || !isxdigit((unsigned char)reply[1]))
            return true;
    }
    return false;
}

enum swo_status swo_remote_ask(struct swo_remote *remote, const char *packet, struct swo_error *err)
{
    unsigned sum = 0;
    for (const char *at = packet; *at; at++)
        sum += (unsigned char)*at;
    char *framed = swo_format("$%s#%02x", packet, sum & 0xff);
    swo_buffer_clear(&remote->console);
    remote->broken = remote->broken || !swo_socket_send(remote->fd, framed, strlen(framed)) ||
                     !receive_reply(remote);
    free(framed);
    if (remote->broken)
        return swo_fail_hint(err, SWO_SYSTEM, SWO_LINK_LOST,
                             "check that the probe is plugged in and its server is still running",
                             "the GDB server stopped answering");
    return SWO_OK;
}

enum swo_status swo_remote_monitor(struct swo_remote *remote, const char *command,
                                   struct swo_error *err)
{
    struct swo_buffer packet = {0};
    swo_buffer_printf(&packet, "qRcmd,");
    append_hex(&packet, (const uint8_t *)command, strlen(command));
    enum swo_status status = swo_remote_ask(remote, swo_buffer_text(&packet), err);
    swo_buffer_free(&packet);
    const char *reply = swo_buffer_text(&remote->reply);
    if (status != SWO_OK || strcmp(reply, "OK") == 0)
        return status;
    if (!is_hex(reply))
        return swo_fail(err, SWO_SYSTEM, "gdb_server", "the GDB server refused `monitor %s`",
                        command);
    keep_console(remote, reply);
    return SWO_OK;
}

static enum swo_status refused(const char *action, uint32_t address, struct swo_error *err)
{
    return swo_fail_hint(err, SWO_SYSTEM, "target_access",
                         "check that the target is powered, and that the server allows memory "
                         "access while the core runs",
                         "cannot %s the target at 0x%08x", action, address);
}

/* The server chooses the width from the alignment, so narrow items go one at a time. */
static size_t next_part(const struct swo_remote *remote, struct swo_access access, size_t left)
{
    return SWO_MIN(left, access.width == 4 ? remote->transfer_limit : access.width);
}

enum swo_status swo_remote_read(struct swo_link *link, struct swo_access access, uint8_t *data,
                                struct swo_error *err)
{
    struct swo_remote *remote = (struct swo_remote *)link;
    for (size_t done = 0, size = access.width * access.count; done < size;) {
        uint32_t address = access.address + (uint32_t)done;
        size_t part = next_part(remote, access, size - done);
        char packet[32];
        snprintf(packet, sizeof packet, "m%x,%zx", address, part);
        SWO_TRY(swo_remote_ask(remote, packet, err));
        const char *reply = swo_buffer_text(&remote->reply);
        if (!is_hex(reply) || strlen(reply) > 2 * part)
            return refused("read", address, err);
        decode_hex(reply, data + done);
        done += strlen(reply) / 2;
    }
    return SWO_OK;
}

enum swo_status swo_remote_write(struct swo_link *link, struct swo_access access,
                                 const uint8_t *data, struct swo_error *err)
{
    struct swo_remote *remote = (struct swo_remote *)link;
    for (size_t done = 0, size = access.width * access.count; done < size;) {
        uint32_t address = access.address + (uint32_t)done;
        size_t part = next_part(remote, access, size - done);
        struct swo_buffer packet = {0};
        swo_buffer_printf(&packet, "M%x,%zx:", address, part);
        append_hex(&packet, data + done, part);
        enum swo_status status = swo_remote_ask(remote, swo_buffer_text(&packet), err);
        swo_buffer_free(&packet);
        SWO_TRY(status);
        if (strcmp(swo_buffer_text(&remote->reply), "OK") != 0)
            return refused("write", address, err);
        done += part;
    }
    return SWO_OK;
}

enum swo_status swo_remote_connect(struct swo_remote *remote, const struct swo_endpoint *endpoint,
                                   struct swo_error *err)
{
    remote->fd = -1;
    remote->acknowledge = true;
    SWO_TRY(swo_socket_connect(endpoint->host, endpoint->port, &remote->fd, err));
    if (!swo_socket_send(remote->fd, "+", 1) || swo_remote_ask(remote, "qSupported", err) != SWO_OK)
        return swo_fail_hint(err, SWO_SYSTEM, "connect_failed",
                             "most servers take one debugger at a time; to work beside GDB, use "
                             "--openocd with the Tcl port",
                             "%s:%u does not answer as a GDB server does", endpoint->host,
                             endpoint->port);

    const char *features = swo_buffer_text(&remote->reply);
    const char *size = strstr(features, "PacketSize=");
    size_t packet_size = size ? strtoul(strchr(size, '=') + 1, NULL, 16) : 0;
    size_t room = packet_size > PACKET_OVERHEAD ? (packet_size - PACKET_OVERHEAD) / 8 * 4 : 0;
    remote->transfer_limit = SWO_MIN(SWO_MAX(room, SMALLEST_TRANSFER), LARGEST_TRANSFER);
    if (strstr(features, "QStartNoAckMode+")) {
        SWO_TRY(swo_remote_ask(remote, "QStartNoAckMode", err));
        remote->acknowledge = strcmp(swo_buffer_text(&remote->reply), "OK") != 0;
    }
    return SWO_OK;
}

void swo_remote_close(struct swo_remote *remote)
{
    if (remote->fd >= 0)
        swo_descriptor_close(remote->fd);
    swo_buffer_free(&remote->in);
    swo_buffer_free(&remote->reply);
    swo_buffer_free(&remote->console);
}
