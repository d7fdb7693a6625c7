/* The script that gives GDB its `perfcount` command. */
#ifndef SWO_MEASURE_GDB_SCRIPT_H
#define SWO_MEASURE_GDB_SCRIPT_H

#include "base/error.h"

/* A script cannot ask GDB where it lies, so it is written with this program's place in it: to the
 * user's cache folder, or failing that a private one in /tmp. Free `*path`. */
enum swo_status swo_gdb_script_write(char **path, struct swo_error *err);

#endif
