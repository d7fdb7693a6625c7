/* Where an export or a report goes. A file appears whole or not at all. */
#ifndef SWO_EXPORT_DESTINATION_H
#define SWO_EXPORT_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

#include "os/draft.h"

struct swo_destination {
    FILE *out;
    const char *path;
    struct swo_draft draft; /* zeroed for the standard output, a pipe or a device */
};

/* "-" is the standard output. `path` must outlive it. Close it even after a failure. */
enum swo_status swo_destination_open(struct swo_destination *destination, const char *path,
                                     bool force, struct swo_error *err);
/* Checks that every write succeeded, and gives the file its name. */
enum swo_status swo_destination_publish(struct swo_destination *destination, struct swo_error *err);
/* Removes whatever was not published. */
void swo_destination_close(struct swo_destination *destination);

#endif
