#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "doctor/parts.h"

static void set_formatted(json_t *check, const char *key, const char *format, va_list arguments)
{
    char text[1024];
    vsnprintf(text, sizeof text, format, arguments);
    swo_json_set_text(check, key, text);
}

static void add_check(json_t *checks, const char *id, bool ok, const char *format,
                      va_list arguments)
{
    json_t *check = swo_json_append_object(checks);
    swo_json_set_text(check, "id", id);
    swo_json_set_bool(check, "ok", ok);
    set_formatted(check, "finding", format, arguments);
    swo_json_set_text(check, "fix", NULL);
}

void swo_check_passed(json_t *checks, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_check(checks, id, true, format, arguments);
    va_end(arguments);
}

void swo_check_failed(json_t *checks, const char *id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_check(checks, id, false, format, arguments);
    va_end(arguments);
}

void swo_check_fix(json_t *checks, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_formatted(json_array_get(checks, json_array_size(checks) - 1), "fix", format, arguments);
    va_end(arguments);
}

static int capital(const char *phrase)
{
    return phrase[0] >= 'a' && phrase[0] <= 'z' ? phrase[0] - 'a' + 'A' : phrase[0];
}

void swo_check_refused(json_t *checks, const char *id, const char *message, const char *hint)
{
    swo_check_failed(checks, id, "%c%s.", capital(message), message + 1);
    /* Pointing at the doctor is no help here. */
    if (!hint[0] || strncmp(hint, "`swoscope doctor`", 17) == 0)
        hint = "check the probe's cable and the target's power, and try again";
    const char *pointer = strstr(hint, "; `swoscope doctor`");
    swo_check_fix(checks, "%c%.*s.", capital(hint),
                  (int)(pointer ? (size_t)(pointer - hint) : strlen(hint)) - 1, hint + 1);
}
