/* Whether the ELF is the firmware that the target holds. Reading all of a large flash would take
 * many seconds, so it reads a part: first the code that refers to the watched variables, then
 * blocks spread over the rest, since a change in size moves all that follows. */
#ifndef SWO_TARGET_ELF_CHECK_H
#define SWO_TARGET_ELF_CHECK_H

#include "target/session.h"

enum swo_elf_verdict {
    SWO_ELF_UNCHECKED, /* there is none, or the target's memory cannot be read */
    SWO_ELF_MATCHES,
    SWO_ELF_DIFFERS,
};

struct swo_elf_check {
    enum swo_elf_verdict verdict;
    bool unread;       /* some of the target's memory could not be read */
    char finding[200]; /* a clause; "" with no ELF */
};

/* Never halts the core. Differences that move no address do not count: a checksum or a date that
 * was patched in, or a debugger's breakpoint. If they differ, it fails with "stale_elf" where the
 * caller would program the ELF's addresses into the target, and else warns. */
enum swo_status swo_session_check_elf(struct swo_session *session, bool uses_addresses,
                                      struct swo_elf_check *check, struct swo_error *err);

#endif
