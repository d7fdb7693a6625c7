/* Progress messages and warnings from a capture. Only a front end prints it. */
#ifndef SWO_TARGET_MESSAGE_H
#define SWO_TARGET_MESSAGE_H

#include "base/error.h"

enum swo_message_level {
    SWO_MESSAGE_INFO,
    SWO_MESSAGE_WARNING,
};

/* `code` is stable, for scripts. `text` may hold anything: escape it for where it goes. */
typedef void swo_message_fn(void *context, enum swo_message_level level, const char *code,
                            const char *text);

/* Zero-initialised, it says nothing. */
struct swo_messenger {
    swo_message_fn *message;
    void *context;
};

void swo_say(const struct swo_messenger *to, enum swo_message_level level, const char *code,
             const char *format, ...) SWO_PRINTF(4);

#endif
