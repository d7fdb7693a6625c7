/* Start and stop addresses, as GDB breakpoints. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "measure/perfcount_session.h"

static enum swo_status number_after(const char *text, const char *tag, uint32_t *number,
                                    struct swo_error *err)
{
    const char *at = strstr(text, tag);
    if (!at)
        return swo_fail(err, SWO_BAD_INPUT, "unknown_location", "GDB says: %.*s",
                        (int)strcspn(text, "\n"), text);
    *number = (uint32_t)strtoul(at + strlen(tag), NULL, 0);
    return SWO_OK;
}

static bool is_file_line(const char *location)
{
    const char *colon = strrchr(location, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
}

/* A symbol means its own address, not the end of its prologue as in `break`. `thread apply -c` is
 * the only way to catch an error, and quotes keep a C++ method from becoming a member pointer. */
enum swo_status swo_perfcount_locate(struct swo_perfcount *session, const char *location,
                                     uint32_t *address, struct swo_error *err)
{
    struct swo_gdb *gdb = session->gdb;
    const char *answer = NULL;
    const bool scoped = strstr(location, "::");
    const char *quote = scoped && !strpbrk(location, "'+") && location[0] != '*' ? "'" : "";
    if (is_file_line(location))
        swo_gdb_queue(gdb, "thread apply %u -q -c -- info line %s", session->thread, location);
    else
        swo_gdb_queue(gdb,
                      "thread apply %u -q -c -- with language %s -- "
                      "printf \"at address %%lu\", (unsigned long)(%s%s%s)",
                      session->thread, scoped ? "c++" : "c", quote, location + (location[0] == '*'),
                      quote);
    SWO_TRY(swo_gdb_ask(gdb, &answer, err));
    SWO_TRY(number_after(answer, "at address ", address, err));
    *address &= ~1u;
    return SWO_OK;
}

enum swo_status swo_triggers_place(struct swo_perfcount *session, struct swo_error *err)
{
    uint32_t address[SWO_EDGE_COUNT];
    for (int edge = 0; edge < SWO_EDGE_COUNT; edge++)
        SWO_TRY(swo_perfcount_locate(session, session->words[edge], &address[edge], err));
    if (address[SWO_EDGE_START] == address[SWO_EDGE_STOP])
        return swo_fail(err, SWO_BAD_INPUT, "usage", "START and STOP are both 0x%08x", address[0]);
    memcpy(session->triggers.address, address, sizeof address);
    session->triggers.placed = true;
    return SWO_OK;
}

/* 'y' or 'n' for whether each is enabled, or 0 if it is gone. */
static enum swo_status look_up(struct swo_perfcount *session, char state[SWO_EDGE_COUNT],
                               struct swo_error *err)
{
    const unsigned *numbers = session->triggers.breakpoint;
    memset(state, 0, SWO_EDGE_COUNT);
    if (!numbers[SWO_EDGE_START] && !numbers[SWO_EDGE_STOP])
        return SWO_OK;
    const char *table = NULL;
    swo_gdb_queue(session->gdb, "info breakpoints");
    SWO_TRY(swo_gdb_ask(session->gdb, &table, err));
    for (int edge = 0; edge < SWO_EDGE_COUNT; edge++) {
        char start[16];
        snprintf(start, sizeof start, "\n%u ", numbers[edge]);
        const char *row = strstr(table, start), *keep = row ? strstr(row, " keep ") : NULL;
        state[edge] = keep ? keep[strlen(" keep ")] : '\0';
    }
    return SWO_OK;
}

static enum swo_status insert(struct swo_perfcount *session, int edge, struct swo_error *err)
{
    struct swo_triggers *triggers = &session->triggers;
    const char *answer = NULL;
    swo_gdb_queue(session->gdb, "break *0x%x if (%s, 0)", triggers->address[edge],
                  triggers->action[edge]);
    swo_gdb_queue(session->gdb, "printf \"number=%%d\", $bpnum");
    SWO_TRY(swo_gdb_ask(session->gdb, &answer, err));
    return number_after(answer, "number=", &triggers->breakpoint[edge], err);
}

enum swo_status swo_triggers_arm(struct swo_perfcount *session, const char *start, const char *stop,
                                 struct swo_error *err)
{
    struct swo_triggers *triggers = &session->triggers;
    char state[SWO_EDGE_COUNT];
    SWO_TRY(look_up(session, state, err));
    for (int edge = 0; edge < SWO_EDGE_COUNT; edge++) {
        if (state[edge]) /* unlike plain `delete`, this does not run our hook */
            swo_gdb_queue(session->gdb, "delete breakpoints %u", triggers->breakpoint[edge]);
        triggers->breakpoint[edge] = 0;
        free(triggers->action[edge]);
        triggers->action[edge] = NULL;
    }
    if (!triggers->placed || !start)
        return SWO_OK;
    swo_gdb_allow_unmapped_access(session->gdb);
    triggers->action[SWO_EDGE_START] = swo_strdup(start);
    triggers->action[SWO_EDGE_STOP] = swo_strdup(stop);
    for (int edge = 0; edge < SWO_EDGE_COUNT; edge++)
        SWO_TRY(insert(session, edge, err));
    swo_gdb_queue(session->gdb, "set var (unsigned int)$pc == 0x%x && (%s, 0)",
                  triggers->address[SWO_EDGE_START], start);
    /* GDB skips the first if `delete` asked for confirmation: the reply overwrites the command. */
    static const char *const hooks[] = {"hookpost-delete", "hook-continue", "hook-next",
                                        "hook-step",       "hook-finish",   "hook-until",
                                        "hook-advance",    "hook-run",      NULL};
    return swo_perfcount_hook(session, hooks, "@mend", NULL, err);
}

enum swo_status swo_triggers_mend(struct swo_perfcount *session, struct swo_error *err)
{
    char state[SWO_EDGE_COUNT];
    SWO_TRY(look_up(session, state, err));
    for (int edge = 0; edge < SWO_EDGE_COUNT; edge++)
        if (session->triggers.action[edge] && !state[edge])
            SWO_TRY(insert(session, edge, err));
    if (session->triggers.action[SWO_EDGE_START] && !(state[0] && state[1]))
        swo_buffer_printf(&session->out,
                          "perfcount keeps its triggers; 'perfcount trigger off' removes them\n");
    return SWO_OK;
}

enum swo_status swo_triggers_show(struct swo_perfcount *session, struct swo_error *err)
{
    const struct swo_triggers *triggers = &session->triggers;
    if (!triggers->action[SWO_EDGE_START])
        return SWO_OK;
    swo_buffer_printf(&session->out, "triggers: start at 0x%08x, stop at 0x%08x\n",
                      triggers->address[SWO_EDGE_START], triggers->address[SWO_EDGE_STOP]);
    char state[SWO_EDGE_COUNT];
    SWO_TRY(look_up(session, state, err));
    if (state[SWO_EDGE_START] != 'y' || state[SWO_EDGE_STOP] != 'y')
        swo_buffer_printf(&session->out, "warning: a trigger's breakpoint is disabled or gone, so "
                                         "the counts may be wrong; set the triggers again\n");
    return SWO_OK;
}
