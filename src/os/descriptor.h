/* Files, FIFOs, serial ports and sockets that are read as their bytes arrive. */
#ifndef SWO_OS_DESCRIPTOR_H
#define SWO_OS_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum swo_descriptor_kind {
    SWO_DESCRIPTOR_FILE,
    SWO_DESCRIPTOR_TERMINAL,
    SWO_DESCRIPTOR_OTHER, /* a FIFO, a pipe or a socket */
};

/* NULL is standard input. Never waits for a FIFO's writer. On failure, errno tells why. */
bool swo_descriptor_open(const char *path, int *fd, enum swo_descriptor_kind *kind);
void swo_descriptor_close(int fd);

/* Waits for bytes until the monotonic `deadline`; `*size` is 0 if none came. False at the end, with
 * errno set, to 0 for an orderly one. */
bool swo_descriptor_read(int fd, void *bytes, size_t capacity, double deadline, size_t *size);

/* Makes a serial port pass bytes unchanged at `hz`; 0 keeps its rate. Returns the rate that it then
 * has, or 0 if it refuses. */
double swo_serial_make_raw(int fd, double hz);
/* How often its UART or driver has dropped bytes; 0 if the driver does not count. */
unsigned swo_serial_overruns(int fd);

#endif
