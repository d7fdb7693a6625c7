/* The wire format and the control block are specified in docs/internals/recorder-format.md. */
#include "swoscope_recorder.h"

#include <stddef.h>

#include "swoscope_port.h"

_Static_assert(SWOSCOPE_RING_WORDS >= 64 && !(SWOSCOPE_RING_WORDS & (SWOSCOPE_RING_WORDS - 1)),
               "SWOSCOPE_RING_WORDS must be a power of two, from 64");
_Static_assert(SWOSCOPE_NAMES <= 250, "an id is one byte");
_Static_assert(SWOSCOPE_NAME_SIZE <= 64 && SWOSCOPE_MESSAGE_SIZE <= 255, "a length is one byte");
_Static_assert(SWOSCOPE_RECORDER_PORT < 32, "the port must be one of the first 32");

#define SWITCH_WORD 0x80000000u
#define QUEUED 0x20000000u
#define HEAD_WORD 0xc0000000u
#define DATA_WORD 0xc1000000u
#define TIME_WORD 0xc2000000u
#define SYNC_WORD 0xc3315753u
#define WAITS_SYNC_WORD 0xc3325753u /* the stream has short events too */
#define TIME_BITS 20
#define TIME_MASK 0xfffffu

enum kind {
    ATTACH,
    STATE,
    RESUME,
    NAME,
    SPAN_BEGIN,
    SPAN_END,
    INTEGER,
    REAL,
    MESSAGE,
    PROMPT_EVENT,
    QUEUED_EVENT,
    TASK_STATUS,
    OBJECT_STATUS,
    WAITS_PAUSED
};
enum use {
    UNUSED,
    TASK,
    DELETED_TASK,
    LABEL
};

#define FIRST_ID 2u
#define TASK_ID_LIMIT 64u
#define NO_TASK 0xffu
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ENTERED (-1)
#define PAUSED INT32_MAX
#define RING_MASK (SWOSCOPE_RING_WORDS - 1u)
#define GENTLE_WORDS (SWOSCOPE_RING_WORDS / 4)
#define FLUSH_PATIENCE 1000u /* tries: about as long as a word takes at 100 kbaud and 170 MHz */

#if !defined(SWOSCOPE_CLOCK) && SWOSCOPE_HAS_ITM
#define USES_CYCCNT 1
#else
#define USES_CYCCNT 0
#endif

struct swoscope_ring {
    /* The host knows these fields. */
    volatile char id[16];
    volatile uint32_t *words_at;
    uint32_t word_count;
    const char *names_at;
    uint8_t name_count, name_size, uses_cyccnt, reserved;
    volatile uint32_t head;    /* words ever written */
    volatile uint32_t request; /* an enum swoscope_source in the low byte; any change announces */
    volatile uint32_t answered;
    volatile uint32_t tail; /* `head` when the request was answered; the pin advances it */

    /* Words that may be stored with no further check, or ENTERED. */
    volatile int32_t credit;
    int32_t reserve; /* the credit that waits must leave for switches, or PAUSED */
    uint32_t time;   /* of the last record */
    uint32_t task;
    uint32_t to_pin;
    volatile uint32_t *write_offset; /* RTT's, while that is the source; else `unused_offset` */
    uint32_t unused_offset;
    uint32_t wrapped_at;   /* when SysTick last did */
    uint32_t announced_at; /* the time */
    volatile uint32_t dropped;
    uint32_t reported; /* of those dropped */
    struct swoscope_rtt_buffer *rtt;
    uint32_t next_name;
    bool polled, stalled, owns_itm, has_waits;
    /* Each object's last give or take, with the task that ran in the top byte. */
    uint32_t last_use[SWOSCOPE_OBJECT_EVENTS ? SWOSCOPE_OBJECTS + 1 : 1];
    volatile uint32_t words[SWOSCOPE_RING_WORDS];
    uint8_t uses[SWOSCOPE_NAMES];
    char names[SWOSCOPE_NAMES][SWOSCOPE_NAME_SIZE];
};

/* Not static: the host looks for this symbol. */
struct swoscope_ring swoscope_ring SWOSCOPE_SHARED;
static struct swoscope_ring *const ring = &swoscope_ring;

