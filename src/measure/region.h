/* A piece of code, and how to take a halted core to its start and through it. */
#ifndef SWO_MEASURE_REGION_H
#define SWO_MEASURE_REGION_H

#include "link/run_control.h"
#include "symbols/symbols.h"

struct swo_code_region {
    bool is_function; /* which ends where it returns to; else it ends at `stop` */
    bool is_main;
    uint32_t start, stop;
    uint32_t function_start, function_end; /* of the function that holds `start`, or 0 */
    bool recursive;                        /* that function calls itself, and holds `stop` */
    uint32_t main;                         /* if the region is in RAM, filled by then; else 0 */
    char label[200];
};

/* Give `function`, or `start` and `stop`. `symbols` may be NULL. */
enum swo_status swo_code_region_find(struct swo_symbols *symbols, const char *function,
                                     const char *start, const char *stop,
                                     struct swo_code_region *region, struct swo_error *err);

/* How one run will end. */
struct swo_region_exit {
    uint32_t address;
    uint32_t sp; /* at the start */
    bool leaves_handler;
    uint32_t exception; /* that a handler returns to */
};

/* Lets a run that the core was found in the middle of come to its end. */
enum swo_status swo_region_leave(struct swo_run_control *control,
                                 const struct swo_code_region *region, double deadline,
                                 struct swo_error *err);
/* Runs to the start, unless the core stands there. Calls that recursion makes do not count. */
enum swo_status swo_region_enter(struct swo_run_control *control,
                                 const struct swo_code_region *region, double deadline,
                                 struct swo_region_exit *exit, struct swo_error *err);
/* A function also ends where the program exits with success, and main where it hits a bkpt. */
enum swo_status swo_region_run(struct swo_run_control *control,
                               const struct swo_code_region *region,
                               const struct swo_region_exit *exit, double deadline,
                               struct swo_error *err);

struct swo_steps {
    uint64_t instructions;
    uint64_t if_thens; /* IT instructions, the only ones that an M3 or M4 folds */
    bool finished;     /* else the limit came first */
};

enum swo_status swo_region_step(struct swo_run_control *control,
                                const struct swo_code_region *region,
                                const struct swo_region_exit *exit, uint64_t limit,
                                struct swo_steps *steps, struct swo_error *err);

#endif
