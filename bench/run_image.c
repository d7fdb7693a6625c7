/* run-image ELF CORE CYCLES [ADDRESS WORDS]...: runs firmware on the virtual board up to a bkpt,
 * then prints each range of memory on a line. Exits 1 if it faulted or ran out of cycles. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"

#define DEMCR 0xE000EDFCU
#define DEMCR_TRCENA (1U << 24)

static void print_words(struct board *board, uint32_t address, unsigned long count)
{
    for (uint32_t value = 0; count > 0; count--, address += 4) {
        board_read(board, 0, address, 4, &value);
        printf("%" PRIu32 " ", value);
    }
    putchar('\n');
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: run-image ELF CORE CYCLES [ADDRESS WORDS]...\n", stderr);
        return BOARD_BAD_INPUT;
    }
    struct board_options options = {
        .elf_path = argv[1], .core = argv[2], .comparators = BOARD_DEFAULT};
    struct board_error error;
    struct board *board = board_create(&options, &error);
    if (!board) {
        fprintf(stderr, "%s\n", error.message);
        return error.status;
    }
    board_write(board, 0, DEMCR, 4, DEMCR_TRCENA);
    board_run(board, strtoull(argv[3], NULL, 0));
    bool finished = board_state(board) == BOARD_HALTED && !board_first_fault(board);
    for (int i = 4; finished && i + 1 < argc; i += 2)
        print_words(board, strtoul(argv[i], NULL, 0), strtoul(argv[i + 1], NULL, 0));
    board_destroy(board);
    return !finished;
}
