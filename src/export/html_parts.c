#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "export/html.h"
#include "views/findings.h"

void swo_html_text(FILE *out, const char *text)
{
    struct swo_buffer printable = {0};
    swo_text_append_printable(&printable, text, strlen(text));
    for (const char *at = swo_buffer_text(&printable); *at; at++) {
        const char *entity = *at == '<'    ? "&lt;"
                             : *at == '>'  ? "&gt;"
                             : *at == '&'  ? "&amp;"
                             : *at == '"'  ? "&quot;"
                             : *at == '\'' ? "&#39;"
                                           : NULL;
        if (entity)
            fputs(entity, out);
        else
            fputc(*at, out);
    }
    swo_buffer_free(&printable);
}

void swo_html_wrap(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    swo_html_text(out, text);
    fputs(close, out);
}

void swo_html_figure(FILE *out, struct swo_figure figure, enum swo_unit unit)
{
    fprintf(out, "<span class=\"figure %s\"", swo_quality_name(figure.quality));
    swo_html_wrap(out, " title=\"",
                  figure.reason ? figure.reason : swo_quality_name(figure.quality), "\">");
    swo_html_wrap(out, "<b>", swo_available(figure) ? swo_show_figure(figure, unit).text : "–",
                  "</b>");
    if (swo_available(figure) && figure.quality != SWO_EXACT)
        swo_html_wrap(out, figure.quality == SWO_ESTIMATE ? " <small>≈ " : " <small>",
                      swo_show_range(figure, unit).text, "</small>");
    fputs("</span>", out);
}

void swo_html_notes(FILE *out, const json_t *view, const char *level)
{
    const json_t *notes = json_object_get(view, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        if (strcmp(swo_json_get_text(note, "level"), level) != 0 ||
            swo_note_is_a_finding(view, note))
            continue;
        fprintf(out, "<p class=\"%s\">", level);
        swo_html_wrap(out, "", swo_json_get_text(note, "text"), "</p>\n");
    }
}

void swo_html_open_section(FILE *out, const char *title)
{
    swo_html_wrap(out, "<section aria-label=\"", title, "\">");
    swo_html_wrap(out, "<h2>", title, "</h2>\n");
}

const json_t *swo_html_member(const json_t *object, const char *path)
{
    size_t length = strcspn(path, ".");
    for (; path[length]; length = strcspn(path, ".")) {
        object = json_object_getn(object, path, length);
        path += length + 1;
    }
    return json_object_get(object, path);
}

static bool is_filled(const json_t *member)
{
    return json_is_string(member) ? json_string_length(member) > 0
                                  : swo_available(swo_json_to_figure(member));
}

static bool has_any(const struct swo_html_column *column, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (is_filled(swo_html_member(json_array_get(rows, i), column->path)))
            return true;
    return false;
}

static void put_cell(FILE *out, enum swo_html_cell cell, const json_t *member)
{
    struct swo_figure figure = swo_json_to_figure(member);
    if (cell == SWO_HTML_TEXT) {
        swo_html_wrap(out, "<td class=\"text\">",
                      is_filled(member) ? json_string_value(member) : "", "</td>");
        return;
    }
    enum swo_unit unit = cell == SWO_HTML_COUNT   ? SWO_UNIT_COUNT
                         : cell == SWO_HTML_RATIO ? SWO_UNIT_RATIO
                                                  : SWO_UNIT_SHARE;
    fputs("<td>", out);
    if (cell == SWO_HTML_BAR && swo_available(figure))
        fprintf(out, "<span class=\"bar\"><i style=\"width:%.1f%%\"></i></span>",
                100 * fmin(fmax(figure.value, 0), 1));
    if (swo_json_is_figure(member))
        swo_html_figure(out, figure, unit);
    else if (cell == SWO_HTML_NUMBER && swo_available(figure))
        fprintf(out, "%.10g", figure.value);
    else if (cell == SWO_HTML_SECONDS && swo_available(figure))
        fprintf(out, "%.6f", figure.value);
    else if (swo_available(figure))
        swo_html_text(out, swo_show_number(figure.value, unit).text);
    fputs("</td>", out);
}

void swo_html_table(FILE *out, const struct swo_html_column *columns, const json_t *rows)
{
    if (!json_array_size(rows))
        return;
    uint32_t shown = 0;
    fputs("<div class=\"scroll\"><table><thead><tr>", out);
    for (size_t i = 0; columns[i].title; i++) {
        if (!has_any(&columns[i], rows))
            continue;
        shown |= 1u << i;
        swo_html_wrap(out, columns[i].cell == SWO_HTML_TEXT ? "<th class=\"text\">" : "<th>",
                      columns[i].title, "</th>");
    }
    fputs("</tr></thead><tbody>\n", out);
    for (size_t row = 0; row < json_array_size(rows); row++) {
        fputs("<tr>", out);
        for (size_t i = 0; columns[i].title; i++)
            if (shown >> i & 1)
                put_cell(out, columns[i].cell,
                         swo_html_member(json_array_get(rows, row), columns[i].path));
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}
