/* What the parts of the HTML report are written with. Only markup is ever written unescaped. */
#ifndef SWO_EXPORT_HTML_H
#define SWO_EXPORT_HTML_H

#include "export/export.h"
#include "report/print.h"

extern const char swo_html_style[];

/* Any bytes, as text or as the value of a quoted attribute. */
void swo_html_text(FILE *out, const char *text);
/* `open`, the text, `close`. */
void swo_html_wrap(FILE *out, const char *open, const char *text, const char *close);
/* The value with its range beneath, or a dash; the reason is its tooltip. */
void swo_html_figure(FILE *out, struct swo_figure figure, enum swo_unit unit);
/* A view's notes of one level. */
void swo_html_notes(FILE *out, const json_t *view, const char *level);
/* Ends with "</section>". */
void swo_html_open_section(FILE *out, const char *title);
/* A member, by a path such as "per_run.cycles.min"; or NULL. */
const json_t *swo_html_member(const json_t *object, const char *path);

enum swo_html_cell {
    SWO_HTML_TEXT,
    SWO_HTML_COUNT,
    SWO_HTML_RATIO,
    SWO_HTML_SHARE,
    SWO_HTML_BAR, /* a share, drawn too */
    SWO_HTML_NUMBER,
    SWO_HTML_SECONDS,
};

struct swo_html_column {
    const char *title, *path;
    enum swo_html_cell cell;
};

/* `columns` ends with one that has no title. One with nothing in it is left out. */
void swo_html_table(FILE *out, const struct swo_html_column *columns, const json_t *rows);

struct swo_html_views {
    json_t *overview, *counters, *profile, *lines, *stalls, *exceptions, *tasks, *waits, *regions,
        *data;
};

/* A section for each view that has something to show. */
void swo_html_view_sections(FILE *out, const struct swo_html_views *views);
/* The load and every track against time; nothing, if there are no times. */
enum swo_status swo_html_timeline(const struct swo_export *export, struct swo_error *err);

#endif
