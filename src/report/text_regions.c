#include "report/text.h"

void swo_print_regions(FILE *out, const json_t *summary)
{
    static const char *const runs[] = {"runs",
                                       "exact_runs",
                                       "per_run.cycles.min",
                                       "per_run.cycles.mean",
                                       "per_run.cycles.max",
                                       "per_run.instructions.mean",
                                       "ipc",
                                       NULL};
    static const char *const totals[] = {"seconds",
                                         "cycles",
                                         "instructions",
                                         "counters.cpi.share",
                                         "counters.exc.share",
                                         "counters.sleep.share",
                                         "counters.lsu.share",
                                         "counters.fold.share",
                                         NULL};
    const json_t *rows = json_object_get(summary, "regions");
    if (!json_array_size(rows))
        return;
    swo_print_heading(out, "Regions, %s",
                      swo_json_get_bool(summary, "by_stat") ? "as stat counted them"
                                                            : "less the markers' own cost");
    swo_print_metric_rows(out, "Region", "regions", rows, runs);
    fputc('\n', out);
    swo_print_metric_rows(out, "All runs", "regions", rows, totals);
}
