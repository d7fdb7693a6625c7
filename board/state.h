/* The state of each of the board's blocks. machine.h declares what acts on it. */
#ifndef BOARD_STATE_H
#define BOARD_STATE_H

#include <stdio.h>
#include <unicorn/unicorn.h>

#include "board.h"
#include "part.h"
#include "pipeline.h"
#include "quirks.h"
#include "stm32.h"

#define NEVER UINT64_MAX

/* In the order of the DWT's registers and of the bits of a wrap packet. */
enum counter {
    COUNT_CPI,
    COUNT_EXC,
    COUNT_SLEEP,
    COUNT_LSU,
    COUNT_FOLD,
    COUNTERS
};

/* Always: instructions = cycles - cpi - exc - sleep - lsu + fold. */
struct totals {
    uint64_t cycles, instructions;
    uint64_t count[COUNTERS];
};

struct function {
    char *name;
    uint32_t address, size;
    uint64_t instructions, cpi, lsu, fold;
};

struct image {
    bool loaded; /* at least one ELF is */
    uint32_t vector_table;
    uint32_t system_core_clock; /* the initial value of that variable, or 0 */
    struct function *functions; /* by address */
    size_t function_count;
    struct function unknown;
};

#define MEMORY_BLOCK_SHIFT 20
#define MEMORY_BLOCKS (1U << (32 - MEMORY_BLOCK_SHIFT))

struct memory {
    uint8_t *bytes; /* a sparse mapping of the whole address space */
    bool present[MEMORY_BLOCKS];
    struct {
        uint32_t start, end;
    } executed[MEMORY_BLOCKS]; /* where Unicorn may hold translations */
    uint32_t flash_start, flash_size;
    unsigned wait_states;
};

struct instruction {
    uint32_t address, code;
    struct function *function;
    struct decoded is;
    bool marked;  /* a breakpoint or comparator names its address */
    bool notable; /* marked, or of a kind that the board must look at */
};

#define INSTRUCTION_CACHE 16384

struct cpu {
    uc_engine *engine;
    uc_context *reset_context;
    uint32_t pc;
    const struct instruction *current; /* begun at `pc` and not yet charged */
    struct pipeline pipeline;
    bool flushed; /* the pipeline is to start afresh at `pc` */
    uint8_t itstate;
    bool engine_runs_it; /* Unicorn is in an IT block, where it cannot stop */
    bool attention;      /* leave Unicorn before the next instruction */
    bool ignore_hooks;
    bool thumb, exclusive, event, waits_for_event;
    int trap; /* the exception that Unicorn raised, or -1 */
    bool bad_access;
    uint32_t bad_address;
    struct instruction cache[INSTRUCTION_CACHE];
};

enum exception_number {
    EXCEPTION_NMI = 2,
    EXCEPTION_HARD_FAULT = 3,
    EXCEPTION_MEM_MANAGE = 4,
    EXCEPTION_BUS_FAULT = 5,
    EXCEPTION_USAGE_FAULT = 6,
    EXCEPTION_SVCALL = 11,
    EXCEPTION_PENDSV = 14,
    EXCEPTION_SYSTICK = 15,
    EXCEPTION_IRQ0 = 16,
    EXCEPTIONS = 512,
};

struct exception_set {
    uint64_t words[EXCEPTIONS / 64];
};

struct activation {
    unsigned number;
    uint64_t entered, nested_cycles;
};

struct nvic {
    struct exception_set pending, enabled, active;
    uint8_t priority[EXCEPTIONS];
    struct activation stack[EXCEPTIONS];
    unsigned depth;
    uint32_t vtor, prigroup, scr, ccr, cfsr, hfsr, bfar, cpacr, fpccr;
};

struct exception_totals {
    uint64_t enters, exits, total_cycles, self_cycles, min_cycles, max_cycles;
};

struct timers {
    struct {
        uint32_t control, reload, value;
        uint64_t at; /* the cycle for which `value` holds */
    } systick;
    struct {
        uint32_t control, interrupts, status, count, prescaler, reload;
        uint64_t at;
    } tim2;
    uint64_t deadline;
};

#define MAX_BREAKPOINTS 8

