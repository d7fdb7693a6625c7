#include "part.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unicorn/unicorn.h>

#define BASELINE_TIMING .refill = 1, .entry = 15, .leave = 10, .tail_chain = 11
/* EXCCNT on a CC2650 reads 11 for an entry, 9 for a return and 6 for a tail chain. */
#define M3_TIMING .three_stages = true, .entry = 11, .leave = 9, .tail_chain = 6
#define MAINLINE_TIMING .refill = 1, .entry = 12, .leave = 10, .tail_chain = 6
#define MAINLINE .mainline = true, .comparators = 4
#define SINGLE_PRECISION .mvfr0 = 0x10110021, .mvfr1 = 0x11000011

static const struct core cores[CORE_KINDS] = {
    [CORE_M0] = {"Cortex-M0", UC_CPU_ARM_CORTEX_M0, 0x410CC200, 0x0BB11477, 0x04770021,
                 .rom_part = 0x471, .comparators = 2, .breakpoints = 4, BASELINE_TIMING},
    [CORE_M0PLUS] = {"Cortex-M0+", UC_CPU_ARM_CORTEX_M0, 0x410CC601, 0x0BC11477, 0x04770031,
                     .rom_part = 0x4C0, .comparators = 2, .breakpoints = 4, BASELINE_TIMING},
    [CORE_M23] = {"Cortex-M23", UC_CPU_ARM_CORTEX_M33, 0x411CD200, 0x0BF11477, 0x04770025,
                  .rom_part = 0x4CB, .comparators = 2, .breakpoints = 4, BASELINE_TIMING,
                  .v8 = true, .wide_breakpoints = true},
    [CORE_M3] = {"Cortex-M3", UC_CPU_ARM_CORTEX_M3, 0x412FC231, 0x2BA01477, 0x24770011,
                 .rom_part = 0x4C3, .tpiu_part = 0x923, .breakpoints = 6, M3_TIMING, MAINLINE},
    [CORE_M4] = {"Cortex-M4", UC_CPU_ARM_CORTEX_M4, 0x410FC241, 0x2BA01477, 0x24770011,
                 SINGLE_PRECISION, .rom_part = 0x4C4, .tpiu_part = 0x9A1, .breakpoints = 6,
                 M3_TIMING, MAINLINE},
    [CORE_M7] = {"Cortex-M7", UC_CPU_ARM_CORTEX_M7, 0x411FC271, 0x5BA02477, 0x74770001, 0x10110221,
                 0x12000011, .rom_part = 0x4C7, .tpiu_part = 0x9A9, .breakpoints = 8,
                 MAINLINE_TIMING, MAINLINE, .dual_issue = true, .locks = true,
                 .wide_breakpoints = true},
    [CORE_M33] = {"Cortex-M33", UC_CPU_ARM_CORTEX_M33, 0x410FD214, 0x0BE12477, 0x14770015,
                  SINGLE_PRECISION, .rom_part = 0x4C9, .tpiu_part = 0xD21, .breakpoints = 8,
                  MAINLINE_TIMING, MAINLINE, .v8 = true, .wide_breakpoints = true},
};

enum {
    ST = 0x020,
    NORDIC = 0x144,
    FREESCALE = 0x00E
};

/* clang-format off */
#define STM32(dev_id, dbgmcu) ST, (dev_id), (dbgmcu), 0x10000000 | (dev_id)
/* DBGMCU_CR: TRACE_IOEN set, TRACE_MODE asynchronous. */
#define STM32_V7(dev_id, flags) \
    STM32(dev_id, 0xE0042000), FAMILY_DBG_SLEEP | (flags), {{0xE0042004, 0, 0xE0, 0x20}}
#define STM32_V8(dev_id, dbgmcu) STM32(dev_id, dbgmcu), 0, {{(dbgmcu) + 4, 0, 0xF0, 0x30}}
#define STM32_V6(dev_id) STM32(dev_id, 0x40015800), 0, {{0x40015804, 0, 0, 0}}
#define STM32_H7(dev_id) STM32(dev_id, 0x5C001000), FAMILY_DBG_SLEEP | FAMILY_SWO_UNIT
#define H7_TRACE_CLOCKS {0x5C001004, 0, 0x700000, 0x700000}
#define H7_FUNNEL {0x5C004000, 0x300, 1, 1}
#define NRF52(part) \
    NORDIC, 0x008, 0x10000100, (part), FAMILY_NORDIC, {{0x4000055C, 0, 0x30000, 0x10000}}

