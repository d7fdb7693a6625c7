/* Publishes the board's time in the file SOCKET.clock, for a program that keeps time by it. */
#ifndef BOARD_PROBE_SHARED_CLOCK_H
#define BOARD_PROBE_SHARED_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

struct board_error;
struct shared_clock;

/* NULL on failure. */
struct shared_clock *shared_clock_create(const char *socket, struct board_error *error);
/* Removes the file. Takes NULL. */
void shared_clock_destroy(struct shared_clock *clock);

void shared_clock_publish(struct shared_clock *clock, uint64_t elapsed_ns);

/* Whether the board should wait for a reader that the host is not running. */
bool shared_clock_reader_lags(struct shared_clock *clock);

#endif
