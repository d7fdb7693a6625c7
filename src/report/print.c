#include "report/print.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "os/terminal.h"

enum {
    LINE_WIDTH = 100,
    LABEL_WIDTH = 20,
    VALUE_COLUMN = LABEL_WIDTH + 3,
};

const char *swo_colour(FILE *out, enum swo_colour colour)
{
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m",
                                        "\033[32m", "\033[33m", "\033[31m"};
    const char *refusal = getenv("NO_COLOR");
    return (refusal && refusal[0]) || !swo_is_terminal(out) ? "" : codes[colour];
}

enum swo_colour swo_load_colour(double share)
{
    return share <= 0.5 ? SWO_GREEN : share <= 0.8 ? SWO_AMBER : SWO_RED;
}

struct swo_phrase swo_show_number(double number, enum swo_unit unit)
{
    struct swo_phrase phrase = {"-"};
    if (!isfinite(number))
        return phrase;
    if (unit == SWO_UNIT_RATIO)
        snprintf(phrase.text, sizeof phrase.text, "%.3f", number);
    else
        snprintf(phrase.text, sizeof phrase.text, "%s",
                 unit == SWO_UNIT_COUNT   ? swo_show_count(number).text
                 : unit == SWO_UNIT_SHARE ? swo_show_share(number).text
                                          : swo_show_seconds(number).text);
    return phrase;
}

/* A limit is rounded outwards, so that what is printed still holds the truth. */
static struct swo_phrase show_limit(double limit, enum swo_unit unit, double (*outwards)(double))
{
    double steps = unit == SWO_UNIT_COUNT ? 1 : unit == SWO_UNIT_SECONDS ? 0 : 1000;
    if (unit == SWO_UNIT_SHARE && limit < 0.001)
        steps = 10000;
    if (steps && fabs(limit * steps - round(limit * steps)) > 1e-6)
        limit = outwards(limit * steps) / steps;
    return swo_show_number(limit, unit);
}

struct swo_phrase swo_show_marked(struct swo_figure figure, enum swo_unit unit,
                                  const char *at_least, const char *at_most, const char *otherwise)
{
    struct swo_phrase phrase = {"unavailable"};
    if (figure.quality == SWO_LOWER_BOUND && isfinite(figure.low))
        snprintf(phrase.text, sizeof phrase.text, "%s%.48s", at_least,
                 show_limit(figure.low, unit, floor).text);
    else if (figure.quality == SWO_UPPER_BOUND && isfinite(figure.high))
        snprintf(phrase.text, sizeof phrase.text, "%s%.48s", at_most,
                 show_limit(figure.high, unit, ceil).text);
    else if (swo_available(figure))
        snprintf(phrase.text, sizeof phrase.text, "%s%.48s", otherwise,
                 swo_show_number(figure.value, unit).text);
    return phrase;
}

struct swo_phrase swo_show_figure(struct swo_figure figure, enum swo_unit unit)
{
    return swo_show_marked(figure, unit, "at least ", "at most ", "");
}

struct swo_phrase swo_show_range(struct swo_figure figure, enum swo_unit unit)
{
    struct swo_phrase phrase = {""};
    if (!swo_available(figure))
        return phrase;
    struct swo_phrase low = show_limit(figure.low, unit, floor);
    struct swo_phrase high = show_limit(figure.high, unit, ceil);
    if (figure.quality == SWO_EXACT)
        snprintf(phrase.text, sizeof phrase.text, "exact");
    else if (figure.quality == SWO_ESTIMATE && figure.low == figure.high)
        snprintf(phrase.text, sizeof phrase.text, "on an assumption");
    else if (!isfinite(figure.low) && !isfinite(figure.high))
        snprintf(phrase.text, sizeof phrase.text, "no known limits");
    else if (!isfinite(figure.high))
        snprintf(phrase.text, sizeof phrase.text, "%.48s or more", low.text);
    else if (!isfinite(figure.low))
        snprintf(phrase.text, sizeof phrase.text, "%.48s or less", high.text);
    else if (figure.quality == SWO_BOUNDED && unit == SWO_UNIT_COUNT &&
             fabs(figure.high + figure.low - 2 * figure.value) < 1e-3)
        snprintf(phrase.text, sizeof phrase.text, "±%.48s",
                 show_limit(figure.high - figure.value, unit, ceil).text);
    else
        snprintf(phrase.text, sizeof phrase.text, "%.48s to %.48s", low.text, high.text);
    return phrase;
}

