/* The families of every vendor but ST. "Orbuculum" is its Support/gdbtrace.init. A source
 * marked unconfirmed is where the facts belong, but they were not compared with it. */
#include "chip/families.h"

#include <string.h>

#include "base/alloc.h"

#define ALL 0xffffffffu
/* `width` bits from bit `lowest` are set to `to`. */
#define FIELD(lowest, width, to) \
    .value = (to) << (lowest), .mask = ((1u << (width)) - 1) << (lowest)
#define BIT(n) .value = 1u << (n)

/* clang-format off */
/* TRACEMUX is serial, and TRACEPORTSPEED is 32 MHz halved (Nordic's SVD files).
 * FICR's INFO.PART names the part. */
#define NRF52_ID(...) \
    .stops_in_sleep = true, .openocd_script = "target/nrf52.cfg", \
    .id = {.designer = SWO_DESIGNER_NORDIC, .address = 0x10000100, .mask = ALL, \
           .values = {__VA_ARGS__}, .cores = "M4"}
#define NRF52_TRACE \
    .trace_clock_hz = 32e6, \
    .steps = {{.name = "TRACECONFIG", .address = 0x4000055c, FIELD(16, 2, 1), .halvings = true, \
               .purpose = "routes serial trace to its pin"}}

/* Orbuculum's enableIMXRT106XSWO: 396 MHz divided by 3. */
#define IMXRT_TRACE(sw_mux_ctl, function) \
    .trace_clock_hz = 132e6, \
    .steps = {{.name = "CCM_CBCMR", .address = 0x400fc018, FIELD(14, 2, 1), \
               .purpose = "takes the trace clock from PLL2 PFD2"}, \
              {.name = "CCM_CSCDR1", .address = 0x400fc024, FIELD(25, 2, 2), \
               .purpose = "divides the trace clock by 3"}, \
              {.name = "CCM_CCGR0", .address = 0x400fc068, FIELD(22, 2, 3), .keep = true, \
               .purpose = "ungates the trace clock"}, \
              {.name = "IOMUXC_SW_MUX", .address = (sw_mux_ctl), FIELD(0, 4, function), \
               .purpose = "gives the pad to SWO"}}

