#include "serve.h"

#include "control.h"
#include "listen.h"
#include "shared_clock.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_LINE 4352 /* a command and a path */

/* Slots of the poll set. A free one has a descriptor of -1. */
enum {
    USB_LISTENER,
    CONTROL_LISTENER,
    FIRST_USB_CLIENT,
    FIRST_CONTROL_CLIENT = FIRST_USB_CLIENT + 8,
    SLOT_COUNT = FIRST_CONTROL_CLIENT + 8,
    NO_OWNER = -1,
};

struct line_buffer {
    char text[MAX_LINE];
    size_t size;
};

struct server {
    struct probe *probe;
    struct control control;
    struct shared_clock *clock;
    struct pollfd slots[SLOT_COUNT];
    int owner; /* the slot of the USB client that has claimed the probe */
    bool locked_up;
    struct line_buffer lines[SLOT_COUNT - FIRST_CONTROL_CLIENT];
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal_number)
{
    (void)signal_number;
    interrupted = 1;
}

static void drop(struct server *server, int slot)
{
    if (server->slots[slot].fd >= 0)
        close(server->slots[slot].fd);
    server->slots[slot] = (struct pollfd){.fd = -1};
    if (slot >= FIRST_CONTROL_CLIENT)
        server->lines[slot - FIRST_CONTROL_CLIENT].size = 0;
    if (slot == server->owner) {
        server->owner = NO_OWNER;
        probe_end_session(server->probe);
    }
}

