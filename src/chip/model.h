/* How far the virtual board's counts are from a real chip's. */
#ifndef SWO_CHIP_MODEL_H
#define SWO_CHIP_MODEL_H

#include "chip/cores.h"

/* The sentences that go with every count from a virtual board with this core. */
const char *swo_model_label(const struct swo_core *core);

#endif
