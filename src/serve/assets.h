/* The page, built into the program by web/scripts/build.js. */
#ifndef SWO_SERVE_ASSETS_H
#define SWO_SERVE_ASSETS_H

#include <stddef.h>

struct swo_asset {
    const char *path; /* "/app.js" */
    const char *type;
    const unsigned char *data; /* followed by a NUL */
    size_t size;
};

/* Ends with one that has no path. */
extern const struct swo_asset swo_assets[];

#endif
