#include "api/api.h"

#include <string.h>

#include "base/alloc.h"

struct swoscope_error {
    struct swo_error inner;
};

const char *swoscope_version(void)
{
    return SWO_VERSION;
}

const char *swoscope_error_code(const swoscope_error *error)
{
    return error->inner.code;
}

const char *swoscope_error_message(const swoscope_error *error)
{
    return error->inner.message;
}

const char *swoscope_error_hint(const swoscope_error *error)
{
    return error->inner.hint;
}

void swoscope_error_free(swoscope_error *error)
{
    free(error);
}

bool swo_api_succeeded(enum swo_status status, const struct swo_error *err, swoscope_error **error)
{
    if (status != SWO_OK && error) {
        *error = swo_alloc(1, sizeof **error);
        (*error)->inner = *err;
    }
    return status == SWO_OK;
}

locale_t swo_api_use_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void swo_api_restore_locale(locale_t earlier)
{
    locale_t ours = uselocale(earlier);
    if (ours != earlier)
        freelocale(ours);
}

enum swo_status swo_api_apply(const char *const *list, swo_api_set_fn *set, void *target,
                              struct swo_error *err)
{
    enum swo_status status = SWO_OK;
    locale_t earlier = swo_api_use_c_locale();
    for (; list && *list && status == SWO_OK; list++) {
        const char *equals = strchr(*list, '=');
        char *name = swo_format("%.*s", (int)strcspn(*list, "="), *list);
        status = set(target, name, equals ? equals + 1 : "yes", err);
        free(name);
    }
    swo_api_restore_locale(earlier);
    return status;
}
