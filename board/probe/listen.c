#include "listen.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define BACKLOG 16

static bool is_abandoned_socket(const struct sockaddr_un *address, int type)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;
    int fd = socket(AF_UNIX, type | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return false;
    bool refused = connect(fd, (const struct sockaddr *)address, sizeof *address) != 0 &&
                   errno == ECONNREFUSED;
    close(fd);
    return refused;
}

static int fail(const char *path, const char *why, struct board_error *error)
{
    error->status = BOARD_BAD_INPUT;
    snprintf(error->message, sizeof error->message,
             "cannot listen at '%.300s': %s; choose another path", path, why);
    return -1;
}

int listen_at(const char *path, int type, struct board_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path)
        return fail(path, "a socket's path has 1 to 107 bytes", error);
    strcpy(address.sun_path, path);
    if (is_abandoned_socket(&address, type))
        unlink(path);

    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return fail(path, strerror(errno), error);
    mode_t mask = umask(0077);
    bool bound = bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (!bound || listen(fd, BACKLOG) != 0) {
        fail(path, errno == EADDRINUSE ? "something is there already" : strerror(errno), error);
        close(fd);
        return -1;
    }
    return fd;
}
