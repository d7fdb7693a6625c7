/* The virtual board behind a virtual probe, with the real OpenOCD attached. */
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "link/backends.h"
#include "link/openocd.h"
#include "os/locate.h"
#include "os/path.h"
#include "symbols/first_clock.h"

#define DEFAULT_CLOCK_HZ 16e6
#define SLOWEST_CLOCK_HZ 1e4
#define DEMO_FIFO_BYTES "64" /* deep enough to show every source at once */
#define START_SECONDS 60
#define FOLDER_LIMIT 64 /* a Unix socket's path is short */

struct board_files {
    char *board, *shim;
    char *folder, *socket, *shim_link;
};

static enum swo_status set_up(struct board_files *files, struct swo_error *err)
{
    SWO_TRY(swo_locate("swoscope-board", &files->board, err));
    SWO_TRY(swo_locate("libswoscope-usb.so", &files->shim, err));
    const char *temporary = swo_temporary_parent();
    if (temporary[0] != '/' || strlen(temporary) > FOLDER_LIMIT || strpbrk(temporary, " :"))
        temporary = "/tmp";
    files->folder = swo_folder_make_temporary(temporary);
    if (!files->folder)
        return swo_fail_file(err, "write", temporary);
    files->socket = swo_format("%s/usb", files->folder);
    /* LD_PRELOAD cannot name a path with a space or a colon in it. */
    files->shim_link = swo_format("%s/libswoscope-usb.so", files->folder);
    if (!swo_path_link(files->shim, files->shim_link))
        return swo_fail_file(err, "write", files->shim_link);
    return SWO_OK;
}

/* OpenOCD keeps its connection, so this is done at once and a kill -9 leaves nothing behind. */
static void clear_away(struct board_files *files)
{
    if (files->folder)
        swo_folder_remove(files->folder);
    free(files->board);
    free(files->shim);
    free(files->folder);
    free(files->socket);
    free(files->shim_link);
}

struct start {
    double clock_hz;
    bool clock_lasts, halted;
};

static bool has_function(struct swo_symbols *symbols, const char *name)
{
    const struct swo_function *function;
    return swo_symbols_function_named(symbols, name, &function, NULL) == SWO_OK;
}

/* Firmware with ST's clock set-up is met as on a real desk: running, at a clock to be measured. */
static struct start choose_start(const struct swo_settings *settings, bool halted)
{
    struct swo_symbols *symbols = NULL;
    struct start start = {DEFAULT_CLOCK_HZ, .clock_lasts = true};
    if (swo_symbols_open(settings->presentation.elf, NULL, &symbols, NULL) == SWO_OK) {
        /* So that the firmware's timers run true. */
        uint32_t hz = swo_symbols_first_clock(symbols);
        start.clock_hz = hz >= SLOWEST_CLOCK_HZ ? hz : DEFAULT_CLOCK_HZ;
        start.clock_lasts =
            !settings->trace.device || !(has_function(symbols, "HAL_RCC_ClockConfig") ||
                                         has_function(symbols, "SystemClock_Config"));
    }
    swo_symbols_close(symbols);
    if (start.clock_lasts && settings->trace.clock_hz)
        start.clock_hz = settings->trace.clock_hz;
    start.halted = halted && start.clock_lasts;
    return start;
}

static bool is_demo(const char *elf)
{
    const char *slash = strrchr(elf, '/');
    char *name = swo_format("firmware%s", slash ? slash : ""), *demo = NULL;
    bool same = swo_locate(name, &demo, NULL) == SWO_OK && strcmp(elf, demo) == 0;
    free(name);
    free(demo);
    return same;
}

static void add_flag(struct swo_words *words, const char *flag, const char *value)
{
    if (!value)
        return;
    swo_words_add(words, "%s", flag);
    swo_words_add(words, "%s", value);
}

