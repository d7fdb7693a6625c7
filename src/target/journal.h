/* Register writes that can be undone. */
#ifndef SWO_TARGET_JOURNAL_H
#define SWO_TARGET_JOURNAL_H

#include "chip/plan.h"
#include "link/link.h"

struct swo_register {
    int port;
    uint32_t address;
    unsigned size;
};

static inline struct swo_register swo_core_register(uint32_t address)
{
    return (struct swo_register){SWO_CORE_PORT, address, 4};
}

/* Where this link best reaches a planned write. */
struct swo_register swo_register_of(const struct swo_link *link,
                                    const struct swo_register_write *write);

struct swo_journal_entry {
    struct swo_register at;
    uint32_t original, mask;
};

/* Set `link`, and zero the rest. */
struct swo_journal {
    struct swo_link *link;
    struct swo_journal_entry *entries;
    size_t count, capacity;
    struct swo_journal_entry link_keeper; /* its mask is 0 if there is none */
    unsigned yielded; /* bit n: a debugger has comparator n, which is neither written nor undone */
};

/* Remembers the `mask` bits, unless it already has, for a write that comes later or from others. */
enum swo_status swo_journal_save(struct swo_journal *journal, struct swo_register at, uint32_t mask,
                                 struct swo_error *err);
/* Saves and writes the `mask` bits, keeping the rest. */
enum swo_status swo_journal_write(struct swo_journal *journal, struct swo_register at,
                                  uint32_t value, uint32_t mask, struct swo_error *err);
enum swo_status swo_journal_apply(struct swo_journal *journal,
                                  const struct swo_register_write *write, struct swo_error *err);
/* Puts everything back, latest first, and empties the journal. False if the target was gone. */
bool swo_journal_undo(struct swo_journal *journal);
/* Undoes the write that keeps the link alive in deep sleep. The target may then stop answering. */
void swo_journal_let_sleep(struct swo_journal *journal);
void swo_journal_forget(struct swo_journal *journal);

/* Reads until `bits` are 0, for at most `seconds`. Running out of time is no failure. */
enum swo_status swo_wait_clear(struct swo_link *link, struct swo_register at, uint32_t bits,
                               double seconds, struct swo_error *err);

/* The comparator that a register belongs to, or -1. */
int swo_comparator_at(uint32_t address);
bool swo_journal_has_yielded(const struct swo_journal *journal, uint32_t address);

#endif
