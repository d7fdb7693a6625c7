#include "chip/families.h"

#include <strings.h>

#include "base/alloc.h"
#include "chip/registers.h"

enum designer {
    FREESCALE = 0x00e,
    ST = 0x020,
    NORDIC = 0x144,
    RASPBERRY_PI = 0x493,
};

#define ALL 0xffffffffu

/* clang-format off */
#define ST_ID(idcode, core, ...) .id = {ST, (idcode), 0xfff, {__VA_ARGS__}, (core)}
#define ST_SLEEP(cr) \
    {"DBGMCU_CR", (cr), 1, 1, SWO_STEP_SLEEP, "keeps the core's clock running in sleep"}
#define ST_PIN {"DBGMCU_CR", 0xe0042004, 0x20, 0xe0, 0, "turns the trace pin on (TRACE_IOEN)"}
#define STM32_V7(script, core, ...) \
    "PB3", {ST_SLEEP(0xe0042004), ST_PIN}, .openocd_script = (script), \
    ST_ID(0xe0042000, core, __VA_ARGS__)
#define STM32_V8(dbgmcu, script, ...) \
    "PB3", {{"DBGMCU_CR", (dbgmcu) + 4, 0x30, 0xf0, 0, \
             "turns the trace pin and its clock on (TRACE_IOEN, TRACE_EN)"}}, \
    .openocd_script = (script), ST_ID(dbgmcu, "M33", __VA_ARGS__)
#define STM32_V6(script, ...) NULL, .openocd_script = (script), ST_ID(0x40015800, NULL, __VA_ARGS__)

#define H7_CLOCKS ST_SLEEP(0x5c001004), \
    {"DBGMCU_CR", 0x5c001004, 0x700000, 0x700000, 0, "clocks the trace and debug domains"}
#define H7_UNLOCK {"SWO_LAR", 0x5c003fb0, SWO_UNLOCK_KEY, ALL, SWO_STEP_ACTION, "unlocks the SWO unit"}
#define H7_FUNNEL \
    {"SWTF_LAR", 0x5c004fb0, SWO_UNLOCK_KEY, ALL, SWO_STEP_ACTION, "unlocks the SWO funnel"}, \
    {"SWTF_CTRL", 0x5c004000, 1, 1, SWO_STEP_PER_CORE, "lets this core through the SWO funnel"}
#define STM32_H7(dev_id) \
    .own_trace_clock = true, .swo_unit = 0x5c003000, .alias = {2, 0x5c000000, 0xe00e0000}, \
    .openocd_script = "target/stm32h7x.cfg", ST_ID(0x5c001000, NULL, dev_id)

#define NRF52(pin, ...) \
    (pin), {{"TRACECONFIG", 0x4000055c, 0x10000, 0x30003, SWO_STEP_HALVINGS, \
             "routes serial trace to its pin"}}, \
    .trace_clock_hz = 32e6, .stops_in_sleep = true, .openocd_script = "target/nrf52.cfg", \
    .id = {NORDIC, 0x10000100, ALL, {__VA_ARGS__}, "M4"}

#define IMXRT(pad, mux, function) \
    (pad), {{"CCM_CBCMR", 0x400fc018, 1 << 14, 3 << 14, 0, "takes the trace clock from PLL2 PFD2"}, \
            {"CCM_CSCDR1", 0x400fc024, 2 << 25, 3 << 25, 0, "divides the trace clock by 3"}, \
            {"CCM_CCGR0", 0x400fc068, 3 << 22, 3 << 22, SWO_STEP_KEEP, "ungates the trace clock"}, \
            {"IOMUXC_SW_MUX", (mux), (function), 0xf, 0, "gives the pad to SWO"}}, \
    .trace_clock_hz = 132e6

