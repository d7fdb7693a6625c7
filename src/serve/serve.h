/* The web interface: an HTTP server on loopback, the page, and the capture that the page drives. */
#ifndef SWO_SERVE_SERVE_H
#define SWO_SERVE_SERVE_H

#include <signal.h>

#include "settings/settings.h"

struct swo_serve_options {
    unsigned port;         /* 0 picks a free one */
    const char *recording; /* opened at the start; may be NULL */
    /* What the capture panel starts with. */
    const struct swo_settings *settings;
    const char *config; /* where the page saves settings; NULL for the default */
    bool record;        /* start a capture at once */
    double duration;    /* of that capture; 0 has no limit */
    bool scratch;       /* captures that the user did not name are removed at the end */
    /* Called once, when the page can be opened. */
    void (*ready)(void *context, const char *url);
    void *context;
    const volatile sig_atomic_t *stop;
};

/* Serves until `*stop` is set. A capture in progress is then ended cleanly. */
enum swo_status swo_serve(const struct swo_serve_options *options, struct swo_error *err);

#endif
