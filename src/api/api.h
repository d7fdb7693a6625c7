/* What the files behind include/swoscope share. */
#ifndef SWO_API_API_H
#define SWO_API_API_H

#include <locale.h>

#include "store/recording.h"
#include "swoscope/swoscope.h"

struct swoscope_recording {
    struct swo_recording *inner;
};

/* Hands a failure to the caller, if it wants one. Returns whether `status` is success. */
bool swo_api_succeeded(enum swo_status status, const struct swo_error *err, swoscope_error **error);

/* We read and write "1.5" whatever locale the host program has set. This is for one thread. */
locale_t swo_api_use_c_locale(void);
void swo_api_restore_locale(locale_t earlier);

/* Gives each "name=value" of a list to `set`. `value` points into the list; a bare name has "yes".
 */
typedef enum swo_status swo_api_set_fn(void *target, const char *name, const char *value,
                                       struct swo_error *err);
enum swo_status swo_api_apply(const char *const *list, swo_api_set_fn *set, void *target,
                              struct swo_error *err);

struct swo_api_listener {
    swoscope_event_fn *take;
    void *context;
    struct swo_window window;
    bool done; /* it has asked for no more, or the window is over */
};

/* Passes a batch's packets on as public events. */
void swo_api_deliver(struct swo_api_listener *listener, const struct swo_batch *batch);

#endif
