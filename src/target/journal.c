#include "target/journal.h"

#include "base/alloc.h"
#include "base/units.h"
#include "chip/registers.h"
#include "os/wait.h"
#include "target/clock_gate.h"

#define BUSY_SECONDS 0.5

int swo_comparator_at(uint32_t address)
{
    bool inside = address >= SWO_DWT_COMP(0) && address < SWO_DWT_COMP(SWO_WATCH_LIMIT);
    return inside ? (int)((address - SWO_DWT_COMP(0)) / (SWO_DWT_COMP(1) - SWO_DWT_COMP(0))) : -1;
}

bool swo_journal_has_yielded(const struct swo_journal *journal, uint32_t address)
{
    int comparator = swo_comparator_at(address);
    return comparator >= 0 && journal->yielded >> comparator & 1;
}

struct swo_register swo_register_of(const struct swo_link *link,
                                    const struct swo_register_write *write)
{
    if (write->access_port && link->has_access_ports)
        return (struct swo_register){(int)write->access_port, write->port_address, write->size};
    return (struct swo_register){SWO_CORE_PORT, write->address, write->size};
}

/* ITM_TER takes a write only while ITMENA is set (Cortex-M3 TRM, DDI 0337G, page 11-33). */
static enum swo_status write_port_enables(struct swo_link *link, uint32_t ports,
                                          struct swo_error *err)
{
    uint32_t tcr = 0;
    SWO_TRY(swo_link_read32(link, SWO_ITM_TCR, &tcr, err));
    if (tcr & SWO_TCR_ITMENA)
        return swo_link_write32(link, SWO_ITM_TER, ports, err);
    struct swo_transfer words[] = {{SWO_ITM_TCR, tcr | SWO_TCR_ITMENA, true},
                                   {SWO_ITM_TER, ports, true},
                                   {SWO_ITM_TCR, tcr, true}};
    return swo_link_transfer(link, words, SWO_COUNT(words), err);
}

static enum swo_status modify(struct swo_link *link, struct swo_register at, uint32_t value,
                              uint32_t mask, struct swo_error *err)
{
    uint32_t held = 0;
    if (mask != UINT32_MAX)
        SWO_TRY(swo_link_read_item(link, at.port, at.address, at.size, &held, err));
    value = (held & ~mask) | (value & mask);
    if (mask != UINT32_MAX && value == held) /* the firmware may be about to change the rest */
        return SWO_OK;
    if (at.address == SWO_ITM_TER)
        return write_port_enables(link, value, err);
    return swo_link_write_item(link, at.port, at.address, at.size, value, err);
}

enum swo_status swo_journal_save(struct swo_journal *journal, struct swo_register at, uint32_t mask,
                                 struct swo_error *err)
{
    for (size_t i = 0; i < journal->count; i++) {
        struct swo_journal_entry *entry = &journal->entries[i];
        if (entry->at.port == at.port && entry->at.address == at.address) {
            entry->mask |= mask;
            return SWO_OK;
        }
    }
    uint32_t original = 0;
    SWO_TRY(swo_link_read_item(journal->link, at.port, at.address, at.size, &original, err));
    journal->entries = swo_grow(journal->entries, &journal->capacity, journal->count + 1,
                                sizeof *journal->entries);
    journal->entries[journal->count++] = (struct swo_journal_entry){at, original, mask};
    return SWO_OK;
}

enum swo_status swo_journal_write(struct swo_journal *journal, struct swo_register at,
                                  uint32_t value, uint32_t mask, struct swo_error *err)
{
    SWO_TRY(swo_journal_save(journal, at, mask, err));
    return modify(journal->link, at, value, mask, err);
}

enum swo_status swo_wait_clear(struct swo_link *link, struct swo_register at, uint32_t bits,
                               double seconds, struct swo_error *err)
{
    for (double deadline = swo_wall_seconds(link->wall_clock) + seconds;; swo_sleep(0.0003)) {
        uint32_t held = 0;
        SWO_TRY(swo_link_read_item(link, at.port, at.address, at.size, &held, err));
        if (!(held & bits) || swo_wall_seconds(link->wall_clock) > deadline)
            return SWO_OK;
    }
}

enum swo_status swo_journal_apply(struct swo_journal *journal,
                                  const struct swo_register_write *write, struct swo_error *err)
{
    if (swo_journal_has_yielded(journal, write->address))
        return SWO_OK;
    struct swo_register at = swo_register_of(journal->link, write);
    struct swo_journal_entry *keeper = &journal->link_keeper;
    if (write->keeps_link && !keeper->mask &&
        swo_link_read_item(journal->link, at.port, at.address, at.size, &keeper->original, NULL) ==
            SWO_OK)
        *keeper = (struct swo_journal_entry){at, keeper->original, write->mask};
    /* If the probe is gone, the next write that is not optional says so. */
    struct swo_error *reported = write->optional ? NULL : err;
    enum swo_status status =
        write->gate      ? swo_clock_gate_open(journal->link, write, reported)
        : write->restore ? swo_journal_write(journal, at, write->value, write->mask, reported)
                         : modify(journal->link, at, write->value, write->mask, reported);
    if (write->optional)
        return SWO_OK;
    if (status == SWO_OK && write->wait_clear)
        status = swo_wait_clear(journal->link, at, write->wait_clear, BUSY_SECONDS, err);
    if (status != SWO_OK)
        swo_wrap(err, "setting %s", write->name);
    return status;
}

bool swo_journal_undo(struct swo_journal *journal)
{
    bool complete = true;
    for (size_t i = journal->count; i--;) {
        const struct swo_journal_entry *entry = &journal->entries[i];
        if (!swo_journal_has_yielded(journal, entry->at.address) &&
            modify(journal->link, entry->at, entry->original, entry->mask, NULL) != SWO_OK)
            complete = false;
    }
    swo_journal_forget(journal);
    return complete;
}

void swo_journal_let_sleep(struct swo_journal *journal)
{
    const struct swo_journal_entry *keeper = &journal->link_keeper;
    if (keeper->mask)
        modify(journal->link, keeper->at, keeper->original, keeper->mask, NULL);
}

void swo_journal_forget(struct swo_journal *journal)
{
    free(journal->entries);
    *journal = (struct swo_journal){.link = journal->link, .link_keeper = journal->link_keeper};
}
