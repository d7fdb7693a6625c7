/* What a field's name says about it. The views name their figures alike, so a few words do. */
#include <string.h>

#include "compare/catalogue.h"
#include "settings/settings.h"

static bool holds(const struct swo_entry *entry, const char *part)
{
    return strstr(entry->field, part) != NULL;
}

/* Whatever the firmware chose to record, in its own units. */
static bool is_firmware_value(const struct swo_entry *entry)
{
    return strcmp(entry->table, "values") == 0;
}

bool swo_entry_ends_in(const struct swo_entry *entry, const char *words)
{
    const char *dot = strrchr(entry->field, '.');
    return swo_is_listed(dot ? dot + 1 : entry->field, words);
}

const char *swo_entry_unit(const struct swo_entry *entry)
{
    if (holds(entry, "share") || holds(entry, "_load") || holds(entry, "breakdown.") ||
        swo_entry_ends_in(entry, "busy"))
        return "share";
    if (holds(entry, "ipc") || (is_firmware_value(entry) && !swo_entry_ends_in(entry, "count")))
        return "ratio";
    return swo_entry_ends_in(entry, "seconds") ? "seconds" : "count";
}

bool swo_entry_counts_cycles(const struct swo_entry *entry)
{
    return holds(entry, "cycles");
}

bool swo_entry_is_total(const struct swo_entry *entry)
{
    if (entry->plain)
        return !swo_entry_ends_in(entry, "min max mean last max_depth");
    return swo_entry_ends_in(entry, "cycles instructions seconds count total_cycles self_cycles "
                                    "interrupt_cycles gap_cycles");
}

int swo_entry_cost(const struct swo_entry *entry)
{
    if (is_firmware_value(entry) || holds(entry, "cyc.") || holds(entry, "executing") ||
        swo_entry_ends_in(entry, "period_cycles swo_load") ||
        (!entry->table[0] && swo_is_listed(entry->field, "cycles seconds instructions")))
        return 0;
    return entry->idle || holds(entry, "ipc") || holds(entry, "sleep") || holds(entry, "fold") ? -1
                                                                                               : 1;
}
