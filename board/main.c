/* swoscope-board: runs firmware on the virtual board, alone or behind a virtual probe. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "arguments.h"

#define SLICE_CYCLES 4000000 /* between looks at the signals */

static volatile sig_atomic_t interrupted;

static void on_signal(int number)
{
    interrupted = number;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return strcmp(a, b) == 0;
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* The truth is written last, so a missing folder must not wait until then to be noticed. */
static bool folder_exists(const char *path)
{
    char folder[PATH_MAX];
    struct stat status;
    snprintf(folder, sizeof folder, "%s", path);
    return stat(dirname(folder), &status) == 0 && S_ISDIR(status.st_mode);
}

static bool check_outputs(const struct arguments *arguments, struct board_error *error)
{
    const struct board_options *options = &arguments->board;
    const char *paths[] = {options->elf_path, options->swo_path, options->truth_path,
                           options->event_path};
    for (size_t i = 1; i < sizeof paths / sizeof *paths; i++) {
        struct stat status;
        if (!paths[i])
            continue;
        bool twice = false;
        for (size_t other = 0; other < i; other++)
            twice |= paths[other] && same_file(paths[i], paths[other]);
        for (size_t other = 0; other < options->more_elf_count; other++)
            twice |= same_file(paths[i], options->more_elf_paths[other]);
        if (twice)
            return board_fail(error, BOARD_BAD_INPUT,
                              "%s is named twice; give each output a file of its own", paths[i]);
        if (!folder_exists(paths[i]))
            return board_fail(error, BOARD_BAD_INPUT, "cannot write %s: no such folder", paths[i]);
        if (!arguments->force && stat(paths[i], &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_size > 0)
            return board_fail(error, BOARD_BAD_INPUT, "%s exists; add --force to replace it",
                              paths[i]);
    }
    return true;
}

static bool write_first(struct board *board, const struct arguments *arguments,
                        struct board_error *error)
{
    for (size_t i = 0; i < arguments->write_count; i++)
        if (!board_write(board, 0, arguments->writes[i].address, 4, arguments->writes[i].value))
            return board_fail(error, BOARD_BAD_INPUT, "--write: the board has nothing at 0x%08x",
                              arguments->writes[i].address);
    return true;
}

static bool has_stopped(const struct board *board)
{
    return board_state(board) == BOARD_HALTED || board_state(board) == BOARD_LOCKED_UP;
}

/* Runs for at most `cycles`, and no further than the next edge of the truth's window. */
static bool run_slice(struct board *board, const struct arguments *arguments, uint64_t cycles,
                      uint64_t *done, struct board_error *error)
{
    static const char *const suffixes[] = {"from", "to"};
    const uint64_t *edges = arguments->truth_at, before = *done;
    for (size_t i = 0; i < 2; i++)
        if (edges[i] > before && edges[i] - before < cycles)
            cycles = edges[i] - before;
    *done += board_run(board, cycles);
    for (size_t i = 0; i < 2; i++) {
        char path[PATH_MAX];
        if (edges[i] <= before || edges[i] > *done)
            continue;
        snprintf(path, sizeof path, "%s.%s", arguments->board.truth_path, suffixes[i]);
        if (!board_write_truth(board, path, error))
            return false;
    }
    return true;
}

static bool run_alone(struct board *board, const struct arguments *arguments,
                      struct board_error *error)
{
    const uint64_t limit = arguments->cycles;
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    bool warned = false;
    for (uint64_t done = 0; (!limit || done < limit) && !interrupted && !has_stopped(board);) {
        if (!limit && board_state(board) == BOARD_SLEEPING && !board_can_wake(board)) {
            fputs("swoscope-board: stopping, since the core sleeps with nothing to wake it\n",
                  stderr);
            break;
        }
        uint64_t slice = limit && limit - done < SLICE_CYCLES ? limit - done : SLICE_CYCLES;
        if (!run_slice(board, arguments, slice, &done, error))
            return false;
        if (!warned && board_first_fault(board) && board_state(board) != BOARD_LOCKED_UP) {
            fprintf(stderr, "swoscope-board: the firmware faulted: %s\n", board_first_fault(board));
            warned = true;
        }
    }
    board_finish_sending(board);
    return true;
}

static int report(const struct board_error *error)
{
    fprintf(stderr, "swoscope-board: %s\n", error->message);
    return error->status;
}

static int run(struct board *board, const struct arguments *arguments)
{
    struct board_error error;
    int status = BOARD_OK;
    if (!write_first(board, arguments, &error))
        return report(&error);
    if (arguments->serve.probe_socket)
        status = board_serve(board, &arguments->serve);
    else if (!run_alone(board, arguments, &error))
        return report(&error);
    if (!board_write_truth(board, NULL, &error))
        return report(&error);
    if (!arguments->serve.probe_socket && board_state(board) == BOARD_LOCKED_UP) {
        board_fail(&error, BOARD_BAD_INPUT,
                   "the %s locked up, on a fault that it could not handle. The first fault was "
                   "%s. Check --core and the vector table",
                   board_part(board)->core, board_first_fault(board));
        return report(&error);
    }
    return status;
}

int main(int argc, char **argv)
{
    struct arguments arguments;
    struct board_error error;
    if (!arguments_parse(argc, argv, &arguments, &error))
        return report(&error);
    if (arguments.help) {
        arguments_print_help();
        return BOARD_OK;
    }
    if (arguments.version) {
        puts("swoscope-board " SWO_VERSION);
        return BOARD_OK;
    }
    if (!check_outputs(&arguments, &error))
        return report(&error);
    struct board *board = board_create(&arguments.board, &error);
    if (!board)
        return report(&error);
    int status = run(board, &arguments);
    board_destroy(board);
    return status;
}
