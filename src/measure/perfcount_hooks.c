/* Adds our commands to GDB's hooks, and keeps the user's own. */
#include <string.h>

#include "base/alloc.h"
#include "measure/gdb_link.h"
#include "measure/perfcount.h"
#include "measure/perfcount_session.h"

/* `listing` is what `show user` printed. Returns false if the hook sends the event already. */
static bool extend_hook(struct swo_gdb *gdb, const char *listing, const char *hook,
                        const char *event)
{
    char *heading = swo_format("User command \"%s\":\n", hook);
    const char *body = strstr(listing, heading);
    body = body ? body + strlen(heading) : "";
    free(heading);
    const char *end = strstr(body, "\nUser command \"");
    size_t size = end ? (size_t)(end - body) : strlen(body);
    if (memmem(body, size, event, strlen(event)))
        return false;
    swo_gdb_queue(gdb, "define %s\nperfcount-run \"%s\"\n%.*s\nend", hook, event, (int)size, body);
    return true;
}

enum swo_status swo_perfcount_hook(struct swo_perfcount *session, const char *const *hooks,
                                   const char *event, bool *added, struct swo_error *err)
{
    const char *listing = NULL;
    swo_gdb_queue(session->gdb, "show user");
    SWO_TRY(swo_gdb_ask(session->gdb, &listing, err));
    for (; *hooks; hooks++)
        if (extend_hook(session->gdb, listing, *hooks, event) && added)
            *added = true;
    return SWO_OK;
}
