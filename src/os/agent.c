#include "os/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PARENT_CHECK_MS 200

static void read_to_end(int fd, struct swo_buffer *into)
{
    char block[4096];
    for (ssize_t size; (size = read(fd, block, sizeof block)) != 0;) {
        if (size > 0)
            swo_buffer_append(into, block, (size_t)size);
        else if (errno != EINTR)
            return;
    }
}

static struct sockaddr_un socket_of(pid_t parent)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%ld.socket", (long)parent);
    return address;
}

bool swo_agent_receive(struct swo_agent *agent, struct swo_buffer *message)
{
    while (kill((pid_t)agent->parent, 0) == 0) {
        struct pollfd ready = {.fd = agent->listener, .events = POLLIN};
        if (poll(&ready, 1, PARENT_CHECK_MS) <= 0)
            continue;
        if (agent->caller >= 0)
            close(agent->caller);
        agent->caller = accept4(agent->listener, NULL, NULL, SOCK_CLOEXEC);
        swo_buffer_clear(message);
        read_to_end(agent->caller, message);
        if (message->size)
            return true;
    }
    return false;
}

void swo_agent_reply(struct swo_agent *agent, uint8_t reply)
{
    send(agent->caller, &reply, 1, MSG_NOSIGNAL);
    close(agent->caller);
    agent->caller = -1;
}

/* The lock stays open, and so held, for as long as the agent lives. */
unsigned swo_agent_claim_number(unsigned first, unsigned last)
{
    for (unsigned number = first; number <= last; number++) {
        char name[32];
        snprintf(name, sizeof name, "%u.lock", number);
        int lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            return number;
        if (lock >= 0)
            close(lock);
    }
    return 0;
}

/* Leaves the parent's terminal and lets go of its files. */
static void detach(int keep)
{
    setsid();
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < 1024; fd++) {
        if (fd <= STDERR_FILENO && null >= 0)
            dup2(null, fd);
        else if (fd != keep)
            close(fd);
    }
}

static enum swo_status start_agent(const char *folder, pid_t pid, swo_agent_fn *serve,
                                   void *context, struct swo_error *err)
{
    struct sockaddr_un address = socket_of(pid);
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return swo_fail_file(err, "make a socket in", folder);
    pid_t child = -1;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        listen(listener, 4) == 0)
        child = fork();
    if (child != 0) {
        enum swo_status status = child < 0 ? swo_fail_file(err, "listen in", folder) : SWO_OK;
        close(listener);
        return status;
    }
    detach(listener);
    serve(&(struct swo_agent){.parent = pid, .listener = listener, .caller = -1}, context);
    unlink(address.sun_path);
    _exit(0);
}

static int connect_agent(pid_t pid)
{
    struct sockaddr_un address = socket_of(pid);
    int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (agent >= 0 && connect(agent, (struct sockaddr *)&address, sizeof address) != 0) {
        close(agent);
        return -1;
    }
    return agent;
}

static uint8_t pass_on(int agent, char kind)
{
    struct swo_buffer message = {0};
    swo_buffer_printf(&message, "%c", kind);
    read_to_end(STDIN_FILENO, &message);
    uint8_t reply = 0;
    if (send(agent, message.data, message.size, MSG_NOSIGNAL) != (ssize_t)message.size ||
        shutdown(agent, SHUT_WR) != 0 || read(agent, &reply, 1) != 1)
        reply = 0;
    swo_buffer_free(&message);
    close(agent);
    return reply;
}

enum swo_status swo_agent_call(const char *folder, char kind, swo_agent_fn *serve, void *context,
                               uint8_t *reply, struct swo_error *err)
{
    if (chdir(folder) != 0)
        return swo_fail_file(err, "enter", folder);
    pid_t parent = getppid();
    int agent = connect_agent(parent);
    if (agent < 0 && serve) {
        SWO_TRY(start_agent(folder, parent, serve, context, err));
        agent = connect_agent(parent);
    }
    *reply = agent < 0 ? 0 : pass_on(agent, kind);
    return SWO_OK;
}