static const struct swo_family families[] = {
    /* K64 reference manual (unconfirmed). SIM_SDID's top byte is the family and sub-family. */
    {.name = "MK64", .pin = "PTA2", .openocd_script = "target/k60.cfg",
     .steps = {{.name = "SIM_SOPT2", .address = 0x40048004, BIT(12),
                .purpose = "takes the trace clock from the core clock"},
               {.name = "SIM_SCGC5", .address = 0x40048038, BIT(9), .keep = true,
                .purpose = "clocks port A"},
               {.name = "PORTA_PCR2", .address = 0x40049008, FIELD(8, 3, 7),
                .purpose = "gives PTA2 to TRACE_SWO"},
               {.name = "MCM_ETBCC", .address = 0xe0080014, FIELD(5, 1, 0),
                .purpose = "connects the ITM to the TPIU"}},
     .id = {.designer = SWO_DESIGNER_FREESCALE, .address = 0x40048024, .mask = 0xff000000,
            .values = {0x64000000}, .cores = "M4"}},
    {.name = "MKL", .openocd_script = "target/klx.cfg"},
    {.name = "LPC17", .pin = "TDO/SWO", .openocd_script = "target/lpc17xx.cfg"},
    /* pyOCD's target_lpc5500.py, and NXP's SVD file for the clock. */
    {.name = "LPC55", .pin = "PIO0_10",
     .steps = {{.name = "AHBCLKCTRLSET0", .address = 0x40000220, BIT(13), .action = true,
                .purpose = "clocks IOCON"},
               {.name = "TRACECLKSEL", .address = 0x40000268, FIELD(0, 3, 0), .keep = true,
                .purpose = "selects the trace divider"},
               {.name = "TRACECLKDIV", .address = 0x40000308, .value = 0,
                .mask = 1u << 30 | 0xff /* HALT and DIV */, .keep = true,
                .purpose = "starts the trace clock"},
               {.name = "IOCON_PIO0_10", .address = 0x40001028, FIELD(0, 7, 0x46) /* FUNC 6, SLEW */,
                .purpose = "gives PIO0_10 to SWO"}}},
    {.name = "MIMXRT102", .pin = "GPIO_AD_B0_11", IMXRT_TRACE(0x401f80e8, 6)},
    {.name = "MIMXRT105", .pin = "GPIO_B0_13", IMXRT_TRACE(0x401f8170, 2)}, /* unconfirmed */
    {.name = "MIMXRT106", .pin = "GPIO_AD_B0_10", IMXRT_TRACE(0x401f80e4, 9)},

    {.name = "nRF51", .openocd_script = "target/nrf51.cfg",
     .id = {.designer = SWO_DESIGNER_NORDIC, .cores = "M0"}},
    {.name = "nRF52832", .pin = "P0.18", NRF52_TRACE, NRF52_ID(0x52832)},
    {.name = "nRF52", .pin = "P1.00", NRF52_TRACE, NRF52_ID(0x52833, 0x52840)},
    {.name = "nRF5281", NRF52_ID(0x52805, 0x52810, 0x52811, 0x52820)},
    /* nrfx's system_nrf5340_application.c, under ENABLE_SWO. */
    {.name = "nRF5340", .pin = "P0.11", .trace_clock_hz = 64e6, .stops_in_sleep = true,
     .steps = {{.name = "TAD_ENABLE", .address = 0xe0080500, BIT(0),
                .purpose = "turns the trace unit on"},
               {.name = "TAD_CLOCKSTART", .address = 0xe0080004, BIT(0), .action = true,
                .purpose = "starts the trace clock"},
               {.name = "TAD_PSEL_TRACEDATA0", .address = 0xe0080508, .value = 11, .mask = ALL,
                .purpose = "connects P0.11"},
               {.name = "TAD_TRACEPORTSPEED", .address = 0xe0080518, FIELD(0, 2, 0),
                .purpose = "sets the trace clock to 64 MHz"},
               {.name = "SPU_GPIOPORT0_PERM", .address = 0x500034c0, FIELD(11, 1, 0),
                .purpose = "makes P0.11 non-secure"},
               {.name = "P0_PIN_CNF11", .address = 0x5084272c, .mask = ALL,
                .value = 7u << 28 | 11u << 8 /* MCUSEL is TND, DRIVE is E0E1 */,
                .purpose = "gives P0.11 to the trace unit"}},
     .id = {.designer = SWO_DESIGNER_NORDIC, .address = 0x00ff020c, .mask = ALL,
            .values = {0x5340}, .cores = "M33"}},

    /* Orbuculum's enableSAMD5XSWD. GCLK channel 47 is the trace clock. */
    {.name = "SAMD5", .pin = "PB30", .openocd_script = "target/atsame5x.cfg",
     .steps = {{.name = "GCLK_PCHCTRL47", .address = 0x40001d3c, BIT(6),
                .mask = 1u << 6 | 0xf /* CHEN and GEN */, .keep = true,
                .purpose = "takes the trace clock from GCLK0"},
               {.name = "PORTB_PMUX15", .address = 0x410080bf, FIELD(0, 4, 7), .byte = true,
                .purpose = "selects SWO for PB30"},
               {.name = "PORTB_PINCFG30", .address = 0x410080de, BIT(0), .byte = true,
                .purpose = "gives PB30 to that function"}}},
    /* SAM E70 data sheet (unconfirmed): PCK3 is the trace clock. */
    {.name = "SAME7", .pin = "PB5", .own_trace_clock = true, .openocd_script = "target/atsamv.cfg",
     .steps = {{.name = "PMC_PCK3", .address = 0x400e064c, .value = 4,
                .mask = 0xffu << 4 | 7 /* PRES and CSS */, .keep = true,
                .purpose = "takes the trace clock from the master clock"},
               {.name = "PMC_SCER", .address = 0x400e0600, BIT(11), .action = true,
                .purpose = "starts the trace clock"}}},

    /* Silicon Labs' em_dbg.c, DBG_SWOEnable (unconfirmed). */
    {.name = "EFM32GG", .pin = "PF2", .trace_clock_hz = 14e6, .stops_in_sleep = true,
     .openocd_script = "target/efm32.cfg",
     .steps = {{.name = "CMU_HFPERCLKEN0", .address = 0x400c8044, BIT(13), .keep = true,
                .purpose = "clocks the GPIO"},
               {.name = "GPIO_ROUTE", .address = 0x40006120, BIT(2),
                .mask = 3u << 8 | 1u << 2 /* SWLOCATION and SWOPEN */,
                .purpose = "routes SWO to location 0"},
               {.name = "GPIO_PF_MODEL", .address = 0x400060b8, FIELD(8, 4, 4),
                .purpose = "makes PF2 push-pull"},
               {.name = "CMU_OSCENCMD", .address = 0x400c8020, BIT(4), .action = true,
                .purpose = "starts AUXHFRCO, the trace clock"}}},
    /* Orbuculum's enableEFR32MG12SWO. */
    {.name = "EFR32MG12", .pin = "PF2", .trace_clock_hz = 19e6, .stops_in_sleep = true,
     .openocd_script = "target/efm32.cfg",
     .steps = {{.name = "CMU_HFBUSCLKEN0", .address = 0x400e40b0, BIT(3), .keep = true,
                .purpose = "clocks the GPIO"},
               {.name = "CMU_OSCENCMD", .address = 0x400e4060, BIT(4), .action = true,
                .purpose = "starts AUXHFRCO, the trace clock"},
               {.name = "GPIO_ROUTEPEN", .address = 0x4000a440, BIT(4),
                .purpose = "turns the trace pin on"},
               {.name = "GPIO_ROUTELOC0", .address = 0x4000a444, FIELD(0, 6, 0),
                .purpose = "routes SWO to location 0"},
               {.name = "GPIO_PF_MODEL", .address = 0x4000a0f4, FIELD(8, 4, 4),
                .purpose = "makes PF2 push-pull"}}},

    {.name = "TM4C", .pin = "PC3", .openocd_script = "target/stellaris.cfg"},
    {.name = "RP2040", .openocd_script = "target/rp2040.cfg"},
    {.name = "RP235", .id = {.designer = SWO_DESIGNER_RASPBERRY_PI, .cores = "M33"}},
};
/* clang-format on */

const struct swo_family *swo_family_at(size_t index)
{
    if (index < swo_stm32_family_count)
        return &swo_stm32_families[index];
    index -= swo_stm32_family_count;
    return index < SWO_COUNT(families) ? &families[index] : NULL;
}

const struct swo_family *swo_family_named(const char *name)
{
    const struct swo_family *family;
    for (size_t i = 0; (family = swo_family_at(i)); i++)
        if (strcasecmp(family->name, name) == 0)
            break;
    return family;
}
