#include "link/link.h"

#include <string.h>

#include "base/alloc.h"
#include "base/bytes.h"
#include "chip/registers.h"

#define BLOCK_WORDS 1024
/* What a word costs alone through an ST-Link V2, the slowest, and in a block at 2 MHz of SWD. */
#define LONE_WORD_SECONDS 1.4e-3
#define BLOCK_WORD_SECONDS 25e-6

/* Calls an operation that a back end may leave out. */
#define OPTIONAL(operation, what, ...) \
    (link->ops->operation ? link->ops->operation(link, __VA_ARGS__) : unsupported(link, what, err))

static enum swo_status unsupported(const struct swo_link *link, const char *what,
                                   struct swo_error *err)
{
    return swo_fail_hint(err, SWO_BAD_INPUT, "unsupported",
                         "use --probe or --openocd, which go through OpenOCD",
                         "cannot %s through %s", what, link->description);
}

/* Reading DHCSR clears its reset flag, so every reading is kept for swo_link_was_reset. */
static void keep_reset_flag(struct swo_link *link, uint32_t address, uint32_t value)
{
    if (address == SWO_DHCSR && value & SWO_DHCSR_S_RESET_ST)
        link->reset_seen = true;
}

void swo_link_close(struct swo_link *link)
{
    if (!link)
        return;
    struct swo_wall_clock *wall_clock = link->wall_clock;
    swo_link_stop_receiver(link);
    if (link->ops->close)
        link->ops->close(link);
    swo_wall_clock_close(wall_clock);
}

enum swo_status swo_link_read_item(struct swo_link *link, int port, uint32_t address,
                                   unsigned width, uint32_t *value, struct swo_error *err)
{
    if (port != SWO_CORE_PORT && !link->has_access_ports)
        return unsupported(link, "reach another access port", err);
    uint8_t bytes[4] = {0};
    SWO_TRY(link->ops->read(link, (struct swo_access){port, address, width, 1}, bytes, err));
    *value = swo_little_endian(bytes, sizeof bytes);
    if (port == SWO_CORE_PORT)
        keep_reset_flag(link, address, *value);
    return SWO_OK;
}

enum swo_status swo_link_write_item(struct swo_link *link, int port, uint32_t address,
                                    unsigned width, uint32_t value, struct swo_error *err)
{
    if (port != SWO_CORE_PORT && !link->has_access_ports)
        return unsupported(link, "reach another access port", err);
    const uint8_t bytes[4] = {value, value >> 8, value >> 16, value >> 24};
    return link->ops->write(link, (struct swo_access){port, address, width, 1}, bytes, err);
}

enum swo_status swo_link_read32(struct swo_link *link, uint32_t address, uint32_t *value,
                                struct swo_error *err)
{
    return swo_link_read_item(link, SWO_CORE_PORT, address, 4, value, err);
}

enum swo_status swo_link_write32(struct swo_link *link, uint32_t address, uint32_t value,
                                 struct swo_error *err)
{
    return swo_link_write_item(link, SWO_CORE_PORT, address, 4, value, err);
}

enum swo_status swo_link_read_words(struct swo_link *link, uint32_t address, uint32_t *words,
                                    size_t count, struct swo_error *err)
{
    SWO_TRY(swo_link_read_block(link, address, words, count * 4, err));
    for (size_t i = 0; i < count; i++)
        words[i] = swo_little_endian((const uint8_t *)&words[i], 4);
    return SWO_OK;
}

static size_t words_per_request(const struct swo_link *link, double word_seconds, size_t most)
{
    if (!link->request_seconds)
        return most;
    return SWO_MIN(1 + (size_t)(link->request_seconds / word_seconds), most);
}

