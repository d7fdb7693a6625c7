#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

struct unit {
    const char *suffix;
    double scale;
};

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static bool parse_scaled(const char *text, const struct unit *units, size_t count, double *value)
{
    text = skip_spaces(text);
    /* strtod would also take "inf", a sign and hex. */
    if (!(isdigit((unsigned char)text[0]) || text[0] == '.') ||
        tolower((unsigned char)text[1]) == 'x')
        return false;
    char *end;
    double number = strtod(text, &end);
    if (end == text)
        return false;
    const char *suffix = skip_spaces(end);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(units[i].suffix);
        if (strncasecmp(suffix, units[i].suffix, length) == 0 && !*skip_spaces(suffix + length)) {
            *value = number * units[i].scale;
            return isfinite(*value);
        }
    }
    return false;
}

bool swo_parse_rate(const char *text, double *hz)
{
    static const struct unit units[] = {
        {"", 1},    {"hz", 1},    {"baud", 1},    {"k", 1e3}, {"khz", 1e3}, {"kbaud", 1e3},
        {"m", 1e6}, {"mhz", 1e6}, {"mbaud", 1e6}, {"g", 1e9}, {"ghz", 1e9},
    };
    if (!parse_scaled(text, units, SWO_COUNT(units), hz) || *hz < 1 || *hz > 1e12)
        return false;
    *hz = round(*hz * 1000) / 1000; /* "32.768k" is a whole number of hertz */
    return true;
}

bool swo_parse_duration(const char *text, double *seconds)
{
    static const struct unit units[] = {
        {"", 1},      {"s", 1},     {"sec", 1},  {"ms", 1e-3}, {"us", 1e-6},
        {"µs", 1e-6}, {"ns", 1e-9}, {"min", 60}, {"h", 3600},
    };
    return parse_scaled(text, units, SWO_COUNT(units), seconds) && *seconds < 1e10;
}

bool swo_parse_unsigned(const char *text, uint64_t limit, uint64_t *number)
{
    text = skip_spaces(text);
    if (!isdigit((unsigned char)*text))
        return false;
    char *end;
    errno = 0;
    *number =
        strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    return errno == 0 && !*skip_spaces(end) && *number <= limit;
}

bool swo_parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"no", "yes", "off", "on", "false", "true", "0", "1"};
    for (size_t i = 0; i < SWO_COUNT(words); i++) {
        *on = i % 2;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
}

struct swo_label swo_show_count(double count)
{
    char digits[32];
    struct swo_label label = {{0}};
    if (!(fabs(count) < 1e24)) {
        snprintf(label.text, sizeof label.text, "%g", count);
        return label;
    }
    int length = snprintf(digits, sizeof digits, "%.0f", fabs(count));
    char *at = label.text;
    if (count <= -0.5)
        *at++ = '-';
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return label;
}

/* `units` run from the largest down. */
static struct swo_label show_scaled(double value, int digits, const struct unit *units,
                                    size_t count)
{
    size_t i = 0;
    while (i + 1 < count && fabs(value) < units[i].scale)
        i++;
    struct swo_label label;
    double scaled = value / units[i].scale;
    if (fabs(scaled) >= pow(10, digits) - 0.5 && fabs(scaled) < 1e15)
        snprintf(label.text, sizeof label.text, "%.0f %s", scaled, units[i].suffix);
    else
        snprintf(label.text, sizeof label.text, "%.*g %s", digits, scaled, units[i].suffix);
    return label;
}

struct swo_label swo_show_rate(double hz)
{
    static const struct unit units[] = {{"GHz", 1e9}, {"MHz", 1e6}, {"kHz", 1e3}, {"Hz", 1}};
    return show_scaled(hz, 6, units, SWO_COUNT(units));
}

struct swo_label swo_show_seconds(double seconds)
{
    static const struct unit units[] = {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}};
    return show_scaled(seconds, 4, units, seconds == 0 ? 1 : SWO_COUNT(units));
}

struct swo_label swo_show_bytes(double bytes)
{
    static const struct unit units[] = {{"GB", 1e9}, {"MB", 1e6}, {"kB", 1e3}, {"B", 1}};
    return show_scaled(bytes, 3, units, SWO_COUNT(units));
}

struct swo_label swo_show_share(double share)
{
    struct swo_label label;
    bool tiny = share != 0 && fabs(share) < 0.001;
    snprintf(label.text, sizeof label.text, tiny ? "%.2f %%" : "%.1f %%", 100 * share);
    return label;
}
