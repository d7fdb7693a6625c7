/* RCC and PWR, as far as ST's clock set-up needs them on an STM32F4 (RM0090, chapters 5 and 7) and
 * an STM32G4 (RM0440, chapters 6 and 7). Oscillators are ready at once. On other series, RCC only
 * keeps what is written. */
#include "machine.h"

#define HSI_HZ 16000000
#define FASTEST_HZ 1000000000
#define PWR 0x40007000U
#define RCC_CR 0x00
#define RCC_CFGR 0x08
#define CR_HSEON BIT(16)
#define CR_PLLON BIT(24)
#define CFGR_SW 3U
#define CSR_RMVF (BIT(23) | BIT(24)) /* on a G4, and on an F4 */
#define CSR_RESET_FLAGS 0xFE000000U
#define CSR_PINRSTF BIT(26)
#define CSR_IWDGRSTF BIT(29)
#define F4_PWR_CSR 4
#define F4_VOSRDY BIT(14)
#define F4_OVERDRIVE (BIT(16) | BIT(17)) /* two enables in PWR_CR; their ready bits in PWR_CSR */

struct clock_tree {
    uint32_t usual_hse_hz; /* on the STM32F4DISCOVERY and the NUCLEO-G474RE */
    uint32_t select_hsi;   /* in SW; HSE and the PLL follow it */
    uint32_t cr_reset, pllcfgr, pllcfgr_reset, csr;
    unsigned ppre1_shift; /* PPRE2 is three bits above */
    struct {
        uint32_t offset, enables;
        unsigned ready_shift;
    } oscillators[5];
};

/* clang-format off */
static const struct clock_tree trees[] = {
    [CLOCK_TREE_F4] = {8000000, 0, 0x81, 0x04, 0x24003010, 0x74, 10,
                       {{RCC_CR, 0x15010001, 1}, {0x70, 1, 1}, {0x74, 1, 1}}},
    [CLOCK_TREE_G4] = {24000000, 1, 0x100, 0x0C, 0x1000, 0x94, 8,
                       {{RCC_CR, 0x01010000, 1}, {RCC_CR, 0x100, 2}, {0x90, 1, 1}, {0x94, 1, 1},
                        {0x98, 1, 1}}},
};
/* clang-format on */

static const struct clock_tree *tree_of(const struct board *board)
{
    const struct stm32_series *series = board->stm32.series;
    return series && series->clock_tree ? &trees[series->clock_tree] : NULL;
}

static uint32_t field(uint32_t word, unsigned shift, unsigned width)
{
    return word >> shift & (BIT(width) - 1);
}

static uint64_t hse_hz(const struct board *board)
{
    return board->stm32.hse_hz ? board->stm32.hse_hz : tree_of(board)->usual_hse_hz;
}

static uint64_t pll_hz(const struct board *board)
{
    uint32_t pll = board->stm32.rcc[tree_of(board)->pllcfgr / 4];
    if (board->stm32.series->clock_tree == CLOCK_TREE_G4)
        return (field(pll, 0, 2) == 3 ? hse_hz(board) : HSI_HZ) * field(pll, 8, 7) /
               (field(pll, 4, 4) + 1) / (2 * field(pll, 25, 2) + 2);
    if (field(pll, 0, 6) == 0)
        return 0;
    return (pll & BIT(22) ? hse_hz(board) : HSI_HZ) * field(pll, 6, 9) / field(pll, 0, 6) /
           (2 * field(pll, 16, 2) + 2);
}

static uint64_t core_hz(const struct board *board)
{
    static const uint8_t ahb_shifts[16] = {[8] = 1, 2, 3, 4, 6, 7, 8, 9};
    uint32_t cfgr = board->stm32.rcc[RCC_CFGR / 4];
    uint32_t source = (cfgr & CFGR_SW) - tree_of(board)->select_hsi;
    uint64_t hz = source == 1 ? hse_hz(board) : source == 2 ? pll_hz(board) : HSI_HZ;
    return hz >> ahb_shifts[field(cfgr, 4, 4)];
}

/* Only a change of the switch or the prescaler sets the clock, so --clock holds until then. */
static void write_cfgr(struct board *board, uint32_t value)
{
    uint64_t before = core_hz(board);
    board->stm32.rcc[RCC_CFGR / 4] = value;
    uint64_t hz = core_hz(board);
    if (hz == before || hz == 0 || hz > FASTEST_HZ)
        return;
    if (!board->stm32.reset_clock_hz)
        board->stm32.reset_clock_hz = board->clock_hz;
    board_set_clock(board, hz);
}

