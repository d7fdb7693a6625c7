#ifndef BOARD_PROBE_LISTEN_H
#define BOARD_PROBE_LISTEN_H

#include "../board.h"

/* Returns a non-blocking Unix socket of `type` that only this user can reach, or -1. It replaces
 * a socket that a dead board left at `path`, and nothing else. */
int listen_at(const char *path, int type, struct board_error *error);

#endif
