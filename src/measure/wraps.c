#include "measure/wraps.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/units.h"
#include "chip/registers.h"
#include "os/thread.h"
#include "os/wait.h"
#include "wire/itm.h"

#define FENCE_PORT 31
#define FENCE_TAG 0xf7510000u
#define FENCE_TRIES 4
#define FIRST_WAIT_SECONDS 0.15 /* doubles with each try */
#define BUSY_POLLS 50
#define NAP_SECONDS 0.02

struct swo_wraps {
    struct swo_thread thread;
    struct swo_mutex lock; /* over the rest */
    struct swo_drain *drain;
    struct swo_buffer pending;
    bool stopping;
    uint32_t awaited; /* the fence word; 0 once it has come */
    uint32_t serial;
    struct swo_wrap_totals totals, at_fence;
};

static void count(struct swo_wraps *self, const struct swo_packet *packet)
{
    if (packet->kind == SWO_EVENT_COUNTER)
        for (int i = 0; i < SWO_COUNTER_COUNT; i++)
            self->totals.wraps[i] += packet->value >> i & 1;
    self->totals.overflows += packet->kind == SWO_OVERFLOW;
    self->totals.damage += packet->kind == SWO_UNDECODED;
    if (packet->kind == SWO_STIMULUS && packet->id == FENCE_PORT && self->awaited &&
        packet->value == self->awaited) {
        self->at_fence = self->totals;
        self->awaited = 0;
    }
}

/* With the lock held. */
static void decode_arrivals(struct swo_wraps *self)
{
    struct swo_packet packets[512];
    for (struct swo_drained piece; swo_drain_take(self->drain, &piece);) {
        self->totals.overflows += piece.lost > 0 || piece.overrun;
        swo_buffer_append(&self->pending, piece.bytes, piece.size);
        size_t at = 0;
        for (bool more = self->pending.size; more;) {
            struct swo_itm_result result = swo_itm_decode(
                self->pending.data + at, self->pending.size - at, packets, SWO_COUNT(packets));
            for (size_t i = 0; i < result.packets; i++)
                count(self, &packets[i]);
            at += result.used;
            more = result.used;
        }
        swo_buffer_consume(&self->pending, at);
    }
}

/* Keeps the drain's queue short through a long run. */
static void *keep_up(void *context)
{
    struct swo_wraps *self = context;
    for (bool done = false; !done; swo_sleep(NAP_SECONDS)) {
        swo_lock(&self->lock);
        decode_arrivals(self);
        done = self->stopping;
        swo_unlock(&self->lock);
    }
    return NULL;
}

struct swo_wraps *swo_wraps_start(struct swo_drain *drain)
{
    struct swo_wraps *self = swo_alloc(1, sizeof *self);
    self->drain = drain;
    swo_lock_init(&self->lock);
    if (!swo_thread_start(&self->thread, keep_up, self))
        abort(); /* as good as out of memory */
    return self;
}

void swo_wraps_stop(struct swo_wraps *wraps)
{
    if (!wraps)
        return;
    swo_lock(&wraps->lock);
    wraps->stopping = true;
    swo_unlock(&wraps->lock);
    swo_thread_join(&wraps->thread);
    swo_lock_destroy(&wraps->lock);
    swo_buffer_free(&wraps->pending);
    free(wraps);
}

static bool arrived(struct swo_wraps *self, double seconds, struct swo_wrap_totals *totals)
{
    for (double deadline = swo_monotonic_seconds() + seconds;; swo_sleep(0.0005)) {
        swo_lock(&self->lock);
        decode_arrivals(self);
        bool heard = !self->awaited;
        *totals = self->at_fence;
        swo_unlock(&self->lock);
        if (heard || swo_monotonic_seconds() > deadline)
            return heard;
    }
}

/* A stimulus write overtakes waiting wrap packets, so the ITM must be idle first. The port is on
 * only for the write: firmware may act differently when it finds one on. */
static enum swo_status send_word(struct swo_link *link, uint32_t word, struct swo_error *err)
{
    uint32_t control = SWO_TCR_BUSY, ports = 0;
    for (int polls = 0; polls < BUSY_POLLS && (control & SWO_TCR_BUSY); polls++)
        SWO_TRY(swo_link_read32(link, SWO_ITM_TCR, &control, err));
    SWO_TRY(swo_link_read32(link, SWO_ITM_TER, &ports, err));
    SWO_TRY(swo_link_write32(link, SWO_ITM_TER, ports | 1u << FENCE_PORT, err));
    SWO_TRY(swo_link_write32(link, SWO_ITM + 4 * FENCE_PORT, word, err));
    SWO_TRY(swo_link_write32(link, SWO_ITM_TER, ports, err));
    return swo_link_read32(link, SWO_ITM_TCR, &control, err); /* some links hold writes back */
}

/* A second try finds the decoder in step, should it have joined in the middle of a packet. */
enum swo_status swo_wraps_fence(struct swo_wraps *wraps, struct swo_link *link,
                                struct swo_wrap_totals *totals, bool *heard, struct swo_error *err)
{
    swo_lock(&wraps->lock);
    uint32_t word = wraps->awaited = FENCE_TAG | (++wraps->serial & 0xffff);
    swo_unlock(&wraps->lock);
    *heard = false;
    for (int tries = 0; tries < FENCE_TRIES && !*heard; tries++) {
        SWO_TRY(send_word(link, word, err));
        *heard = arrived(wraps, FIRST_WAIT_SECONDS * (1 << tries), totals);
    }
    return SWO_OK;
}
