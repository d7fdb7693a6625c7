/* Control of one core through a debug server. A back end embeds `struct swo_link` first in its own
 * structure and fills in the operations. One thread uses a link at a time. */
#ifndef SWO_LINK_LINK_H
#define SWO_LINK_LINK_H

#include "link/receiver.h"
#include "os/wall_clock.h"
#include "settings/settings.h"

/* The error code once the probe or the server is gone for good. A bus fault is "target_access". */
#define SWO_LINK_LOST "probe_lost"

/* The access port that the core's own memory is behind. */
#define SWO_CORE_PORT (-1)

struct swo_link;

/* `count` items of `width` bytes (1, 2 or 4), aligned to it. The data is little-endian. */
struct swo_access {
    int port;
    uint32_t address;
    unsigned width;
    size_t count;
};

/* One word of a sequence. A read leaves its result in `value`. */
struct swo_transfer {
    uint32_t address, value;
    bool write;
};

/* Work that cannot wait for a long run of requests to end. `run` may be NULL. */
struct swo_errand {
    void (*run)(void *context);
    void *context;
};

static inline void swo_errand_run(struct swo_errand errand)
{
    if (errand.run)
        errand.run(errand.context);
}

struct swo_receiver_request {
    double hz;
    enum swo_protocol protocol;
    int port;       /* where the TPIU or SWO unit is: OpenOCD insists on reading it */
    uint32_t unit;  /* its base address */
    bool spare_itm; /* the server must not write the ITM */
};

/* Only `read` and `write` are required. The wrappers below refuse, as "unsupported", what a back
 * end leaves NULL, and state each contract. */
struct swo_link_ops {
    enum swo_status (*read)(struct swo_link *link, struct swo_access access, uint8_t *data,
                            struct swo_error *err);
    enum swo_status (*write)(struct swo_link *link, struct swo_access access, const uint8_t *data,
                             struct swo_error *err);
    enum swo_status (*transfer)(struct swo_link *link, struct swo_transfer *words, size_t count,
                                struct swo_error *err);
    enum swo_status (*start_receiver)(struct swo_link *link, struct swo_receiver_request request,
                                      struct swo_receiver **receiver, struct swo_error *err);
    void (*stop_receiver)(struct swo_link *link);
    /* Only for a server that keeps its own idea of whether the core runs; see link/core.h. */
    enum swo_status (*halt)(struct swo_link *link, struct swo_error *err);
    enum swo_status (*resume)(struct swo_link *link, struct swo_error *err);
    enum swo_status (*look_at_core)(struct swo_link *link, struct swo_error *err);
    enum swo_status (*guard_halt)(struct swo_link *link, bool on, struct swo_error *err);
    enum swo_status (*was_reset)(struct swo_link *link, bool *reset, struct swo_error *err);
    enum swo_status (*reset)(struct swo_link *link, struct swo_error *err);
    enum swo_status (*flash)(struct swo_link *link, const char *elf, struct swo_error *err);
    void (*close)(struct swo_link *link);
};

struct swo_link {
    const struct swo_link_ops *ops;
    /* As --probe spells it, or "stlink-v3"; NULL when the server does not tell. */
    const char *probe;
    /* What this probe is known to receive at most, and to pass on without loss; else 0. */
    double swo_max_hz, swo_bytes_per_second;
    const char *family;                /* if the debug port tells it; else NULL */
    bool bypasses_cache;               /* reads miss what the core's data cache holds */
    char description[160];             /* "ST-Link through OpenOCD 0.12.0" */
    bool shared;                       /* someone else's server: their debugger may be on it too */
    bool serves_rtt;                   /* its server lets other programs read RTT */
    bool simulated;                    /* a virtual board that we started */
    bool waits_at_reset;               /* that board is halted until we release it */
    bool has_access_ports;             /* reaches ports other than SWO_CORE_PORT */
    double known_clock_hz;             /* of a virtual board whose firmware keeps it; else 0 */
    struct swo_wall_clock *wall_clock; /* keeps the time for everything that waits on the target */

