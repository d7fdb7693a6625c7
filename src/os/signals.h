/* Requests to stop: Ctrl-C, kill, and a terminal that closes. */
#ifndef SWO_OS_SIGNALS_H
#define SWO_OS_SIGNALS_H

enum swo_stop_option {
    SWO_STOP_BREAKS_READS = 1 << 0, /* a read that is waiting fails with EINTR */
    SWO_STOP_ONCE = 1 << 1,         /* a second request ends the program at once */
};

/* `handler` runs as a signal handler. Under nohup, a closing terminal is still ignored. */
void swo_on_stop_request(void (*handler)(int number), unsigned options);

/* A write to a closed pipe then fails, and does not end the program. */
void swo_survive_closed_pipes(void);
/* A write past the limit on file sizes then fails as on a full disk. */
void swo_survive_size_limit(void);

#endif
