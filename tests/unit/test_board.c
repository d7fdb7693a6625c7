/* The virtual board through a probe's eyes: halting, stepping, breakpoints and the receiver. */
#include <stdlib.h>

#include "../../board/board.h"
#include "unit.h"

#define DHCSR 0xE000EDF0
#define DCRSR 0xE000EDF4
#define DCRDR 0xE000EDF8
#define DEMCR 0xE000EDFC
#define AIRCR 0xE000ED0C
#define DWT_CTRL 0xE0001000
#define DWT_CYCCNT 0xE0001004
#define FP_CTRL 0xE0002000
#define FP_COMP0 0xE0002008
#define ITM_TCR 0xE0000E80
#define RUN 0xA05F0001
#define HALT 0xA05F0003
#define STEP 0xA05F0005
#define S_REGRDY (1 << 16)
#define PC 15
#define XPSR 16
#define ITSTATE_BITS 0x0600FC00
#define CLOCK_HZ 4000000
#define SCRATCH 0x08030000

static void poke(struct board *board, uint32_t address, uint32_t value)
{
    assert_true(board_write(board, 0, address, 4, value));
}

static uint32_t peek(struct board *board, uint32_t address)
{
    uint32_t value;
    assert_true(board_read(board, 0, address, 4, &value));
    return value;
}

static void transfer_core_register(struct board *board, uint32_t dcrsr)
{
    poke(board, DCRSR, dcrsr);
    while (!(peek(board, DHCSR) & S_REGRDY))
        board_run(board, 64);
}

static uint32_t core_register(struct board *board, unsigned selector)
{
    transfer_core_register(board, selector);
    return peek(board, DCRDR);
}

static void set_core_register(struct board *board, unsigned selector, uint32_t value)
{
    poke(board, DCRDR, value);
    transfer_core_register(board, 1 << 16 | selector);
}

/* The demo, with every trace source on and a receiver at the pin's 2 Mbaud. */
static struct board *traced(const char *elf, const char *core, const char *device)
{
    static const uint32_t setup[][2] = {
        {DEMCR, 1 << 24},
        {0xE00400F0, 2},
        {0xE0040010, 1},
        {0xE0040304, 0x100},
        {ITM_TCR, 0x1000F},
        {0xE0000E00, 1},
        {DWT_CTRL, 0x3F1201 | 3 << 1},
    };
    struct board_options options = {elf, core, device, .comparators = BOARD_DEFAULT};
    struct board_error error;
    struct board *board = board_create(&options, &error);
    if (!board)
        fail_msg("%s", error.message);
    for (size_t i = 0; i < sizeof setup / sizeof *setup; i++)
        poke(board, setup[i][0], setup[i][1]);
    board_receiver_set(board, BOARD_UART, CLOCK_HZ / 2);
    return board;
}

static struct board *traced_m4(void)
{
    return traced("build/firmware/motor.elf", "m4", NULL);
}

static size_t take(struct board *board, uint8_t *bytes, size_t capacity)
{
    board_finish_sending(board);
    return board_receiver_take(board, bytes, capacity);
}

TEST(the_length_of_a_run_changes_no_byte)
{
    static uint8_t whole[40000], sliced[sizeof whole];
    struct board *once = traced_m4(), *often = traced_m4();
    board_run(once, 1000000);
    for (uint64_t seed = 1, done = 0; done < 1100000;)
        done += board_run(often, 1 + next_random(&seed) % 90);
    size_t size = board_receiver_take(once, whole, sizeof whole);
    assert_true(size > 20000 && take(often, sliced, sizeof sliced) > size);
    assert_memory_equal(whole, sliced, size);
    board_destroy(once);
    board_destroy(often);
}

static void assert_same_state(struct board *a, struct board *b)
{
    for (unsigned selector = 0; selector <= XPSR; selector++)
        assert_int_equal(core_register(a, selector), core_register(b, selector));
    for (uint32_t counter = DWT_CYCCNT; counter <= DWT_CYCCNT + 20; counter += 4)
        assert_int_equal(peek(a, counter), peek(b, counter));
}

static void run_to(struct board *board, uint32_t address, bool wide)
{
    poke(board, FP_CTRL, 3);
    poke(board, FP_COMP0, wide ? address | 1 : (address & ~3U) | 1U << (address & 2 ? 31 : 30) | 1);
    poke(board, DHCSR, RUN);
    board_run(board, 1000000);
    assert_int_equal(board_state(board), BOARD_HALTED);
    assert_int_equal(core_register(board, PC), address);
    poke(board, FP_COMP0, 0);
}