#if defined(SWOSCOPE_CLOCK)
#define read_clock() ((uint32_t)SWOSCOPE_CLOCK())
#elif USES_CYCCNT
#define read_clock() SWOSCOPE_DWT_CYCCNT
#else
/* COUNTFLAG shows one wrap, so this must run in every period. */
SWOSCOPE_INLINE uint32_t read_clock(void)
{
    uint32_t left = SWOSCOPE_SYSTICK->cvr, now = ring->wrapped_at;
    if (UNLIKELY(SWOSCOPE_SYSTICK->csr & SWOSCOPE_COUNTFLAG)) {
        ring->wrapped_at = now += SWOSCOPE_SYSTICK->rvr + 1;
        left = SWOSCOPE_SYSTICK->cvr;
    }
    if (left)
        now += SWOSCOPE_SYSTICK->rvr + 1 - left;
    return now * SWOSCOPE_CLOCK_STEP;
}
#endif

SWOSCOPE_INLINE bool feeds_pin(void)
{
    return SWOSCOPE_HAS_ITM && ring->to_pin;
}

/* With no reader to wait for, the oldest words give way. */
static uint32_t room(void)
{
    if (feeds_pin())
        return RING_MASK - (ring->head - ring->tail);
    if (ring->write_offset != &ring->unused_offset)
        return (ring->rtt->read_offset / 4 - ring->head - 1) & RING_MASK;
    return RING_MASK;
}

SWOSCOPE_INLINE uint32_t numbered(uint32_t word, uint32_t head)
{
    return word | head << 29 >> 3;
}

SWOSCOPE_INLINE void store(uint32_t word, uint32_t head)
{
    ring->words_at[head++ & RING_MASK] = word;
    swoscope_order_stores();
    ring->head = head;
    *ring->write_offset = (head & RING_MASK) * 4;
}

static void put(uint32_t word)
{
    uint32_t head = ring->head;
    store(numbered(word, head), head);
}

/* Waits come in bursts that would fill the ITM, and it drops a hardware packet that finds it full.
 * So their words go one at a time, for as long as the ring can afford it. */
SWOSCOPE_INLINE bool sends_gently(void)
{
    return SWOSCOPE_WAITS && ring->reserve != PAUSED && ring->head - ring->tail < GENTLE_WORDS;
}

static void feed_pin(void)
{
    while (feeds_pin() && ring->tail != ring->head && (SWOSCOPE_ITM_STIM & 1) &&
           !(sends_gently() && SWOSCOPE_ITM_TCR & SWOSCOPE_ITM_BUSY)) {
        SWOSCOPE_ITM_STIM = ring->words[ring->tail & RING_MASK];
        ring->tail = ring->tail + 1;
        ring->stalled = false;
    }
}

static void put_time(uint32_t now)
{
    put(TIME_WORD | (now >> TIME_BITS) << 12 | (now - ring->time) >> TIME_BITS);
    ring->time = now;
}

static void put_record(uint32_t now, enum kind kind, unsigned id, const void *payload,
                       unsigned size)
{
    if (now - ring->time > TIME_MASK)
        put_time(now);
    ring->time = now;
    put(HEAD_WORD | (uint32_t)kind << TIME_BITS | (now & TIME_MASK));

    const uint8_t *bytes = (const uint8_t *)payload;
    uint32_t word = (id & 0xff) | size << 8;
    for (unsigned shift = 16; size; size--, shift += 8) {
        if (shift == 24) {
            put(DATA_WORD | word);
            word = shift = 0;
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.*): it cannot follow words read as bytes */
        word |= (uint32_t)*bytes++ << shift;
    }
    put(DATA_WORD | word);
}

static unsigned text_size(const char *text, unsigned limit)
{
    unsigned size = 0;
    while (size < limit && text[size])
        size++;
    return size;
}

static void put_name(uint32_t now, unsigned slot)
{
    const char *name = ring->names[slot];
    put_record(now, NAME, FIRST_ID + slot, name, text_size(name, SWOSCOPE_NAME_SIZE));
}

/* Says all that a host needs to start from here. */
static void put_state(uint32_t now, enum kind kind)
{
    const uint32_t payload[2] = {ring->dropped, SWOSCOPE_CLOCK_STEP};
    ring->reported = payload[0];
    put(SWOSCOPE_WAITS && ring->has_waits ? WAITS_SYNC_WORD : SYNC_WORD);
    put_time(now);
    put_record(now, kind, ring->task, payload, 7);
}

/* Debuggers and firmware turn these off. */
static void enable_trace(void)
{
#if SWOSCOPE_HAS_ITM
    if (!(SWOSCOPE_DEMCR & SWOSCOPE_TRCENA))
        SWOSCOPE_DEMCR = SWOSCOPE_DEMCR | SWOSCOPE_TRCENA;
    if (USES_CYCCNT && !(SWOSCOPE_DWT_CTRL & 1)) {
        SWOSCOPE_DWT_LAR = SWOSCOPE_UNLOCK;
        SWOSCOPE_DWT_CTRL = SWOSCOPE_DWT_CTRL | 1;
    }
#endif
}

