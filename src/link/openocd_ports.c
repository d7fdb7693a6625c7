#include "link/openocd_ports.h"

#include <string.h>

#include "base/alloc.h"
#include "chip/cores.h"
#include "chip/parts.h"
#include "chip/registers.h"

#define BARE_TARGET "chip.port"
#define IDR_CLASS_MEM_AP 8
/* HPROT[3]. Without it a debugger reads the memory behind the data cache (stm32f7x.cfg). */
#define CSW_CACHEABLE (1u << 27)
/* An nRF52's CTRL-AP (nrf52.cfg). */
#define NORDIC_CTRL_AP 1
#define NORDIC_CTRL_AP_IDR 0x02880000u
#define NORDIC_APPROTECTSTATUS 0xc

struct swo_debug_port {
    const char *family;  /* that it is known from */
    const char *options; /* of `dap create` */
    bool one_for_each_core;
    unsigned idr; /* where an access port has that register */
    size_t access_port_count;
    unsigned access_ports[4];
};

/* The last two are from OpenOCD's rp2040.cfg and rp2350.cfg. */
static const struct swo_debug_port debug_ports[SWO_DEBUG_PORT_KINDS] = {
    {.options = "", .idr = 0xfc, .access_port_count = 4, .access_ports = {0, 1, 2, 3}},
    {.family = "RP2040",
     .options = "-dp-id 0x01002927 -instance-id",
     .one_for_each_core = true,
     .idr = 0xfc,
     .access_port_count = 1},
    {.family = "RP235",
     .options = "-adiv6",
     .idr = 0xdfc,
     .access_port_count = 2,
     .access_ports = {0x2000, 0x4000}},
};

const struct swo_debug_port *swo_debug_port_to_try(const char *device, size_t attempt)
{
    const struct swo_part *part = device ? swo_part_find(device) : NULL;
    size_t first = 0;
    for (size_t i = 1; i < SWO_DEBUG_PORT_KINDS && part && part->family; i++)
        first = strcmp(part->family, debug_ports[i].family) == 0 ? i : first;
    return &debug_ports[(first + attempt) % SWO_DEBUG_PORT_KINDS];
}

/* Examining a cortex_m target would overwrite DEMCR and every comparator. A mem_ap target writes
 * nothing, and the core's own registers give run control. */
void swo_debug_port_declare(const struct swo_debug_port *port, unsigned core_index,
                            struct swo_words *words)
{
    struct swo_buffer script = {0};
    swo_buffer_printf(&script,
                      "swd newdap chip cpu -expected-id 0; "
                      "dap create chip.dap -chain-position chip.cpu %s",
                      port->options);
    if (port->one_for_each_core)
        swo_buffer_printf(&script, " %u", SWO_MIN(core_index, 1));
    for (size_t i = 0; i < port->access_port_count; i++)
        swo_buffer_printf(&script,
                          "; target create " BARE_TARGET "%zu mem_ap -dap chip.dap -ap-num %u "
                          "-defer-examine",
                          i, port->access_ports[i]);
    swo_words_add(words, "-c");
    swo_words_add(words, "%s", swo_buffer_text(&script));
    swo_buffer_free(&script);
}

static bool core_answers(struct swo_openocd *openocd, uint32_t *cpuid)
{
    return swo_link_read32(&openocd->link, SWO_CPUID, cpuid, NULL) == SWO_OK && *cpuid;
}

static bool is_locked_nrf52(struct swo_tcl *tcl)
{
    return swo_tcl_ask(tcl, NULL,
                       "expr {[" SWO_TCL_DAP " apreg %d 0xfc] == %u && [" SWO_TCL_DAP
                       " apreg %d %d] == 0}",
                       NORDIC_CTRL_AP, NORDIC_CTRL_AP_IDR, NORDIC_CTRL_AP,
                       NORDIC_APPROTECTSTATUS) == SWO_OK &&
           strcmp(swo_tcl_result(tcl), "1") == 0;
}

