#include "target/identify.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "chip/parts.h"
#include "chip/registers.h"
#include "link/link.h"

#define ROM_ENTRY_LIMIT 16
/* ADIv5, parts D and E. */
#define PIDR4 0xfd0u
#define CIDR_PREAMBLE 0xb105000du
#define CIDR_CLASS 0x0000f000u
#define ENTRY_PRESENT 1u
#define ENTRY_OFFSET 0xfffff000u

/* On the M7 and on Armv8-M the vendor's table lies below Arm's, and points to it. */
static const uint32_t rom_tables[] = {SWO_ROM_TABLE, 0xe00fe000u, 0xe00fd000u};

/* Reads registers that may not exist. A fault gives zeros; only a lost probe is a failure. */
struct register_reader {
    struct swo_link *link;
    enum swo_status status;
    struct swo_error *err;
};

static bool read_words(struct register_reader *reader, uint32_t address, uint32_t *words,
                       size_t count)
{
    struct swo_error why;
    if (reader->status == SWO_OK) {
        enum swo_status status = swo_link_read_words(reader->link, address, words, count, &why);
        if (status == SWO_OK)
            return true;
        if (strcmp(why.code, SWO_LINK_LOST) == 0) {
            reader->status = status;
            if (reader->err)
                *reader->err = why;
        }
    }
    memset(words, 0, count * sizeof *words);
    return false;
}

static uint32_t read_word(struct register_reader *reader, uint32_t address)
{
    uint32_t word;
    read_words(reader, address, &word, 1);
    return word;
}

/* An ID register is spread over the low bytes of four words. */
static uint32_t join(const uint32_t words[4])
{
    return (words[0] & 0xff) | (words[1] & 0xff) << 8 | (words[2] & 0xff) << 16 | words[3] << 24;
}

/* The designer of the ROM table at `table`, or 0 if there is no table. */
static unsigned designer_of(struct register_reader *reader, uint32_t table)
{
    uint32_t words[12]; /* PIDR4 to 7, PIDR0 to 3, CIDR0 to 3 */
    read_words(reader, table + PIDR4, words, SWO_COUNT(words));
    if ((join(words + 8) & ~CIDR_CLASS) != CIDR_PREAMBLE)
        return 0;
    return (words[0] & 15) << 7 | (join(words + 4) >> 12 & 0x7f);
}

static unsigned find_designer(struct register_reader *reader, const struct swo_core *core)
{
    unsigned found = 0;
    bool nested = core->armv8 || core == swo_core_named("M7");
    for (size_t i = 0; i < (nested ? SWO_COUNT(rom_tables) : 1); i++) {
        unsigned designer = designer_of(reader, rom_tables[i]);
        if (designer && designer != SWO_DESIGNER_ARM)
            return designer;
        found = designer ? designer : found;
    }
    return found;
}

/* Whether the core's table lists `component` as absent. One that cannot be read proves nothing.
 * The components themselves stay untouched: some hang the bus while their clock is off. */
static bool listed_as_absent(const uint32_t entries[ROM_ENTRY_LIMIT], uint32_t component)
{
    for (size_t i = 0; i < ROM_ENTRY_LIMIT && entries[i]; i++)
        if (SWO_ROM_TABLE + (entries[i] & ENTRY_OFFSET) == component)
            return !(entries[i] & ENTRY_PRESENT);
    return false;
}

static bool is_family(struct register_reader *reader, const struct swo_family_id *id,
                      struct swo_capabilities *chip)
{
    const char *core = strchr(chip->core->name, '-'); /* "Cortex-M4" */
    if (!id->designer || id->designer != chip->designer || !swo_is_listed(core + 1, id->cores))
        return false;
    if (!id->values[0])
        return true;
    uint32_t word = read_word(reader, id->address);
    for (size_t i = 0; i < SWO_COUNT(id->values) && id->values[i]; i++) {
        if ((word & id->mask) == id->values[i]) {
            chip->device_id = word;
            return true;
        }
    }
    return false;
}

static const struct swo_family *find_family(struct register_reader *reader,
                                            struct swo_capabilities *chip)
{
    const struct swo_family *family;
    for (size_t i = 0; (family = swo_family_at(i)); i++)
        if (is_family(reader, &family->id, chip))
            break;
    return family;
}

