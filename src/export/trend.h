/* CPU load and IPC over equal parts of the window. */
#ifndef SWO_EXPORT_TREND_H
#define SWO_EXPORT_TREND_H

#include "export/export.h"

#define SWO_TREND_LIMIT 250
#define SWO_TREND_MOST_IPC 2 /* no Cortex-M issues more instructions in a cycle */

struct swo_trend {
    bool sampled; /* the load is from PC samples, for want of the sleep counter */
    bool has_ipc;
    bool patchy;  /* something was lost, or a part has no figure */
    size_t count; /* 0 if neither was measured */
    struct swo_trend_part {
        struct swo_window window;
        struct swo_figure load, ipc;
    } parts[SWO_TREND_LIMIT];
};

enum swo_status swo_trend_measure(const struct swo_export *export, struct swo_trend *trend,
                                  struct swo_error *err);

#endif
