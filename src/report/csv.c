/* Results as CSV (RFC 4180, with bare line feeds). */
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/print.h"

static bool is_number(const char *text)
{
    char *end;
    strtod(text, &end);
    return end != text && !*end;
}

void swo_print_csv_text(FILE *out, const char *text, size_t size)
{
    struct swo_buffer safe = {0};
    swo_text_append_printable(&safe, text, size);
    const char *cell = swo_buffer_text(&safe);
    bool formula = cell[0] && strchr("=+-@\t", cell[0]) && !(cell[0] == '-' && is_number(cell));
    bool quoted = strpbrk(cell, ",\";") != NULL;
    fputs(quoted ? "\"" : "", out);
    fputs(formula ? "'" : "", out);
    for (; *cell; cell++) {
        if (*cell == '"')
            fputc('"', out);
        fputc(*cell, out);
    }
    fputs(quoted ? "\"" : "", out);
    swo_buffer_free(&safe);
}

static void print_value(FILE *out, const json_t *value)
{
    if (json_is_string(value))
        swo_print_csv_text(out, json_string_value(value), json_string_length(value));
    else if (json_is_number(value) || json_is_boolean(value))
        json_dumpf(value, out, SWO_JSON_FLAGS);
}

/* Copies the scalars and figures of `object` into `flat`, under dotted names. */
static void flatten(json_t *flat, const char *prefix, const json_t *object, bool split_figures)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        char *name = swo_format("%s%s%s", prefix, prefix[0] ? "." : "", key);
        if (swo_json_is_figure(value) && split_figures) {
            static const char *const parts[] = {"low", "high", "quality"};
            json_object_set(flat, name, json_object_get(value, "value"));
            for (size_t i = 0; i < SWO_COUNT(parts); i++) {
                char *part = swo_format("%s_%s", name, parts[i]);
                json_object_set(flat, part, json_object_get(value, parts[i]));
                free(part);
            }
        } else if (json_is_object(value) && !swo_json_is_figure(value)) {
            flatten(flat, name, value, split_figures);
        } else if (!json_is_array(value)) {
            json_object_set(flat, name, value);
        }
        free(name);
    }
}

static void print_row(FILE *out, json_t *columns, const json_t *flat)
{
    const char *name, *separator = "";
    json_t *unused;
    json_object_foreach (columns, name, unused) {
        fputs(separator, out);
        separator = ",";
        if (flat)
            print_value(out, json_object_get(flat, name));
        else
            swo_print_csv_text(out, name, strlen(name));
    }
    fputc('\n', out);
}

/* An object that is null in some rows would add an empty column beside those of its members. */
static void drop_parents(json_t *columns)
{
    json_t *all = json_copy(columns), *unused;
    const char *name;
    json_object_foreach (all, name, unused)
        for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
            if (json_is_null(json_object_getn(columns, name, (size_t)(dot - name))))
                json_object_deln(columns, name, (size_t)(dot - name));
    json_decref(all);
}

void swo_print_csv_table(FILE *out, const json_t *rows)
{
    json_t *columns = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++)
        flatten(columns, "", json_array_get(rows, i), true);
    drop_parents(columns);
    if (!json_object_size(columns))
        swo_json_set(columns, "name", json_null());
    print_row(out, columns, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *flat = json_object();
        flatten(flat, "", json_array_get(rows, i), true);
        print_row(out, columns, flat);
        json_decref(flat);
    }
    json_decref(columns);
}

void swo_print_csv_fields(FILE *out, const json_t *object)
{
    static const char *const parts[] = {"value", "low", "high", "quality", "reason"};
    json_t *flat = json_object(), *value;
    const char *name;
    flatten(flat, "", object, false);
    json_object_del(flat, "schema");
    fputs("name,value,low,high,quality,reason\n", out);
    json_object_foreach (flat, name, value) {
        swo_print_csv_text(out, name, strlen(name));
        for (size_t i = 0; i < SWO_COUNT(parts); i++) {
            fputc(',', out);
            print_value(out, i || json_is_object(value) ? json_object_get(value, parts[i]) : value);
        }
        fputc('\n', out);
    }
    json_decref(flat);
}
