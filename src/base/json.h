/* Builders for results. Each makes valid JSON of any input, so none can fail. */
#ifndef SWO_BASE_JSON_H
#define SWO_BASE_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"
#include "base/figure.h"

/* An object that holds "schema": 1. */
json_t *swo_json_result(void);
/* {"schema": 1, "error": {"code", "message", "hint"}} */
json_t *swo_json_error(const struct swo_error *err);

/* Null for NULL; malformed UTF-8 is replaced. */
json_t *swo_json_text(const char *text);
json_t *swo_json_printf(const char *format, ...) SWO_PRINTF(1);
/* An integer when whole; null when not finite. */
json_t *swo_json_number(double number);
json_t *swo_json_figure(struct swo_figure figure);

/* Each adds one member to an object. swo_json_set takes over `value`. */
void swo_json_set(json_t *object, const char *key, json_t *value);
void swo_json_set_text(json_t *object, const char *key, const char *text);
void swo_json_set_number(json_t *object, const char *key, double number);
void swo_json_set_count(json_t *object, const char *key, uint64_t count);
void swo_json_set_bool(json_t *object, const char *key, bool truth);
void swo_json_set_figure(json_t *object, const char *key, struct swo_figure figure);
/* Each adds an empty container and returns it, borrowed. */
json_t *swo_json_add_object(json_t *object, const char *key);
json_t *swo_json_add_array(json_t *object, const char *key);
json_t *swo_json_append_object(json_t *array);

/* Adds {"level", "code", "text"} to the result's "notes". `level` is "info" or "warning". */
void swo_json_note(json_t *result, const char *level, const char *code, const char *format, ...)
    SWO_PRINTF(4);

/* Readers, which take a missing member: NAN, "", false and an unavailable figure. The figure's
 * reason is borrowed from the JSON. */
double swo_json_get_number(const json_t *object, const char *key);
const char *swo_json_get_text(const json_t *object, const char *key);
bool swo_json_get_bool(const json_t *object, const char *key);
struct swo_figure swo_json_get_figure(const json_t *object, const char *key);
bool swo_json_is_figure(const json_t *value);
/* A figure, or a plain number as an exact one. */
struct swo_figure swo_json_to_figure(const json_t *value);

/* Flags for json_dumpf and json_dumps. */
#define SWO_JSON_FLAGS (JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

#endif
