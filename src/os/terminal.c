#include "os/terminal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The alternate screen, with no cursor and no wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

bool swo_is_terminal(FILE *stream)
{
    return isatty(fileno(stream));
}

bool swo_screen_possible(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

void swo_screen_open(struct swo_screen *screen)
{
    screen->open = true;
    screen->has_keys =
        tcgetpgrp(STDIN_FILENO) == getpgrp() && tcgetattr(STDIN_FILENO, &screen->saved) == 0;
    if (screen->has_keys) {
        struct termios keys = screen->saved;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
        /* Stopping or pausing us would stall the probe's server, and leave the terminal raw. */
        keys.c_iflag &= ~(tcflag_t)IXON;
        keys.c_cc[VSUSP] = keys.c_cc[VQUIT] = _POSIX_VDISABLE;
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    fputs(ENTER, stdout);
    fflush(stdout);
}

void swo_screen_close(struct swo_screen *screen)
{
    if (!screen->open)
        return;
    fputs(LEAVE, stdout);
    fflush(stdout);
    if (screen->has_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen->saved);
    *screen = (struct swo_screen){0};
}

void swo_screen_size(unsigned *columns, unsigned *rows)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *columns = size.ws_col ? size.ws_col : 80;
    *rows = size.ws_row ? size.ws_row : 24;
}

void swo_screen_draw(const char *text)
{
    fputs("\033[H", stdout);
    while (*text) {
        size_t length = strcspn(text, "\n");
        fwrite(text, 1, length, stdout);
        text += length + (text[length] == '\n');
        fputs(*text ? "\033[K\n" : "", stdout);
    }
    fputs("\033[J", stdout);
    fflush(stdout);
}

int swo_screen_key(const struct swo_screen *screen)
{
    unsigned char key = 0;
    return screen->has_keys && read(STDIN_FILENO, &key, 1) == 1 ? key : 0;
}
