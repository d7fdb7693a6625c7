#include "settings/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

#define CONNECTION SWO_FLAG_CONNECTION
#define TRUSTED (SWO_FLAG_CONNECTION | SWO_FLAG_NEEDS_TRUST)

static const struct swo_flag flags[] = {
    {"elf", "FILE",
     "The firmware: symbols, lines, types and the vector table. Repeatable, as for a bootloader "
     "and its application; N=FILE is for core N only.",
     SWO_FLAG_REPEATS},
    {"svd", "FILE", "The part's SVD file, for interrupt names.", 0},
    {"device", "PART", "Part number, such as STM32G474RE. A probe asks the chip.", 0},
    {"core", "NAME", "The core, such as Cortex-M33, where the part does not tell.", 0},
    {"clock", "RATE", "Core clock, such as 170MHz, or auto.", 0},
    {"trace-clock", "RATE", "Trace clock, or auto. Default: the core clock.", 0},
    {"swo-freq", "RATE", "Pin rate, or auto for the fastest that both ends agree on.", 0},
    {"profiling", "off|sampling|on-chip",
     "How much hardware trace. With a probe the default is sampling; naming an on-chip source "
     "implies on-chip.",
     0},
    {"data-path", "auto|polling|swo", "Where PC samples come from.", 0},
    {"trace-source", "swo|rtt|ram", "What carries the firmware's own events. Default swo.", 0},
    {"recorder-port", "N", "ITM port of the task recorder. Default 24.", 0},
    {"marker-port", "N", "ITM port of region markers. Default 25.", 0},
    {"pc-interval", "CYCLES|off", "Cycles between PC samples, 64 to 16384.", 0},
    {"vary-interval", NULL,
     "Keep the samples from beating with periodic firmware, by pausing CYCCNT now and then.", 0},
    {"exceptions", NULL, "Exception trace.", 0},
    {"counters", "LIST", "Of cpi,exc,sleep,lsu,fold,cyc; all is the first five.", 0},
    {"multiplex", NULL,
     "Let the counters take turns on a slow pin, and scale their counts. Without --counters, all "
     "five run.",
     0},
    {"cycle-interval", "CYCLES", "Cycles for each cycle event, 64 to 16384.", 0},
    {"watch", "SPEC",
     "SYMBOL or [name@]0xADDR, then [:size][:data-rw|data-r|data-w|pc|address][:pc]. "
     "Repeatable; comparators are given out in order.",
     SWO_FLAG_REPEATS},
    {"itm-ports", "MASK", "Which ITM ports are on; bit n is port n. Default: all.", 0},
    {"itm-privilege", "MASK", "Which ports unprivileged code may write. Default: all.", 0},
    {"port-format", "N=FORMAT",
     "What port N carries: text, hex, u8, u16, u32, i8, i16, i32 or float. Repeatable.",
     SWO_FLAG_REPEATS},
    {"timestamps", "off|1|4|16|64", "Local timestamp prescaler. Default 1.", 0},
    {"timestamp-bias", "0|1", "Cycles added for each timestamp. Default 1, as silicon needs.", 0},
    {"protocol", "nrz|manchester", "Pin encoding. Default nrz.", 0},
    {"trace-id", "N", "Formatter source that holds the ITM. Default: found from the data.", 0},

    {"probe", "KIND",
     "stlink, jlink, cmsis-dap, or virtual[:stlink|:jlink|:cmsis-dap] for the virtual board.",
     CONNECTION},
    {"serial", "TEXT", "Which probe of several.", CONNECTION},
    {"jlink-path", "DIR", "SEGGER's software to use.", TRUSTED},
    {"openocd-path", "FILE", "The OpenOCD to use.", TRUSTED},
    {"openocd-config", "FILE", "Your own OpenOCD script for the target.", TRUSTED},
    {"swd-speed", "RATE", "Debug clock.", CONNECTION},
    {"core-index", "N", "Which core of several. Default 0.", CONNECTION},
    {"openocd", "HOST:PORT", "Share a running OpenOCD, by its Tcl port.", CONNECTION},
    {"gdb", "HOST:PORT", "Any GDB server, for register access. Pair it with --swo.", CONNECTION},
    {"swo", "STREAM", "tcp://HOST:PORT, serial:DEVICE, a file or FIFO, or - for stdin.",
     CONNECTION},
    {"reset", NULL, "Reset the target first.", CONNECTION},
    {"flash", NULL, "Write --elf to the target's flash first.", TRUSTED},
    {0},
};

