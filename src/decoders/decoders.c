#include "decoders/decoder.h"

extern const struct swo_decoder swo_recorder_decoder;

const struct swo_decoder *const swo_decoders[] = {
    &swo_recorder_decoder,
    NULL,
};
