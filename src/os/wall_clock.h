/* The time that passes around a target, whether or not its core runs. For a real chip that is the
 * host's time. A virtual board runs as fast as the host allows, so it keeps the time itself.
 *
 * Whatever depends on the target's progress uses this clock: a capture's duration and marks,
 * polling periods, clock measurement, and time-outs on the core. Time-outs on a program or a
 * socket use swo_monotonic_seconds.
 *
 * A NULL clock is the host's. One thread uses a clock at a time. */
#ifndef SWO_OS_WALL_CLOCK_H
#define SWO_OS_WALL_CLOCK_H

struct swo_wall_clock;

/* The clock of the virtual board whose probe is at `socket`; NULL if there is none. */
struct swo_wall_clock *swo_wall_clock_of_board(const char *socket);
/* The same for the first socket in SWOSCOPE_PROBE_SOCKET. */
struct swo_wall_clock *swo_wall_clock_of_environment(void);
void swo_wall_clock_close(struct swo_wall_clock *clock);

/* Positive, and never goes back. */
double swo_wall_seconds(struct swo_wall_clock *clock);
/* The host seconds to wait before looking again whether `deadline` has come; 0 if it has. */
double swo_wall_pause(struct swo_wall_clock *clock, double deadline);
void swo_wall_sleep(struct swo_wall_clock *clock, double seconds);

#endif
