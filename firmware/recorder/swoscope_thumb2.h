/* The part of swoscope_recorder.c that has to be fast, for a core with CYCCNT. Nothing else
 * includes it. It is in assembly so that it costs the same at any optimisation; compiled, it took a
 * quarter longer. Whatever is unusual goes to switch_slowly or send_slowly, which say the same in
 * C.
 *
 * r0 is the argument, r1 the ring, r5 the credit that will be left, and r12 PRIMASK. */
#ifndef SWOSCOPE_THUMB2_H
#define SWOSCOPE_THUMB2_H

/* clang-format off */
#define FIELD(name) [name] "i"(offsetof(struct swoscope_ring, name))
#define OPERANDS(slowly) \
    FIELD(credit), FIELD(time), FIELD(task), FIELD(head), FIELD(tail), FIELD(to_pin), \
    FIELD(write_offset), FIELD(words), [bits] "i"(__builtin_ctz(SWOSCOPE_RING_WORDS)), \
    [port] "i"(4 * SWOSCOPE_RECORDER_PORT), [slow] "i"(slowly)

/* Enters the recorder. Leaves the time in r2, and the cycles since the last record in r3. */
#define READ_CLOCK \
    "mov r2, #-1\n" \
    "str r2, [r1, %[credit]]\n" \
    "ldr r2, =0xe0001004\n" \
    "ldr r3, [r1, %[time]]\n" \
    "ldr r2, [r2]\n" \
    "ldr r4, [r1, %[head]]\n" \
    "subs r3, r2, r3\n" \
    "cmp r3, #1 << 20\n" \
    "bhs 8f\n" \
    "str r2, [r1, %[time]]\n"

/* Numbers `word` and stores it at the head, r4, which it advances. */
#define STORE(word, sequence_at) \
    "bfi " word ", r4, #" sequence_at ", #3\n" \
    "ubfx r3, r4, #0, %[bits]\n" \
    "add r3, r1, r3, lsl #2\n" \
    "adds r4, #1\n" \
    "str " word ", [r3, %[words]]\n"

/* Label 4 is for a path that has not entered. */
#define LEAVE \
    "str r5, [r1, %[credit]]\n" \
    "4: msr primask, r12\n" \
    "pop {r4, r5, pc}\n"

/* Ends the path if a probe is the reader, and leaves the ITM's address in r0 if the pin is. */
#define PUBLISH \
    "ldr r3, [r1, %[to_pin]]\n" \
    "mov r0, #0xe0000000\n" \
    "cbz r3, 6f\n"
#define PUBLISH_TO_PROBE \
    "6: ldr r2, [r1, %[write_offset]]\n" \
    "dmb\n" \
    "str r4, [r1, %[head]]\n" \
    "ubfx r4, r4, #0, %[bits]\n" \
    "lsls r4, #2\n" \
    "str r4, [r2]\n" LEAVE

/* If the ITM has room, and r2 is the first of just `count` words that wait, it leaves at once. The
 * ITM then dates it, so `queued` is taken off. With more waiting, it goes to `behind`, with the tail
 * in lr. */
#define SEND_FIRST(count, queued, behind) \
    "ldr r3, [r0, %[port]]\n" \
    "ldr lr, [r1, %[tail]]\n" \
    "str r4, [r1, %[head]]\n" \
    "lsls r3, #31\n" \
    "bpl 5f\n" \
    "subs r4, #" count "\n" \
    "cmp r4, lr\n" \
    "bne " behind "\n" \
    "sub r2, #" queued "\n" \
    "str r2, [r0, %[port]]\n" \
    "adds r4, #1\n" \
    "str r4, [r1, %[tail]]\n" \
    "5:\n" LEAVE

/* Label 8 is for after READ_CLOCK, and 9 for before. */
#define GO_SLOWLY \
    "8: movs r2, #0\n" \
    "str r2, [r1, %[credit]]\n" \
    "9: mov r4, r12\n" \
    "sub sp, #4\n" /* the stack's alignment */ \
    "bl %c[slow]\n" \
    "add sp, #4\n" \
    "msr primask, r4\n" \
    "pop {r4, r5, pc}\n" \
    ".ltorg\n"

#define BEGIN \
    "mrs r12, primask\n" \
    "cpsid i\n" \
    "push {r4, r5, lr}\n"

static __attribute__((naked, noinline)) void switch_quickly(
    __attribute__((unused)) unsigned task, __attribute__((unused)) struct swoscope_ring *in)
{
    __asm__ volatile(
        BEGIN
        "ldr r2, [r1, %[task]]\n"
        "ldr r5, [r1, %[credit]]\n"
        "cmp r2, r0\n"
        "beq 4f\n"
        "subs r5, #1\n"
        "bmi 9f\n"
        "cmp r0, #63\n"
        "bhi 9f\n"
        READ_CLOCK
        "str r0, [r1, %[task]]\n"
        "orr r0, #0xa00\n" /* SWITCH_WORD | QUEUED */
        "bfi r2, r0, #20, #12\n"
        STORE("r2", "26")
        PUBLISH
        SEND_FIRST("1", "0x20000000", "7f")
        PUBLISH_TO_PROBE
        "7: ldr r3, [r0, #0xe80]\n" /* the oldest word leaves, unless ITM_TCR says busy */
        "lsls r3, #8\n"
        "bmi 5b\n"
        "ubfx r3, lr, #0, %[bits]\n"
        "add r3, r1, r3, lsl #2\n"
        "add lr, #1\n"
        "ldr r3, [r3, %[words]]\n"
        "str lr, [r1, %[tail]]\n"
        "str r3, [r0, %[port]]\n"
        LEAVE
        GO_SLOWLY
        : : OPERANDS(switch_slowly));
}

static __attribute__((naked, noinline, unused)) void send_quickly(
    __attribute__((unused)) uint32_t data, __attribute__((unused)) struct swoscope_ring *in)
{
    __asm__ volatile(
        BEGIN
        "ldrd r5, r2, [r1, %[credit]]\n" /* and the reserve */
        "subs r5, #2\n"
        "cmp r5, r2\n"
        "blt 9f\n"
        READ_CLOCK
        "orr r3, r3, r0, lsl #3\n" /* a detail lands on bit 14 or above */
        "ldr lr, [r1, %[tail]]\n"
        "cmp lr, r4\n" /* a burst begins with a head, which the ITM can date */
        "ite eq\n"
        "cmpeq r1, #0\n"
        "lsrsne r3, #14\n"
        "beq 3f\n"
        "movw r3, #0xc0a\n" /* HEAD_WORD, QUEUED_EVENT */
        "bfi r2, r3, #20, #12\n"
        STORE("r2", "26")
        "orr r0, #0xc1000000\n" /* DATA_WORD */
        STORE("r0", "26")
        PUBLISH
        SEND_FIRST("2", "0x100000", "5f")
        "3: orr r0, #0x3c000\n" /* SHORT_WORD */
        "bfi r2, r0, #14, #18\n"
        STORE("r2", "25")
        PUBLISH
        "str r4, [r1, %[head]]\n"
        LEAVE
        PUBLISH_TO_PROBE
        GO_SLOWLY
        : : OPERANDS(send_slowly));
}
/* clang-format on */

#endif
