#include "measure/gdb_agent.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "os/agent.h"
#include "os/path.h"

/* Exit statuses that mean nothing else to a shell. Each GDB holds one, by a lock on a file. */
#define FIRST_SLOT 16
#define LAST_SLOT 125
#define END_OF_ANSWER "<perfcount: done>"

/* The first byte of a message. */
enum {
    COMMAND = 'C',
    ANSWER = 'A',
};

struct swo_gdb {
    const char *folder; /* also the working directory */
    swo_gdb_serve_fn *serve;
    struct swo_agent *agent;
    unsigned slot;
    struct swo_buffer message, queued;
    bool command_waits; /* in `message`: GDB gave up on the one before it */
    bool abandoned;
    bool unmapped_access; /* to be turned on for good as this command ends */
};

/* Renames it into place, since GDB is still reading the script before. */
static void write_script(const struct swo_gdb *gdb, const char *suffix, const char *text)
{
    char name[32], draft[32];
    snprintf(name, sizeof name, "%u.%s", gdb->slot, suffix);
    snprintf(draft, sizeof draft, "%u.new", gdb->slot);
    FILE *file = fopen(draft, "we");
    bool written = file && fputs(text, file) >= 0;
    if (!file || fclose(file) != 0 || !written || rename(draft, name) != 0)
        swo_path_remove(name); /* so that GDB fails, and does not run a stale script */
}

static void release_relay(struct swo_gdb *gdb, const char *script)
{
    write_script(gdb, "gdb", script);
    swo_agent_reply(gdb->agent, (uint8_t)gdb->slot);
}

/* Returns the kind of message, or 0 once GDB has exited. */
static int receive(struct swo_gdb *gdb)
{
    return swo_agent_receive(gdb->agent, &gdb->message) ? gdb->message.data[0] : 0;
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
    if (gdb->command_waits || gdb->agent->caller < 0)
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

static void run_agent(struct swo_agent *agent, void *context)
{
    struct swo_gdb *gdb = context;
    gdb->agent = agent;
    gdb->slot = swo_agent_claim_number(FIRST_SLOT, LAST_SLOT);
    if (gdb->slot)
        gdb->serve(gdb);
}

enum swo_status swo_gdb_relay(const char *folder, bool command, swo_gdb_serve_fn *serve,
                              int *exit_status, struct swo_error *err)
{
    struct swo_gdb gdb = {.folder = folder, .serve = serve};
    uint8_t slot = 0;
    SWO_TRY(swo_agent_call(folder, command ? COMMAND : ANSWER, command ? run_agent : NULL, &gdb,
                           &slot, err));
    *exit_status = slot;
    if (!*exit_status)
        return swo_fail_hint(err, SWO_SYSTEM, "gdb_agent", "give the command again",
                             "the process that serves perfcount has gone");
    return SWO_OK;
}
