#include "base/json.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

json_t *swo_json_result(void)
{
    return json_pack("{s:i}", "schema", 1);
}

json_t *swo_json_error(const struct swo_error *err)
{
    json_t *result = swo_json_result();
    json_t *error = swo_json_add_object(result, "error");
    swo_json_set_text(error, "code", err->code);
    swo_json_set_text(error, "message", err->message);
    swo_json_set_text(error, "hint", err->hint);
    return result;
}

json_t *swo_json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    if (string)
        return string;
    struct swo_buffer valid = {0};
    swo_text_append_utf8(&valid, text, strlen(text));
    string = json_string(swo_buffer_text(&valid));
    swo_buffer_free(&valid);
    return string;
}

static json_t *text_from(const char *format, va_list args)
{
    char *text = NULL;
    if (vasprintf(&text, format, args) < 0)
        return json_null();
    json_t *string = swo_json_text(text);
    free(text);
    return string;
}

json_t *swo_json_printf(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    json_t *string = text_from(format, args);
    va_end(args);
    return string;
}

json_t *swo_json_number(double number)
{
    if (!isfinite(number))
        return json_null();
    if (number == floor(number) && fabs(number) < 0x1p62)
        return json_integer((json_int_t)number);
    return json_real(number);
}

json_t *swo_json_figure(struct swo_figure figure)
{
    json_t *object = json_object();
    swo_json_set_number(object, "value", figure.value);
    swo_json_set_number(object, "low", figure.low);
    swo_json_set_number(object, "high", figure.high);
    swo_json_set_text(object, "quality", swo_quality_name(figure.quality));
    swo_json_set_text(object, "reason", figure.reason);
    return object;
}

void swo_json_set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

void swo_json_set_text(json_t *object, const char *key, const char *text)
{
    swo_json_set(object, key, swo_json_text(text));
}

void swo_json_set_number(json_t *object, const char *key, double number)
{
    swo_json_set(object, key, swo_json_number(number));
}

void swo_json_set_count(json_t *object, const char *key, uint64_t count)
{
    swo_json_set(object, key, json_integer((json_int_t)SWO_MIN(count, INT64_MAX)));
}

void swo_json_set_bool(json_t *object, const char *key, bool truth)
{
    swo_json_set(object, key, json_boolean(truth));
}

void swo_json_set_figure(json_t *object, const char *key, struct swo_figure figure)
{
    swo_json_set(object, key, swo_json_figure(figure));
}

json_t *swo_json_add_object(json_t *object, const char *key)
{
    swo_json_set(object, key, json_object());
    return json_object_get(object, key);
}

json_t *swo_json_add_array(json_t *object, const char *key)
{
    swo_json_set(object, key, json_array());
    return json_object_get(object, key);
}

json_t *swo_json_append_object(json_t *array)
{
    json_array_append_new(array, json_object());
    return json_array_get(array, json_array_size(array) - 1);
}

void swo_json_note(json_t *result, const char *level, const char *code, const char *format, ...)
{
    json_t *notes = json_object_get(result, "notes");
    json_t *note = swo_json_append_object(notes ? notes : swo_json_add_array(result, "notes"));
    swo_json_set_text(note, "level", level);
    swo_json_set_text(note, "code", code);
    va_list args;
    va_start(args, format);
    swo_json_set(note, "text", text_from(format, args));
    va_end(args);
}

static double number_or(const json_t *value, double otherwise)
{
    return json_is_number(value) ? json_number_value(value) : otherwise;
}

double swo_json_get_number(const json_t *object, const char *key)
{
    return number_or(json_object_get(object, key), NAN);
}

const char *swo_json_get_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

bool swo_json_get_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

bool swo_json_is_figure(const json_t *value)
{
    return json_object_get(value, "quality") && json_object_get(value, "low");
}

struct swo_figure swo_json_to_figure(const json_t *value)
{
    if (json_is_number(value))
        return swo_exact(json_number_value(value));
    struct swo_figure figure = swo_unavailable(json_string_value(json_object_get(value, "reason")));
    for (enum swo_quality quality = SWO_EXACT; quality <= SWO_ESTIMATE; quality++) {
        if (strcmp(swo_json_get_text(value, "quality"), swo_quality_name(quality)) != 0)
            continue;
        figure.quality = quality;
        figure.value = swo_json_get_number(value, "value");
        figure.low = number_or(json_object_get(value, "low"), -INFINITY);
        figure.high = number_or(json_object_get(value, "high"), INFINITY);
    }
    return figure;
}

struct swo_figure swo_json_get_figure(const json_t *object, const char *key)
{
    return swo_json_to_figure(json_object_get(object, key));
}
