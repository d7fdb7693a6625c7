#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

void swo_error_set(struct swo_error *err, enum swo_status status, const char *code,
                   const char *format, ...)
{
    if (!err)
        return;
    /* Built aside, since an argument may be the previous message. */
    struct swo_error fresh = {.status = status};
    snprintf(fresh.code, sizeof fresh.code, "%s", code);
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *err = fresh;
}

void swo_hint(struct swo_error *err, const char *format, ...)
{
    if (!err)
        return;
    char hint[sizeof err->hint];
    va_list args;
    va_start(args, format);
    vsnprintf(hint, sizeof hint, format, args);
    va_end(args);
    memcpy(err->hint, hint, sizeof hint);
}

void swo_wrap(struct swo_error *err, const char *format, ...)
{
    if (!err)
        return;
    char message[2 * sizeof err->message + 2];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof err->message, format, args);
    va_end(args);
    size_t used = strlen(message);
    snprintf(message + used, sizeof message - used, ": %s", err->message);
    memcpy(err->message, message, sizeof err->message - 1);
    err->message[sizeof err->message - 1] = '\0';
}

static const char *hint_for(int cause)
{
    switch (cause) {
    case ENOENT:
    case ENOTDIR:
        return "check the path";
    case EISDIR:
        return "name a file, not a folder";
    case EACCES:
    case EPERM:
    case EROFS:
        return "check the permissions of the file and its folder";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "free some space, or write to another disk";
    default:
        return "";
    }
}

enum swo_status swo_fail_file(struct swo_error *err, const char *action, const char *path)
{
    int cause = errno;
    bool users = cause == ENOENT || cause == ENOTDIR || cause == EISDIR || cause == EACCES ||
                 cause == ENAMETOOLONG;
    return swo_fail_hint(err, users ? SWO_BAD_INPUT : SWO_SYSTEM,
                         cause == ENOENT ? "not_found" : "io", hint_for(cause), "cannot %s %s: %s",
                         action, path, strerror(cause));
}

enum swo_status swo_fail_exists(struct swo_error *err, const char *path)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "exists",
                         "choose another name, or add --force to replace it", "%s already exists",
                         path);
}