static const struct family families[] = {
    {"STM32F1", CORE_M3, STM32_V7(0x410, FAMILY_EARLY_M3)},
    {"STM32F2", CORE_M3, STM32_V7(0x411, 0)},
    {"STM32L1", CORE_M3, STM32_V7(0x416, 0)},
    {"STM32F3", CORE_M4, STM32_V7(0x422, 0)},
    {"STM32F4", CORE_M4, STM32_V7(0x413, 0)},
    {"STM32G4", CORE_M4, STM32_V7(0x469, 0)},
    {"STM32L4", CORE_M4, STM32_V7(0x415, 0)},
    {"STM32WB", CORE_M4, STM32_V7(0x495, 0)},
    {"STM32WL", CORE_M4, STM32_V7(0x497, 0)},
    {"STM32F7", CORE_M7, STM32_V7(0x449, 0)},
    {"STM32H7", CORE_M7, STM32_H7(0x450), {H7_TRACE_CLOCKS, H7_FUNNEL}},
    {"STM32H72 STM32H73", CORE_M7, STM32_H7(0x483), {H7_TRACE_CLOCKS}},
    {"STM32H7A STM32H7B", CORE_M7, STM32_H7(0x480), {H7_TRACE_CLOCKS}},
    {"STM32H7R STM32H7S", CORE_M7, STM32_H7(0x485), {{0x5C001004, 0, 0x300000, 0x300000}}},
    {"STM32L5", CORE_M33, STM32_V8(0x472, 0xE0044000)},
    {"STM32U5", CORE_M33, STM32_V8(0x482, 0xE0044000)},
    {"STM32WBA", CORE_M33, STM32(0x492, 0xE0044000), 0, {{0xE0044004, 0, 0, 0}}},
    {"STM32WBA6", CORE_M33, STM32_V8(0x4B0, 0xE0044000)},
    {"STM32H5", CORE_M33, STM32_V8(0x484, 0x44024000)},
    {"STM32F0", CORE_M0, STM32_V6(0x440)},
    {"STM32C0", CORE_M0PLUS, STM32_V6(0x453)},
    {"STM32G0", CORE_M0PLUS, STM32_V6(0x460)},
    {"STM32L0", CORE_M0PLUS, STM32_V6(0x417)},
    {"nRF52", CORE_M4, NRF52(0x52840)},
    {"nRF52832", CORE_M4, NRF52(0x52832)},
    /* PORTA_PCR2 selects TRACE_SWO, MCM_ETBCC.ITDIS is clear, SIM_SOPT2 selects the core clock. */
    {"MK64 K64", CORE_M4, FREESCALE, 0x000, 0x40048024, 0x64000337, 0,
     {{0x40049008, 0x743, 0x700, 0x700}, {0xE0080014, 0, 0x20, 0},
      {0x40048004, 0x1000, 0x1000, 0x1000}}},
    {"RP235", .core = CORE_M33, .flags = FAMILY_NO_PIN},
    /* For the rest, only the core is modelled. */
    {"LPC13 LPC17 LPC18 SAM3 EFM32G EFM32LG EFM32TG EFM32JG LM3S", .core = CORE_M3},
    {"MK2 MK6 LPC40 LPC43 LPC54 SAM4 SAMD5 SAME5 EFM32WG EFM32PG1 EFM32GG11 EFM32GG12 EFR32MG1 "
     "EFR32BG1 EFR32FG1 TM4C", .core = CORE_M4},
    {"MIMXRT10 SAME7 SAMS7 SAMV7", .core = CORE_M7},
    {"STM32U3 LPC55 MCXN nRF5340 EFM32PG2 EFR32MG2 EFR32BG2 EFR32FG2 R7FA6M5", .core = CORE_M33},
    {"nRF51 LPC11", .core = CORE_M0},
    {"STM32U0 STM32WB0 STM32WL3 MKL LPC8 "
     "SAMD1 SAMD2 SAMC2 SAML2 EFM32ZG EFM32HG EFM32TG11 RP2040 MSPM0",
     .core = CORE_M0PLUS},
    {"SAML10 SAML11 M2351 GD32E23 R7FA2", .core = CORE_M23},
};
/* clang-format on */

const struct core *core_of_kind(enum core_kind kind)
{
    return &cores[kind];
}

const struct core *core_find(const char *name)
{
    static const struct {
        const char *name;
        enum core_kind kind;
    } spellings[] = {
        {"m0", CORE_M0},   {"m0+", CORE_M0PLUS}, {"m0plus", CORE_M0PLUS}, {"m0p", CORE_M0PLUS},
        {"m23", CORE_M23}, {"m3", CORE_M3},      {"m4", CORE_M4},         {"m4f", CORE_M4},
        {"m7", CORE_M7},   {"m7f", CORE_M7},     {"m33", CORE_M33},       {"m33f", CORE_M33},
    };
    char letters[32] = "";
    size_t length = 0;
    for (; *name && length < sizeof letters - 1; name++)
        if (!strchr("-_ ", *name))
            letters[length++] = (char)tolower((unsigned char)*name);

    const char *rest = letters;
    if (strncmp(rest, "cortex", 6) == 0)
        rest += 6;
    else if (rest[0] == 'c')
        rest++;
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        if (strcmp(rest, spellings[i].name) == 0)
            return &cores[spellings[i].kind];
    return NULL;
}

const struct family *family_find(const char *part)
{
    if (strncasecmp(part, "ATSAM", 5) == 0)
        part += 2;
    const struct family *best = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        for (const char *prefix = families[i].prefixes; *prefix; prefix += strspn(prefix, " ")) {
            size_t length = strcspn(prefix, " ");
            if (length > longest && strncasecmp(part, prefix, length) == 0) {
                best = &families[i];
                longest = length;
            }
            prefix += length;
        }
    }
    return best;
}
