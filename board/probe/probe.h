/* What the virtual probes share: USB endpoints, the debug port and the SWO buffer. */
#ifndef BOARD_PROBE_PROBE_H
#define BOARD_PROBE_PROBE_H

#include "../board.h"
#include "adi.h"
#include "pacer.h"
#include "usb_wire.h"

#define PROBE_SWO_BUFFER 16384
#define PROBE_MAX_REPLIES 8

struct probe;

struct probe_kind {
    const char *name;
    struct usb_identity usb;
    /* The UART receives at swo_base_hz / n, with n from swo_min_divisor. A base of 0 means no SWO,
     * and a divisor of 0 any rate up to the base. */
    uint32_t swo_base_hz, swo_min_divisor;
    /* Acts on the command at the start of `bytes` and returns its size, or 0 if it is not all
     * there yet. */
    size_t (*handle)(struct probe *probe, const uint8_t *bytes, size_t size);
};

extern const struct probe_kind probe_cmsis_dap, probe_cmsis_dap_no_swo, probe_stlink,
    probe_stlink_v3, probe_jlink;

/* What a probe forgets when the host lets go of it. */
struct probe_session {
    uint8_t command[2 * USB_MAX_TRANSFER];
    size_t command_size;
    struct probe_reply {
        uint8_t bytes[USB_MAX_TRANSFER];
        size_t size, sent;
    } replies[PROBE_MAX_REPLIES];
    unsigned first_reply, reply_count;

    bool capturing;
    uint8_t swo[PROBE_SWO_BUFFER];
    size_t swo_size;

    struct {
        uint8_t swo_mode;
        uint32_t swo_baud, match_mask;
    } cmsis_dap;
    struct {
        bool debugging;
        uint8_t last_status;
        uint8_t batch[USB_MAX_TRANSFER]; /* results of the last batch of accesses */
        size_t batch_size;
    } stlink;
};

struct probe {
    const struct probe_kind *kind;
    struct usb_identity usb;
    struct board *board;
    struct pacer pacer;
    struct adi adi;
    struct probe_session session;
};

/* `kind` and `serial` may be NULL for the defaults. Free the result with free(). */
struct probe *probe_create(struct board *board, const char *kind, const char *serial,
                           uint64_t cycle_limit, struct board_error *error);

/* Runs the board as pacer_catch_up() does, unless the host has yet to fetch a full SWO buffer. */
int probe_run_board(struct probe *probe);

/* The host's side. */
void probe_bulk_out(struct probe *probe, const uint8_t *bytes, size_t size);
size_t probe_bulk_in(struct probe *probe, uint8_t endpoint, uint8_t *out, size_t capacity);
void probe_end_session(struct probe *probe);

/* For the kinds. A reply is one USB transfer of `size` zeroed bytes, for the caller to fill in. */
uint8_t *probe_reply(struct probe *probe, size_t size);
void probe_drive_reset(struct probe *probe, bool asserted);
/* The nearest rate that the receiver can do, or 0. */
uint32_t probe_swo_rate(const struct probe *probe, uint32_t wanted);
void probe_swo_start(struct probe *probe, enum board_encoding encoding, uint32_t baud);
void probe_swo_stop(struct probe *probe);
size_t probe_swo_waiting(struct probe *probe);
size_t probe_swo_take(struct probe *probe, uint8_t *out, size_t capacity);

#endif
