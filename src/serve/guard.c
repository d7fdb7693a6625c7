#include "serve/guard.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "os/process.h"

enum swo_status swo_token_create(char token[SWO_TOKEN_LENGTH + 1], struct swo_error *err)
{
    uint8_t random[SWO_TOKEN_LENGTH / 2];
    if (!swo_random_bytes(random, sizeof random))
        return swo_fail(err, SWO_SYSTEM, "system", "cannot make a token: %s", strerror(errno));
    for (size_t i = 0; i < sizeof random; i++)
        snprintf(token + 2 * i, 3, "%02x", random[i]);
    return SWO_OK;
}

/* Any port will do, since an SSH tunnel may change it. The name is what DNS rebinding forges. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < SWO_COUNT(names); i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) != 0)
            continue;
        const char *port = host + length;
        return !port[0] || (port[0] == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

static bool is_origin_of(const char *origin, const char *host)
{
    static const char scheme[] = "http://";
    return strncmp(origin, scheme, strlen(scheme)) == 0 &&
           strcasecmp(origin + strlen(scheme), host) == 0;
}

/* Takes the same time wherever they differ. */
static bool same_token(const char *token, const char *given)
{
    if (strlen(given) != SWO_TOKEN_LENGTH)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < SWO_TOKEN_LENGTH; i++)
        difference |= (unsigned)(token[i] ^ given[i]);
    return difference == 0;
}

enum swo_status swo_guard_admit(const char *token, struct swo_credentials given,
                                struct swo_error *err)
{
    static const char hint[] = "open the whole address that swoscope printed when it started";
    if (!given.host || !is_loopback(given.host))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_host", hint,
                             "this server answers only to 127.0.0.1 and localhost");
    if (given.origin && !is_origin_of(given.origin, given.host))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_origin", hint,
                             "this server answers only to its own page");
    if (!given.token || !same_token(token, given.token))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_token", hint,
                             "the token is missing, or is from an earlier run");
    return SWO_OK;
}