enum syntax {
    TEXT,
    RATE,
    CHOICE, /* the index among `choices` */
    NUMBER, /* up to `limit` */
    SWITCH,
    INTERVAL,
    PRESCALER,
    COUNTERS,
    IMAGE,
    WATCH,
    PORT_FORMAT,
};

#define AT(member) offsetof(struct swo_settings, member)

static const struct field {
    const char *name;
    size_t offset;
    enum syntax syntax;
    uint32_t limit;
    const char *choices;
} fields[] = {
    {"elf", AT(presentation.images), IMAGE, 0, NULL},
    {"svd", AT(presentation.svd), TEXT, 0, NULL},
    {"device", AT(trace.device), TEXT, 0, NULL},
    {"core", AT(trace.core), TEXT, 0, NULL},
    {"clock", AT(trace.clock_hz), RATE, 0, NULL},
    {"trace-clock", AT(trace.trace_clock_hz), RATE, 0, NULL},
    {"swo-freq", AT(trace.swo_hz), RATE, 0, NULL},
    {"profiling", AT(trace.profiling), CHOICE, 0, "default, off, sampling, on-chip"},
    {"data-path", AT(trace.data_path), CHOICE, 0, "auto, polling, swo"},
    {"trace-source", AT(trace.trace_source), CHOICE, 0, "swo, rtt, ram"},
    {"recorder-port", AT(trace.recorder_port), NUMBER, 31, NULL},
    {"marker-port", AT(trace.marker_port), NUMBER, 31, NULL},
    {"pc-interval", AT(trace.pc_interval), INTERVAL, 0, NULL},
    {"vary-interval", AT(trace.vary_interval), SWITCH, 0, NULL},
    {"exceptions", AT(trace.exceptions), SWITCH, 0, NULL},
    {"counters", AT(trace.counters), COUNTERS, 0, NULL},
    {"multiplex", AT(trace.multiplex), SWITCH, 0, NULL},
    {"cycle-interval", AT(trace.cycle_interval), INTERVAL, 0, NULL},
    {"watch", AT(trace.watches), WATCH, 0, NULL},
    {"itm-ports", AT(trace.itm_ports), NUMBER, UINT32_MAX, NULL},
    {"itm-privilege", AT(trace.itm_privilege), NUMBER, UINT32_MAX, NULL},
    {"port-format", AT(presentation.port_formats), PORT_FORMAT, 0, NULL},
    {"timestamps", AT(trace.timestamps), PRESCALER, 0, "off, 1, 4, 16, 64"},
    {"timestamp-bias", AT(trace.timestamp_bias), NUMBER, 1, NULL},
    {"protocol", AT(trace.protocol), CHOICE, 0, "nrz, manchester"},
    {"trace-id", AT(trace.trace_id), NUMBER, 0x7f, NULL},
    {"probe", AT(connection.probe), TEXT, 0, NULL},
    {"serial", AT(connection.serial), TEXT, 0, NULL},
    {"jlink-path", AT(connection.jlink_path), TEXT, 0, NULL},
    {"openocd-path", AT(connection.openocd_path), TEXT, 0, NULL},
    {"openocd-config", AT(connection.openocd_config), TEXT, 0, NULL},
    {"swd-speed", AT(connection.swd_hz), RATE, 0, NULL},
    {"core-index", AT(connection.core_index), NUMBER, 255, NULL},
    {"openocd", AT(connection.openocd), TEXT, 0, NULL},
    {"gdb", AT(connection.gdb), TEXT, 0, NULL},
    {"swo", AT(connection.swo), TEXT, 0, NULL},
    {"reset", AT(connection.reset), SWITCH, 0, NULL},
    {"flash", AT(connection.flash), SWITCH, 0, NULL},
};

const struct swo_flag *swo_settings_flags(void)
{
    return flags;
}

void swo_settings_init(struct swo_settings *settings)
{
    *settings = (struct swo_settings){
        .trace.recorder_port = 24,
        .trace.marker_port = 25,
        .trace.itm_ports = UINT32_MAX,
        .trace.itm_privilege = UINT32_MAX,
        .trace.timestamps = 1,
        .trace.timestamp_bias = 1,
    };
}

void swo_settings_free(struct swo_settings *settings)
{
    for (size_t i = 0; i < settings->given_count; i++) {
        free(settings->given[i].name);
        free(settings->given[i].value);
    }
    free(settings->given);
    swo_settings_init(settings);
}

bool swo_is_listed(const char *word, const char *list)
{
    for (size_t length; *list; list += length + (list[length] == ' ')) {
        length = strcspn(list, " ");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    }
    return false;
}