/* Another family's steps would write to this chip's unrelated registers, so the chip wins. */
static void settle_family(struct swo_capabilities *chip, const struct swo_capabilities *named,
                          const struct swo_family *found)
{
    /* A part may have a second core of another kind. */
    bool confirmed = found && found == named->family;
    bool wrong_core = named->source != SWO_FROM_DEFAULT && named->core != chip->core && !confirmed;
    bool wrong_family = found && named->family && found != named->family;
    if (wrong_core || wrong_family)
        snprintf(chip->conflict, sizeof chip->conflict,
                 "The settings say %s, but the chip says it is %s%s%s; going by the chip.",
                 named->device[0] && (wrong_family || swo_part_find(named->device))
                     ? named->device
                     : named->core->name,
                 found ? found->name : "a", found ? " with a " : " ", chip->core->name);
    chip->family = found ? found : wrong_core ? NULL : named->family;
    bool keep_name = named->device[0] && !chip->conflict[0] && !swo_core_named(named->device);
    snprintf(chip->device, sizeof chip->device, "%s",
             keep_name ? named->device
             : found   ? found->name
                       : "");
    const struct swo_part *part = swo_part_find(chip->device);
    chip->usual_clock_hz = part ? part->megahertz * 1e6 : 0;
}

static void read_trace_port(struct register_reader *reader, struct swo_capabilities *chip)
{
    const struct swo_family *family = chip->family;
    chip->swo_pin = chip->nrz = chip->manchester = chip->itm && (!family || family->pin);
    bool may_hang = chip->designer == SWO_DESIGNER_RENESAS || strncmp(chip->device, "R7F", 3) == 0;
    if (!chip->swo_pin || may_hang || (family && (family->swo_unit || family->trace_clock_hz)))
        return;
    uint32_t modes = read_word(reader, SWO_TPIU + SWO_TPIU_DEVID);
    if (!modes)
        return; /* unclocked, or elsewhere */
    chip->nrz = modes & SWO_DEVID_NRZVALID;
    chip->manchester = modes & SWO_DEVID_MANCVALID;
    chip->swo_pin = chip->nrz || chip->manchester;
}

static void read_units(struct register_reader *reader, struct swo_capabilities *chip)
{
    uint32_t entries[ROM_ENTRY_LIMIT];
    read_words(reader, SWO_ROM_TABLE, entries, ROM_ENTRY_LIMIT);
    bool dwt = !listed_as_absent(entries, SWO_DWT), full = dwt && chip->core->mainline;
    uint32_t control = dwt ? read_word(reader, SWO_DWT_CTRL) : 0;
    chip->dwt_ctrl = control;
    chip->comparators = control >> SWO_CTRL_NUMCOMP_SHIFT;
    chip->itm = chip->core->mainline && !listed_as_absent(entries, SWO_ITM);
    chip->trace_packets = full && !(control & SWO_CTRL_NOTRCPKT);
    chip->cycle_counter = full && !(control & SWO_CTRL_NOCYCCNT);
    chip->profiling_counters = full && !(control & SWO_CTRL_NOPRFCNT);
    chip->pmu = chip->core->pmu && !listed_as_absent(entries, SWO_PMU);
    /* A core may be running at address 0, but hardly three times in a row. */
    for (int tries = 0; dwt && tries < 3 && !chip->pc_register; tries++)
        chip->pc_register = read_word(reader, SWO_DWT_PCSR) != 0;
}

static enum swo_status read_core(struct swo_link *link, struct swo_capabilities *chip,
                                 struct swo_error *err)
{
    SWO_TRY(swo_link_read32(link, SWO_CPUID, &chip->cpuid, err));
    chip->core = swo_core_of_cpuid(chip->cpuid);
    unsigned architecture = chip->cpuid >> 16 & 15;
    if (!chip->core && (architecture != 15 || chip->cpuid == UINT32_MAX))
        return swo_fail_hint(
            err, SWO_SYSTEM, "no_target",
            "check that the target is powered, out of reset and not read-protected",
            "no Cortex-M answers: its CPUID reads 0x%08X", chip->cpuid);
    if (!chip->core)
        chip->core = swo_core_default();
    return SWO_OK;
}

enum swo_status swo_identify(struct swo_link *link, const struct swo_settings *settings,
                             struct swo_capabilities *capabilities, struct swo_error *err)
{
    struct swo_capabilities named;
    SWO_TRY(swo_capabilities_assume(settings, &named, err));
    *capabilities = (struct swo_capabilities){.source = SWO_FROM_SCAN};
    SWO_TRY(read_core(link, capabilities, err));
    uint32_t demcr;
    SWO_TRY(swo_link_read32(link, SWO_DEMCR, &demcr, err));
    if (!(demcr & SWO_DEMCR_TRCENA))
        SWO_TRY(swo_link_write32(link, SWO_DEMCR, demcr | SWO_DEMCR_TRCENA, err));

    struct register_reader reader = {link, SWO_OK, err};
    read_units(&reader, capabilities);
    capabilities->designer = find_designer(&reader, capabilities->core);
    settle_family(capabilities, &named,
                  link->family ? swo_family_named(link->family)
                               : find_family(&reader, capabilities));
    read_trace_port(&reader, capabilities);
    if (reader.status == SWO_OK && !(demcr & SWO_DEMCR_TRCENA))
        return swo_link_write32(link, SWO_DEMCR, demcr, err);
    return reader.status;
}
