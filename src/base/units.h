/* Numbers as people type and read them, whatever the locale. */
#ifndef SWO_BASE_UNITS_H
#define SWO_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* "2000000", "2M", "2MHz", "2000kHz", "170 mhz". Above zero. */
bool swo_parse_rate(const char *text, double *hz);
/* "10", "1.5s", "250ms", "20us", "2min", "1h". Zero or more. */
bool swo_parse_duration(const char *text, double *seconds);
/* Decimal, or hex after "0x", up to `limit`. */
bool swo_parse_unsigned(const char *text, uint64_t limit, uint64_t *number);
/* yes/no, on/off, true/false or 1/0, in any letter case. */
bool swo_parse_switch(const char *text, bool *on);

/* Returned by value, to be used in place: printf("%s", swo_show_count(n).text). */
struct swo_label {
    char text[48];
};

struct swo_label swo_show_count(double count);     /* "843,776" */
struct swo_label swo_show_rate(double hz);         /* "2 MHz", "222.222 kHz" */
struct swo_label swo_show_seconds(double seconds); /* "1.5 s", "12.3 us" */
struct swo_label swo_show_bytes(double bytes);     /* "200 kB" */
struct swo_label swo_show_share(double share);     /* "12.5 %" */

#endif