/* Whether the pin is the source. An ITM that the recorder turned on, it also turns off. */
static bool open_port(enum swoscope_source source)
{
    if (!SWOSCOPE_HAS_ITM)
        return false;
    bool always = source == SWOSCOPE_SOURCE_SWO_ALWAYS;
    if (always ? !(SWOSCOPE_ITM_TCR & 1) : ring->owns_itm) {
        SWOSCOPE_ITM_LAR = SWOSCOPE_UNLOCK;
        SWOSCOPE_ITM_TCR = always ? SWOSCOPE_ITM_WITH_TIMESTAMPS : 0;
        ring->owns_itm = always;
    }
    if ((!always && source != SWOSCOPE_SOURCE_SWO) || !(SWOSCOPE_ITM_TCR & 1))
        return false;
    if (!(SWOSCOPE_ITM_TER & 1ul << SWOSCOPE_RECORDER_PORT)) {
        SWOSCOPE_ITM_LAR = SWOSCOPE_UNLOCK;
        SWOSCOPE_ITM_TER = SWOSCOPE_ITM_TER | 1ul << SWOSCOPE_RECORDER_PORT;
    }
    return true;
}

/* A new reader starts with an empty ring and an announcement. */
static void follow_reader(uint32_t now)
{
    uint32_t request = ring->request;
    bool to_pin = open_port((enum swoscope_source)(request & 0xff));
    if (request == ring->answered && to_pin == ring->to_pin)
        return;
    ring->to_pin = to_pin;
    ring->tail = ring->head;
    ring->write_offset = &ring->unused_offset;
    if ((uint8_t)request == SWOSCOPE_SOURCE_RTT && ring->rtt) {
        ring->write_offset = &ring->rtt->write_offset;
        ring->rtt->read_offset = *ring->write_offset = (ring->head & RING_MASK) * 4;
    }
    ring->dropped = 0;
    ring->announced_at = now;
    ring->next_name = 0;
    put_state(now, ATTACH);
    ring->answered = request;
}

/* From swoscope_waits.h, which needs all that is here. */
static void resume_waits(uint32_t now);
static void restate_task(uint32_t now, unsigned task);
static bool restate_next_object(uint32_t now);

/* Waiting for half the ring keeps these from crowding out records, or from coming between each. */
static void do_chores(uint32_t now)
{
    enable_trace();
    follow_reader(now);
    feed_pin();
    if (room() < SWOSCOPE_RING_WORDS / 2)
        return;
    if (ring->dropped != ring->reported) {
        put_state(now, RESUME);
        return;
    }
    if (SWOSCOPE_WAITS && UNLIKELY(ring->reserve == PAUSED && ring->has_waits))
        resume_waits(now);
    /* Names must not be what ends the gentle sending, nor starve once it has ended anyway. */
    uint32_t backlog = ring->head - ring->tail;
    if (feeds_pin() && sends_gently() && backlog > GENTLE_WORDS / 4 && backlog < GENTLE_WORDS - 4)
        return;
    if (ring->next_name < SWOSCOPE_NAMES) {
        unsigned slot = ring->next_name;
        while (slot < SWOSCOPE_NAMES && ring->uses[slot] == UNUSED)
            slot++;
        if (slot < SWOSCOPE_NAMES) {
            put_name(now, slot);
            restate_task(now, FIRST_ID + slot++);
        }
        ring->next_name = slot;
    } else if (restate_next_object(now)) {
        return;
    } else if (now - ring->announced_at >= SWOSCOPE_ANNOUNCE_CYCLES) {
        ring->announced_at = now;
        ring->next_name = 0;
        put_state(now, STATE);
    }
}

/* Whether a record of `words` may be written; if not, it is counted as dropped. */
static bool admit(uint32_t now, unsigned words)
{
    if (!ring->polled || ring->dropped != ring->reported)
        do_chores(now);
    if (ring->dropped == ring->reported && room() > words)
        return true;
    ring->dropped = ring->dropped + 1;
    return false;
}

/* With interrupts masked. An NMI or a fault can still interrupt the recorder, and is turned away.
 */
static bool enter(void)
{
    if (ring->credit == ENTERED || !ring->words_at)
        return false;
    ring->credit = ENTERED;
    __asm__ volatile("" : : : "memory");
    return true;
}

