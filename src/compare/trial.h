/* One run of `check`, as the files that add rules to it see it. */
#ifndef SWO_COMPARE_TRIAL_H
#define SWO_COMPARE_TRIAL_H

#include "compare/check.h"

struct swo_trial {
    const struct swo_check *check;
    json_t *result;
    char *distrust;        /* why nothing can pass; or NULL */
    bool silent;           /* and nothing can fail either */
    char *broken_baseline; /* why no comparison can be decided; or NULL */
    char *loss;            /* when the recording lost something, and how to leave it out; or NULL */
};

extern const char *const swo_outcome_names[]; /* by enum swo_outcome */

/* trial.c. Each adds a row to the result, and returns it. */

json_t *swo_trial_add(const struct swo_trial *trial, const char *rule,
                      const struct swo_entry *entry, struct swo_figure figure,
                      enum swo_relation relation, struct swo_figure limit);
/* A verdict that no one figure gives. */
json_t *swo_trial_add_finding(const struct swo_trial *trial, const char *name, const char *rule,
                              enum swo_outcome outcome, const char *reason);
/* Gives a row another verdict. */
void swo_trial_overrule(json_t *row, enum swo_outcome outcome, const char *reason);

/* trust.c */

/* Finds what stops rules from passing, and notes it. */
void swo_trial_examine(struct swo_trial *trial);
void swo_trial_add_incidents(const struct swo_trial *trial);

/* time_limit.c */

/* A figure in cycles as seconds, in a window where the clock changed. */
struct swo_figure swo_entry_in_seconds(const struct swo_catalogue *catalogue,
                                       const struct swo_entry *entry);

/* baseline.c */

enum swo_status swo_trial_add_baseline(const struct swo_trial *trial, struct swo_error *err);

/* tolerance.c */

bool swo_check_ignores(const struct swo_check *check, const char *name);
/* The baseline, moved by the tolerance in the direction `way`. */
struct swo_figure swo_tolerated_limit(struct swo_figure baseline, int way, double tolerance);
/* Adds the rule that `entry` be no worse than in the baseline. */
void swo_trial_compare(const struct swo_trial *trial, const struct swo_entry *entry);

/* shares.c */

/* Lists the handlers, tasks and functions, old or new, whose share is proven to have grown. */
void swo_trial_add_grown_shares(const struct swo_trial *trial, bool only_samples);

#endif
