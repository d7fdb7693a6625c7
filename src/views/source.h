/* Reads the source files that an ELF names. An ELF may come from anyone, so only what looks like
 * source, and lies inside one folder once links are resolved, is ever opened. */
#ifndef SWO_VIEWS_SOURCE_H
#define SWO_VIEWS_SOURCE_H

#include "base/buffer.h"

enum swo_source_state {
    SWO_FILE_READ,
    SWO_FILE_MISSING,
    SWO_FILE_OUTSIDE, /* it exists, outside the folder */
    SWO_FILE_REFUSED, /* it is not named like source */
};

/* With a NULL `folder`, that is the current one. A tree that has moved is found by trying ever
 * shorter ends of `path` below the folder. With no `folder`, the demos' own source is found too. */
enum swo_source_state swo_source_read(const char *path, const char *folder,
                                      struct swo_buffer *text);

#endif