void swo_settings_copy_without(struct swo_settings *copy, const struct swo_settings *settings,
                               const char *names)
{
    swo_settings_init(copy);
    for (size_t i = 0; i < settings->given_count; i++)
        if (!swo_is_listed(settings->given[i].name, names))
            swo_settings_set(copy, settings->given[i].name, settings->given[i].value, NULL);
}

void swo_settings_copy(struct swo_settings *copy, const struct swo_settings *settings)
{
    swo_settings_copy_without(copy, settings, "");
}

const char *swo_settings_given(const struct swo_settings *settings, const char *name)
{
    for (size_t i = settings->given_count; i--;)
        if (strcmp(settings->given[i].name, name) == 0)
            return settings->given[i].value;
    return NULL;
}

const char *swo_profiling_name(enum swo_profiling level)
{
    static const char *const names[] = {"default", "off", "sampling", "on-chip"};
    return names[level];
}

/* The place of `word` in a list such as "a, b, c", or -1. */
static int index_of(const char *word, size_t length, const char *list)
{
    for (int index = 0; *list; index++) {
        size_t item = strcspn(list, ",");
        if (item == length && strncasecmp(word, list, length) == 0)
            return index;
        list += item;
        list += strspn(list, ", ");
    }
    return -1;
}

static enum swo_status refuse(const char *name, const char *value, const char *wanted,
                              const char *list, struct swo_error *err)
{
    swo_error_set(err, SWO_BAD_INPUT, "bad_setting", "--%s cannot be '%s'", name, value);
    swo_hint(err, "give %s%s", wanted, list);
    return SWO_BAD_INPUT;
}

static enum swo_status parse_interval(const char *name, const char *text, unsigned *interval,
                                      struct swo_error *err)
{
    uint64_t cycles = 0;
    if (strcasecmp(text, "off") != 0 && (!swo_parse_unsigned(text, UINT32_MAX, &cycles) || !cycles))
        return refuse(name, text, "off, or a number of cycles from 64 to 16384", "", err);
    /* POSTCNT counts 1 to 16 steps of 64 or of 1024 cycles. */
    uint64_t step = cycles <= 1024 ? 64 : 1024;
    uint64_t nearest = SWO_MIN(SWO_MAX((cycles + step / 2) / step, 1), 16) * step;
    if (cycles && cycles != nearest)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting",
                             "use a multiple of 64 up to 1024, or of 1024 up to 16384",
                             "the core cannot count --%s %s; the nearest that it can is %u", name,
                             text, (unsigned)nearest);
    *interval = (unsigned)cycles;
    return SWO_OK;
}

static enum swo_status parse_counters(const char *text, unsigned *counters, struct swo_error *err)
{
    static const char names[] = "cpi, exc, sleep, lsu, fold, cyc, all, none";
    static const unsigned masks[] = {1, 2, 4, 8, 16, 32, SWO_FIVE_COUNTERS, 0};
    unsigned mask = 0;
    const char *at = text;
    do {
        at += strspn(at, " ");
        size_t length = strcspn(at, ", ");
        int index = index_of(at, length, names);
        if (index < 0)
            return refuse("counters", text, "a list, joined by commas, of ", names, err);
        mask |= masks[index];
        at += length;
        at += strspn(at, ", ");
    } while (*at);
    *counters = mask;
    return SWO_OK;
}

enum swo_status swo_port_format_parse(const char *text, uint8_t formats[SWO_PORT_COUNT],
                                      struct swo_error *err)
{
    static const char names[] = "text, hex, u8, u16, u32, i8, i16, i32, float";
    char *end = NULL;
    unsigned long port = isdigit((unsigned char)text[0]) ? strtoul(text, &end, 10) : 0;
    int format = end && *end == '=' ? index_of(end + 1, strlen(end + 1), names) : -1;
    if (format < 0 || port >= SWO_PORT_COUNT)
        return refuse("port-format", text, "a port from 0 to 255, '=' and one of ", names, err);
    formats[port] = (uint8_t)format;
    return SWO_OK;
}

static enum swo_status parse_choice(const struct field *field, const char *text, unsigned *member,
                                    struct swo_error *err)
{
    int index = index_of(text, strlen(text), field->choices);
    if (index < 0)
        return refuse(field->name, text, "one of ", field->choices, err);
    *member = field->syntax == PRESCALER && index ? 1u << 2 * (index - 1) : (unsigned)index;
    return SWO_OK;
}

