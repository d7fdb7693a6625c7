#include "link/semihosting.h"

#include <string.h>

#include "base/alloc.h"
#include "link/core.h"

enum operation {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITEC = 0x03,
    SYS_WRITE0 = 0x04,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_ISTTY = 0x09,
    SYS_SEEK = 0x0a,
    SYS_FLEN = 0x0c,
    SYS_CLOCK = 0x10,
    SYS_TIME = 0x11,
    SYS_ERRNO = 0x13,
    SYS_HEAPINFO = 0x16,
    SYS_EXIT = 0x18,
    SYS_EXIT_EXTENDED = 0x20,
};

#define APPLICATION_EXIT 0x20026u
#define FAILED UINT32_MAX
#define CONSOLE_HANDLE 1
#define FEATURES_HANDLE 2

/* Without SYS_EXIT_EXTENDED, newlib's exit(1) would look like a success. */
static const char features_name[] = ":semihosting-features";
static const uint8_t features[] = {'S', 'H', 'F', 'B', 1};

struct semihosting_call {
    uint32_t operation, parameter;
};

static enum swo_status read_call(struct swo_link *link, struct semihosting_call *call,
                                 struct swo_error *err)
{
    uint32_t values[2] = {0};
    SWO_TRY(swo_core_read_registers(link, (const unsigned[]){0, 1}, 2, values, err));
    *call = (struct semihosting_call){values[0], values[1]};
    return SWO_OK;
}

enum swo_status swo_semihosting_exit(struct swo_link *link, bool *exits, uint32_t *exit_status,
                                     struct swo_error *err)
{
    struct semihosting_call call;
    SWO_TRY(read_call(link, &call, err));
    uint32_t block[2] = {call.parameter, 0}; /* a reason, and a status */
    if (call.operation == SYS_EXIT_EXTENDED)
        SWO_TRY(swo_link_read_block(link, call.parameter, block, sizeof block, err));
    *exits = call.operation == SYS_EXIT || call.operation == SYS_EXIT_EXTENDED;
    *exit_status = block[0] == APPLICATION_EXIT ? block[1] : 1;
    return SWO_OK;
}

static enum swo_status open_file(struct swo_semihosting *host, struct swo_link *link,
                                 const uint32_t block[3], uint32_t *handle, struct swo_error *err)
{
    char name[sizeof features_name] = "";
    if (block[2] < sizeof name)
        SWO_TRY(swo_link_read_block(link, block[0], name, block[2], err));
    host->feature_offset = 0;
    *handle = strcmp(name, ":tt") == 0           ? CONSOLE_HANDLE
              : strcmp(name, features_name) == 0 ? FEATURES_HANDLE
                                                 : FAILED;
    return SWO_OK;
}

static enum swo_status read_file(struct swo_semihosting *host, struct swo_link *link,
                                 const uint32_t block[3], uint32_t *unread, struct swo_error *err)
{
    size_t from = SWO_MIN(host->feature_offset, sizeof features);
    size_t size = block[0] == FEATURES_HANDLE ? SWO_MIN(block[2], sizeof features - from) : 0;
    host->feature_offset += (uint32_t)size;
    *unread = block[2] - (uint32_t)size;
    return size ? swo_link_write_block(link, block[1], features + from, size, err) : SWO_OK;
}

static enum swo_status result_of(struct swo_semihosting *host, struct swo_link *link,
                                 struct semihosting_call call, uint32_t *result,
                                 struct swo_error *err)
{
    uint32_t block[3] = {0};
    size_t words = call.operation == SYS_OPEN || call.operation == SYS_READ ? 3
                   : call.operation == SYS_SEEK                             ? 2
                                                : call.operation == SYS_FLEN;
    if (words)
        SWO_TRY(swo_link_read_block(link, call.parameter, block, 4 * words, err));
    *result = 0; /* also the time, which must not vary from run to run */
    switch (call.operation) {
    case SYS_OPEN:
        return open_file(host, link, block, result, err);
    case SYS_READ:
        return read_file(host, link, block, result, err);
    case SYS_SEEK:
        host->feature_offset = block[1];
        return SWO_OK;
    case SYS_FLEN:
        *result = block[0] == FEATURES_HANDLE ? sizeof features : 0;
        return SWO_OK;
    case SYS_ISTTY:
        *result = 1;
        return SWO_OK;
    case SYS_CLOSE:
    case SYS_WRITEC:
    case SYS_WRITE0:
    case SYS_WRITE:
    case SYS_CLOCK:
    case SYS_TIME:
    case SYS_ERRNO:
    case SYS_HEAPINFO: /* a block that stays zero leaves the program its own layout */
        return SWO_OK;
    default:
        *result = FAILED;
        return SWO_OK;
    }
}

enum swo_status swo_semihosting_answer(struct swo_semihosting *host, struct swo_link *link,
                                       struct swo_error *err)
{
    struct semihosting_call call;
    uint32_t result = 0;
    SWO_TRY(read_call(link, &call, err));
    SWO_TRY(result_of(host, link, call, &result, err));
    return swo_core_write_register(link, 0, result, err);
}
