/* What was running when something happened. query/walk.h gives it for any packet. */
#ifndef SWO_ANALYSIS_CONTEXT_H
#define SWO_ANALYSIS_CONTEXT_H

#include "decoders/trace_event.h"

/* In place of an exception's number. */
enum {
    SWO_THREAD_MODE = 0,
    SWO_UNKNOWN_CONTEXT = -1,
    SWO_BETWEEN_HANDLERS = -2, /* one has exited, and the core has not yet said what comes next */
};

struct swo_context {
    unsigned core;
    unsigned task; /* SWO_NO_TASK if none is known */
    int exception; /* the innermost active one, SWO_THREAD_MODE or SWO_UNKNOWN_CONTEXT */
};

/* What an exception packet says is running from then on. Some cores say "enter 0" for a return to
 * thread mode. */
static inline int swo_running_after(const struct swo_packet *packet)
{
    int number = (int)swo_exception_number(packet);
    return number && swo_exception_action(packet) == SWO_EXIT ? SWO_BETWEEN_HANDLERS : number;
}

#endif
