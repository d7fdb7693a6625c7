/* A program that we start and that cannot outlive us, even under kill -9. A thread of its own
 * starts it, because the kernel ties the parent-death signal to a thread, and drains its output. */
#ifndef SWO_OS_CHILD_H
#define SWO_OS_CHILD_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* A NULL-terminated list of strings, which it owns. Zero-initialise. */
struct swo_words {
    char **items;
    size_t count, capacity;
};

void swo_words_add(struct swo_words *words, const char *format, ...) SWO_PRINTF(2);
void swo_words_free(struct swo_words *words);

struct swo_child;

/* The first argument is the program's path. `environment` holds NAME=VALUE overrides, or is NULL.
 * The child has its own process group, so that Ctrl-C reaches only us. */
enum swo_status swo_child_start(const struct swo_words *arguments,
                                const struct swo_words *environment, struct swo_child **started,
                                struct swo_error *err);
/* Ends it, by force if need be. Takes NULL. */
void swo_child_stop(struct swo_child *child);

/* Waits for a whole line that holds `text`. False if the child ends or the time runs out first. */
bool swo_child_await(struct swo_child *child, const char *text, double seconds);
/* Whether its latest output holds `text`. */
bool swo_child_said(struct swo_child *child, const char *text);
/* Its latest output. Free it. */
char *swo_child_log(struct swo_child *child);

/* The lines of `log` that report errors, or else its last line, joined by "; ". Free it. */
char *swo_log_errors(const char *log);

#endif
