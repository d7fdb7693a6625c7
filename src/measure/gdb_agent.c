#include "measure/gdb_agent.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/alloc.h"

/* Exit statuses that mean nothing else to a shell. Each GDB holds one, by a lock on a file. */
#define FIRST_SLOT 16
#define LAST_SLOT 125
#define END_OF_ANSWER "<perfcount: done>"
#define GDB_CHECK_MS 200

/* The first byte of a message. */
enum {
    COMMAND = 'C',
    ANSWER = 'A',
};

struct swo_gdb {
    const char *folder; /* also the working directory, which keeps socket names short */
    pid_t pid;
    int listener;
    int relay; /* the one that waits for a script, or -1 */
    unsigned slot;
    struct swo_buffer message, queued;
    bool command_waits; /* in `message`: GDB gave up on the one before it */
    bool abandoned;
    bool unmapped_access; /* to be turned on for good as this command ends */
};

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

static struct sockaddr_un socket_of(pid_t gdb)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%ld.socket", (long)gdb);
    return address;
}

/* Renames it into place, since GDB is still reading the script before. */
static void write_script(const struct swo_gdb *gdb, const char *suffix, const char *text)
{
    char name[32], draft[32];
    snprintf(name, sizeof name, "%u.%s", gdb->slot, suffix);
    snprintf(draft, sizeof draft, "%u.new", gdb->slot);
    FILE *file = fopen(draft, "we");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written || rename(draft, name) != 0)
        unlink(name); /* so that GDB fails, and does not run a stale script */
}

static void release_relay(struct swo_gdb *gdb, const char *script)
{
    write_script(gdb, "gdb", script);
    uint8_t slot = (uint8_t)gdb->slot;
    send(gdb->relay, &slot, 1, MSG_NOSIGNAL);
    close(gdb->relay);
    gdb->relay = -1;
}

/* Returns the kind of message, or 0 once GDB has exited. */
static int receive(struct swo_gdb *gdb)
{
    while (kill(gdb->pid, 0) == 0) {
        struct pollfd ready = {.fd = gdb->listener, .events = POLLIN};
        if (poll(&ready, 1, GDB_CHECK_MS) <= 0)
            continue;
        if (gdb->relay >= 0)
            close(gdb->relay);
        gdb->relay = accept4(gdb->listener, NULL, NULL, SOCK_CLOEXEC);
        swo_buffer_clear(&gdb->message);
        read_to_end(gdb->relay, &gdb->message);
        if (gdb->message.size)
            return gdb->message.data[0];
    }
    return 0;
}

char *swo_gdb_next_command(struct swo_gdb *gdb)
{
    int kind = gdb->command_waits ? COMMAND : receive(gdb);
    for (; kind == ANSWER; kind = receive(gdb))
        release_relay(gdb, "set $_shell_exitcode = 1\n");
    gdb->command_waits = gdb->abandoned = false;
    swo_buffer_clear(&gdb->queued);
    return kind ? swo_strdup(swo_buffer_text(&gdb->message) + 1) : NULL;
}

void swo_gdb_finish(struct swo_gdb *gdb, const char *text, bool failed)
{
    if (gdb->command_waits || gdb->relay < 0)
        return;
    struct swo_buffer script = {0};
    if (gdb->unmapped_access)
        swo_buffer_printf(&script, "set mem inaccessible-by-default off\n");
    gdb->unmapped_access = false;
    swo_buffer_printf(&script, "echo ");
    for (const uint8_t *at = (const uint8_t *)text; *at; at++)
        swo_buffer_printf(&script, *at <= ' ' || strchr("\\\"$", *at) ? "\\%03o" : "%c", *at);
    swo_buffer_printf(&script, "\nset $_shell_exitcode = %d\n", failed);
    release_relay(gdb, swo_buffer_text(&script));
    swo_buffer_free(&script);
}

