/* The polled profile: DWT_PCSR read through the probe, with DHCSR to tell sleep. */
#include "base/alloc.h"
#include "capture/tap.h"
#include "chip/registers.h"

#define PAIRS SWO_POLLED_BURST
#define NO_SAMPLE 0xffffffffu
#define DHCSR_S_RESET_ST (1u << 25)
#define THUMB_WFE 0xbf20
#define THUMB_WFI 0xbf30

/* The two registers are read at different moments, so the core may be awake for one and asleep for
 * the other. DHCSR alone decides the share of sleep, and each awake reading is owed the next PC
 * that is not a sleeping one. */
struct poller {
    unsigned owed;
    uint8_t samples[2 * PAIRS * 4];
    size_t size;
};

static enum swo_status open_poller(struct swo_tap_context *context, void **state,
                                   struct swo_error *err)
{
    (void)err;
    if (context->session->plan.pc_source == SWO_PC_POLLING)
        *state = swo_alloc(1, sizeof(struct poller));
    return SWO_OK;
}

static unsigned halfword_at(struct swo_symbols *symbols, uint32_t address)
{
    size_t size = 0;
    const uint8_t *code = swo_symbols_bytes_at(symbols, address, &size);
    return code && size >= 2 ? code[0] | code[1] << 8 : 0;
}

/* A sleeping core shows its WFI, or the instruction after it. */
static bool is_awake_pc(struct swo_symbols *symbols, uint32_t pc, bool asleep)
{
    unsigned here = halfword_at(symbols, pc), before = halfword_at(symbols, pc - 2);
    if (pc == NO_SAMPLE || (!here && asleep))
        return false;
    return here != THUMB_WFI && here != THUMB_WFE && before != THUMB_WFI && before != THUMB_WFE;
}

static void add_sample(struct poller *poller, uint32_t sample)
{
    for (int byte = 0; byte < 4; byte++)
        poller->samples[poller->size++] = (uint8_t)(sample >> 8 * byte);
}

static void take_pair(struct swo_tap_context *context, struct poller *poller, uint32_t pc,
                      uint32_t dhcsr)
{
    context->reset_seen = context->reset_seen || dhcsr & DHCSR_S_RESET_ST;
    if (dhcsr & SWO_DHCSR_S_HALT)
        return;
    bool asleep = dhcsr & SWO_DHCSR_S_SLEEP;
    if (asleep)
        add_sample(poller, SWO_POLLED_ASLEEP);
    else
        poller->owed++;
    if (poller->owed && is_awake_pc(context->session->symbols, pc, asleep)) {
        add_sample(poller, pc & ~1u);
        poller->owed--;
    }
}

static enum swo_status poll_pcsr(struct swo_tap_context *context, void *state,
                                 struct swo_error *err)
{
    struct poller *poller = state;
    uint32_t addresses[2 * PAIRS + 1], values[SWO_COUNT(addresses)];
    for (size_t i = 0; i < 2 * PAIRS; i++)
        addresses[i] = i % 2 ? SWO_DHCSR : SWO_DWT_PCSR;
    addresses[2 * PAIRS] = SWO_CPUID;
    SWO_TRY(
        swo_link_read_each(context->session->link, addresses, SWO_COUNT(addresses), values, err));
    if (values[2 * PAIRS] != context->session->capabilities.cpuid)
        return SWO_OK; /* junk from a lost probe, which the next check reports */

    poller->size = 0;
    for (size_t i = 0; i < PAIRS; i++)
        take_pair(context, poller, values[2 * i], values[2 * i + 1]);
    struct swo_sideband sideband = {.kind = SWO_SIDEBAND_POLLED,
                                    .cycles = SWO_NO_CYCLES,
                                    .data = poller->samples,
                                    .size = poller->size};
    return sideband.size ? context->sink.sideband(context->sink.context, &sideband, err) : SWO_OK;
}

const struct swo_tap swo_tap_pcsr = {.open = open_poller, .poll = poll_pcsr, .close = free};