    /* The longest that one request may keep the server from emptying the probe; 0 for no limit.
     * Reads are split to fit. */
    double request_seconds;
    struct swo_errand between_reads; /* of swo_link_read_each */

    bool reset_seen;        /* a read of DHCSR took its reset flag, since swo_link_was_reset */
    bool interrupts_masked; /* by our C_MASKINTS */
    bool token_planted;     /* see swo_core_token_cleared */
};

struct swo_link_options {
    /* OpenOCD's script for the part, such as "target/stm32f4x.cfg". Used only with --flash. */
    const char *flash_script;
    /* The virtual board waits at its reset vector, unless its firmware sets the clock. */
    bool start_halted;
};

/* A probe as people write it: "ST-Link". */
const char *swo_probe_title(const char *probe);

/* Whether the settings name a probe or a server, and not just a stream. */
bool swo_link_wanted(const struct swo_settings *settings);

/* Attaches as --probe, --openocd or --gdb says, neither halting nor resetting. Any thread may call
 * it. `options` may be NULL. Failures to expect: "no_openocd", "openocd_too_old", "no_probe",
 * "usb_permission", "probe_busy", "probe_too_old", "no_target", "target_locked", "connect_failed".
 */
enum swo_status swo_link_open(const struct swo_settings *settings,
                              const struct swo_link_options *options, struct swo_link **link,
                              struct swo_error *err);
/* Stops the receiver and every program that the link started. Takes NULL. */
void swo_link_close(struct swo_link *link);

/* Memory, while the core runs or not. */
enum swo_status swo_link_read32(struct swo_link *link, uint32_t address, uint32_t *value,
                                struct swo_error *err);
enum swo_status swo_link_write32(struct swo_link *link, uint32_t address, uint32_t value,
                                 struct swo_error *err);
/* One item of `width` bytes behind any access port. */
enum swo_status swo_link_read_item(struct swo_link *link, int port, uint32_t address,
                                   unsigned width, uint32_t *value, struct swo_error *err);
enum swo_status swo_link_write_item(struct swo_link *link, int port, uint32_t address,
                                    unsigned width, uint32_t value, struct swo_error *err);
/* Consecutive words. */
enum swo_status swo_link_read_words(struct swo_link *link, uint32_t address, uint32_t *words,
                                    size_t count, struct swo_error *err);
/* Scattered words, in order and in as few round trips as the server allows. */
enum swo_status swo_link_read_each(struct swo_link *link, const uint32_t *addresses, size_t count,
                                   uint32_t *values, struct swo_error *err);
/* Reads and writes, likewise. It stops at the first that fails. */
enum swo_status swo_link_transfer(struct swo_link *link, struct swo_transfer *words, size_t count,
                                  struct swo_error *err);
/* RAM or flash of any size and alignment. Reads whole words, so not for registers. */
enum swo_status swo_link_read_block(struct swo_link *link, uint32_t address, void *data,
                                    size_t size, struct swo_error *err);
enum swo_status swo_link_write_block(struct swo_link *link, uint32_t address, const void *data,
                                     size_t size, struct swo_error *err);

/* Starts the probe's receiver, or retunes it. The server may write the TPIU meanwhile, so set
 * the target up afterwards. Fails with "probe_no_swo", "manchester_unsupported" or "swo_rate". */
enum swo_status swo_link_start_receiver(struct swo_link *link, struct swo_receiver_request request,
                                        struct swo_receiver **receiver, struct swo_error *err);
/* Closes the receiver, which no thread may still be reading. Harmless when stopped. */
void swo_link_stop_receiver(struct swo_link *link);

/* Whether the core has been reset since the last call. */
enum swo_status swo_link_was_reset(struct swo_link *link, bool *reset, struct swo_error *err);

/* Each leaves the core halted at its reset vector. */
enum swo_status swo_link_reset(struct swo_link *link, struct swo_error *err);
enum swo_status swo_link_flash(struct swo_link *link, const char *elf, struct swo_error *err);

#endif