void swo_gdb_allow_unmapped_access(struct swo_gdb *gdb)
{
    gdb->unmapped_access = true;
}

void swo_gdb_queue(struct swo_gdb *gdb, const char *format, ...)
{
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&line, format, arguments) < 0)
        abort();
    va_end(arguments);
    swo_buffer_printf(&gdb->queued, "%s\n", line);
    free(line);
}

static char *exchange(struct swo_gdb *gdb)
{
    swo_gdb_queue(gdb, "echo " END_OF_ANSWER);
    write_script(gdb, "ask", swo_buffer_text(&gdb->queued));
    swo_buffer_clear(&gdb->queued);
    char *script =
        swo_format("pipe -d @@ -- with mem inaccessible-by-default off -- source %s/%u.ask"
                   " @@ cd '%s' && exec ./swoscope gdb-agent '%s' answer\n",
                   gdb->folder, gdb->slot, gdb->folder, gdb->folder);
    release_relay(gdb, script);
    free(script);
    int kind = receive(gdb);
    gdb->command_waits = kind == COMMAND;
    return kind == ANSWER ? strstr((char *)gdb->message.data, END_OF_ANSWER) : NULL;
}

enum swo_status swo_gdb_ask(struct swo_gdb *gdb, const char **answer, struct swo_error *err)
{
    if (!answer && !gdb->queued.size && !gdb->abandoned)
        return SWO_OK;
    char *end = gdb->abandoned ? NULL : exchange(gdb);
    if (!end) {
        gdb->abandoned = true;
        return swo_fail(err, SWO_SYSTEM, "target_access", "GDB gave up on the command");
    }
    *end = '\0';
    if (answer)
        *answer = swo_buffer_text(&gdb->message) + 1;
    return SWO_OK;
}

/* The lock stays open, and so held, for as long as the agent lives. */
static unsigned claim_slot(void)
{
    for (unsigned slot = FIRST_SLOT; slot <= LAST_SLOT; slot++) {
        char name[32];
        snprintf(name, sizeof name, "%u.lock", slot);
        int lock = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0)
            return slot;
        if (lock >= 0)
            close(lock);
    }
    return 0;
}

/* Leaves GDB's terminal and lets go of its files, such as the connection to the target. */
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

static enum swo_status start_agent(const char *folder, pid_t pid, swo_gdb_serve_fn *serve,
                                   struct swo_error *err)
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
    struct swo_gdb gdb = {
        .folder = folder, .pid = pid, .listener = listener, .relay = -1, .slot = claim_slot()};
    if (gdb.slot)
        serve(&gdb);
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

/* Returns the slot, or 0. */
static uint8_t pass_on(int agent, bool command)
{
    struct swo_buffer message = {0};
    swo_buffer_printf(&message, "%c", command ? COMMAND : ANSWER);
    read_to_end(STDIN_FILENO, &message);
    uint8_t slot = 0;
    if (send(agent, message.data, message.size, MSG_NOSIGNAL) != (ssize_t)message.size ||
        shutdown(agent, SHUT_WR) != 0 || read(agent, &slot, 1) != 1)
        slot = 0;
    swo_buffer_free(&message);
    close(agent);
    return slot;
}

enum swo_status swo_gdb_relay(const char *folder, bool command, swo_gdb_serve_fn *serve,
                              int *exit_status, struct swo_error *err)
{
    if (chdir(folder) != 0)
        return swo_fail_file(err, "enter", folder);
    pid_t gdb = getppid();
    int agent = connect_agent(gdb);
    if (agent < 0 && command) {
        SWO_TRY(start_agent(folder, gdb, serve, err));
        agent = connect_agent(gdb);
    }
    *exit_status = agent < 0 ? 0 : pass_on(agent, command);
    if (!*exit_status)
        return swo_fail_hint(err, SWO_SYSTEM, "gdb_agent", "give the command again",
                             "the process that serves perfcount has gone");
    return SWO_OK;
}
