/* Talks to a GDB that may have no Python, in GDB's own command language.
 *
 * GDB can run a program, pipe text to it and read its exit status, and it can run a script. So
 * each message from GDB is a short-lived relay, which passes the text to an agent that lives as
 * long as that GDB does. The agent writes the next script, and the relay exits with its number.
 * gdb/perfcount.gdb.in is the other half. */
#ifndef SWO_MEASURE_GDB_AGENT_H
#define SWO_MEASURE_GDB_AGENT_H

#include "base/buffer.h"

struct swo_gdb;

/* Runs in the agent until swo_gdb_next_command returns NULL. */
typedef void swo_gdb_serve_fn(struct swo_gdb *gdb);

/* The relay: passes stdin to the agent of the parent process, starting one for a `command` if need
 * be. `*exit_status` is what GDB must see. */
enum swo_status swo_gdb_relay(const char *folder, bool command, swo_gdb_serve_fn *serve,
                              int *exit_status, struct swo_error *err);

/* Waits for a command, and returns its text for the caller to free. NULL once GDB has exited. */
char *swo_gdb_next_command(struct swo_gdb *gdb);
/* Ends the command: GDB prints `text`, and raises an error if it `failed`. */
void swo_gdb_finish(struct swo_gdb *gdb, const char *text, bool failed);

/* Queued lines can always reach registers that the server's memory map leaves out. After this, so
 * can breakpoint conditions. */
void swo_gdb_allow_unmapped_access(struct swo_gdb *gdb);

/* Adds a line to those that GDB runs at the next swo_gdb_ask. Expressions are in C. */
void swo_gdb_queue(struct swo_gdb *gdb, const char *format, ...) SWO_PRINTF(2);
/* Runs the queued lines. `*answer`, if wanted, is what they printed, valid until the next call. If
 * one fails, GDB tells the user and abandons the command: only swo_gdb_finish is then of use. */
enum swo_status swo_gdb_ask(struct swo_gdb *gdb, const char **answer, struct swo_error *err);

#endif