TEST(stepping_counts_what_running_does)
{
    static const char *const builds[][2] = {{"build/firmware/motor.elf", "m4"},
                                            {"build/firmware/motor-m7.elf", "m7"}};
    for (size_t i = 0; i < 2; i++) {
        struct board *stepped = traced(builds[i][0], builds[i][1], NULL);
        struct board *running = traced(builds[i][0], builds[i][1], NULL);
        poke(stepped, 0xE0000E00, 0); /* polling the port would depend on the time spent halted */
        poke(running, 0xE0000E00, 0);
        poke(stepped, DHCSR, HALT);
        uint32_t systick_handler = peek(stepped, 0x08000000 + 4 * 15) & ~1U;
        uint32_t timer_handler = peek(stepped, 0x08000000 + 4 * 44) & ~1U;
        run_to(stepped, systick_handler, i == 1);
        run_to(running, systick_handler, i == 1);
        /* TIM2_CNT, so that the timer comes before the next WFI, in which a step does not sleep. */
        poke(stepped, 0x40000024, 1200);
        poke(running, 0x40000024, 1200);
        unsigned steps = 0;
        for (; core_register(stepped, PC) != timer_handler; steps++) {
            poke(stepped, DHCSR, STEP);
            board_run(stepped, 100);
        }
        run_to(running, timer_handler, i == 1);
        assert_true(steps > 100);
        assert_same_state(stepped, running);
        board_destroy(stepped);
        board_destroy(running);
    }
}

/* cmp r0, #0; itete eq; addeq r1, #1; addne r1, #2; addeq r1, #4; addne r1, #8; b . */
static struct board *halted_before_an_it_block(void)
{
    static const uint16_t code[] = {0x2800, 0xBF0B, 0x3101, 0x3102, 0x3104, 0x3108, 0xE7FE};
    struct board *board = traced_m4();
    poke(board, DHCSR, HALT);
    for (size_t i = 0; i < sizeof code / sizeof *code; i++)
        assert_true(board_write(board, 0, SCRATCH + 2 * i, 2, code[i]));
    set_core_register(board, PC, SCRATCH);
    return board;
}

TEST(a_step_is_one_instruction_inside_an_it_block)
{
    static const uint32_t sums[] = {0, 0, 1, 1, 5, 5};
    struct board *board = halted_before_an_it_block();
    for (uint32_t step = 0; step < 6; step++) {
        poke(board, DHCSR, STEP);
        assert_int_equal(core_register(board, PC), SCRATCH + 2 * (step + 1));
        assert_int_equal(core_register(board, 1), sums[step]);
        assert_int_equal(!!(core_register(board, XPSR) & ITSTATE_BITS), step >= 1 && step <= 4);
    }
    assert_int_equal(peek(board, DWT_CYCCNT), 5); /* the IT folds */
    board_destroy(board);
}

TEST(a_breakpoint_stops_inside_an_it_block)
{
    for (uint32_t member = 0; member < 4; member++) {
        struct board *board = halted_before_an_it_block();
        run_to(board, SCRATCH + 4 + 2 * member, false);
        assert_int_equal(core_register(board, 1), ((uint32_t[]){0, 1, 1, 5})[member]);
        run_to(board, SCRATCH + 12, false);
        assert_int_equal(core_register(board, 1), 5);
        assert_int_equal(peek(board, DWT_CYCCNT), 5);
        board_destroy(board);
    }
}

TEST(a_debugger_can_patch_code_that_has_run)
{
    struct board *board = halted_before_an_it_block();
    run_to(board, SCRATCH + 12, false);
    assert_true(board_write(board, 0, SCRATCH + 4, 2, 0x3110)); /* addeq r1, #16 */
    set_core_register(board, PC, SCRATCH);
    run_to(board, SCRATCH + 12, false);
    assert_int_equal(core_register(board, 1), 5 + 20);
    board_destroy(board);
}

