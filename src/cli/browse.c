#include "cli/browse.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <unistd.h>

#include "report/print.h"

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    (void)number;
    interrupted = 1;
}

static bool has_desktop(void)
{
    return getenv("DISPLAY") || getenv("WAYLAND_DISPLAY") || getenv("BROWSER");
}

/* In a session of its own, so that our Ctrl-C does not close the user's browser. */
static bool open_browser(const char *url)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    char *const words[] = {"xdg-open", (char *)url, NULL};
    pid_t child;
    bool started = posix_spawnp(&child, words[0], &files, &attributes, words, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return started;
}

static void announce(void *context, const char *url)
{
    const struct swo_args *args = context;
    if (args->output == SWO_OUTPUT_JSON)
        printf("{\"schema\": 1, \"url\": \"%s\"}\n", url);
    else
        puts(url);
    fflush(stdout);
    bool opened = !swo_args_switch(args, "no-open") && has_desktop() && open_browser(url);
    fprintf(stderr, "%s Ctrl-C stops.\n",
            opened ? "Opening it in your browser." : "Open that address in a browser.");
}

enum swo_status swo_browse(const struct swo_args *args, struct swo_serve_options options,
                           struct swo_error *err)
{
    uint64_t port = 0;
    SWO_TRY(swo_args_unsigned(args, "port", UINT16_MAX, &port, err));
    options.port = (unsigned)port;
    options.config = swo_args_text(args, "config");
    options.ready = announce;
    options.context = (void *)args;
    options.stop = &interrupted;

    /* A second Ctrl-C ends the program at once. */
    struct sigaction stop = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    sigaction(SIGHUP, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
    return swo_serve(&options, err);
}