void rcc_reset(struct board *board)
{
    struct stm32 *stm32 = &board->stm32;
    const struct clock_tree *tree = tree_of(board);
    uint32_t flags = tree ? stm32->rcc[tree->csr / 4] & CSR_RESET_FLAGS : 0;
    memset(stm32->rcc, 0, sizeof stm32->rcc);
    memset(stm32->pwr, 0, sizeof stm32->pwr);
    if (!tree)
        return;
    stm32->rcc[RCC_CR / 4] = tree->cr_reset;
    stm32->rcc[RCC_CFGR / 4] = tree->select_hsi;
    stm32->rcc[tree->pllcfgr / 4] = tree->pllcfgr_reset;
    stm32->rcc[tree->csr / 4] = flags | CSR_PINRSTF | (stm32->watchdog.expired ? CSR_IWDGRSTF : 0);
    if (stm32->reset_clock_hz)
        board_set_clock(board, stm32->reset_clock_hz);
    stm32->reset_clock_hz = 0;
}

/* The chip wakes on HSI, with the crystal and the PLL off (RM0090, 5.3.4). */
void rcc_leave_stop(struct board *board)
{
    uint32_t *rcc = board->stm32.rcc;
    if (!tree_of(board))
        return;
    write_cfgr(board, (rcc[RCC_CFGR / 4] & ~CFGR_SW) | tree_of(board)->select_hsi);
    rcc[RCC_CR / 4] &= ~(CR_HSEON | CR_PLLON);
}

unsigned rcc_bus_divider(const struct board *board, unsigned apb)
{
    const struct clock_tree *tree = tree_of(board);
    if (!tree)
        return 1;
    uint32_t ppre = field(board->stm32.rcc[RCC_CFGR / 4], tree->ppre1_shift + 3 * (apb - 1), 3);
    return ppre < 4 ? 1 : BIT(ppre - 3);
}

static uint32_t with_ready_bits(const struct clock_tree *tree, uint32_t offset, uint32_t value)
{
    if (offset == RCC_CFGR)
        return (value & ~(CFGR_SW << 2)) | (value & CFGR_SW) << 2;
    for (size_t i = 0; i < sizeof tree->oscillators / sizeof *tree->oscillators; i++) {
        uint32_t enables = tree->oscillators[i].offset == offset ? tree->oscillators[i].enables : 0;
        unsigned shift = tree->oscillators[i].ready_shift;
        value = (value & ~(enables << shift)) | (value & enables) << shift;
    }
    return value;
}

static uint32_t *register_at(struct board *board, uint32_t address)
{
    struct stm32 *stm32 = &board->stm32;
    if (stm32->series->rcc && address - stm32->series->rcc < STM32_RCC_SIZE)
        return &stm32->rcc[(address - stm32->series->rcc) / 4];
    return tree_of(board) && address - PWR < STM32_PWR_SIZE ? &stm32->pwr[(address - PWR) / 4]
                                                            : NULL;
}

bool rcc_read(struct board *board, uint32_t address, uint32_t *value)
{
    const struct stm32 *stm32 = &board->stm32;
    const uint32_t *stored = register_at(board, address);
    if (!stored)
        return false;
    *value = *stored;
    if (address == PWR + F4_PWR_CSR && stm32->series->clock_tree == CLOCK_TREE_F4)
        *value = (*value & ~F4_OVERDRIVE) | F4_VOSRDY | (stm32->pwr[0] & F4_OVERDRIVE);
    else if (tree_of(board) && address >= stm32->series->rcc)
        *value = with_ready_bits(tree_of(board), address - stm32->series->rcc, *value);
    return true;
}

bool rcc_write(struct board *board, uint32_t address, uint32_t value)
{
    const struct clock_tree *tree = tree_of(board);
    uint32_t *stored = register_at(board, address), offset = address - board->stm32.series->rcc;
    if (!stored)
        return false;
    if (tree && offset == RCC_CFGR) {
        timers_update(board); /* TIM2's clock may change */
        write_cfgr(board, value);
        timers_update(board);
    } else if (tree && offset == tree->csr) {
        *stored = (value & 1) | (value & CSR_RMVF ? 0 : *stored & CSR_RESET_FLAGS);
    } else {
        *stored = value;
    }
    return true;
}