static void leave(void)
{
    feed_pin();
    bool plain = ring->polled && ring->dropped == ring->reported &&
                 (USES_CYCCNT || !feeds_pin() || ring->tail == ring->head);
    int32_t credit = plain ? (int32_t)room() : 0;
    __asm__ volatile("" : : : "memory");
    ring->credit = credit;
}

static void record(enum kind kind, unsigned id, const void *payload, unsigned size)
{
    uint32_t primask = swoscope_mask_interrupts();
    if (enter()) {
        uint32_t now = read_clock();
        /* At least a third of `size`, without a division: a Cortex-M0 has none. */
        if (admit(now, 3 + size * 11 / 32))
            put_record(now, kind, id, payload, size);
        leave();
    } else {
        ring->dropped = ring->dropped + 1;
    }
    swoscope_restore_interrupts(primask);
}

SWOSCOPE_INLINE uint32_t switch_word(unsigned task, uint32_t now)
{
    return SWITCH_WORD | task << TIME_BITS | (now & TIME_MASK);
}

static __attribute__((noinline, used)) void switch_slowly(unsigned task)
{
    if (task >= TASK_ID_LIMIT)
        task = SWOSCOPE_OTHER;
    if (enter()) {
        if (admit(read_clock(), 1)) {
            uint32_t now = read_clock(); /* after any chores, as the switch itself is */
            if (now - ring->time > TIME_MASK)
                put_time(now);
            ring->time = now;
            put(switch_word(task, now) | QUEUED);
        }
        leave();
    } else {
        ring->dropped = ring->dropped + 1;
    }
    ring->task = task;
}

static void send_slowly(uint32_t data);

#if USES_CYCCNT
#include "swoscope_thumb2.h"

void swoscope_task_switch(unsigned task)
{
    switch_quickly(task, ring);
}
#else
/* In an order that spares registers: this path has to be fast. */
SWOSCOPE_INLINE bool switch_quickly(unsigned task)
{
    int32_t credit = ring->credit - 1;
    if (UNLIKELY(credit < 0 || task >= TASK_ID_LIMIT))
        return false;
    ring->credit = ENTERED;
    uint32_t now = read_clock();
    if (UNLIKELY((now - ring->time) >> TIME_BITS || (feeds_pin() && !(SWOSCOPE_ITM_STIM & 1)))) {
        ring->credit = 0;
        return false;
    }
    ring->time = now;
    ring->task = task;
    uint32_t word = switch_word(task, now);
    __asm__ volatile("" : "+r"(word) : : "memory");
    uint32_t head = ring->head;
    word = numbered(word, head);
    if (feeds_pin()) {
        SWOSCOPE_ITM_STIM = word; /* at once, since the ITM dates it */
        ring->tail = head + 1;
    }
    store(word, head);
    ring->credit = credit;
    return true;
}

void swoscope_task_switch(unsigned task)
{
    uint32_t primask = swoscope_mask_interrupts();
    if (task != ring->task && UNLIKELY(!switch_quickly(task)))
        switch_slowly(task);
    swoscope_restore_interrupts(primask);
}
#endif

#include "swoscope_waits.h"

void swoscope_start(void)
{
    static const char id[16] = "swoscope ring 1";
    if (ring->words_at)
        return;
    ring->write_offset = &ring->unused_offset;
    ring->word_count = SWOSCOPE_RING_WORDS;
    ring->names_at = ring->names[0];
    ring->name_count = SWOSCOPE_NAMES;
    ring->name_size = SWOSCOPE_NAME_SIZE;
    ring->uses_cyccnt = USES_CYCCNT;
    ring->task = NO_TASK;
    if (SWOSCOPE_WAITS)
        ring->reserve = PAUSED;
    ring->answered = ~ring->request;
    enable_trace();
    swoscope_order_stores();
    ring->words_at = ring->words;
    swoscope_order_stores();
    for (unsigned i = sizeof id; i--;)
        ring->id[i] = id[i];
}

void swoscope_poll(void)
{
    uint32_t primask = swoscope_mask_interrupts();
    if (enter()) {
        ring->polled = true;
        do_chores(read_clock());
        leave();
    }
    swoscope_restore_interrupts(primask);
}

static void feed_masked(void)
{
    uint32_t primask = swoscope_mask_interrupts();
    if (enter())
        leave();
    swoscope_restore_interrupts(primask);
}

#if SWOSCOPE_WAITS
bool swoscope_feed(void)
{
    feed_masked();
    return feeds_pin() && ring->tail != ring->head;
}
#endif

