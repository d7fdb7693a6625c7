#include "os/signals.h"

#include <signal.h>

#include "base/alloc.h"

void swo_on_stop_request(void (*handler)(int number), unsigned options)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = handler}, before;
    if (!(options & SWO_STOP_BREAKS_READS))
        action.sa_flags |= SA_RESTART;
    if (options & SWO_STOP_ONCE)
        action.sa_flags |= SA_RESETHAND;
    for (size_t i = 0; i < SWO_COUNT(numbers); i++) {
        sigaction(numbers[i], NULL, &before);
        if (numbers[i] != SIGHUP || before.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

void swo_survive_closed_pipes(void)
{
    signal(SIGPIPE, SIG_IGN);
}

void swo_survive_size_limit(void)
{
    signal(SIGXFSZ, SIG_IGN);
}
