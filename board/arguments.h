/* The command line of swoscope-board. */
#ifndef BOARD_ARGUMENTS_H
#define BOARD_ARGUMENTS_H

#include "board.h"
#include "probe/serve.h"

#define MAX_EARLY_WRITES 256

struct arguments {
    struct board_options board;
    struct board_serve_options serve;
    uint64_t cycles;      /* 0 for no limit */
    uint64_t truth_at[2]; /* 0 for none */
    struct {
        uint32_t address, value;
    } writes[MAX_EARLY_WRITES];
    size_t write_count;
    char environment[1024]; /* the words of SWOSCOPE_BOARD_FLAGS */
    bool force, help, version;
};

/* The result points into `argv`. */
bool arguments_parse(int argc, char **argv, struct arguments *arguments, struct board_error *error);
void arguments_print_help(void);

#endif