static enum swo_status no_such_core(struct swo_tcl *tcl, unsigned index, unsigned long count,
                                    struct swo_error *err)
{
    if (count && index >= count)
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting", "--core-index counts from 0",
                             "there is no core %u: OpenOCD reaches %lu", index, count);
    if (is_locked_nrf52(tcl))
        return swo_fail_hint(err, SWO_SYSTEM, "target_locked",
                             "`nrfjprog --recover`, or nrf52_recover in OpenOCD, unlocks it and "
                             "erases all of its flash",
                             "the nRF52 is locked against debuggers (APPROTECT)");
    return swo_fail_hint(err, SWO_SYSTEM, "no_target",
                         "check the target's power, and the SWDIO, SWCLK and ground wires",
                         "the probe works, but no Cortex-M answers it");
}

static enum swo_status choose_target(struct swo_openocd *openocd, unsigned index, uint32_t *cpuid,
                                     struct swo_error *err)
{
    struct swo_tcl *tcl = &openocd->tcl;
    SWO_TRY(swo_tcl_ask(tcl, err,
                        "set cores {}; foreach t [target names] {"
                        "if {[$t cget -type] in {cortex_m hla_target}} {lappend cores $t}}; "
                        "if {%u < [llength $cores]} {targets [lindex $cores %u]}; llength $cores",
                        index, index));
    unsigned long count = strtoul(swo_tcl_result(tcl), NULL, 10);
    return index < count && core_answers(openocd, cpuid) ? SWO_OK
                                                         : no_such_core(tcl, index, count, err);
}

static enum swo_status choose_access_port(struct swo_openocd *openocd,
                                          const struct swo_debug_port *port, unsigned index,
                                          uint32_t *cpuid, struct swo_error *err)
{
    unsigned count = port->one_for_each_core ? SWO_MIN(index, 1) : 0;
    for (size_t i = 0; i < port->access_port_count; i++) {
        /* A port of another class may be a vendor's mailbox, where a write could erase the chip. */
        if (swo_tcl_run(&openocd->tcl, NULL,
                        "if {([chip.dap apreg %u %u] >> 13 & 15) != %d} {error none}; "
                        "targets " BARE_TARGET "%zu; [target current] arp_examine",
                        port->access_ports[i], port->idr, IDR_CLASS_MEM_AP, i) == SWO_OK &&
            core_answers(openocd, cpuid) && count++ == index) {
            openocd->link.family = port->one_for_each_core ? port->family : NULL;
            return SWO_OK;
        }
    }
    return no_such_core(&openocd->tcl, index, count, err);
}

/* It stays set in a shared server, as OpenOCD's own scripts for such cores leave it. An ST-Link
 * under the hla driver gives no way to set it. */
static enum swo_status read_through_cache(struct swo_openocd *openocd, struct swo_error *err)
{
    openocd->link.bypasses_cache = !openocd->link.has_access_ports;
    if (openocd->link.bypasses_cache)
        return SWO_OK;
    return swo_tcl_run(&openocd->tcl, err,
                       "if {[catch {[target current] cget -ap-num} port] || "
                       "![string is integer -strict $port] || $port < 0} {set port 0}; " SWO_TCL_DAP
                       " apsel $port; " SWO_TCL_DAP " apcsw %u %u",
                       CSW_CACHEABLE, CSW_CACHEABLE);
}

enum swo_status swo_openocd_choose_core(struct swo_openocd *openocd,
                                        const struct swo_debug_port *port, unsigned core_index,
                                        struct swo_error *err)
{
    uint32_t cpuid = 0;
    SWO_TRY(port ? choose_access_port(openocd, port, core_index, &cpuid, err)
                 : choose_target(openocd, core_index, &cpuid, err));
    const struct swo_core *core = swo_core_of_cpuid(cpuid);
    bool may_have_cache = core && (core == swo_core_named("M7") || core->pmu);
    return may_have_cache ? read_through_cache(openocd, err) : SWO_OK;
}
