/* Puts a board together from its options, resets it and takes it apart. */
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

#include "machine.h"

#define DEFAULT_CLOCK_HZ 16000000
/* No manual gives it. A public capture of exception trace has a burst of 11 bytes with no loss. */
#define DEFAULT_FIFO_BYTES 16
#define DEMCR_VC_CORERESET BIT(0)

bool board_fail(struct board_error *error, enum board_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool choose_part(struct board *board, const struct board_options *options,
                        struct board_error *error)
{
    static const struct family bare_core = {"", .core = CORE_M4};
    const struct family *family = options->device ? family_find(options->device) : &bare_core;
    if (!family && !options->core)
        return board_fail(error, BOARD_BAD_INPUT,
                          "the board does not know the part '%s'; name its core with --core",
                          options->device);
    board->family = family ? family : &bare_core;
    board->core = options->core ? core_find(options->core) : core_of_kind(board->family->core);
    if (!board->core)
        return board_fail(error, BOARD_BAD_INPUT,
                          "unknown core '%s'; choose m0, m0plus, m3, m4, m7, m23 or m33",
                          options->core);
    if (board->family != &bare_core && board->core != core_of_kind(board->family->core))
        return board_fail(error, BOARD_BAD_INPUT, "%s has a %s, not a %s; leave out --core",
                          options->device, core_of_kind(board->family->core)->name,
                          board->core->name);
    return true;
}

static bool is_device(const struct board_options *options, const char *prefix)
{
    return options->device && strncasecmp(options->device, prefix, strlen(prefix)) == 0;
}

bool board_is_early_m7(const struct board *board)
{
    return board->core == core_of_kind(CORE_M7) &&
           (has_quirk(board, QUIRK_EARLY_M7) || strcmp(board->family_name, "STM32F7") == 0);
}

static void describe_part(struct board *board, const struct board_options *options)
{
    const char *prefixes = board->family->designer ? board->family->prefixes : "";
    snprintf(board->family_name, sizeof board->family_name, "%.*s", (int)strcspn(prefixes, " "),
             prefixes);
    struct board_part *part = &board->part;
    *part = (struct board_part){board->core->name, board->family_name, board->core->dpidr,
                                .ap_count = 1, .ap = {{board->core->ap_idr, rom_base(board) | 3}}};
    if (board->family->flags & FAMILY_SWO_UNIT) {
        part->dpidr = 0x6BA02477;
        part->ap_count = 3;
        part->ap[0].idr = part->ap[1].idr = 0x84770001;
        part->ap[2].idr = 0x54770002;
        part->ap[1].base = part->ap[2].base = 2; /* no ROM table */
    }
    if (board->family->flags & FAMILY_NORDIC) {
        part->port = PORT_NORDIC;
        part->locked = has_quirk(board, QUIRK_LOCKED);
    } else if (is_device(options, "RP2040") && has_quirk(board, QUIRK_MULTIDROP)) {
        part->port = PORT_MULTIDROP;
        part->dpidr = 0x0BC12477;
    } else if (is_device(options, "RP235") && has_quirk(board, QUIRK_ADI_V6)) {
        part->port = PORT_ADI_V6;
        part->dpidr = 0x4C013477;
        part->ap[0].idr = 0x34770008;
    }
}

static uint32_t dwt_features(const struct core *core, const struct board_options *options)
{
    uint32_t count = options->comparators == BOARD_DEFAULT
                         ? core->comparators
                         : earlier(options->comparators, MAX_COMPARATORS);
    uint32_t features = count << DWT_NUMCOMP_SHIFT;
    /* Armv6-M reserves the bits that would say what it lacks. */
    if (!core->mainline)
        return features | (core->v8 ? DWT_NOTRCPKT | DWT_NOCYCCNT | DWT_NOPRFCNT : 0);
    return features | (options->no_trace_packets ? DWT_NOTRCPKT : 0) |
           (options->no_cycle_counter ? DWT_NOCYCCNT : 0) |
           (options->no_profiling_counters ? DWT_NOPRFCNT : 0);
}

static bool open_outputs(struct board *board, const struct board_options *options,
                         struct board_error *error)
{
    const char *failed = NULL;
    board->truth_path = options->truth_path;
    if (options->swo_path)
        board->pin.file = fopen(options->swo_path, "we");
    if (options->swo_path && !board->pin.file)
        failed = options->swo_path;
    else if (options->event_path && !truth_open_log(board, options->event_path))
        failed = options->event_path;
    return !failed ||
           board_fail(error, BOARD_BAD_INPUT, "cannot write %s: %s", failed, strerror(errno));
}

static void reset_trace(struct board *board)
{
    pin_drain(board);
    vendor_reset(board);
    board->stm32.freeze = 0;
    itm_reset(board);
    dwt_reset(board);
    pin_reset(board);
}

static void reset_core(struct board *board)
{
    struct debug *debug = &board->debug;
    debug->reset_reads = has_quirk(board, QUIRK_RESET_FLAG_LINGERS) ? 2 : 1;
    debug->pended_before_mask = false;
    debug->transfer_ready = 0;
    debug->halt_reasons = 0;
    debug->dhcsr &= ~DHCSR_C_HALT;
    board->first_fault[0] = '\0';
    nvic_reset(board);
    cache_configure(board);
    stm32_reset(board);
    debug->reset_requested = false;
    timers_reset(board);
    cpu_reset(board);
    run_set_state(board, BOARD_RUNNING);
    if ((debug->dhcsr & DHCSR_C_DEBUGEN) && (debug->demcr & DEMCR_VC_CORERESET))
        debug_halt(board, HALT_RESET);
}

void board_system_reset(struct board *board)
{
    board->resets++;
    truth_log(board, "reset", 0, 0);
    reset_core(board);
}

void board_press_reset(struct board *board)
{
    reset_trace(board);
    board_system_reset(board);
}

static bool assemble(struct board *board, const struct board_options *options,
                     struct board_error *error)
{
    if (!choose_part(board, options, error))
        return false;
    if (!memory_create(&board->memory) || !receiver_create(&board->receiver) ||
        !fifo_create(&board->fifo, options->fifo_bytes ? options->fifo_bytes : DEFAULT_FIFO_BYTES))
        return board_fail(error, BOARD_FAILED,
                          "cannot reserve the board's 4 GiB of address space; raise ulimit -v");
    vendor_program_factory_data(board);
    if (!image_load(board, options->elf_path, error))
        return false;
    for (size_t i = 0; i < options->more_elf_count; i++)
        if (!image_load(board, options->more_elf_paths[i], error))
            return false;
    if (!cpu_create(board))
        return board_fail(error, BOARD_FAILED, "cannot start the Unicorn emulator");
    return open_outputs(board, options, error);
}

struct board *board_create(const struct board_options *options, struct board_error *error)
{
    struct board *board = calloc(1, sizeof *board);
    if (!board) {
        board_fail(error, BOARD_FAILED, "out of memory");
        return NULL;
    }
    if (!assemble(board, options, error)) {
        board_destroy(board);
        return NULL;
    }
    board->quirks = (quirks_by_default() | options->quirks_on) & ~options->quirks_off;
    describe_part(board, options);
    stm32_create(board, options->hse_hz);
    board->clock_hz = options->clock_hz ? options->clock_hz : board->image.system_core_clock;
    if (board->clock_hz == 0)
        board->clock_hz = DEFAULT_CLOCK_HZ;
    board->halt_cycles = options->halt_cycles;
    board->memory.wait_states = options->wait_states;
    board->dwt.features = dwt_features(board->core, options);
    board->slice_end = NEVER;
    flash_create(board);
    reset_trace(board);
    reset_core(board);
    if (options->start_halted) {
        board->debug.dhcsr = DHCSR_C_DEBUGEN;
        debug_halt(board, HALT_REQUEST);
    }
    return board;
}

void board_destroy(struct board *board)
{
    if (!board)
        return;
    if (board->pin.file)
        fclose(board->pin.file);
    if (board->event_log)
        fclose(board->event_log);
    cpu_destroy(&board->cpu);
    memory_destroy(&board->memory);
    image_free(&board->image);
    free(board->behind_cache);
    free(board->fifo.bytes);
    free(board->receiver.bytes);
    free(board);
}

const struct board_part *board_part(const struct board *board)
{
    return &board->part;
}

enum board_state board_state(const struct board *board)
{
    return board->state;
}

const char *board_first_fault(const struct board *board)
{
    return board->first_fault[0] ? board->first_fault : NULL;
}

uint32_t board_clock_hz(const struct board *board)
{
    return board->clock_hz;
}

void board_set_clock(struct board *board, uint32_t clock_hz)
{
    pin_drain(board);
    watchdog_rescale(board, clock_hz);
    board->clock_hz = clock_hz;
    pin_configure(board);
}

void board_wire_pin(struct board *board, bool wired)
{
    pin_drain(board);
    board->pin.unwired = !wired;
}

bool board_parse_rate(const char *text, uint32_t *hz)
{
    char *unit;
    double value = strtod(text, &unit);
    if (unit == text)
        return false;
    unit += strspn(unit, " ");
    const char *prefixes = "kKmMgG", *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        long thousands = (prefix - prefixes) / 2 + 1;
        value *= pow(1000, (double)thousands);
        unit++;
    }
    if ((*unit && strcasecmp(unit, "hz") != 0) || !(value >= 1 && value <= 4e9))
        return false;
    *hz = (uint32_t)llround(value);
    return true;
}
