/* The overview's account of what interrupted a recording: gaps, breaks and halts, and of what its
 * freedom from them rests on. */
#ifndef SWO_VIEWS_INTERRUPTIONS_H
#define SWO_VIEWS_INTERRUPTIONS_H

#include "query/selection.h"

void swo_interruptions_describe(const struct swo_selection *selection, json_t *result);
void swo_interruptions_note(const struct swo_selection *selection, json_t *result);

/* Adds to any view's notes what the capture warned of, and whether it was cut short. */
void swo_note_capture_warnings(const struct swo_recording *recording, json_t *result);

#endif
