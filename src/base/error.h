/* Failures as values. The library describes a failure; only a front end prints it. */
#ifndef SWO_BASE_ERROR_H
#define SWO_BASE_ERROR_H

/* The values are the program's exit statuses. */
enum swo_status {
    SWO_OK = 0,
    SWO_FAULT_FOUND = 1,  /* a check failed, or doctor found a fault */
    SWO_BAD_INPUT = 2,    /* wrong usage, a refused setting or unusable input */
    SWO_SYSTEM = 3,       /* the probe, target or system failed */
    SWO_INCONCLUSIVE = 4, /* a check could not be decided */
};

struct swo_error {
    enum swo_status status;
    char code[40];     /* stable, for scripts: "no_itm" */
    char message[768]; /* the cause, in lower case and with no full stop */
    char hint[768];    /* the fix; may be empty */
};

#define SWO_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Each takes a NULL `err`, for clean-up paths that keep their first error. */
void swo_error_set(struct swo_error *err, enum swo_status status, const char *code,
                   const char *format, ...) SWO_PRINTF(4);
void swo_hint(struct swo_error *err, const char *format, ...) SWO_PRINTF(2);
/* Puts "context: " before the message. */
void swo_wrap(struct swo_error *err, const char *format, ...) SWO_PRINTF(2);

/* Macros, so that the static analyser sees which status comes back. */
#define swo_fail(err, status, code, ...) (swo_error_set(err, status, code, __VA_ARGS__), (status))
#define swo_fail_hint(err, status, code, hint, ...) \
    (swo_error_set(err, status, code, __VA_ARGS__), swo_hint(err, "%s", hint), (status))

/* Describes `errno` for an `action` ("read", "write") on `path`, with a hint. A missing or
 * forbidden file is bad input; anything else is a failure of the system. */
enum swo_status swo_fail_file(struct swo_error *err, const char *action, const char *path);
/* Refuses to replace a file without --force. */
enum swo_status swo_fail_exists(struct swo_error *err, const char *path);

/* For functions that hold nothing to release. */
#define SWO_TRY(call)                            \
    do {                                         \
        enum swo_status swo_try_status = (call); \
        if (swo_try_status != SWO_OK)            \
            return swo_try_status;               \
    } while (0)

#endif
