#include <string.h>

#include "base/alloc.h"
#include "report/text.h"

/* clang-format off */
static const struct swo_view_layout layouts[] = {
    {"overview", swo_print_overview, NULL, NULL},
    {"dwt-counters", swo_print_counters, NULL, NULL},
    {"profile", swo_print_profile, NULL, "callers stalls functions lines addresses"},
    {"stacks", swo_print_stacks, NULL, "stacks"},
    {"faults", swo_print_faults, NULL, "faults"},
    {"annotate", swo_print_annotation, NULL, "instructions"},
    {"exceptions", swo_print_exceptions, "cycle seconds action name depth cycles self_cycles interrupted task", "exceptions"},
    {"tasks", swo_print_tasks, "cycle seconds kind name task cycles value text", "tasks"},
    {"waits", swo_print_waits, "cycle seconds kind task object other cycles items", "objects"},
    {"regions", swo_print_regions, "cycle seconds name cycles instructions quality cpi exc sleep lsu fold", "regions"},
    {"data", swo_print_watches, "cycle seconds name access value text doubt pc address function line", NULL},
    {"console", NULL, "cycle seconds port ?name ?timestamp ?level ?location text", NULL},
    {"timeline", swo_print_timeline, NULL, "lanes"},
    {"packets", NULL, "offset cycle seconds kind detail", NULL},
};
/* clang-format on */

const struct swo_view_layout *swo_view_layout(const char *view)
{
    static const struct swo_view_layout plain = {0};
    for (size_t i = 0; i < SWO_COUNT(layouts); i++)
        if (strcmp(layouts[i].view, view) == 0)
            return &layouts[i];
    return &plain;
}
