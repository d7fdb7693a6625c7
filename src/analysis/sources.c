#include "analysis/sources.h"

#include "base/units.h"
#include "wire/tpiu.h"

enum {
    USUAL_ETM_ID = 2,
    LISTED_LIMIT = 8,
};

struct swo_traced_cores swo_traced_cores_of(const struct swo_timeline_status *status, bool pinned,
                                            unsigned index)
{
    unsigned own = status->holds_itm[status->trace_id] ? status->trace_id : 0, others = 0;
    for (unsigned id = 1; id < SWO_TRACE_ID_COUNT; id++)
        others += status->holds_itm[id] && id != own;
    pinned |= !others || !own;

    struct swo_traced_cores cores = {0};
    bool waiting = pinned;
    for (unsigned id = 1, next = 0; id < SWO_TRACE_ID_COUNT; id++) {
        if (!status->holds_itm[id] || (pinned && id == own))
            continue;
        if (waiting && next == index) {
            cores.all[cores.count++] = (struct swo_traced_core){next++, own};
            waiting = false;
        }
        cores.all[cores.count++] = (struct swo_traced_core){next++, id};
    }
    if (waiting)
        cores.all[cores.count++] = (struct swo_traced_core){index, own};
    return cores;
}

void swo_sources_describe(const struct swo_timeline_status *status, bool all,
                          struct swo_buffer *out)
{
    for (unsigned id = 1, listed = 0; id <= SWO_TPIU_LAST_SOURCE && listed < LISTED_LIMIT; id++)
        if (status->source_bytes[id] && (all || !status->holds_itm[id]))
            swo_buffer_printf(out, "%ssource %u (%s bytes%s)", listed++ ? ", " : "", id,
                              swo_show_count((double)status->source_bytes[id]).text,
                              id == USUAL_ETM_ID ? ", usually ETM instruction trace" : "");
}

void swo_sources_note_undecoded(const struct swo_timeline_status *status, json_t *result)
{
    struct swo_buffer list = {0};
    swo_sources_describe(status, false, &list);
    if (list.size)
        swo_json_note(result, "info", "other_sources",
                      "The stream also holds %s, which does not read as ITM. It is kept in the "
                      "recording, and not decoded.",
                      swo_buffer_text(&list));
    swo_buffer_free(&list);
}