/* Takes a waiting client into a free slot from `first` up to `end`, or else turns it away. */
static void admit(struct server *server, int listener, int first, int end)
{
    int fd = accept4(server->slots[listener].fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    for (int slot = first; slot < end; slot++) {
        if (server->slots[slot].fd < 0) {
            server->slots[slot] = (struct pollfd){.fd = fd, .events = POLLIN};
            return;
        }
    }
    close(fd);
}

static enum usb_status answer(struct server *server, int slot, const struct usb_request *request,
                              uint8_t *data, size_t *size)
{
    switch (request->operation) {
    case USB_DESCRIBE:
        *size = sizeof server->probe->usb;
        memcpy(data, &server->probe->usb, *size);
        return USB_OK;
    case USB_OPEN:
        return server->control.denied ? USB_DENIED : USB_OK;
    case USB_CLAIM:
        if (server->owner == NO_OWNER)
            server->owner = slot;
        return server->owner == slot ? USB_OK : USB_BUSY;
    default:
        if (server->owner != slot)
            return USB_BUSY;
        *size =
            probe_bulk_in(server->probe, request->endpoint, data,
                          request->length < USB_MAX_TRANSFER ? request->length : USB_MAX_TRANSFER);
        return *size ? USB_OK : USB_NOTHING_TO_READ;
    }
}

/* Serves what has arrived, up to the first request that has a reply. */
static void serve_usb(struct server *server, int slot)
{
    struct {
        struct usb_request request;
        uint8_t data[USB_MAX_TRANSFER];
    } in;
    int fd = server->slots[slot].fd;
    for (bool first = true;; first = false) {
        ssize_t received = recv(fd, &in, sizeof in, 0);
        if (received < (ssize_t)sizeof in.request) {
            if (first || received >= 0)
                drop(server, slot);
            return;
        }
        if (in.request.operation != USB_BULK_OUT)
            break;
        if (server->owner == slot)
            probe_bulk_out(server->probe, in.data, received - sizeof in.request);
    }

    struct {
        struct usb_reply reply;
        uint8_t data[USB_MAX_TRANSFER];
    } out;
    size_t size = 0;
    out.reply.status = answer(server, slot, &in.request, out.data, &size);
    shared_clock_publish(server->clock, server->probe->pacer.elapsed_ns);
    if (send(fd, &out, sizeof out.reply + size, MSG_NOSIGNAL) < 0)
        drop(server, slot);
}

static void run_line(struct server *server, int fd, char *line)
{
    char reply[CONTROL_REPLY_SIZE + 1];
    control_run(&server->control, line, reply);
    for (int slot = FIRST_USB_CLIENT; slot < FIRST_CONTROL_CLIENT; slot++) {
        if (server->control.unplugged)
            drop(server, slot);
    }
    size_t length = strlen(reply);
    reply[length++] = '\n';
    send(fd, reply, length, MSG_NOSIGNAL);
}

static void serve_control(struct server *server, int slot)
{
    struct line_buffer *line = &server->lines[slot - FIRST_CONTROL_CLIENT];
    int fd = server->slots[slot].fd;
    size_t room = sizeof line->text - line->size;
    ssize_t received = room ? recv(fd, line->text + line->size, room, 0) : 0;
    if (received <= 0) {
        drop(server, slot);
        return;
    }
    line->size += received;
    for (char *end; (end = memchr(line->text, '\n', line->size));) {
        *end++ = '\0';
        run_line(server, fd, line->text);
        line->size -= end - line->text;
        memmove(line->text, end, line->size);
    }
}

static void serve_ready(struct server *server)
{
    for (int slot = FIRST_USB_CLIENT; slot < SLOT_COUNT; slot++) {
        if (server->slots[slot].revents)
            (slot < FIRST_CONTROL_CLIENT ? serve_usb : serve_control)(server, slot);
    }
    if (server->slots[USB_LISTENER].revents)
        admit(server, USB_LISTENER, FIRST_USB_CLIENT,
              server->control.unplugged ? FIRST_USB_CLIENT : FIRST_CONTROL_CLIENT);
    if (server->slots[CONTROL_LISTENER].revents)
        admit(server, CONTROL_LISTENER, FIRST_CONTROL_CLIENT, SLOT_COUNT);
}

/* The board carries on, since a debugger can halt or reset a core that has locked up. */
static void warn_of_lockup(struct server *server)
{
    const struct board *board = server->probe->board;
    bool locked_up = board_state(board) == BOARD_LOCKED_UP;
    if (locked_up && !server->locked_up)
        fprintf(stderr, "swoscope-board: the core locked up. The first fault was %s\n",
                board_first_fault(board));
    server->locked_up = locked_up;
}

static void serve(struct server *server)
{
    struct sigaction action = {.sa_handler = interrupt};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, &action, NULL);
    /* PR_SET_PDEATHSIG would fire when the thread that started us ends, not its process. */
    pid_t parent = getppid();
    puts("ready");
    fflush(stdout);

    int rest_ms = 0;
    while (!interrupted && !server->control.quit && getppid() == parent) {
        int ready = poll(server->slots, SLOT_COUNT, rest_ms);
        rest_ms = shared_clock_reader_lags(server->clock) ? 1 : probe_run_board(server->probe);
        shared_clock_publish(server->clock, server->probe->pacer.elapsed_ns);
        warn_of_lockup(server);
        if (ready > 0) {
            serve_ready(server);
            if (rest_ms > 1)
                rest_ms = 1; /* the request may have resumed the core or made room for trace */
        }
    }
}

static bool open_listener(struct server *server, int slot, const char *path, int type,
                          struct board_error *error)
{
    server->slots[slot] = (struct pollfd){.fd = listen_at(path, type, error), .events = POLLIN};
    return server->slots[slot].fd >= 0;
}

int board_serve(struct board *board, const struct board_serve_options *options)
{
    struct board_error error = {BOARD_OK, ""};
    struct server server = {.owner = NO_OWNER};
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        server.slots[slot].fd = -1;
    server.probe = probe_create(board, options, &error);
    server.control.probe = server.probe;

    if (server.probe &&
        open_listener(&server, USB_LISTENER, options->probe_socket, SOCK_SEQPACKET, &error) &&
        (server.clock = shared_clock_create(options->probe_socket, &error)) &&
        (!options->control ||
         open_listener(&server, CONTROL_LISTENER, options->control, SOCK_STREAM, &error)))
        serve(&server);
    else
        fprintf(stderr, "swoscope-board: %s\n", error.message);

    if (server.slots[USB_LISTENER].fd >= 0)
        unlink(options->probe_socket);
    if (options->control && server.slots[CONTROL_LISTENER].fd >= 0)
        unlink(options->control);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        drop(&server, slot);
    shared_clock_destroy(server.clock);
    free(server.probe);
    return error.status;
}
