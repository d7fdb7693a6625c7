/* What the tasks view says in words. */
#ifndef SWO_VIEWS_TASK_NOTES_H
#define SWO_VIEWS_TASK_NOTES_H

#include "views/task_frame.h"

/* Whether the tasks' `busy` share agrees with the core's `load`, and if not, why. */
void swo_tasks_explain_load(json_t *result, const struct swo_task_frame *frame,
                            struct swo_figure busy, struct swo_figure load, bool polled);
void swo_tasks_add_notes(json_t *result, const struct swo_task_frame *frame);

#endif
