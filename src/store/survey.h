/* A window of a recording as a grid, from the timeline's index and a few chunks. */
#ifndef SWO_STORE_SURVEY_H
#define SWO_STORE_SURVEY_H

#include "analysis/lanes.h"
#include "store/recording.h"

struct swo_grid_request {
    struct swo_window window; /* not empty */
    size_t columns;           /* at most; at least 2 */
    /* Optional. If the window is small enough to be decoded whole, it gets each event. */
    swo_lane_event_fn *listen;
    void *context;

    /* The result. The caller destroys the grid. */
    struct swo_grid *grid;
    bool listened;
};

/* Its cost does not grow with the window: it gives fewer columns rather than decode more. */
enum swo_status swo_recording_fill_grid(struct swo_recording *recording,
                                        struct swo_grid_request *survey, struct swo_error *err);

#endif
