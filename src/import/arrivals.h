/* A file that says when each byte came can time a stream that has no timestamps of its own. */
#ifndef SWO_IMPORT_ARRIVALS_H
#define SWO_IMPORT_ARRIVALS_H

#include "import/census.h"

/* Times are the file's own, in seconds. */
struct swo_arrivals {
    bool wanted; /* if not, nothing is sent */
    bool framed;
    double clock_hz;
    bool started;
    double origin;         /* when the capture began; NAN is at its first byte */
    double marked, latest; /* the last mark and the last byte, after `origin` */
};

/* For a stream whose start gave this census. `clock_hz` may be 0. */
struct swo_arrivals swo_arrivals_for(const struct swo_census *census, double clock_hz,
                                     double origin);

/* Each sends the marks that are due to `sink`. Call the first ahead of every byte. */
enum swo_status swo_arrivals_byte(struct swo_arrivals *arrivals, double seconds,
                                  const struct swo_sink *sink, struct swo_error *err);
/* `seconds` is when the capture ends, or NAN for at its last byte. */
enum swo_status swo_arrivals_end(struct swo_arrivals *arrivals, double seconds,
                                 const struct swo_sink *sink, struct swo_error *err);

#endif
