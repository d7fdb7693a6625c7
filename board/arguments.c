#include "arguments.h"

#include "probe/probe.h"
#include "quirks.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum flag_type {
    SWITCH,
    TEXT,
    RATE,
    NUMBER,
    CYCLES,
    QUIRK,
    WRITE
};

struct flag {
    const char *name, *value_name;
    enum flag_type type;
    size_t field;
    const char *help;
    uint64_t least, most;
};

#define AT(member) .field = offsetof(struct arguments, member)
#define FLAGS_VARIABLE "SWOSCOPE_BOARD_FLAGS"
#define LONGEST_NAME 40

/* clang-format off */
static const struct flag flags[] = {
    {"core", "NAME", TEXT, AT(board.core), "m0, m0plus, m3, m4 (the default), m7, m23 or m33"},
    {"device", "PART", TEXT, AT(board.device), "be this chip, which needs its vendor's set-up"},
    {"clock", "RATE", RATE, AT(board.clock_hz), "default: the ELF's SystemCoreClock, else 16MHz"},
    {"hse", "RATE", RATE, AT(board.hse_hz), "an STM32's crystal; default 8MHz, or 24MHz on a G4"},
    {"cycles", "N", CYCLES, AT(cycles), "stop after N cycles, if no bkpt comes first",
     1, INT64_MAX},
    {"swo-out", "FILE", TEXT, AT(board.swo_path), "save the bytes that the pin sends"},
    {"truth", "FILE", TEXT, AT(board.truth_path), "save the true counts, as JSON"},
    {"truth-from", "N", CYCLES, AT(truth_at[0]), "also save them after N cycles, as FILE.from",
     1, INT64_MAX},
    {"truth-to", "N", CYCLES, AT(truth_at[1]), "the same as FILE.to, for the truth of a window",
     1, INT64_MAX},
    {"events", "FILE", TEXT, AT(board.event_path), "log exceptions and stimulus writes, as CSV"},
    {"force", "", SWITCH, AT(force), "replace output files that exist"},
    {"write", "ADDR=VALUE", WRITE, AT(writes), "write a word first, as a debugger; repeatable"},
    {"fifo", "BYTES", NUMBER, AT(board.fifo_bytes), "size of the trace FIFO; default 16",
     1, 1 << 28},
    {"wait-states", "N", NUMBER, AT(board.wait_states), "of the flash; default 0", 0, 15},
    {"halt-cycles", "N", NUMBER, AT(board.halt_cycles), "counted at each resume; default 0",
     0, 1000},
    {"comparators", "N", NUMBER, AT(board.comparators), "in the DWT; default 4, or 2 on an M0",
     0, 4},
    {"no-trace-packets", "", SWITCH, AT(board.no_trace_packets), "a DWT that sends nothing"},
    {"no-cycle-counter", "", SWITCH, AT(board.no_cycle_counter), "a DWT without CYCCNT"},
    {"no-profiling-counters", "", SWITCH, AT(board.no_profiling_counters),
     "a DWT without the five 8-bit counters"},
    {"quirk", "NAME", QUIRK, AT(board.quirks_on), "turn one of the quirks below on; repeatable"},
    {"no-quirk", "NAME", QUIRK, AT(board.quirks_off), "turn one off"},
    {"probe-socket", "PATH", TEXT, AT(serve.probe_socket), "serve a virtual probe, in real time"},
    {"probe", "KIND", TEXT, AT(serve.probe),
     "cmsis-dap, cmsis-dap-full-speed, cmsis-dap-no-swo, stlink, stlink-old, stlink-v3 or jlink"},
    {"probe-serial", "TEXT", TEXT, AT(serve.serial), "the probe's serial number"},
    {"probe-buffer", "BYTES", NUMBER, AT(serve.swo_buffer), "of trace; default: as the real probe",
     64, PROBE_MAX_SWO_BUFFER},
    {"usb-round-trip", "US", NUMBER, AT(serve.round_trip_us),
     "in microseconds; default 250 at full speed, else 125", 1, 100000},
    {"control", "PATH", TEXT, AT(serve.control), "take commands that inject faults on this socket"},
    {"halted", "", SWITCH, AT(board.start_halted), "wait at the reset vector for a debugger"},
    {"version", "", SWITCH, AT(version), "print the version"},
    {"help", "", SWITCH, AT(help), "print this"},
};
/* clang-format on */