void swoscope_flush(void)
{
    for (unsigned patience = FLUSH_PATIENCE; feeds_pin() && ring->tail != ring->head; patience--) {
        uint32_t tail = ring->tail;
        feed_masked();
        if (ring->tail != tail) {
            patience = FLUSH_PATIENCE;
        } else if (ring->stalled || !patience) {
            ring->stalled = true;
            return;
        }
    }
}

void swoscope_select(enum swoscope_source source)
{
    ring->request = ((ring->request | 0xff) + 1) | source;
}

static bool is_named(unsigned slot, const char *name)
{
    for (unsigned i = 0; i < SWOSCOPE_NAME_SIZE; i++) {
        if (ring->names[slot][i] != name[i])
            return false;
        if (!name[i])
            break;
    }
    return true;
}

/* The name is sent at the next poll. */
static void set_name(unsigned slot, const char *name)
{
    for (unsigned i = 0; i < SWOSCOPE_NAME_SIZE; i++)
        ring->names[slot][i] = *name ? *name++ : '\0';
    if (ring->next_name > slot)
        ring->next_name = slot;
}

/* Tasks need the low ids, so labels fill the table from its end. */
static unsigned take_id(const char *name, enum use use)
{
    enum use reusable = use == TASK ? DELETED_TASK : LABEL;
    unsigned found = SWOSCOPE_NAMES;
    uint32_t primask = swoscope_mask_interrupts();
    for (unsigned slot = 0; slot < SWOSCOPE_NAMES; slot++) {
        if (use == TASK && FIRST_ID + slot == TASK_ID_LIMIT)
            break;
        if (ring->uses[slot] == reusable && is_named(slot, name)) {
            found = slot;
            break;
        }
        if (ring->uses[slot] == UNUSED && (use == LABEL || found == SWOSCOPE_NAMES))
            found = slot;
    }
    if (found < SWOSCOPE_NAMES) {
        if (ring->uses[found] == UNUSED)
            set_name(found, name);
        ring->uses[found] = (uint8_t)use;
    }
    swoscope_restore_interrupts(primask);
    return found < SWOSCOPE_NAMES ? FIRST_ID + found : SWOSCOPE_OTHER;
}

unsigned swoscope_task_create(const char *name)
{
    return take_id(name ? name : "", TASK);
}

void swoscope_task_rename(unsigned task, const char *name)
{
    uint32_t primask = swoscope_mask_interrupts();
    if (name && task - FIRST_ID < SWOSCOPE_NAMES)
        set_name(task - FIRST_ID, name);
    swoscope_restore_interrupts(primask);
}

void swoscope_task_delete(unsigned task)
{
    if (task - FIRST_ID >= SWOSCOPE_NAMES)
        return;
    if (ring->has_waits)
        swoscope_task_block(task, SWOSCOPE_ENDED);
    ring->uses[task - FIRST_ID] = DELETED_TASK;
}

unsigned swoscope_label(const char *name)
{
    return take_id(name ? name : "", LABEL);
}

void swoscope_span_begin(unsigned label)
{
    record(SPAN_BEGIN, label, NULL, 0);
}

void swoscope_span_end(unsigned label)
{
    record(SPAN_END, label, NULL, 0);
}

void swoscope_value(unsigned label, int32_t value)
{
    record(INTEGER, label, &value, sizeof value);
}

void swoscope_value_float(unsigned label, float value)
{
    record(REAL, label, &value, sizeof value);
}

void swoscope_message(const char *text)
{
    record(MESSAGE, 0, text, text ? text_size(text, SWOSCOPE_MESSAGE_SIZE) : 0);
}

uint32_t swoscope_dropped(void)
{
    return ring->dropped;
}

bool swoscope_rtt_join(void *control_block)
{
    struct swoscope_rtt_header *header = (struct swoscope_rtt_header *)control_block;
    struct swoscope_rtt_buffer *up = (struct swoscope_rtt_buffer *)(header + 1);
    for (uint32_t i = 1; i < header->up_count && !ring->rtt; i++) {
        if (up[i].data)
            continue;
        up[i].name = (const char *)ring->id; /* which leads the host to the ring */
        up[i].data = (void *)ring->words;
        up[i].write_offset = 0;
        up[i].read_offset = 0;
        up[i].flags = 0;
        swoscope_order_stores();
        up[i].size = sizeof ring->words;
        ring->rtt = &up[i];
        ring->answered = ~ring->request;
    }
    return ring->rtt != NULL;
}
