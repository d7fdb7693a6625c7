#include "link/find_block.h"

#include <string.h>

#include "base/alloc.h"

#define PAGE 1024
#define REGION_LIMIT (1u << 20)

/* RAM only, in rising order: reading a peripheral can change it. After the architecture's own
 * address come those of i.MX RT's OCRAM and of an STM32H7's AXI and AHB SRAM. */
static const uint32_t regions[] = {0x20000000, 0x20200000, 0x24000000, 0x30000000};

enum swo_status swo_try_read(struct swo_link *link, uint32_t address, void *data, size_t size,
                             bool *readable, struct swo_error *err)
{
    struct swo_error failure = {0};
    enum swo_status status = swo_link_read_block(link, address, data, size, &failure);
    *readable = status == SWO_OK;
    if (status == SWO_OK || strcmp(failure.code, "target_access") == 0)
        return SWO_OK;
    if (err)
        *err = failure;
    return status;
}

static enum swo_status search(struct swo_link *link, const char *id, uint32_t from, uint32_t to,
                              uint32_t after, uint32_t *address, struct swo_error *err)
{
    /* The end of each page is kept, for an id that straddles two. */
    uint8_t window[SWO_BLOCK_ID_SIZE + PAGE] = {0};
    size_t size = strlen(id) + 1;
    for (uint32_t page = from; page < to; page += PAGE) {
        bool readable;
        memcpy(window, window + PAGE, SWO_BLOCK_ID_SIZE);
        SWO_TRY(swo_try_read(link, page, window + SWO_BLOCK_ID_SIZE, PAGE, &readable, err));
        if (!readable)
            break;
        for (uint32_t at = 4; at <= PAGE; at += 4) {
            uint32_t place = page + at - SWO_BLOCK_ID_SIZE;
            if (place > after && memcmp(window + at, id, size) == 0) {
                *address = place;
                return SWO_OK;
            }
        }
    }
    return SWO_OK;
}

enum swo_status swo_find_block(struct swo_link *link, const char *id, uint32_t after,
                               uint32_t *address, struct swo_error *err)
{
    *address = 0;
    for (size_t i = 0; i < SWO_COUNT(regions) && !*address; i++)
        SWO_TRY(search(link, id, SWO_MAX(regions[i], after / PAGE * PAGE),
                       regions[i] + REGION_LIMIT, after, address, err));
    return SWO_OK;
}