struct debug {
    uint32_t dhcsr, dcrdr, demcr, dfsr;
    uint32_t halt_reasons; /* DFSR bits of a halt due before the next instruction */
    bool reset_requested, stepping;
    unsigned reset_reads;    /* that will still show S_RESET_ST */
    bool pended_before_mask; /* an exception was due when C_MASKINTS was set */
    uint32_t transfer;       /* the DCRSR of a core register that is not yet ready */
    uint64_t transfer_ready; /* as board_now(); 0 with none under way */
    uint64_t instructions_seen;
    bool fpb_enabled;
    uint32_t fp_comp[MAX_BREAKPOINTS];
};

#define MAX_COMPARATORS 4

struct comparator {
    uint32_t comp, mask, function;
    bool matched;
};

struct dwt {
    uint32_t ctrl, features; /* the writable and the read-only bits of DWT_CTRL */
    bool locked, cycling;
    uint32_t cyccnt, postcnt;
    uint64_t at;             /* the cycle for which those two hold */
    uint64_t room[COUNTERS]; /* counts left before a wrap; vast while disabled */
    uint8_t held[COUNTERS];  /* the value while disabled */
    uint64_t wraps[COUNTERS];
    uint64_t deadline;
    struct comparator comparators[MAX_COMPARATORS];
    uc_hook access_hook;
    bool comparators_changed; /* since the hook was set */
};

enum packet_kind {
    PACKET_SYNC,
    PACKET_OVERFLOW,
    PACKET_LOCAL_TIMESTAMP,
    PACKET_STIMULUS,
    PACKET_EVENT_COUNTER,
    PACKET_EXCEPTION,
    PACKET_PC_SAMPLE,
    PACKET_DATA_PC,
    PACKET_DATA_ADDRESS,
    PACKET_DATA_VALUE,
    PACKET_KINDS,
};

struct itm {
    uint32_t tcr, ter, tpr;
    bool locked;
    bool stamping; /* the timestamp counter is running */
    bool owes_overflow, owes_sync, owes_stamp;
    uint8_t stamp_delays;  /* the TC field of the owed stamp */
    uint64_t stamp_cycle;  /* of the packets that it follows */
    uint64_t stamp_origin; /* the cycle that the stamps so far add up to */
    uint8_t wrap_bits;     /* of the wrap packet that is still on its way from the DWT */
    uint64_t wrap_cycle;
    uint64_t stimulus_end; /* FIFO position after the last stimulus packet */
    uint64_t deadline;
};

/* Bytes between the ITM and the pin. Positions never wrap; they are masked on use. */
struct fifo {
    uint8_t *bytes;
    size_t capacity, mask;
    uint64_t head, tail;
};

struct port_registers {
    uint32_t cspsr, acpr, sppr, ffcr;
};

struct pin {
    struct port_registers tpiu, swo_unit;
    double busy_until, bit_ticks; /* in ticks of the core clock */
    enum board_encoding encoding;
    bool formatted, driven, unwired;
    uint64_t frames, bytes;
    FILE *file;
};

struct receiver {
    enum board_encoding encoding;
    uint32_t baud;
    double time, next_sample;
    bool low;
    unsigned samples_left, shift;
    uint8_t *bytes; /* a ring */
    uint64_t head, tail;
};

struct vendor {
    uint32_t gates[FAMILY_GATES];
    uint32_t flash_acr, flash_cr, flash_key;
    bool swo_unlocked, funnel_unlocked, flash_unlocked;
};

struct board {
    struct totals total;
    uint64_t next_event; /* the earliest deadline, as a value of total.cycles */
    uint64_t slice_end;
    uint64_t stopped_ticks; /* spent halted or locked up */
    enum board_state state;
    uint32_t clock_hz;
    unsigned halt_cycles;
    const struct core *core;
    const struct family *family; /* all zeros for a bare core */
    struct dwt dwt;
    struct cpu cpu;
    struct memory memory;
    struct image image;
    struct nvic nvic;
    struct timers timers;
    struct debug debug;
    struct itm itm;
    struct fifo fifo;
    struct pin pin;
    struct receiver receiver;
    struct vendor vendor;
    struct stm32 stm32;
    uint8_t *behind_cache; /* while the data cache is on */
    uint32_t quirks;
    struct board_part part;
    char family_name[16];
    char first_fault[160];
    struct exception_totals exceptions[EXCEPTIONS];
    uint64_t sent[PACKET_KINDS], dropped[PACKET_KINDS];
    uint64_t resets;
    const char *truth_path;
    FILE *event_log;
};

#endif
