/* Writes a synthetic SWO stream to stdout, the same for the same arguments. It shares no code with
 * the decoder. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t seed = 1, written;

static uint32_t draw(uint32_t below)
{
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(((seed >> 32) * below) >> 32);
}

static void put(unsigned header, uint32_t payload, unsigned size)
{
    putchar_unlocked((int)header);
    for (unsigned i = 0; i < size; i++)
        putchar_unlocked((int)(payload >> 8 * i & 0xff));
    written += 1 + size;
}

static void put_continued(unsigned header, uint32_t value)
{
    put(header, 0, 0);
    for (; value >= 0x80; value >>= 7)
        put((value & 0x7f) | 0x80, 0, 0);
    put(value, 0, 0);
}

static void put_timestamp(void)
{
    uint32_t delta = 1 + draw(1u << (3 + draw(8)));
    if (delta <= 6)
        put(delta << 4, 0, 0);
    else
        put_continued(draw(16) ? 0xc0 : 0xd0, delta);
}

static uint32_t code_address(void)
{
    /* A few hot loops, and a long tail over 16 KiB of code. */
    return 0x08000000 + 2 * (draw(4) ? 512 * draw(8) + draw(24) : draw(8192));
}

static void put_exception(void)
{
    static unsigned stack[4], depth;
    if (depth < 3 && (!depth || !draw(4))) {
        stack[depth + 1] = 15 + 8 * depth + draw(4);
        put(0x0e, 0x1000 | stack[++depth], 2);
    } else {
        put(0x0e, 0x2000 | stack[depth--], 2);
        put(0x0e, 0x3000 | stack[depth], 2);
    }
}

static void put_rare(int lossy)
{
    switch (draw(lossy ? 6 : 5)) {
    case 0:
        put(0, 0, 4);
        put(0x80, 0, 0);
        break;
    case 1:
        put_continued(0x94, draw(1u << 26));
        break;
    case 2:
        put(0xb4, 0x00808080 | draw(0x80), 4);
        break;
    case 3:
        put(0x18, 0, 0);
        put(0x01, 'p', 1);
        put(0x08, 0, 0);
        break;
    case 4:
        put(0x1d, 1u << draw(8), 1);
        break;
    default:
        put(0x70, 0, 0);
    }
}

/* Every kind of packet, in an order that no branch predictor can learn. */
static void put_mixed(int lossy)
{
    static const char text[] = "speed 1500 rpm, current 230 mA\n";
    static unsigned letter;
    unsigned choice = draw(1000), comparator = 0x10 * draw(4);
    if (choice < 270) {
        put(0x17, code_address(), 4);
    } else if (choice < 330) {
        put(0x15, 0, 1);
    } else if (choice < 540) {
        put(0x05, draw(20) ? 1u << draw(5) : 0x20, 1);
    } else if (choice < 700) {
        put_exception();
    } else if (choice < 860) {
        put(0x01, (uint8_t)text[letter++ % (sizeof text - 1)], 1);
    } else if (choice < 900) {
        put(0x0b, draw(100000), 4);
    } else if (choice < 995) {
        if (draw(2))
            put(0x47 + comparator, code_address(), 4);
        else
            put(0x4e + comparator, 4 * draw(64), 2);
        put((draw(2) ? 0x87 : 0x8f) + comparator, draw(4096), 4);
    } else {
        put_rare(lossy);
    }
    if (draw(10) < 7)
        put_timestamp();
}

static void put_lossy(void)
{
    put_mixed(1);
}

static void put_lossless(void)
{
    put_mixed(0);
}

static void put_new_address(void)
{
    static uint32_t address;
    put(0x17, address += 2, 4);
    put_timestamp();
}

static void put_endless_line(void)
{
    put(0x01, 'a' + draw(26), 1);
}

/* One of the recorder's words, `elapsed` cycles after the last. `time_mask` is its bits of time. */
static void put_word(uint32_t word, uint32_t elapsed, uint32_t time_mask)
{
    static uint32_t sequence, clock;
    clock += elapsed;
    put(24 << 3 | 3,
        word | (sequence++ & 7) << (word >= 0xf0000000 ? 25 : 26) | (clock & time_mask), 4);
    if (elapsed)
        put_continued(0xc0, elapsed - 1);
}

static void put_short_event(uint32_t event, uint32_t id)
{
    put_word(0xf0000000 | event << 22 | id << 14, 200 + draw(4000), 0x3fff);
}

/* Eight events: a tick wakes one of 16 tasks, which uses one of 8 mutexes and queues, and sleeps.
 */
static void put_task_turn(void)
{
    enum {
        BLOCK = 1,
        TAKE = 3,
        GIVE = 4,
        MUTEX = 1,
        QUEUE = 3
    };
    if (!written) {
        put_word(0xc3325753, 0, 0);
        for (uint32_t object = 1; object <= 16; object++) {
            put_word(0xc0c00000, 100, 0xfffff);
            put_word(0xc1000900 | object, 0, 0);
            put_word(0xc1000000, 0, 0);
            put_word(0xc1000000, 0, 0);
            put_word(0xc1000000 | (object <= 8 ? MUTEX : QUEUE) << 8, 0, 0);
        }
    }
    uint32_t task = 2 + draw(16), mutex = 1 + draw(8), queue = 9 + draw(8);
    put_word(0xc0900000, 1000 + draw(100000), 0xfffff);
    put_word(0xc1000000 | 15 << 11 | task, 0, 0);
    put_word(0x80000000 | task << 20, 200 + draw(100), 0xfffff);
    put_short_event(TAKE, mutex);
    put_short_event(GIVE, queue);
    put_short_event(GIVE, mutex);
    put_short_event(TAKE, queue);
    put_short_event(BLOCK, task);
    put_word(0x80100000, 200 + draw(100), 0xfffff);
}

static const struct {
    const char *name, *help;
    void (*put)(void);
} kinds[] = {
    {"mixed", "every kind of packet, overflows included", put_lossy},
    {"lossless", "the same without overflows", put_lossless},
    {"tasks", "the recorder's switches and waits", put_task_turn},
    {"new-addresses", "samples that never repeat an address", put_new_address},
    {"endless-line", "text with no newline and no timestamp", put_endless_line},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) != 0)
            continue;
        for (uint64_t size = (uint64_t)strtod(argv[2], NULL); written < size && !ferror(stdout);)
            kinds[i].put();
        return fflush(stdout) != 0;
    }
    fputs("usage: make-stream KIND BYTES\n", stderr);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        fprintf(stderr, "  %-14s %s\n", kinds[i].name, kinds[i].help);
    return 2;
}