static const struct swo_family families[] = {
    {"STM32F1", "PB3",
     {ST_SLEEP(0xe0042004), ST_PIN,
      {"RCC_APB2ENR", 0x40021018, 1, 1, SWO_STEP_KEEP, "clocks the pin remapping"},
      /* SWJ_CFG cannot be read. */
      {"AFIO_MAPR", 0x40010004, 2 << 24, 7 << 24, SWO_STEP_ACTION, "releases PB3 from JTAG"}},
     .openocd_script = "target/stm32f1x.cfg",
     ST_ID(0xe0042000, "M3", 0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430)},
    {"STM32F2", STM32_V7("target/stm32f2x.cfg", "M3", 0x411)},
    {"STM32F3", STM32_V7("target/stm32f3x.cfg", "M4", 0x422, 0x432, 0x438, 0x439, 0x446)},
    /* The first STM32F40x silicon answers with the STM32F2's number. */
    {"STM32F4", STM32_V7("target/stm32f4x.cfg", "M4", 0x411, 0x413, 0x419, 0x421, 0x423, 0x431,
                         0x433, 0x434, 0x441, 0x458, 0x463)},
    {"STM32F7", STM32_V7("target/stm32f7x.cfg", "M7", 0x449, 0x451, 0x452)},
    {"STM32G4", STM32_V7("target/stm32g4x.cfg", "M4", 0x468, 0x469, 0x479)},
    {"STM32L1", STM32_V7("target/stm32l1.cfg", "M3", 0x416, 0x427, 0x429, 0x436, 0x437)},
    {"STM32L4", STM32_V7("target/stm32l4x.cfg", "M4", 0x415, 0x435, 0x461, 0x462, 0x464, 0x470,
                         0x471)},
    {"STM32WB", STM32_V7("target/stm32wbx.cfg", "M4", 0x494, 0x495, 0x496)},
    {"STM32L5", STM32_V8(0xe0044000, "target/stm32l5x.cfg", 0x472)},
    {"STM32U5", STM32_V8(0xe0044000, "target/stm32u5x.cfg", 0x455, 0x476, 0x481, 0x482)},
    {"STM32U3", STM32_V8(0xe0044000, NULL, 0x42a, 0x454)},
    {"STM32WBA", STM32_V8(0xe0044000, NULL, 0x492, 0x4b0, 0x4b2)},
    {"STM32H5", STM32_V8(0x44024000, NULL, 0x474, 0x478, 0x484)},
    {"STM32H7", "PB3", {H7_CLOCKS, H7_FUNNEL, H7_UNLOCK}, STM32_H7(0x450)},
    {"STM32H72", "PB3", {H7_CLOCKS, H7_UNLOCK}, STM32_H7(0x483)},
    {"STM32H7A", "PB3", {H7_CLOCKS, H7_UNLOCK}, STM32_H7(0x480)},
    {"STM32F0", STM32_V6("target/stm32f0x.cfg", 0x440, 0x442, 0x444, 0x445, 0x448)},
    {"STM32G0", STM32_V6("target/stm32g0x.cfg", 0x456, 0x460, 0x466, 0x467)},
    {"STM32L0", STM32_V6("target/stm32l0.cfg", 0x417, 0x425, 0x447, 0x457)},
    {"STM32C0", STM32_V6(NULL, 0x443, 0x44c, 0x44d, 0x453, 0x493)},
    {"STM32U0", STM32_V6(NULL, 0x459, 0x489)},

    {"MK64", "PTA2",
     {{"SIM_SOPT2", 0x40048004, 1 << 12, 1 << 12, 0, "takes the trace clock from the core clock"},
      {"SIM_SCGC5", 0x40048038, 1 << 9, 1 << 9, SWO_STEP_KEEP, "clocks port A"},
      {"PORTA_PCR2", 0x40049008, 7 << 8, 7 << 8, 0, "gives PTA2 to TRACE_SWO"},
      {"MCM_ETBCC", 0xe0080014, 0, 1 << 5, 0, "connects the ITM to the TPIU"}},
     .openocd_script = "target/k60.cfg", .id = {FREESCALE, 0x40048024, 0xff000000, {0x64000000}, "M4"}},
    {"MKL", NULL, .openocd_script = "target/klx.cfg"},
    {"LPC17", "TDO/SWO", .openocd_script = "target/lpc17xx.cfg"},
    {"LPC55", "PIO0_10",
     {{"AHBCLKCTRLSET0", 0x40000220, 0x2000, ALL, SWO_STEP_ACTION, "clocks IOCON"},
      {"TRACECLKSEL", 0x40000268, 0, 7, SWO_STEP_KEEP, "selects the trace divider"},
      {"TRACECLKDIV", 0x40000308, 0, 0x400000ff, SWO_STEP_KEEP, "starts the trace clock"},
      {"IOCON_PIO0_10", 0x40001028, 0x46, 0x7f, 0, "gives PIO0_10 to SWO"}},
     .openocd_script = NULL},
    {"MIMXRT102", IMXRT("GPIO_AD_B0_11", 0x401f80e8, 6)},
    {"MIMXRT105", IMXRT("GPIO_B0_13", 0x401f8170, 2)},
    {"MIMXRT106", IMXRT("GPIO_AD_B0_10", 0x401f80e4, 9)},

    {"nRF51", NULL, .openocd_script = "target/nrf51.cfg", .id = {NORDIC, .core = "M0"}},
    {"nRF52832", NRF52("P0.18", 0x52832)},
    {"nRF52", NRF52("P1.00", 0x52833, 0x52840)},
    {"nRF5281", NULL, .stops_in_sleep = true, .openocd_script = "target/nrf52.cfg",
     .id = {NORDIC, 0x10000100, ALL, {0x52805, 0x52810, 0x52811, 0x52820}, "M4"}},
    {"nRF5340", "P0.11",
     {{"TAD_ENABLE", 0xe0080500, 1, 1, 0, "turns the trace unit on"},
      {"TAD_CLOCKSTART", 0xe0080004, 1, ALL, SWO_STEP_ACTION, "starts the trace clock"},
      {"TAD_PSEL_TRACEDATA0", 0xe0080508, 11, ALL, 0, "connects P0.11"},
      {"TAD_TRACEPORTSPEED", 0xe0080518, 0, 3, 0, "sets the trace clock to 64 MHz"},
      {"SPU_GPIOPORT0_PERM", 0x500034c0, 0, 1 << 11, 0, "makes P0.11 non-secure"},
      {"P0_PIN_CNF11", 0x5084272c, 0x70000b00, ALL, 0, "gives P0.11 to the trace unit"}},
     .trace_clock_hz = 64e6, .stops_in_sleep = true,
     .id = {NORDIC, 0x00ff020c, ALL, {0x5340}, "M33"}},

    {"SAMD5", "PB30",
     {{"GCLK_PCHCTRL47", 0x40001d3c, 0x40, 0x4f, SWO_STEP_KEEP, "takes the trace clock from GCLK0"},
      {"PORTB_PMUX15", 0x410080bf, 7, 0xf, SWO_STEP_BYTE, "selects SWO for PB30"},
      {"PORTB_PINCFG30", 0x410080de, 1, 1, SWO_STEP_BYTE, "gives PB30 to that function"}},
     .openocd_script = "target/atsame5x.cfg"},
    {"SAME7", "PB5",
     {{"PMC_PCK3", 0x400e064c, 4, 0xff7, SWO_STEP_KEEP, "takes the trace clock from the master clock"},
      {"PMC_SCER", 0x400e0600, 0x800, ALL, SWO_STEP_ACTION, "starts the trace clock"}},
     .own_trace_clock = true, .openocd_script = "target/atsamv.cfg"},

    {"EFM32GG", "PF2",
     {{"CMU_HFPERCLKEN0", 0x400c8044, 1 << 13, 1 << 13, SWO_STEP_KEEP, "clocks the GPIO"},
      {"GPIO_ROUTE", 0x40006120, 4, 0x304, 0, "routes SWO to location 0"},
      {"GPIO_PF_MODEL", 0x400060b8, 4 << 8, 0xf << 8, 0, "makes PF2 push-pull"},
      {"CMU_OSCENCMD", 0x400c8020, 0x10, ALL, SWO_STEP_ACTION, "starts AUXHFRCO, the trace clock"}},
     .trace_clock_hz = 14e6, .stops_in_sleep = true, .openocd_script = "target/efm32.cfg"},
    {"EFR32MG12", "PF2",
     {{"CMU_HFBUSCLKEN0", 0x400e40b0, 1 << 3, 1 << 3, SWO_STEP_KEEP, "clocks the GPIO"},
      {"CMU_OSCENCMD", 0x400e4060, 0x10, ALL, SWO_STEP_ACTION, "starts AUXHFRCO, the trace clock"},
      {"GPIO_ROUTEPEN", 0x4000a440, 1 << 4, 1 << 4, 0, "turns the trace pin on"},
      {"GPIO_ROUTELOC0", 0x4000a444, 0, 0x3f, 0, "routes SWO to location 0"},
      {"GPIO_PF_MODEL", 0x4000a0f4, 4 << 8, 0xf << 8, 0, "makes PF2 push-pull"}},
     .trace_clock_hz = 19e6, .stops_in_sleep = true, .openocd_script = "target/efm32.cfg"},

    {"TM4C", "PC3", .openocd_script = "target/stellaris.cfg"},
    {"RP2040", NULL, .openocd_script = "target/rp2040.cfg"},
    {"RP235", NULL, .id = {RASPBERRY_PI, .core = "M33"}},
};
/* clang-format on */

const struct swo_family *swo_families(size_t *count)
{
    *count = SWO_COUNT(families);
    return families;
}

const struct swo_family *swo_family_named(const char *name)
{
    for (size_t i = 0; i < SWO_COUNT(families); i++)
        if (strcasecmp(families[i].name, name) == 0)
            return &families[i];
    return NULL;
}