#define FLAG_COUNT (sizeof flags / sizeof *flags)

void arguments_print_help(void)
{
    puts("Usage: swoscope-board ELF... [FLAG]...\n\n"
         "Runs bare-metal Cortex-M firmware on a virtual board, whose true counts are known.\n"
         "Its timing is a model, not that of any chip.\n");
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        int width = printf("  --%s %s", flags[i].name, flags[i].value_name);
        printf("%*s%s\n", 28 - width, "", flags[i].help);
    }
    puts("\nQuirks:");
    quirks_print();
    puts("\nFlags in " FLAGS_VARIABLE " come first.");
    puts("\nExample:\n  swoscope-board app.elf --core m4 --clock 48MHz --cycles 48000000 \\\n"
         "      --swo-out pin.bin --truth truth.json");
}

static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[LONGEST_NAME + 1], width = strlen(name);
    for (size_t j = 0; j <= width; j++)
        row[j] = j;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t change = diagonal + (typed[i] != name[j - 1]);
            size_t gap = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = change < gap ? change : gap;
        }
    }
    return row[width];
}

static const struct flag *nearest_flag(const char *typed, size_t length)
{
    const struct flag *nearest = flags;
    for (size_t i = 1; i < FLAG_COUNT; i++)
        if (edit_distance(typed, length, flags[i].name) <
            edit_distance(typed, length, nearest->name))
            nearest = &flags[i];
    return nearest;
}

/* Decimal or 0x hexadecimal, ending at `terminator`. */
static bool parse_whole(const char *text, char terminator, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, text[0] == '0' && tolower(text[1]) == 'x' ? 16 : 10);
    return isdigit((unsigned char)text[0]) && *end == terminator && errno == 0;
}

/* A count of cycles may also be 2.5M or 1e9. */
static bool parse_count(const struct flag *flag, const char *text, uint64_t *number)
{
    uint32_t scaled;
    if (!parse_whole(text, '\0', number)) {
        if (flag->type != CYCLES || !strpbrk(text, "kKMGe") || strpbrk(text, "zZ") ||
            !board_parse_rate(text, &scaled))
            return false;
        *number = scaled;
    }
    return *number >= flag->least && *number <= flag->most;
}

static bool add_write(struct arguments *arguments, const char *text, struct board_error *error)
{
    uint64_t address, value;
    if (!parse_whole(text, '=', &address) || !parse_whole(strchr(text, '=') + 1, '\0', &value) ||
        (address | value) > UINT32_MAX || address % 4 != 0)
        return board_fail(error, BOARD_BAD_INPUT,
                          "--write takes a word's address and a value, such as "
                          "0xE000EDFC=0x01000000, not '%s'",
                          text);
    if (arguments->write_count == MAX_EARLY_WRITES)
        return board_fail(error, BOARD_BAD_INPUT, "give --write at most %d times",
                          MAX_EARLY_WRITES);
    arguments->writes[arguments->write_count].address = address;
    arguments->writes[arguments->write_count++].value = value;
    return true;
}

static bool switch_quirk(struct board_options *options, uint32_t *set, const char *name,
                         struct board_error *error)
{
    enum quirk quirk = quirk_find(name);
    if (quirk == QUIRKS)
        return board_fail(error, BOARD_BAD_INPUT, "there is no quirk '%s'; --help lists them",
                          name);
    options->quirks_off &= ~(1U << quirk); /* the later flag wins */
    *set |= 1U << quirk;
    return true;
}

static bool apply(struct arguments *arguments, const struct flag *flag, const char *text,
                  struct board_error *error)
{
    void *field = (char *)arguments + flag->field;
    uint64_t number;
    if (flag->type == SWITCH) {
        *(bool *)field = true;
    } else if (flag->type == TEXT) {
        *(const char **)field = text;
    } else if (flag->type == WRITE) {
        return add_write(arguments, text, error);
    } else if (flag->type == QUIRK) {
        return switch_quirk(&arguments->board, field, text, error);
    } else if (flag->type == RATE) {
        return board_parse_rate(text, field) ||
               board_fail(error, BOARD_BAD_INPUT, "--%s takes a rate such as 48MHz, not '%s'",
                          flag->name, text);
    } else if (!parse_count(flag, text, &number)) {
        return board_fail(error, BOARD_BAD_INPUT,
                          "--%s takes a whole number from %llu to %llu, not '%s'", flag->name,
                          (unsigned long long)flag->least, (unsigned long long)flag->most, text);
    } else if (flag->type == CYCLES) {
        *(uint64_t *)field = number;
    } else {
        *(unsigned *)field = number;
    }
    return true;
}

