#include "target/clock_gate.h"

#include "link/core.h"

/* A sleeping bus may drop a write too. */
#define BIT_BAND_TRIES 4

static enum swo_status set_while_halted(struct swo_link *link,
                                        const struct swo_register_write *write,
                                        struct swo_error *err)
{
    uint32_t held = 0;
    SWO_TRY(swo_link_read32(link, write->address, &held, err));
    return swo_link_write32(link, write->address, held | write->value, err);
}

enum swo_status swo_clock_gate_open(struct swo_link *link, const struct swo_register_write *write,
                                    struct swo_error *err)
{
    uint32_t held = 0;
    SWO_TRY(swo_link_read32(link, write->address, &held, err));
    for (int i = 0; i < BIT_BAND_TRIES && write->bit_band && !(held & write->value); i++) {
        SWO_TRY(swo_link_write32(link, write->bit_band, 1, err));
        SWO_TRY(swo_link_read32(link, write->address, &held, err));
    }
    if (held & write->value)
        return SWO_OK;

    bool halted = false;
    SWO_TRY(swo_core_wait_halt(link, 0, &halted, err));
    if (halted)
        return set_while_halted(link, write, err);
    if (!write->may_halt)
        return SWO_OK;
    enum swo_status status = swo_core_halt(link, err);
    if (status == SWO_OK)
        status = set_while_halted(link, write, err);
    enum swo_status resumed = swo_core_resume(link, status == SWO_OK ? err : NULL);
    return status == SWO_OK ? resumed : status;
}

enum swo_status swo_keep_ram_awake(struct swo_link *link, const struct swo_plan *plan,
                                   enum swo_ram_state *state, struct swo_error *err)
{
    *state = SWO_RAM_AWAKE;
    for (size_t i = 0; i < plan->write_count && *state != SWO_RAM_MAY_SLEEP; i++) {
        struct swo_register_write write = plan->writes[i];
        uint32_t held = 0;
        if (!write.gate)
            continue;
        SWO_TRY(swo_link_read32(link, write.address, &held, err));
        if (held & write.value)
            continue;
        write.may_halt = false;
        SWO_TRY(swo_clock_gate_open(link, &write, err));
        SWO_TRY(swo_link_read32(link, write.address, &held, err));
        *state = held & write.value ? SWO_RAM_WOKEN : SWO_RAM_MAY_SLEEP;
    }
    return SWO_OK;
}
