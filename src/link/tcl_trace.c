#include "link/tcl_trace.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"
#include "os/descriptor.h"

#define HEADER "type target_trace data "
#define END '\x1a'
/* OpenOCD asks an ST-Link for a buffer of 4,096 bytes (STLINK_TRACE_SIZE in stlink_usb.c). A ring
 * may keep a word of it free. */
#define FULL_BUFFER (4096 - 4)
/* Far longer than any message of OpenOCD's, and short enough that its bytes always fit. */
#define MESSAGE_LIMIT SWO_RECEIVER_CAPACITY

static uint8_t digit_value(uint8_t digit)
{
    return (digit & 15) + (digit >> 6) * 9;
}

/* Takes whole messages while their bytes fit, and stops after one that shows an overrun. */
static struct swo_received take_messages(struct swo_buffer *in, uint8_t *bytes)
{
    struct swo_received got = {0};
    size_t used = 0;
    while (!got.overrun && used < in->size) {
        const uint8_t *start = in->data + used, *end = memchr(start, END, in->size - used);
        if (!end || got.size + (size_t)(end - start) / 2 > SWO_RECEIVER_CAPACITY)
            break;
        used += (size_t)(end - start) + 1;
        if ((size_t)(end - start) < strlen(HEADER) || memcmp(start, HEADER, strlen(HEADER)) != 0)
            continue;
        size_t before = got.size;
        for (const uint8_t *at = start + strlen(HEADER); at + 1 < end && *at != '\r'; at += 2)
            bytes[got.size++] = (uint8_t)(digit_value(at[0]) << 4 | digit_value(at[1]));
        got.overrun = got.size - before >= FULL_BUFFER;
    }
    swo_buffer_consume(in, used);
    return got;
}

static struct swo_received receive(struct swo_receiver *receiver,
                                   uint8_t bytes[SWO_RECEIVER_CAPACITY], double deadline)
{
    struct swo_tcl *tcl = &((struct swo_tcl_trace *)receiver)->tcl;
    for (;;) {
        struct swo_received got = take_messages(&tcl->in, bytes);
        if (got.size)
            return got;
        if (tcl->in.size > MESSAGE_LIMIT)
            return (struct swo_received){.ended = true, .error = EMSGSIZE};
        size_t size = 0;
        if (!swo_descriptor_read(tcl->fd, bytes, SWO_RECEIVER_CAPACITY, deadline, &size))
            return (struct swo_received){.ended = true, .error = errno};
        if (!size)
            return got;
        swo_buffer_append(&tcl->in, bytes, size);
    }
}

enum swo_status swo_tcl_trace_open(const struct swo_endpoint *endpoint, bool stops_echo,
                                   struct swo_tcl_trace *trace, struct swo_error *err)
{
    *trace = (struct swo_tcl_trace){.receiver = {.read = receive, .has_backlog = true},
                                    .tcl = {.fd = -1, .stops_echo = stops_echo}};
    SWO_TRY(swo_socket_connect(endpoint->host, endpoint->port, &trace->tcl.fd, err));
    return swo_tcl_run(&trace->tcl, err, "if {[catch {tcl trace on}]} {tcl_trace on}");
}

void swo_tcl_trace_close(struct swo_tcl_trace *trace)
{
    if (trace->receiver.read)
        swo_tcl_close(&trace->tcl);
    *trace = (struct swo_tcl_trace){0};
}