TEST(a_reset_can_be_caught_and_only_the_button_clears_trace)
{
    struct board *board = traced_m4();
    board_run(board, 50000);
    poke(board, DHCSR, RUN);
    poke(board, DEMCR, 1 << 24 | 1);
    peek(board, DHCSR);
    poke(board, AIRCR, 0x05FA0004);
    assert_int_equal(peek(board, DHCSR) & 0x02020000, 0x02020000); /* S_RESET_ST, S_HALT */
    assert_int_equal(peek(board, DHCSR) & 0x02000000, 0);
    assert_int_equal(core_register(board, PC), peek(board, 0x08000004) & ~1U);
    assert_int_equal(peek(board, ITM_TCR) & 0xFFFFF, 0x1000F);
    board_press_reset(board);
    assert_int_equal(peek(board, ITM_TCR), 0);
    assert_int_equal(peek(board, DWT_CTRL), 0x40000000);
    board_destroy(board);
}

/* Sends the packet 01 55 from a halted core, and returns what arrives as a big-endian number. */
static uint64_t hear(struct board *board, enum board_encoding encoding, uint32_t baud)
{
    uint8_t bytes[7];
    uint64_t heard = 1; /* so that leading zero bytes show */
    poke(board, DHCSR, HALT);
    poke(board, ITM_TCR, 1);
    board_receiver_set(board, encoding, baud);
    assert_true(board_write(board, 0, 0xE0000000, 1, 0x55));
    board_run(board, 1000);
    size_t count = board_receiver_take(board, bytes, sizeof bytes);
    for (size_t i = 0; i < count; i++)
        heard = heard << 8 | bytes[i];
    return heard;
}

TEST(the_receiver_gets_what_a_uart_would)
{
    struct board *board = traced_m4();
    assert_int_equal(hear(board, BOARD_UART, 2000000), 0x10155);
    assert_int_equal(hear(board, BOARD_UART, 2080000), 0x10155);
    /* The line is 0 1000 0000 1, 0 1010 1010 1. At a third of the rate a UART would see its start
     * bit end early, wait for the next edge, and read bits 6, 9, 12, 15, 18 and the idle line. */
    assert_int_equal(hear(board, BOARD_UART, 666667), 0x1EA);
    assert_int_equal(hear(board, BOARD_MANCHESTER, 2000000), 1);
    board_set_clock(board, CLOCK_HZ * 3);
    assert_int_equal(hear(board, BOARD_UART, 2000000), 0x1EA);
    assert_int_equal(hear(board, BOARD_UART, 6000000), 0x10155);
    board_wire_pin(board, false);
    assert_int_equal(hear(board, BOARD_UART, 6000000), 1);
    board_destroy(board);
}

TEST(an_nrf52_divides_its_own_trace_clock)
{
    struct board *board = traced("build/firmware/motor.elf", NULL, "nRF52840");
    board_set_clock(board, 64000000);
    poke(board, 0x4000055C, 1 << 16);
    poke(board, 0xE0040010, 15);
    assert_int_equal(hear(board, BOARD_UART, 2000000), 0x10155);
    board_destroy(board);
}

TEST(the_rom_table_names_the_maker_and_leads_to_the_dwt)
{
    struct board *board = traced("build/firmware/motor.elf", NULL, "STM32G474RE");
    uint32_t table = board_part(board)->ap[0].base & ~0xFFFU, pidr = 0, cidr = 0;
    for (uint32_t i = 0; i < 4; i++) {
        pidr |= peek(board, table + 0xFE0 + 4 * i) << 8 * i;
        cidr |= peek(board, table + 0xFF0 + 4 * i) << 8 * i;
    }
    assert_int_equal(cidr, 0xB105100D);
    assert_int_equal(pidr >> 12 & 0x7F, 0x20);
    assert_int_equal(peek(board, 0xE0042000) & 0xFFF, 0x469);
    assert_int_equal(table + (peek(board, table + 4) & ~0xFFFU), DWT_CTRL);
    uint32_t unused;
    assert_false(board_read(board, 0, 0x70000000, 4, &unused));
    board_destroy(board);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_length_of_a_run_changes_no_byte),
        cmocka_unit_test(stepping_counts_what_running_does),
        cmocka_unit_test(a_step_is_one_instruction_inside_an_it_block),
        cmocka_unit_test(a_breakpoint_stops_inside_an_it_block),
        cmocka_unit_test(a_debugger_can_patch_code_that_has_run),
        cmocka_unit_test(a_reset_can_be_caught_and_only_the_button_clears_trace),
        cmocka_unit_test(the_receiver_gets_what_a_uart_would),
        cmocka_unit_test(an_nrf52_divides_its_own_trace_clock),
        cmocka_unit_test(the_rom_table_names_the_maker_and_leads_to_the_dwt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
