/* Asks an attached core why it has crashed, without resetting it. */
#ifndef SWO_TARGET_CRASH_H
#define SWO_TARGET_CRASH_H

#include "base/json.h"
#include "target/session.h"

/* A row of the faults view, which the caller releases; or NULL if the core has not crashed. */
enum swo_status swo_crash_read(struct swo_session *session, json_t **fault, struct swo_error *err);

/* Attaches, and gives what the faults view would. The caller releases `*result`. */
enum swo_status swo_crash_examine(const struct swo_settings *settings, json_t **result,
                                  struct swo_error *err);

#endif