/* Takes the flag at `**next`, and its value if that follows. */
static bool take_flag(char ***next, struct arguments *arguments, struct board_error *error)
{
    const char *word = *(*next)++;
    const char *name = strcmp(word, "-h") == 0 ? "help" : word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    const struct flag *flag = nearest_flag(name, length);
    if (edit_distance(name, length, flag->name) != 0)
        return board_fail(error, BOARD_BAD_INPUT, "unknown flag %s; did you mean --%s?", word,
                          flag->name);
    const char *value = name[length] ? name + length + 1 : NULL;
    if (flag->type == SWITCH && value)
        return board_fail(error, BOARD_BAD_INPUT, "--%s takes no value", flag->name);
    if (flag->type != SWITCH && !value) {
        if (!**next || strncmp(**next, "--", 2) == 0)
            return board_fail(error, BOARD_BAD_INPUT, "--%s needs a value: --%s %s", flag->name,
                              flag->name, flag->value_name);
        value = *(*next)++;
    }
    return apply(arguments, flag, value, error);
}

static bool check_together(const struct arguments *arguments, struct board_error *error)
{
    const struct board_serve_options *serve = &arguments->serve;
    if ((arguments->truth_at[0] || arguments->truth_at[1]) &&
        (!arguments->board.truth_path || serve->probe_socket))
        return board_fail(error, BOARD_BAD_INPUT,
                          "--truth-from and --truth-to need --truth, and no --probe-socket");
    if (!arguments->board.elf_path)
        return board_fail(error, BOARD_BAD_INPUT,
                          "name the firmware's ELF file; --help shows an example");
    if (!serve->probe_socket &&
        (serve->probe || serve->serial || serve->control || arguments->board.start_halted))
        return board_fail(error, BOARD_BAD_INPUT,
                          "--probe, --probe-serial, --control and --halted need --probe-socket");
    return true;
}

/* They reach a board that another program starts, as `swoscope --probe virtual` does. */
static bool take_environment(struct arguments *arguments, struct board_error *error)
{
    const char *text = getenv(FLAGS_VARIABLE);
    char *words[sizeof arguments->environment / 2 + 1] = {0}, *rest = NULL;
    if (!text)
        return true;
    if (strlen(text) >= sizeof arguments->environment)
        return board_fail(error, BOARD_BAD_INPUT, FLAGS_VARIABLE " may hold at most %zu bytes",
                          sizeof arguments->environment - 1);
    words[0] = strtok_r(strcpy(arguments->environment, text), " ", &rest);
    for (size_t i = 0; words[i]; i++)
        words[i + 1] = strtok_r(NULL, " ", &rest);
    for (char **next = words; *next;)
        if (!take_flag(&next, arguments, error))
            return false;
    return true;
}

bool arguments_parse(int argc, char **argv, struct arguments *arguments, struct board_error *error)
{
    *arguments = (struct arguments){.board.comparators = BOARD_DEFAULT};
    if (!take_environment(arguments, error))
        return false;
    for (char **next = argv + 1; next < argv + argc;) {
        if (**next == '-') {
            if (!take_flag(&next, arguments, error))
                return false;
        } else if (arguments->board.more_elf_count == BOARD_MORE_ELF_LIMIT) {
            return board_fail(error, BOARD_BAD_INPUT, "the board loads at most %d ELFs",
                              BOARD_MORE_ELF_LIMIT + 1);
        } else if (arguments->board.elf_path) {
            arguments->board.more_elf_paths[arguments->board.more_elf_count++] = *next++;
        } else {
            arguments->board.elf_path = *next++;
        }
    }
    arguments->serve.cycles = arguments->cycles;
    return arguments->help || arguments->version || check_together(arguments, error);
}
