#include "target/readback.h"

#include "base/alloc.h"
#include "chip/registers.h"

static bool is_checked(const struct swo_session *session, const struct swo_register_write *write)
{
    return write->verify && !swo_journal_has_yielded(&session->journal, write->address);
}

/* Plain words share one round trip. */
static enum swo_status read_values(struct swo_session *session, uint32_t *values,
                                   struct swo_error *err)
{
    uint32_t addresses[SWO_WRITE_LIMIT], words[SWO_WRITE_LIMIT];
    size_t places[SWO_WRITE_LIMIT], count = 0;
    for (size_t i = 0; i < session->plan.write_count; i++) {
        if (!is_checked(session, &session->plan.writes[i]))
            continue;
        struct swo_register at = swo_register_of(session->link, &session->plan.writes[i]);
        if (at.port != SWO_CORE_PORT || at.size != 4) {
            SWO_TRY(
                swo_link_read_item(session->link, at.port, at.address, at.size, &values[i], err));
            continue;
        }
        places[count] = i;
        addresses[count++] = at.address;
    }
    if (count)
        SWO_TRY(swo_link_read_each(session->link, addresses, count, words, err));
    for (size_t i = 0; i < count; i++)
        values[places[i]] = words[i];
    return SWO_OK;
}

enum swo_status swo_readback_take(struct swo_session *session, const uint32_t *ignored,
                                  struct swo_readback *readback, struct swo_error *err)
{
    *readback = (struct swo_readback){.first_wrong = -1};
    SWO_TRY(read_values(session, readback->values, err));
    for (size_t i = 0; i < session->plan.write_count; i++) {
        const struct swo_register_write *write = &session->plan.writes[i];
        if (is_checked(session, write))
            readback->wrong[i] =
                (readback->values[i] ^ write->value) & write->verify & ~(ignored ? ignored[i] : 0);
        if (readback->wrong[i] && readback->first_wrong < 0)
            readback->first_wrong = (int)i;
    }
    return SWO_OK;
}

static const struct {
    uint32_t address, bits;
    const char *effect;
} effects[] = {
    {SWO_DEMCR, SWO_DEMCR_TRCENA, "TRCENA is off, so no trace at all"},
    {SWO_ITM_TCR, SWO_TCR_ITMENA, "ITMENA is off, so no packets"},
    {SWO_ITM_TCR, SWO_TCR_TXENA, "TXENA is off, so no samples, counters or exceptions"},
    {SWO_ITM_TCR, SWO_TCR_TSENA, "TSENA is off, so no timestamps"},
    {SWO_ITM_TER, UINT32_MAX, "some ITM ports are off"},
    {SWO_DWT_CTRL, SWO_CTRL_PCSAMPLENA, "PCSAMPLENA is off, so no PC samples"},
    {SWO_DWT_CTRL, SWO_CTRL_EXCTRCENA, "EXCTRCENA is off, so no exception trace"},
    {SWO_DWT_CTRL, SWO_CTRL_SOURCES, "some event counters are off"},
};

static const char *effect_of(const struct swo_plan *plan, const struct swo_register_write *write,
                             uint32_t cleared)
{
    if (write->address == SWO_DWT_CTRL && cleared & SWO_CTRL_CYCCNTENA)
        return plan->pc_source == SWO_PC_SWO ? "CYCCNTENA is off, so no PC samples"
                                             : "CYCCNTENA is off, so no cycles are counted";
    for (size_t i = 0; i < SWO_COUNT(effects); i++)
        if (effects[i].address == write->address && effects[i].bits & cleared)
            return effects[i].effect;
    return NULL;
}

char *swo_readback_explain(const struct swo_session *session, const struct swo_readback *readback)
{
    size_t i = (size_t)readback->first_wrong;
    const struct swo_register_write *write = &session->plan.writes[i];
    uint32_t value = readback->values[i], wanted = value ^ readback->wrong[i];
    const char *effect = effect_of(&session->plan, write, readback->wrong[i] & wanted);
    return swo_format("%s is 0x%08X, not 0x%08X%s%s", write->name, value, wanted,
                      effect ? ": " : "", effect ? effect : "");
}

char *swo_readback_list(const struct swo_session *session, const struct swo_readback *readback)
{
    struct swo_buffer list = {0};
    for (size_t i = 0; i < session->plan.write_count; i++)
        if (is_checked(session, &session->plan.writes[i]))
            swo_buffer_printf(&list, "%s%s=0x%08X", list.size ? " " : "",
                              session->plan.writes[i].name, readback->values[i]);
    return list.data ? (char *)list.data : swo_strdup("");
}

/* `*taken` is the first of the watch's comparators that would halt the core, or -1. */
static enum swo_status find_watchpoint(struct swo_session *session, const struct swo_watch *watch,
                                       int *taken, struct swo_error *err)
{
    *taken = -1;
    for (unsigned i = watch->comparator_count; i--;) {
        uint32_t function = 0;
        SWO_TRY(swo_link_read32(session->link, SWO_DWT_FUNCTION(watch->comparator + i), &function,
                                err));
        uint32_t kind = function & SWO_V7_FUNCTION;
        if (session->capabilities.core->armv8
                ? function & SWO_V8_MATCH && (function & SWO_V8_ACTION) == SWO_V8_ACTION_DEBUG_EVENT
                : kind >= SWO_V7_FIRST_WATCHPOINT && kind <= SWO_V7_LAST_WATCHPOINT)
            *taken = (int)(watch->comparator + i);
    }
    return SWO_OK;
}

enum swo_status swo_comparators_check(struct swo_session *session, struct swo_error *err)
{
    for (size_t i = 0; i < session->plan.sources.watch_count && session->link->shared; i++) {
        const struct swo_watch *watch = &session->plan.watches[i];
        int taken = -1;
        SWO_TRY(find_watchpoint(session, watch, &taken, err));
        if (taken >= 0)
            return swo_fail_hint(
                err, SWO_BAD_INPUT, "comparator_busy",
                "delete the watchpoint in GDB, or record without --watch",
                "--watch %s needs comparator %d, which a debugger's watchpoint holds", watch->name,
                taken);
    }
    return SWO_OK;
}

enum swo_status swo_comparators_yield(struct swo_session *session, struct swo_error *err)
{
    for (size_t i = 0; i < session->plan.sources.watch_count; i++) {
        const struct swo_watch *watch = &session->plan.watches[i];
        int taken = -1;
        SWO_TRY(find_watchpoint(session, watch, &taken, err));
        if (taken < 0 || session->journal.yielded >> taken & 1)
            continue;
        session->journal.yielded |= 1u << taken;
        swo_say(&session->messenger, SWO_MESSAGE_WARNING, "comparator_taken",
                "a debugger's watchpoint has taken comparator %d, so %s is no longer watched",
                taken, watch->name);
    }
    return SWO_OK;
}
