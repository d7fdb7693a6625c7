/* Where programs and our own files are. Paths follow the running program, so that a build folder
 * or an installed tree works wherever it is moved. */
#ifndef SWO_OS_LOCATE_H
#define SWO_OS_LOCATE_H

#include "base/error.h"

/* Finds one of our own files by its name under the build folder: "swoscope-board",
 * "libswoscope-usb.so", "firmware/motor.elf". Looks beside the program, then in
 * ../lib/swoscope, ../libexec/swoscope, ../share/swoscope and the folder above. Free `*path`. */
enum swo_status swo_locate(const char *name, char **path, struct swo_error *err);

/* The running program. Free it. NULL if the system does not tell. */
char *swo_locate_self(void);

/* An executable on PATH, or NULL. Free it. */
char *swo_locate_on_path(const char *name);
/* `place` if that is an executable, else `name` in it or in its bin folder, or NULL. Free it. */
char *swo_locate_in(const char *place, const char *name);

#endif