void swo_print_wrapped(FILE *out, size_t column, size_t indent, const char *text)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, strlen(text));
    const char *at = swo_buffer_text(&safe);
    for (bool first = true; *at; first = false) {
        size_t spaces = strspn(at, " "), length = strcspn(at + spaces, " ");
        /* A unit stays with its number. */
        if (strncmp(at + spaces + length, " %", 2) == 0)
            length += 1 + strcspn(at + spaces + length + 1, " ");
        if (!first && column + spaces + length > LINE_WIDTH) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
            at += spaces;
            spaces = 0;
        }
        fwrite(at, 1, spaces + length, out);
        column += spaces + length;
        at += spaces + length;
    }
    fputc('\n', out);
    swo_buffer_free(&safe);
}

static char *format_list(const char *format, va_list args)
{
    char *text = NULL;
    return vasprintf(&text, format, args) < 0 ? swo_strdup("") : text;
}

void swo_print_field(FILE *out, const char *label, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_list(format, args);
    va_end(args);
    fputs("  ", out);
    swo_text_print(out, label);
    fprintf(out, "%*s ", (int)(LABEL_WIDTH - SWO_MIN(swo_text_width(label), LABEL_WIDTH)), "");
    swo_print_wrapped(out, VALUE_COLUMN, VALUE_COLUMN, text);
    free(text);
}

void swo_print_figure(FILE *out, const char *label, struct swo_figure figure, enum swo_unit unit)
{
    if (!swo_available(figure))
        swo_print_field(out, label, "unavailable: %s", figure.reason ? figure.reason : "");
    else
        swo_print_field(out, label, "%s  (%s%s)", swo_show_figure(figure, unit).text,
                        figure.quality == SWO_ESTIMATE ? "estimate: " : "",
                        swo_show_range(figure, unit).text);
}

void swo_print_metric(FILE *out, const json_t *summary, const char *key)
{
    const struct swo_metric *metric = swo_metric("", key);
    swo_print_figure(out, metric->label, swo_metric_in(metric, summary), metric->unit);
}

void swo_print_heading(FILE *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_list(format, args);
    va_end(args);
    fputs(swo_colour(out, SWO_BOLD), out);
    swo_text_print(out, text);
    fprintf(out, "%s\n", swo_colour(out, SWO_PLAIN));
    free(text);
}

static void print_note(FILE *out, const char *prefix, bool warning, const char *text)
{
    fprintf(out, "%s%s", swo_colour(out, warning ? SWO_AMBER : SWO_DIM), prefix);
    swo_print_wrapped(out, strlen(prefix), 2, text);
    fputs(swo_colour(out, SWO_PLAIN), out);
}

void swo_print_notes(FILE *out, const json_t *result)
{
    const json_t *notes = json_object_get(result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        bool warning = strcmp(swo_json_get_text(note, "level"), "warning") == 0;
        if (i == 0 && out != stderr)
            fputc('\n', out);
        print_note(out, warning ? "Warning: " : "Note: ", warning, swo_json_get_text(note, "text"));
    }
}

void swo_warn(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = format_list(format, args);
    va_end(args);
    fprintf(stderr, "swoscope: %swarning:%s ", swo_colour(stderr, SWO_AMBER),
            swo_colour(stderr, SWO_PLAIN));
    swo_text_print(stderr, text);
    fputc('\n', stderr);
    free(text);
}

void swo_print_json(FILE *out, const json_t *result)
{
    /* ASCII alone, so that no control character of Unicode's reaches a terminal. */
    char *text = json_dumps(result, SWO_JSON_FLAGS | JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fprintf(out, "%s\n", text ? text : "null");
    free(text);
}
