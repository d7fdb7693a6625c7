#include "decoders/decoder.h"
#include "decoders/systemview.h"
#include "decoders/task_pointer.h"

extern const struct swo_decoder swo_recorder_decoder;
extern const struct swo_decoder swo_defmt_decoder;

const struct swo_decoder *const swo_decoders[] = {
    &swo_recorder_decoder,
    &swo_task_pointer_decoder,
    &swo_defmt_decoder,
    &swo_systemview_decoder,
    NULL,
};
