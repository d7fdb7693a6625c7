#include "os/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

long swo_process_id(void)
{
    return getpid();
}

long swo_user_id(void)
{
    return geteuid();
}

bool swo_random_bytes(void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0;
}

bool swo_open_in_browser(const char *url)
{
    if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY") && !getenv("BROWSER"))
        return false;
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