enum swo_status swo_link_read_each(struct swo_link *link, const uint32_t *addresses, size_t count,
                                   uint32_t *values, struct swo_error *err)
{
    struct swo_transfer *words = swo_alloc(count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i].address = addresses[i];
    enum swo_status status = SWO_OK;
    for (size_t done = 0, part; done < count && status == SWO_OK; done += part) {
        swo_errand_run(link->between_reads);
        part =
            link->between_reads.run ? 1 : words_per_request(link, LONE_WORD_SECONDS, count - done);
        status = swo_link_transfer(link, words + done, part, err);
    }
    for (size_t i = 0; i < count; i++)
        values[i] = words[i].value;
    free(words);
    return status;
}

enum swo_status swo_link_transfer(struct swo_link *link, struct swo_transfer *words, size_t count,
                                  struct swo_error *err)
{
    if (count && link->ops->transfer)
        SWO_TRY(link->ops->transfer(link, words, count, err));
    for (struct swo_transfer *word = words; word < words + count; word++) {
        if (!link->ops->transfer)
            SWO_TRY(word->write ? swo_link_write32(link, word->address, word->value, err)
                                : swo_link_read32(link, word->address, &word->value, err));
        else if (!word->write)
            keep_reset_flag(link, word->address, word->value);
    }
    return SWO_OK;
}

enum swo_status swo_link_read_block(struct swo_link *link, uint32_t address, void *data,
                                    size_t size, struct swo_error *err)
{
    uint8_t words[BLOCK_WORDS * 4];
    for (uint8_t *out = data; size;) {
        uint32_t skip = address % 4;
        size_t part =
            SWO_MIN(size, 4 * words_per_request(link, BLOCK_WORD_SECONDS, BLOCK_WORDS) - skip);
        struct swo_access access = {SWO_CORE_PORT, address - skip, 4, (skip + part + 3) / 4};
        SWO_TRY(link->ops->read(link, access, words, err));
        memcpy(out, words + skip, part);
        out += part;
        address += part;
        size -= part;
    }
    return SWO_OK;
}

enum swo_status swo_link_write_block(struct swo_link *link, uint32_t address, const void *data,
                                     size_t size, struct swo_error *err)
{
    for (const uint8_t *in = data; size;) {
        bool words = address % 4 == 0 && size >= 4;
        struct swo_access access = {SWO_CORE_PORT, address, words ? 4 : 1,
                                    words ? SWO_MIN(size / 4, BLOCK_WORDS) : 1};
        SWO_TRY(link->ops->write(link, access, in, err));
        size_t part = access.width * access.count;
        in += part;
        address += part;
        size -= part;
    }
    return SWO_OK;
}

enum swo_status swo_link_start_receiver(struct swo_link *link, struct swo_receiver_request request,
                                        struct swo_receiver **receiver, struct swo_error *err)
{
    if (!link->ops->start_receiver)
        return swo_fail_hint(err, SWO_BAD_INPUT, "probe_no_swo",
                             "name the server's trace port too, as in --swo tcp://127.0.0.1:2332",
                             "%s does not carry the pin's bytes", link->description);
    swo_link_stop_receiver(link);
    return link->ops->start_receiver(link, request, receiver, err);
}

void swo_link_stop_receiver(struct swo_link *link)
{
    if (link->ops->stop_receiver)
        link->ops->stop_receiver(link);
}

enum swo_status swo_link_was_reset(struct swo_link *link, bool *reset, struct swo_error *err)
{
    SWO_TRY(OPTIONAL(was_reset, "notice a reset", reset, err));
    *reset = *reset || link->reset_seen;
    link->reset_seen = false;
    return SWO_OK;
}

enum swo_status swo_link_reset(struct swo_link *link, struct swo_error *err)
{
    return OPTIONAL(reset, "reset the target", err);
}

enum swo_status swo_link_flash(struct swo_link *link, const char *elf, struct swo_error *err)
{
    return OPTIONAL(flash, "write flash", elf, err);
}

const char *swo_probe_title(const char *probe)
{
    if (!probe)
        return "probe";
    return strcmp(probe, "jlink") == 0       ? "J-Link"
           : strcmp(probe, "cmsis-dap") == 0 ? "CMSIS-DAP probe"
                                             : "ST-Link";
}
