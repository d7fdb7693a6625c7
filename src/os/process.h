/* This program, its user and their desktop. */
#ifndef SWO_OS_PROCESS_H
#define SWO_OS_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

long swo_process_id(void);
long swo_user_id(void);

/* Bytes that nobody can guess. On failure, errno tells why. */
bool swo_random_bytes(void *bytes, size_t size);

/* False if there is no desktop to show it on. Our Ctrl-C does not close the browser. */
bool swo_open_in_browser(const char *url);

#endif
