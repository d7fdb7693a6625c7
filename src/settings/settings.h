/* Capture settings: what the user asked for, or said about a stream. One table defines them for
 * the command line, the config file, the web page and the recording. */
#ifndef SWO_SETTINGS_SETTINGS_H
#define SWO_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "symbols/images.h"
#include "wire/packet.h"

#define SWO_WATCH_LIMIT 16

enum swo_profiling {
    SWO_PROFILING_DEFAULT,
    SWO_PROFILING_OFF,
    SWO_PROFILING_SAMPLING,
    SWO_PROFILING_ON_CHIP,
};

enum swo_data_path {
    SWO_PATH_AUTO,
    SWO_PATH_POLLING,
    SWO_PATH_SWO,
};

enum swo_trace_source {
    SWO_SOURCE_SWO,
    SWO_SOURCE_RTT,
    SWO_SOURCE_RAM,
};

#define SWO_RTT_SYMBOL "_SEGGER_RTT" /* the control block that `auto` looks for */

enum swo_rtt_choice {
    SWO_RTT_AUTO,
    SWO_RTT_ON,
    SWO_RTT_OFF,
};

enum swo_protocol {
    SWO_PROTOCOL_NRZ,
    SWO_PROTOCOL_MANCHESTER,
};

enum swo_port_format {
    SWO_PORT_TEXT,
    SWO_PORT_HEX,
    SWO_PORT_U8,
    SWO_PORT_U16,
    SWO_PORT_U32,
    SWO_PORT_I8,
    SWO_PORT_I16,
    SWO_PORT_I32,
    SWO_PORT_FLOAT,
};

enum swo_flag_trait {
    SWO_FLAG_REPEATS = 1 << 0,
    SWO_FLAG_NEEDS_TRUST = 1 << 1, /* only a config file named with --config may set it */
    SWO_FLAG_CONNECTION = 1 << 2,  /* says where bytes come from, not what they are */
};

struct swo_flag {
    const char *name;  /* without dashes */
    const char *value; /* its placeholder in help; NULL for a switch */
    const char *help;
    unsigned traits;
};

struct swo_setting_text {
    char *name, *value;
};

/* Where the bytes come from. It says nothing about what they mean. */
struct swo_connection {
    const char *probe, *serial, *jlink_path, *openocd_path, *openocd_config;
    const char *openocd, *gdb, *swo;
    double swd_hz;
    unsigned core_index;
    bool reset, flash;
};

/* The chip and what it sends: programmed into the core, or describing someone else's stream. */
struct swo_trace_setup {
    const char *device;
    const char *core; /* "Cortex-M4"; overrides what `device` implies */
    double clock_hz, trace_clock_hz, swo_hz;
    enum swo_profiling profiling;
    enum swo_data_path data_path;
    enum swo_trace_source trace_source;
    enum swo_rtt_choice rtt;
    unsigned recorder_port, marker_port;
    unsigned pc_interval, cycle_interval; /* cycles; 0 is off or not given */
    bool exceptions;
    bool tasks;           /* follow the kernel's current task */
    unsigned counters;    /* bit n is enum swo_counter n */
    bool multiplex;       /* the counters take turns, or else: */
    bool counter_windows; /* they run in short windows; this sets `multiplex` too */
    bool vary_interval;
    double stacks_hz; /* 0 is off */
    const char *watches[SWO_WATCH_LIMIT];
    size_t watch_count;
    size_t poll_count; /* of --poll flags, whose texts are in `given` */
    double poll_hz;
    uint32_t itm_ports, itm_privilege;
    unsigned timestamps; /* the prescaler; 0 is off */
    unsigned timestamp_bias;
    enum swo_protocol protocol;
    unsigned trace_id; /* formatter source; 0 finds it */
};

struct swo_image_file {
    const char *path;
    int core; /* or SWO_EVERY_CORE */
};

/* What turns addresses, numbers and port bytes into names and text. */
struct swo_presentation {
    struct swo_image_file images[SWO_IMAGE_LIMIT];
    size_t image_count;
    const char *elf; /* the last of those, which gives the firmware its title */
    const char *svd;
    uint8_t port_formats[SWO_PORT_COUNT];
};

/* Text fields are NULL, and rates 0, when not given or "auto". Change fields only through
 * swo_settings_set, which keeps `given` in step: that is what a recording stores. */
struct swo_settings {
    struct swo_connection connection;
    struct swo_trace_setup trace;
    struct swo_presentation presentation;

    struct swo_setting_text *given;
    size_t given_count;
};

/* The flags, ending with one that has no name. */
const struct swo_flag *swo_settings_flags(void);

void swo_settings_init(struct swo_settings *settings);
void swo_settings_free(struct swo_settings *settings);
/* `copy` need not be initialised. */
void swo_settings_copy(struct swo_settings *copy, const struct swo_settings *settings);
/* `names` are separated by spaces. */
void swo_settings_copy_without(struct swo_settings *copy, const struct swo_settings *settings,
                               const char *names);

/* The flags that name an on-chip source. */
#define SWO_SOURCE_FLAGS \
    "pc-interval exceptions counters multiplex counter-windows cycle-interval watch tasks"

/* Whether `word` is in a list that spaces separate. */
bool swo_is_listed(const char *word, const char *list);

/* Parses one flag. A switch takes NULL, or yes/no, on/off, true/false. A repeating flag adds;
 * any other replaces. An empty "elf" removes those given so far. */
enum swo_status swo_settings_set(struct swo_settings *settings, const char *name, const char *value,
                                 struct swo_error *err);
/* Fails for settings that exclude each other. Call it once all are set. */
enum swo_status swo_settings_check(const struct swo_settings *settings, struct swo_error *err);
/* The text last given for a flag, or NULL. */
const char *swo_settings_given(const struct swo_settings *settings, const char *name);

/* image_files.c. Splits "1=app.elf"; the path points into `text`. */
struct swo_image_file swo_image_file_parse(const char *text);
bool swo_image_file_runs_on(struct swo_image_file file, unsigned core);
/* Reads the ELFs and the SVD file that the settings name, for the core that they name. */
enum swo_status swo_settings_open_symbols(const struct swo_settings *settings,
                                          struct swo_symbols **symbols, struct swo_error *err);
/* The same with another source of their contents. `index` counts the images; it is
 * SWO_IMAGE_LIMIT for the SVD file. */
typedef enum swo_status swo_read_file_fn(void *context, size_t index, const char *path,
                                         struct swo_buffer *contents, struct swo_error *err);
enum swo_status swo_settings_load_symbols(const struct swo_settings *settings,
                                          swo_read_file_fn *read, void *context,
                                          struct swo_symbols **symbols, struct swo_error *err);

/* As --profiling spells it. */
const char *swo_profiling_name(enum swo_profiling level);

/* Parses "N=FORMAT" into `formats`. */
enum swo_status swo_port_format_parse(const char *text, uint8_t formats[SWO_PORT_COUNT],
                                      struct swo_error *err);

#endif
