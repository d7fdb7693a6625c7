/* Addresses and bits are named as in ST's CMSIS device headers (stm32f407xx.h and its kin). Which
 * steps to take is from OpenOCD's script for each family, tcl/target/stm32*.cfg, unless a comment
 * names another source. */
#include "base/alloc.h"
#include "chip/families.h"
#include "chip/registers.h"

/* Where DBGMCU is. */
#define DBGMCU_V6 0x40015800u
#define DBGMCU_V7 0xe0042000u
#define DBGMCU_V8 0xe0044000u
#define DBGMCU_H5 0x44024000u
#define DBGMCU_H7 0x5c001000u
#define DBGMCU_N6 0x44001000u

#define IDCODE_DEV_ID 0xfffu
#define CR 0x04u
#define CR_DBG_SLEEP (1u << 0)
#define CR_DBG_STOP (1u << 1)
#define CR_DBG_STANDBY (1u << 2)
#define CR_V7_TRACE_IOEN (1u << 5)
#define CR_V8_TRACE_IOEN (1u << 4)
#define CR_V8_TRACE_EN (1u << 5)
#define CR_TRACE_MODE (3u << 6) /* 0 is asynchronous */
#define CR_F1_IWDG_STOP (1u << 8)
#define CR_F1_WWDG_STOP (1u << 9)
#define CR_H7_TRACECKEN (1u << 20)
#define CR_H7_CKD1EN (1u << 21) /* DBGCKEN on the H7R and H7S */
#define CR_H7_CKD3EN (1u << 22)
#define CR_N6_DBGCLKEN (1u << 20)
#define CR_N6_TRACECLKEN (1u << 21)

#define APB1FZ 0x08u
#define APB1FZ_WB 0x3cu /* the WB, WL and H7R/S */
#define APB1FZ_N6 0x10u
#define APB1FZ_WWDG_STOP (1u << 11)
#define APB1FZ_IWDG_STOP (1u << 12)
#define APB3FZ_H7 0x34u
#define APB3FZ_WWDG1 (1u << 6)
#define APB4FZ_H7 0x54u
#define APB4FZ_N6 0x1cu
#define APB4FZ_IWDG (1u << 18)

#define H7_SWO 0x5c003000u
#define H7_SWTF 0x5c004000u
#define SWTF_CTRL_ENS0 (1u << 0)
#define N6_SWO 0xe008a000u

/* clang-format off */
#define ID(dbgmcu, core_names, ...) \
    .id = {.designer = SWO_DESIGNER_ST, .address = (dbgmcu), .mask = IDCODE_DEV_ID, \
           .values = {__VA_ARGS__}, .cores = (core_names)}

#define CLOCK_IN_SLEEP(dbgmcu) \
    {.name = "DBGMCU_CR", .address = (dbgmcu) + CR, .value = CR_DBG_SLEEP, .need = SWO_FOR_SLEEP, \
     .purpose = "keeps the core's clock running in sleep"}
#define LINK_IN_STOP(dbgmcu, when) \
    {.name = "DBGMCU_CR", .address = (dbgmcu) + CR, .value = CR_DBG_STOP | CR_DBG_STANDBY, \
     .need = (when), .optional = true, .keeps_link = true, \
     .purpose = "keeps the probe's link in Stop and Standby"}
#define FREEZE(register_name, at, watchdogs) \
    {.name = (register_name), .address = (at), .value = (watchdogs), .need = SWO_FOR_ALWAYS, \
     .optional = true, .purpose = "stops the watchdogs while the core is halted"}
#define FREEZE_BOTH(at) FREEZE("DBGMCU_APB1FZ", (at), APB1FZ_WWDG_STOP | APB1FZ_IWDG_STOP)
/* In sleep the bus matrix stops unless another master has a clock, and a debugger then reads zeros
 * (probe-rs issue 350; Zephyr issue 34324, and its soc_config.c). */
#define DMA1EN(rcc_ahbenr, bit) \
    {.name = "RCC_AHBENR", .address = (rcc_ahbenr), .value = 1u << (bit), .need = SWO_FOR_SLEEP, \
     .gate = true, .purpose = "clocks DMA1, so that memory can be read in sleep"}
