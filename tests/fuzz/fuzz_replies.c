/* What a GDB server, OpenOCD's Tcl port or GDB itself answers, chosen by the first byte. The linker
 * puts the functions below in place of the sockets. Any split of the replies must read the same. */
#include "fuzz.h"
#include "link/backends.h"
#include "link/core.h"
#include "link/openocd.h"
#include "measure/gdb_link.h"
#include "os/child.h"

static struct swo_fields replies;
static uint32_t seed; /* 0 leaves them whole */
static char *answer;

WRAP(swo_socket_connect);
WRAP(swo_socket_send);
WRAP(swo_socket_receive);
WRAP(swo_gdb_queue);
WRAP(swo_gdb_ask);

enum swo_status __wrap_swo_socket_connect(const char *host, unsigned port, int *fd,
                                          struct swo_error *err)
{
    (void)host, (void)port, (void)err;
    *fd = -1;
    return SWO_OK;
}

bool __wrap_swo_socket_send(int fd, const void *data, size_t size)
{
    (void)fd, (void)data;
    return size;
}

bool __wrap_swo_socket_receive(int fd, struct swo_buffer *in, double deadline)
{
    (void)fd, (void)deadline;
    size_t piece = seed ? next_piece(&seed, replies.left) : replies.left;
    swo_buffer_append(in, replies.at, piece);
    replies.at += piece;
    replies.left -= piece;
    return piece;
}

void __wrap_swo_gdb_queue(struct swo_gdb *gdb, const char *format, ...)
{
    (void)gdb, (void)format;
}

enum swo_status __wrap_swo_gdb_ask(struct swo_gdb *gdb, const char **text, struct swo_error *err)
{
    (void)gdb, (void)err;
    free(answer);
    answer = take_text(&replies, "\f");
    if (text)
        *text = answer;
    return SWO_OK;
}

static void use(struct swo_link *link, struct swo_buffer *log)
{
    static const uint32_t addresses[] = {0xe0001004, 0xe0001008};
    struct swo_error err = {0};
    struct {
        uint32_t block[3], each[2], item;
        bool reset;
        bool done[6];
    } seen;
    memset(&seen, 0, sizeof seen);
    seen.done[0] = succeeded(swo_link_read_block(link, 0x20000001, seen.block, 9, &err), &err);
    seen.done[1] = succeeded(swo_link_read_each(link, addresses, 2, seen.each, &err), &err);
    seen.done[2] = succeeded(swo_link_write32(link, 0x20000000, 1, &err), &err);
    seen.done[3] = succeeded(swo_link_read_item(link, 1, 0xe00e3000, 4, &seen.item, &err), &err);
    seen.done[4] = succeeded(swo_link_was_reset(link, &seen.reset, &err), &err);
    seen.done[5] = succeeded(swo_core_read_register(link, SWO_REGISTER_PC, &seen.item, &err), &err);
    swo_buffer_append(log, seen.done, sizeof seen.done);
    if (seen.done[0] && seen.done[1])
        swo_buffer_append(log, &seen, sizeof seen.block + sizeof seen.each);
}

static void converse(unsigned peer, struct swo_buffer *log)
{
    const struct swo_settings settings = {.connection.gdb = "1", .connection.openocd = "1"};
    struct swo_link *link = NULL;
    struct swo_error err = {0};
    if (peer == 2) {
        struct swo_gdb_link through_gdb;
        swo_gdb_link_init(&through_gdb, NULL);
        use(&through_gdb.link, log);
    } else if (succeeded((peer ? swo_openocd_share : swo_gdb_open)(&settings, &link, &err), &err)) {
        use(link, log);
        struct swo_receiver_request request = {.hz = 2e6, .port = -1, .unit = 0xe0040000};
        succeeded(swo_link_start_receiver(link, request, &(struct swo_receiver *){NULL}, &err),
                  &err);
        swo_link_close(link);
    }
}

/* As the text of a trace message, and of whatever follows it. Two digits make a byte. */
static void receive_trace(const uint8_t *data, size_t size)
{
    static const char accepted[] = "0 \x1a";
    static uint8_t bytes[SWO_RECEIVER_CAPACITY];
    struct swo_tcl_trace trace;
    replies = (struct swo_fields){(const uint8_t *)accepted, strlen(accepted), false};
    require(swo_tcl_trace_open(&(struct swo_endpoint){0}, false, &trace, NULL) == SWO_OK);
    swo_buffer_printf(&trace.tcl.in, "type target_trace data ");
    swo_buffer_append(&trace.tcl.in, data, size);
    size_t total = 0;
    for (size_t got = 1; got; total += got)
        got = trace.receiver.read(&trace.receiver, bytes, 0).size;
    require(total <= size / 2);
    swo_tcl_trace_close(&trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    receive_trace(data, size);
    struct swo_buffer logs[2] = {{0}};
    for (size_t split = 0; split < 2; split++) {
        replies = (struct swo_fields){data, size, false};
        seed = split * size;
        converse(take_byte(&replies) % 3, &logs[split]);
    }
    char *server_log = take_text(&(struct swo_fields){data, size, false}, "\f");
    free(swo_log_errors(server_log));
    free(server_log);
    require(same_bytes(&logs[0], &logs[1]));
    swo_buffer_free(&logs[0]);
    swo_buffer_free(&logs[1]);
    return 0;
}
