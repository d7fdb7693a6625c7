/* The virtual board as a debug probe sees it: time, a debug bus and one SWO pin.
 * Not thread-safe. Runs are deterministic: the same calls give the same bytes. */
#ifndef BOARD_BOARD_H
#define BOARD_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOARD_MESSAGE_SIZE 512
#define BOARD_DEFAULT (-1)

struct board;

/* The program's exit statuses. */
enum board_status {
    BOARD_OK = 0,
    BOARD_BAD_INPUT = 2,
    BOARD_FAILED = 3,
};

struct board_error {
    enum board_status status;
    char message[BOARD_MESSAGE_SIZE]; /* the cause and the fix */
};

#define BOARD_MORE_ELF_LIMIT 15

struct board_options {
    const char *elf_path;
    const char *core;       /* any spelling; NULL for the device's, or else a Cortex-M4 */
    const char *device;     /* part number; NULL for a bare core that needs no vendor set-up */
    const char *swo_path;   /* receives every byte that the pin sends; may be NULL */
    const char *truth_path; /* where board_write_truth() writes; may be NULL */
    const char *event_path; /* log of exceptions, stimulus writes and halts; may be NULL */
    uint32_t clock_hz;      /* 0 for the ELF's SystemCoreClock, or else 16 MHz */
    uint32_t hse_hz;        /* an STM32's crystal; 0 for that of its usual board */
    uint32_t quirks_on, quirks_off; /* sets of enum quirk that differ from the default */
    unsigned fifo_bytes;            /* 0 for the default */
    unsigned wait_states;           /* of flash */
    unsigned halt_cycles;           /* that CYCCNT counts at each resume or step */
    int comparators;                /* or BOARD_DEFAULT for the core's usual number */
    bool no_trace_packets, no_cycle_counter, no_profiling_counters;
    bool start_halted; /* at the reset vector, with halting debug on */
    /* More images, such as the application after a bootloader. The lowest vector table starts. */
    const char *more_elf_paths[BOARD_MORE_ELF_LIMIT];
    size_t more_elf_count;
};

enum board_debug_port {
    PORT_PLAIN,
    PORT_NORDIC,    /* access port 1 is the CTRL-AP */
    PORT_MULTIDROP, /* one for each of two cores, on the same wires */
    PORT_ADI_V6,    /* two cores, whose access ports have addresses */
};

/* What a debug port reports about the part. Strings live as long as the board. */
struct board_part {
    const char *core;   /* "Cortex-M4" */
    const char *family; /* "STM32F4", or "" for a bare core */
    uint32_t dpidr;
    enum board_debug_port port;
    bool locked;       /* the access ports reach nothing */
    unsigned ap_count; /* 1, or 3 on an STM32H7; others read as zero */
    struct {
        uint32_t idr, base;
    } ap[3];
};

enum board_state {
    BOARD_RUNNING,
    BOARD_SLEEPING,
    BOARD_HALTED, /* by a debugger, a breakpoint or a bkpt instruction */
    BOARD_LOCKED_UP,
};

enum board_encoding {
    BOARD_UART,
    BOARD_MANCHESTER,
};

/* Loads the ELF and resets the core. Returns NULL and fills `error` on failure. */
struct board *board_create(const struct board_options *options, struct board_error *error);
void board_destroy(struct board *board);

const struct board_part *board_part(const struct board *board);
enum board_state board_state(const struct board *board);
uint32_t board_clock_hz(const struct board *board);

/* Lets at least `cycles` ticks of the core clock pass, and returns how many did (an instruction
 * is never cut). Ticks pass in every state, so that the pin drains while the core is halted;
 * sleeping and halted ticks cost next to no host time. Returns early when the core halts or
 * locks up during the call. */
uint64_t board_run(struct board *board, uint64_t cycles);

/* False while a sleeping core has nothing that could wake it. */
bool board_can_wake(struct board *board);

/* Lets the pin send all that is queued, while no cycles pass for the core. */
void board_finish_sending(struct board *board);

/* The cause and place of the first fault since reset, or NULL. */
const char *board_first_fault(const struct board *board);

/* A debugger's access of 1, 2 or 4 bytes through access port `ap` (0 is the core's). The value
 * is in the low bytes, not in byte lanes. Returns false on a bus fault. A step requested through
 * DHCSR, and a reset through AIRCR, are complete when the write returns. */
bool board_read(struct board *board, unsigned ap, uint32_t address, unsigned size, uint32_t *value);
bool board_write(struct board *board, unsigned ap, uint32_t address, unsigned size, uint32_t value);

/* False while the chip's debug port has no clock. */
bool board_answers_probe(const struct board *board);

/* The same accesses as a probe gets them, which a sleeping bus or a data cache can mislead. */
bool board_probe_access(struct board *board, unsigned ap, uint32_t address, unsigned size,
                        bool read, bool cacheable, uint32_t *value);

/* Points a receiver at the pin and empties it; a rate of 0 turns it off. At the wrong rate it gets
 * what a UART would, and in the wrong encoding or from an unwired pin, nothing. A Manchester
 * receiver finds the rate by itself. */
void board_receiver_set(struct board *board, enum board_encoding encoding, uint32_t baud);

/* Moves up to `capacity` received bytes to `out` and returns the count. The receiver keeps all
 * that is not yet taken, up to 16 MiB: a probe's own buffer limit is the caller's to model. */
size_t board_receiver_take(struct board *board, uint8_t *out, size_t capacity);

/* Faults that tests inject. */
void board_wire_pin(struct board *board, bool wired);
void board_set_clock(struct board *board, uint32_t clock_hz);
void board_press_reset(struct board *board);

/* A word store as privileged firmware would make it, so a Cortex-M7's locks apply. */
bool board_firmware_write(struct board *board, uint32_t address, uint32_t value);

/* Writes the truth so far to `path`, or to the options' truth_path if NULL, replacing the file
 * atomically. With neither it does nothing. */
bool board_write_truth(struct board *board, const char *path, struct board_error *error);

/* Fills `error` and returns false. */
bool board_fail(struct board_error *error, enum board_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reads "2000000", "2M", "2MHz", "2000kHz" or "170 mhz". False unless 1 Hz to 4 GHz. */
bool board_parse_rate(const char *text, uint32_t *hz);

#endif
