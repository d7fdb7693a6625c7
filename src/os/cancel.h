/* Lets long work on a thread be given up. Whoever starts the work says how to tell; replays, SQL
 * and waits on sockets ask as they go. */
#ifndef SWO_OS_CANCEL_H
#define SWO_OS_CANCEL_H

#include <stdbool.h>

#include "base/error.h"

/* For the calling thread, until swo_cancel_never. `wanted` should take a microsecond or so. */
void swo_cancel_when(bool (*wanted)(void *context), void *context);
void swo_cancel_never(void);

bool swo_is_cancelled(void);
/* Fails with "cancelled" if it is. */
enum swo_status swo_check_cancelled(struct swo_error *err);

#endif
