/* The results of `diff` and `check`, for people and for CI servers. */
#ifndef SWO_REPORT_COMPARE_H
#define SWO_REPORT_COMPARE_H

#include "base/buffer.h"
#include "report/print.h"

/* Without `all`, what did not change is left out, but for the load and IPC. */
void swo_report_diff(FILE *out, const json_t *result, bool all);
void swo_report_diff_markdown(FILE *out, const json_t *result, bool all);
void swo_report_figure_list(FILE *out, const json_t *result);

void swo_report_check(FILE *out, const json_t *result);
/* `suite` names the test suite. */
void swo_report_junit(FILE *out, const json_t *result, const char *suite);

/* Of a diff's row: "worse", "only after", "" if it did not change; and whether it matters. */
const char *swo_remark_on(const json_t *change);
bool swo_change_is_shown(const json_t *change);
/* Of a row's "unit". */
enum swo_unit swo_unit_of(const json_t *row);
/* "+15.0 %"; "" if it is not finite. */
struct swo_phrase swo_show_relative(double relative);

#endif