static enum swo_status start_board(const struct swo_settings *settings,
                                   const struct board_files *files, const char *kind,
                                   struct start start, struct swo_child **board,
                                   struct swo_error *err)
{
    struct swo_words words = {0};
    swo_words_add(&words, "%s", files->board);
    for (size_t i = 0; i < settings->presentation.image_count; i++) {
        struct swo_image_file image = settings->presentation.images[i];
        if (swo_image_file_runs_on(image, settings->connection.core_index))
            swo_words_add(&words, "%s%s", image.path[0] == '-' ? "./" : "", image.path);
    }
    add_flag(&words, "--device", settings->trace.device);
    add_flag(&words, "--core", settings->trace.core);
    add_flag(&words, "--probe", kind);
    add_flag(&words, "--probe-serial", strcmp(kind, "jlink") == 0 ? NULL : SWO_VIRTUAL_SERIAL);
    add_flag(&words, "--probe-socket", files->socket);
    swo_words_add(&words, "--clock");
    swo_words_add(&words, "%.0f", start.clock_hz);
    add_flag(&words, "--fifo", is_demo(settings->presentation.elf) ? DEMO_FIFO_BYTES : NULL);
    if (start.halted)
        swo_words_add(&words, "--halted");
    enum swo_status status = swo_child_start(&words, NULL, board, err);
    swo_words_free(&words);
    if (status != SWO_OK || swo_child_await(*board, "ready\n", START_SECONDS))
        return status;

    char *log = swo_child_log(*board), *errors = swo_log_errors(log);
    swo_error_set(err, SWO_BAD_INPUT, "virtual_board", "the virtual board did not start: %s",
                  errors);
    swo_hint(err, "check --elf and --device");
    free(errors);
    free(log);
    return SWO_BAD_INPUT;
}

static enum swo_status attach(const struct swo_settings *settings, const struct board_files *files,
                              const char *kind, struct swo_openocd **openocd, struct swo_error *err)
{
    const char *probe = strncmp(kind, "stlink", 6) == 0 ? "stlink"
                        : strcmp(kind, "jlink") == 0    ? "jlink"
                                                        : "cmsis-dap";
    struct swo_words environment = {0};
    swo_words_add(&environment, "LD_PRELOAD=%s", files->shim_link);
    swo_words_add(&environment, "SWOSCOPE_PROBE_SOCKET=%s", files->socket);
    enum swo_status status = swo_openocd_start(settings, probe, &(struct swo_link_options){0},
                                               &environment, openocd, err);
    swo_words_free(&environment);
    if (status != SWO_OK && err && strcmp(err->code, "no_probe") == 0)
        return swo_fail_hint(err, SWO_SYSTEM, "no_probe",
                             "it needs an OpenOCD that links libusb dynamically, as Debian's does; "
                             "name one with --openocd-path",
                             "OpenOCD did not load the virtual probe");
    return status;
}

enum swo_status swo_virtual_open(const struct swo_settings *settings, const char *kind,
                                 const struct swo_link_options *options, struct swo_link **link,
                                 struct swo_error *err)
{
    if (!settings->presentation.elf)
        return swo_fail_hint(err, SWO_BAD_INPUT, "usage",
                             "name it with --elf, or try `swoscope demo`",
                             "the virtual board has no firmware to run");
    struct start start = choose_start(settings, options->start_halted);
    struct board_files files = {0};
    struct swo_child *board = NULL;
    struct swo_openocd *openocd = NULL;
    enum swo_status status = set_up(&files, err);
    if (status == SWO_OK)
        status = start_board(settings, &files, kind, start, &board, err);
    if (status == SWO_OK)
        status = attach(settings, &files, kind, &openocd, err);
    if (status == SWO_OK)
        openocd->link.wall_clock = swo_wall_clock_of_board(files.socket);
    clear_away(&files);
    if (status != SWO_OK) {
        swo_child_stop(board);
        return status;
    }
    openocd->board = board;
    *link = &openocd->link;
    (*link)->simulated = true;
    (*link)->known_clock_hz = start.clock_lasts ? start.clock_hz : 0;
    (*link)->waits_at_reset = start.halted;
    char *real = swo_strdup((*link)->description);
    snprintf((*link)->description, sizeof(*link)->description, "virtual %s", real);
    free(real);
    return SWO_OK;
}
