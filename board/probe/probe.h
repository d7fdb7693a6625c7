/* What the virtual probes share: USB endpoints, the debug port and the SWO buffer. */
#ifndef BOARD_PROBE_PROBE_H
#define BOARD_PROBE_PROBE_H

#include "../board.h"
#include "adi.h"
#include "pacer.h"
#include "usb_wire.h"

#define PROBE_MAX_SWO_BUFFER 65536
#define PROBE_MAX_REPLIES 8

struct probe;
struct board_serve_options;

struct usb_speed {
    uint32_t round_trip_us, bytes_per_second;
};

extern const struct usb_speed usb_full_speed, usb_high_speed;

struct probe_kind {
    const char *name;
    struct usb_identity usb;
    const struct usb_speed *speed;
    uint32_t swo_buffer; /* bytes; what arrives while it is full is lost without a sign */
    /* The UART receives at swo_base_hz / n, with n from swo_min_divisor. A base of 0 means no SWO,
     * and a divisor of 0 any rate up to the base. */
    uint32_t swo_base_hz, swo_min_divisor;
    /* Acts on the command at the start of `bytes` and returns its size, or 0 if it is not all
     * there yet. */
    size_t (*handle)(struct probe *probe, const uint8_t *bytes, size_t size);
};

extern const struct probe_kind probe_cmsis_dap, probe_cmsis_dap_full_speed, probe_cmsis_dap_no_swo,
    probe_stlink, probe_stlink_old, probe_stlink_v3, probe_jlink;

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
    uint32_t swo_baud;
    uint8_t swo[PROBE_MAX_SWO_BUFFER];
    size_t swo_size;
    size_t swo_unfetched;  /* of what the host was last told is waiting */
    int64_t swo_polled_ns; /* the target's time when the host last asked for trace */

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
    struct usb_speed speed;
    size_t swo_buffer;
    uint64_t bytes_to_drop, bytes_dropped;
    struct board *board;
    struct pacer pacer;
    struct adi adi;
    struct probe_session session;
};

/* Free the result with free(). */
struct probe *probe_create(struct board *board, const struct board_serve_options *options,
                           struct board_error *error);

/* Runs the board as pacer_catch_up() does, but waits for a host that is late in fetching trace.
 * So only time spent on USB and SWD can overfill the buffer, however busy the host is. */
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
size_t probe_swo_poll(struct probe *probe); /* the count of bytes waiting */
uint64_t probe_swo_dropped(struct probe *probe);
void probe_swo_drop(struct probe *probe, uint64_t count); /* of the next to arrive */
size_t probe_swo_take(struct probe *probe, uint8_t *out, size_t capacity);

#endif