#define DBGEN(rcc_register, bit) \
    {.name = "RCC_DBGEN", .address = (rcc_register), .value = 1u << (bit), .need = SWO_FOR_RAM, \
     .gate = true, .purpose = "clocks DBGMCU"}

#define V7_PIN \
    {.name = "DBGMCU_CR", .address = DBGMCU_V7 + CR, .value = CR_V7_TRACE_IOEN, \
     .mask = CR_V7_TRACE_IOEN | CR_TRACE_MODE, .purpose = "turns the trace pin on (TRACE_IOEN)"}
#define V7_LOW_POWER LINK_IN_STOP(DBGMCU_V7, SWO_FOR_ALWAYS), CLOCK_IN_SLEEP(DBGMCU_V7)
#define V7_STEPS V7_LOW_POWER, V7_PIN, FREEZE_BOTH(DBGMCU_V7 + APB1FZ)

#define V8_PIN(dbgmcu) \
    {.name = "DBGMCU_CR", .address = (dbgmcu) + CR, .value = CR_V8_TRACE_IOEN | CR_V8_TRACE_EN, \
     .mask = CR_V8_TRACE_IOEN | CR_V8_TRACE_EN | CR_TRACE_MODE, \
     .purpose = "turns the trace pin and its clock on (TRACE_IOEN, TRACE_EN)"}
#define V8_STEPS(dbgmcu) \
    LINK_IN_STOP(dbgmcu, SWO_FOR_ALWAYS), V8_PIN(dbgmcu), FREEZE_BOTH((dbgmcu) + APB1FZ)

#define V6_STEPS LINK_IN_STOP(DBGMCU_V6, SWO_FOR_ALWAYS), FREEZE_BOTH(DBGMCU_V6 + APB1FZ)

#define TRACE_CLOCKS(dbgmcu, bits) \
    LINK_IN_STOP(dbgmcu, SWO_FOR_ALWAYS), CLOCK_IN_SLEEP(dbgmcu), \
    {.name = "DBGMCU_CR", .address = (dbgmcu) + CR, .value = (bits), \
     .purpose = "clocks the trace and debug domains"}
#define UNLOCK_SWO(unit) \
    {.name = "SWO_LAR", .address = (unit) + SWO_LAR, .value = SWO_UNLOCK_KEY, .action = true, \
     .purpose = "unlocks the SWO unit"}
/* The funnel is set up as in the EnableTraceSWO sequence of ST's pack STM32H7xx_DFP. OpenOCD and
 * probe-rs write it on the H72x and H7A too, where it may be absent. */
#define H7(funnel_is_optional) \
    .pin = "PB3", .own_trace_clock = true, .swo_unit = H7_SWO, \
    .alias = {.access_port = 2, .from = 0x5c000000, .to = 0xe00e0000}, \
    .openocd_script = "target/stm32h7x.cfg", \
    .steps = {TRACE_CLOCKS(DBGMCU_H7, CR_H7_TRACECKEN | CR_H7_CKD1EN | CR_H7_CKD3EN), \
              {.name = "SWTF_LAR", .address = H7_SWTF + SWO_LAR, .value = SWO_UNLOCK_KEY, \
               .action = true, .optional = (funnel_is_optional), \
               .purpose = "unlocks the SWO funnel"}, \
              {.name = "SWTF_CTRL", .address = H7_SWTF, .value = SWTF_CTRL_ENS0, .per_core = true, \
               .optional = (funnel_is_optional), .keep = (funnel_is_optional), \
               .purpose = "lets this core through the SWO funnel"}, \
              UNLOCK_SWO(H7_SWO), \
              FREEZE("DBGMCU_APB3FZ", DBGMCU_H7 + APB3FZ_H7, APB3FZ_WWDG1), \
              FREEZE("DBGMCU_APB4FZ", DBGMCU_H7 + APB4FZ_H7, APB4FZ_IWDG)}

