/* The terminal, and its whole screen for a display that redraws itself. */
#ifndef SWO_OS_TERMINAL_H
#define SWO_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>
#include <termios.h>

bool swo_is_terminal(FILE *stream);

/* Zero-initialise. */
struct swo_screen {
    bool open, has_keys;
    struct termios saved;
};

/* Whether stdout is a terminal that can move its cursor. */
bool swo_screen_possible(void);
void swo_screen_open(struct swo_screen *screen);
/* Leaves the terminal as it was found. Harmless when closed. */
void swo_screen_close(struct swo_screen *screen);

void swo_screen_size(unsigned *columns, unsigned *rows);
/* Replaces what is shown by these lines. */
void swo_screen_draw(const char *text);
/* A key that was pressed, or 0. Never waits. */
int swo_screen_key(const struct swo_screen *screen);

#endif
