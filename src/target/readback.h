/* Whether the registers still hold what the plan wrote, and who has the comparators. */
#ifndef SWO_TARGET_READBACK_H
#define SWO_TARGET_READBACK_H

#include "target/session.h"

struct swo_readback {
    uint32_t values[SWO_WRITE_LIMIT]; /* by the plan's writes; set where `verify` is */
    uint32_t wrong[SWO_WRITE_LIMIT];  /* the bits that differ */
    int first_wrong;                  /* the write that best explains the damage, or -1 */
};

/* `ignored`, by the plan's writes, holds bits not to compare; it may be NULL. */
enum swo_status swo_readback_take(struct swo_session *session, const uint32_t *ignored,
                                  struct swo_readback *readback, struct swo_error *err);

/* "DWT_CTRL is now 0x400003FE: CYCCNTENA is off, so no PC samples". Free it. */
char *swo_readback_explain(const struct swo_session *session, const struct swo_readback *readback);
/* "DEMCR=0x01000000 ITM_TCR=0x0001000F". Free it. */
char *swo_readback_list(const struct swo_session *session, const struct swo_readback *readback);

/* Fails with "comparator_busy" if a debugger's watchpoint is on a comparator that the plan needs.
 */
enum swo_status swo_comparators_check(struct swo_session *session, struct swo_error *err);
/* Gives up each watch whose comparator a debugger has taken since, with a warning. */
enum swo_status swo_comparators_yield(struct swo_session *session, struct swo_error *err);

#endif