static enum swo_status parse_number(const struct field *field, const char *text, unsigned *member,
                                    struct swo_error *err)
{
    uint64_t number;
    if (swo_parse_unsigned(text, field->limit, &number)) {
        *member = (unsigned)number;
        return SWO_OK;
    }
    char limit[16];
    snprintf(limit, sizeof limit, field->limit > 255 ? "0x%X" : "%u", field->limit);
    return refuse(field->name, text, "a whole number from 0 to ", limit, err);
}

static void forget(struct swo_settings *settings, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->given_count; i++) {
        if (strcmp(settings->given[i].name, name) != 0) {
            settings->given[kept++] = settings->given[i];
        } else {
            free(settings->given[i].name);
            free(settings->given[i].value);
        }
    }
    settings->given_count = kept;
}

static enum swo_status add_image(struct swo_settings *settings, const char *text,
                                 struct swo_error *err)
{
    struct swo_presentation *to = &settings->presentation;
    if (!text[0] || !to->image_count) {
        to->image_count = 0;
        to->elf = NULL;
        forget(settings, "elf");
    }
    if (to->image_count == SWO_IMAGE_LIMIT)
        return swo_fail(err, SWO_BAD_INPUT, "too_large", "the limit is %d ELF files",
                        SWO_IMAGE_LIMIT);
    if (text[0]) {
        to->images[to->image_count] = swo_image_file_parse(text);
        to->elf = to->images[to->image_count++].path;
    }
    return SWO_OK;
}

/* `text` is the settings' own copy, so members may point at it. */
static enum swo_status parse(struct swo_settings *settings, const struct field *field,
                             const char *text, struct swo_error *err)
{
    void *member = (char *)settings + field->offset;
    double hz = 0;
    bool on = false;
    switch (field->syntax) {
    case TEXT:
        *(const char **)member = text[0] ? text : NULL;
        return SWO_OK;
    case RATE:
        if (strcasecmp(text, "auto") != 0 && !swo_parse_rate(text, &hz))
            return refuse(field->name, text, "auto, or a rate such as 2000000, 2M or 170MHz", "",
                          err);
        *(double *)member = hz;
        return SWO_OK;
    case CHOICE:
    case PRESCALER:
        return parse_choice(field, text, member, err);
    case NUMBER:
        return parse_number(field, text, member, err);
    case SWITCH:
        if (!swo_parse_switch(text, &on))
            return refuse(field->name, text, "yes or no", "", err);
        *(bool *)member = on;
        return SWO_OK;
    case INTERVAL:
        return parse_interval(field->name, text, member, err);
    case COUNTERS:
        return parse_counters(text, member, err);
    case IMAGE:
        return add_image(settings, text, err);
    case WATCH:
        if (settings->trace.watch_count == SWO_WATCH_LIMIT)
            return swo_fail_hint(err, SWO_BAD_INPUT, "too_many_watches", "most cores have 4",
                                 "no core has comparators for over %d watches", SWO_WATCH_LIMIT);
        settings->trace.watches[settings->trace.watch_count++] = text;
        return SWO_OK;
    case PORT_FORMAT:
        return swo_port_format_parse(text, member, err);
    }
    return SWO_OK;
}

static void remember(struct swo_settings *settings, const struct field *field, char *text)
{
    bool repeats = field->syntax == IMAGE || field->syntax == WATCH || field->syntax == PORT_FORMAT;
    for (size_t i = 0; !repeats && i < settings->given_count; i++) {
        if (strcmp(settings->given[i].name, field->name) == 0) {
            free(settings->given[i].value);
            settings->given[i].value = text;
            return;
        }
    }
    settings->given =
        swo_resize(settings->given, settings->given_count + 1, sizeof *settings->given);
    settings->given[settings->given_count++] =
        (struct swo_setting_text){swo_strdup(field->name), text};
}

enum swo_status swo_settings_set(struct swo_settings *settings, const char *name, const char *value,
                                 struct swo_error *err)
{
    struct swo_nearest nearest = {.word = name};
    for (const struct field *field = fields; field < fields + SWO_COUNT(fields); field++) {
        if (strcmp(field->name, name) != 0)
            continue;
        char *text = swo_strdup(value ? value : "yes");
        enum swo_status status = parse(settings, field, text, err);
        if (status == SWO_OK)
            remember(settings, field, text);
        else
            free(text);
        return status;
    }
    for (size_t i = 0; i < SWO_COUNT(fields); i++)
        swo_nearest_offer(&nearest, fields[i].name);
    return swo_fail(err, SWO_BAD_INPUT, "usage", "there is no setting '%s'; did you mean '%s'?",
                    name, nearest.best);
}
