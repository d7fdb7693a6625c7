/* Any GDB server. Only its memory packets are relied on: they work while the core runs. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "link/backends.h"
#include "link/core.h"
#include "link/remote.h"

struct gdb {
    struct swo_remote remote;
    bool is_openocd;
};

static enum swo_status was_reset(struct swo_link *link, bool *reset, struct swo_error *err)
{
    struct gdb *gdb = (struct gdb *)link;
    bool cleared = false, halted = false;
    SWO_TRY(swo_core_was_reset(link, reset, err));
    if (gdb->is_openocd) {
        SWO_TRY(swo_core_token_cleared(link, &cleared, err));
        SWO_TRY(swo_core_wait_halt(link, 0, &halted, err));
    }
    *reset = *reset || (cleared && !halted);
    link->token_planted = link->token_planted && !halted;
    return SWO_OK;
}

static enum swo_status reset(struct swo_link *link, struct swo_error *err)
{
    struct gdb *gdb = (struct gdb *)link;
    return gdb->is_openocd ? swo_remote_monitor(&gdb->remote, "reset halt", err)
                           : swo_core_reset(link, err);
}

static void close_link(struct swo_link *link)
{
    swo_remote_close((struct swo_remote *)link);
    free(link);
}

static const struct swo_link_ops operations = {
    .read = swo_remote_read,
    .write = swo_remote_write,
    .was_reset = was_reset,
    .reset = reset,
    .close = close_link,
};

static enum swo_status attach(struct gdb *gdb, const struct swo_endpoint *endpoint,
                              struct swo_error *err)
{
    struct swo_link *link = &gdb->remote.link;
    SWO_TRY(swo_remote_connect(&gdb->remote, endpoint, err));
    gdb->is_openocd = swo_remote_monitor(&gdb->remote, "version", NULL) == SWO_OK &&
                      strstr(swo_buffer_text(&gdb->remote.console), "Open On-Chip Debugger");
    snprintf(link->description, sizeof link->description, "the GDB server at %.100s:%u",
             endpoint->host, endpoint->port);
    /* Most servers halt the core when a debugger connects. */
    bool halted = false;
    SWO_TRY(swo_core_wait_halt(link, 0, &halted, err));
    if (halted && gdb->is_openocd)
        return swo_remote_monitor(&gdb->remote, "resume", err);
    return halted ? swo_core_resume(link, err) : SWO_OK;
}

enum swo_status swo_gdb_open(const struct swo_settings *settings, struct swo_link **link,
                             struct swo_error *err)
{
    struct swo_endpoint endpoint;
    SWO_TRY(swo_endpoint_parse("gdb", settings->connection.gdb, &endpoint, err));
    struct gdb *gdb = swo_alloc(1, sizeof *gdb);
    gdb->remote.link = (struct swo_link){.ops = &operations, .shared = true};
    enum swo_status status = attach(gdb, &endpoint, err);
    if (status == SWO_OK)
        *link = &gdb->remote.link;
    else
        close_link(&gdb->remote.link);
    return status;
}
