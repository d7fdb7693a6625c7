/* What probes can receive, and the search for a pin rate that both ends can divide down to. */
#ifndef SWO_CHIP_PROBES_H
#define SWO_CHIP_PROBES_H

#include "settings/settings.h"

/* Once a probe is attached, overwrite these with what it says of itself. */
struct swo_probe_limits {
    const char *label; /* "ST-Link"; "probe" when the kind is unknown */
    bool swo, manchester;
    double max_hz;  /* faster is refused */
    double auto_hz; /* `auto` goes no faster: what every model of this kind takes */
    double base_hz; /* it receives base_hz / n; 0 if any rate will do, or we cannot know */
    /* What it passes to the host. Beyond this it drops bytes and tells nobody, while a pin that is
     * too slow makes the chip say so. Hence `auto` keeps the pin within it. */
    double bytes_per_second;
};

#define SWO_STLINK_V2_MAX_HZ 2.25e6 /* in OpenOCD's stlink_usb.c; 0.12.0 stops at 2 MHz */
#define SWO_SAFE_PIN_HZ 2e6         /* every probe takes it, over any wire */

/* Bytes a second for a probe with packets of this size; 0 if the size is unknown. */
double swo_cmsis_dap_throughput(unsigned packet_size, bool is_hid);

/* Each value of --probe in turn, then NULL. */
const char *swo_probe_kind(size_t index);

/* From `probe`, `gdb` and `swo`. An unknown kind fails, naming the nearest. */
enum swo_status swo_probe_limits_of(const struct swo_settings *settings,
                                    struct swo_probe_limits *limits, struct swo_error *err);

#define SWO_RATE_TOLERANCE 0.03
#define SWO_DIVISOR_LIMIT 8192

struct swo_pin_rate {
    unsigned divisor; /* ACPR + 1 */
    double hz;        /* bits a second that the target sends */
    double probe_hz;  /* what to ask the probe for */
};

/* With `wanted_hz` 0, the fastest rate up to `auto_hz` on which both ends agree. Otherwise the
 * agreed rate within SWO_RATE_TOLERANCE of it; if there is none, fails with "bad_swo_freq", and
 * `rate` and the hint hold the nearest that works. */
enum swo_status swo_pin_rate_choose(double trace_clock_hz, double wanted_hz,
                                    enum swo_protocol protocol,
                                    const struct swo_probe_limits *limits,
                                    struct swo_pin_rate *rate, struct swo_error *err);

/* Bytes a second. */
double swo_pin_capacity(double hz, enum swo_protocol protocol);

#endif