const struct swo_family swo_stm32_families[] = {
    /* PB3 carries SWO whenever the probe uses SWD, so JTAG need not be remapped. */
    {.name = "STM32F1", .pin = "PB3", .openocd_script = "target/stm32f1x.cfg",
     .steps = {FREEZE("DBGMCU_CR", DBGMCU_V7 + CR, CR_F1_IWDG_STOP | CR_F1_WWDG_STOP),
               V7_LOW_POWER, V7_PIN, DMA1EN(0x40021014, 0)},
     ID(DBGMCU_V7, "M3", 0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430)},
    {.name = "STM32F2", .pin = "PB3", .openocd_script = "target/stm32f2x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40023830, 21)}, ID(DBGMCU_V7, "M3", 0x411)},
    {.name = "STM32F3", .pin = "PB3", .openocd_script = "target/stm32f3x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40021014, 0)},
     ID(DBGMCU_V7, "M4", 0x422, 0x432, 0x438, 0x439, 0x446)},
    /* The first STM32F40x silicon answers with the STM32F2's number. */
    {.name = "STM32F4", .pin = "PB3", .openocd_script = "target/stm32f4x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40023830, 21)},
     ID(DBGMCU_V7, "M4", 0x411, 0x413, 0x419, 0x421, 0x423, 0x431, 0x433, 0x434, 0x441, 0x458,
        0x463)},
    {.name = "STM32F7", .pin = "PB3", .openocd_script = "target/stm32f7x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40023830, 21)}, ID(DBGMCU_V7, "M7", 0x449, 0x451, 0x452)},
    {.name = "STM32G4", .pin = "PB3", .openocd_script = "target/stm32g4x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40021048, 0)}, ID(DBGMCU_V7, "M4", 0x468, 0x469, 0x479)},
    {.name = "STM32L1", .pin = "PB3", .openocd_script = "target/stm32l1.cfg",
     .steps = {V7_STEPS, DMA1EN(0x4002381c, 24)},
     ID(DBGMCU_V7, "M3", 0x416, 0x427, 0x429, 0x436, 0x437)},
    {.name = "STM32L4", .pin = "PB3", .openocd_script = "target/stm32l4x.cfg",
     .steps = {V7_STEPS, DMA1EN(0x40021048, 0)},
     ID(DBGMCU_V7, "M4", 0x415, 0x435, 0x461, 0x462, 0x464, 0x470, 0x471)},
    {.name = "STM32WB", .pin = "PB3", .openocd_script = "target/stm32wbx.cfg",
     .steps = {V7_LOW_POWER, V7_PIN, FREEZE_BOTH(DBGMCU_V7 + APB1FZ_WB), DMA1EN(0x58000048, 0)},
     ID(DBGMCU_V7, "M4", 0x494, 0x495, 0x496)},
    /* ST's header has no TRACE_IOEN, but the pin needs the L4's bit (STM32CubeWL issue 20). */
    {.name = "STM32WL", .pin = "PB3", .openocd_script = "target/stm32wlx.cfg",
     .steps = {V7_LOW_POWER,
               {.name = "DBGMCU_CR", .address = DBGMCU_V7 + CR, .value = CR_V7_TRACE_IOEN,
                .optional = true, .purpose = "turns the trace pin on (TRACE_IOEN)"},
               FREEZE_BOTH(DBGMCU_V7 + APB1FZ_WB), DMA1EN(0x58000048, 0)},
     ID(DBGMCU_V7, "M4", 0x497)},

    {.name = "STM32L5", .pin = "PB3", .openocd_script = "target/stm32l5x.cfg",
     .steps = {V8_STEPS(DBGMCU_V8)}, ID(DBGMCU_V8, "M33", 0x472)},
    {.name = "STM32U5", .pin = "PB3", .openocd_script = "target/stm32u5x.cfg",
     .steps = {V8_STEPS(DBGMCU_V8)}, ID(DBGMCU_V8, "M33", 0x455, 0x476, 0x481, 0x482)},
    {.name = "STM32U3", .pin = "PB3", .steps = {V8_STEPS(DBGMCU_V8)},
     ID(DBGMCU_V8, "M33", 0x42a, 0x454)},
    /* Of the WBA parts, only stm32wba6*.h has trace bits. */
    {.name = "STM32WBA", .pin = "PB3",
     .steps = {LINK_IN_STOP(DBGMCU_V8, SWO_FOR_ALWAYS), FREEZE_BOTH(DBGMCU_V8 + APB1FZ)},
     ID(DBGMCU_V8, "M33", 0x492, 0x4b2)},
    {.name = "STM32WBA6", .pin = "PB3", .steps = {V8_STEPS(DBGMCU_V8)},
     ID(DBGMCU_V8, "M33", 0x4b0)},
    {.name = "STM32H5", .pin = "PB3", .steps = {V8_STEPS(DBGMCU_H5)},
     ID(DBGMCU_H5, "M33", 0x474, 0x478, 0x484)},

    {.name = "STM32H7", H7(false), ID(DBGMCU_H7, "M7 M4", 0x450)},
    {.name = "STM32H72", H7(true), ID(DBGMCU_H7, "M7", 0x483)},
    {.name = "STM32H7A", H7(true), ID(DBGMCU_H7, "M7", 0x480)},
    /* No access port 2 (probe-rs, stm32h7.rs), and no funnel (ST's pack STM32H7RSxx_DFP). */
    {.name = "STM32H7R", .pin = "PB3", .own_trace_clock = true, .swo_unit = H7_SWO,
     .steps = {TRACE_CLOCKS(DBGMCU_H7, CR_H7_TRACECKEN | CR_H7_CKD1EN), UNLOCK_SWO(H7_SWO),
               FREEZE("DBGMCU_APB1FZ", DBGMCU_H7 + APB1FZ_WB, APB1FZ_WWDG_STOP),
               FREEZE("DBGMCU_APB4FZ", DBGMCU_H7 + APB4FZ_H7, APB4FZ_IWDG)},
     ID(DBGMCU_H7, "M7", 0x485)},
    {.name = "STM32N6", .pin = "PB5", .own_trace_clock = true, .swo_unit = N6_SWO,
     .steps = {TRACE_CLOCKS(DBGMCU_N6, CR_N6_DBGCLKEN | CR_N6_TRACECLKEN), UNLOCK_SWO(N6_SWO),
               FREEZE("DBGMCU_APB1FZ", DBGMCU_N6 + APB1FZ_N6, APB1FZ_WWDG_STOP),
               FREEZE("DBGMCU_APB4FZ", DBGMCU_N6 + APB4FZ_N6, APB4FZ_IWDG)},
     ID(DBGMCU_N6, "M55", 0x486)},

    {.name = "STM32F0", .openocd_script = "target/stm32f0x.cfg",
     .steps = {DMA1EN(0x40021014, 0), DBGEN(0x40021018, 22), V6_STEPS},
     ID(DBGMCU_V6, "M0", 0x440, 0x442, 0x444, 0x445, 0x448)},
    {.name = "STM32G0", .openocd_script = "target/stm32g0x.cfg",
     .steps = {DMA1EN(0x40021038, 0), DBGEN(0x4002103c, 27), V6_STEPS},
     ID(DBGMCU_V6, "M0+", 0x456, 0x460, 0x466, 0x467)},
    /* It can fault if the low-power bits are set while DMA1 has no clock (Zephyr issue 37119). */
    {.name = "STM32L0", .openocd_script = "target/stm32l0.cfg",
     .steps = {DMA1EN(0x40021030, 0), DBGEN(0x40021034, 22), LINK_IN_STOP(DBGMCU_V6, SWO_FOR_RAM),
               FREEZE_BOTH(DBGMCU_V6 + APB1FZ)},
     ID(DBGMCU_V6, "M0+", 0x417, 0x425, 0x447, 0x457)},
    {.name = "STM32C0", .steps = {DMA1EN(0x40021038, 0), DBGEN(0x4002103c, 27), V6_STEPS},
     ID(DBGMCU_V6, "M0+", 0x443, 0x44c, 0x44d, 0x453, 0x493)},
    {.name = "STM32U0", .steps = {DMA1EN(0x40021048, 0), DBGEN(0x40021050, 0), V6_STEPS},
     ID(DBGMCU_V6, "M0+", 0x459, 0x489)},
};
/* clang-format on */

const size_t swo_stm32_family_count = SWO_COUNT(swo_stm32_families);
