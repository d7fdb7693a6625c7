#include "report/log_lines.h"

#include <ctype.h>

#include "base/colour_codes.h"
#include "base/text.h"
#include "report/print.h"
#include "views/console.h"

static void print_prefix(FILE *out, const struct swo_cell *cells, struct swo_log_layout layout)
{
    const struct swo_cell *seconds = &cells[SWO_CONSOLE_SECONDS];
    const char *timestamp = cells[SWO_CONSOLE_TIMESTAMP].text;
    const char *level = cells[SWO_CONSOLE_LEVEL].text;
    if (layout.times && seconds->type == SWO_CELL_REAL)
        fprintf(out, "%s%c%.6f%s ", swo_colour(out, SWO_DIM),
                cells[SWO_CONSOLE_APPROXIMATE].integer ? '~' : ' ', seconds->real,
                swo_colour(out, SWO_PLAIN));
    if (timestamp) {
        swo_text_print(out, timestamp);
        fputc(' ', out);
    }
    if (!level)
        return;
    fputs(swo_colour(out, !strcmp(level, "error")  ? SWO_RED
                          : !strcmp(level, "warn") ? SWO_AMBER
                          : !strcmp(level, "info") ? SWO_GREEN
                                                   : SWO_DIM),
          out);
    for (const char *at = level; *at; at++)
        fputc(toupper((unsigned char)*at), out);
    fprintf(out, "%s%s", swo_colour(out, SWO_PLAIN), strlen(level) < strlen("error") ? "  " : " ");
}

void swo_print_log_line(FILE *out, const struct swo_cell *cells, struct swo_log_layout layout)
{
    struct swo_buffer shown = {0};
    print_prefix(out, cells, layout);
    /* One message of defmt may have several lines. */
    for (const char *text = cells[SWO_CONSOLE_TEXT].text;; text++) {
        size_t size = strcspn(text, "\n");
        swo_text_append_coloured(&shown, text, size, cells[SWO_CONSOLE_STYLE].text,
                                 swo_colour(out, SWO_PLAIN)[0]);
        text += size;
        if (!*text)
            break;
        swo_buffer_append(&shown, "\n", 1);
    }
    fputs(swo_buffer_text(&shown), out);
    swo_buffer_free(&shown);
    if (layout.locations && cells[SWO_CONSOLE_LOCATION].text) {
        fprintf(out, "  %s(", swo_colour(out, SWO_DIM));
        swo_text_print(out, cells[SWO_CONSOLE_LOCATION].text);
        fprintf(out, ")%s", swo_colour(out, SWO_PLAIN));
    }
    fputc('\n', out);
}

void swo_print_log_json(FILE *out, const struct swo_cell *cells)
{
    json_t *line = swo_json_result();
    for (size_t i = 0; i < SWO_CONSOLE_POSITION; i++)
        swo_json_set(line, swo_console_lines.columns[i], swo_cell_json(cells[i]));
    json_dumpf(line, out, SWO_JSON_FLAGS | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(line);
}
