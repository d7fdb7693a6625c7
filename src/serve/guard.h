/* Who may use the server. The page can drive a probe and read files, so another site, or another
 * user of this computer, must not. */
#ifndef SWO_SERVE_GUARD_H
#define SWO_SERVE_GUARD_H

#include "base/error.h"

#define SWO_TOKEN_LENGTH 32

enum swo_status swo_token_create(char token[SWO_TOKEN_LENGTH + 1], struct swo_error *err);

/* What a request presents. NULL where it has none. */
struct swo_credentials {
    const char *host, *origin, *token;
};

enum swo_status swo_guard_admit(const char *token, struct swo_credentials given,
                                struct swo_error *err);

#endif
