/* Capture settings as the page holds them: {"probe": "stlink", "watch": ["a", "b"]}, each value
 * spelled as on the command line. */
#ifndef SWO_SERVE_FORM_H
#define SWO_SERVE_FORM_H

#include "base/json.h"
#include "settings/settings.h"

json_t *swo_form_from_settings(const struct swo_settings *settings);
/* Reads the "settings" of a request's body. `settings` need not be initialised, and is to be freed
 * only on success. */
enum swo_status swo_form_to_settings(const json_t *body, struct swo_settings *settings,
                                     struct swo_error *err);
/* Reads its "duration"; 0 if it has none. */
enum swo_status swo_form_duration(const json_t *body, double *seconds, struct swo_error *err);

#endif
