/* Logic captures. A format reports its channels' levels; this finds the channel that carries SWO
 * and its coding, and receives it. */
#ifndef SWO_IMPORT_LOGIC_H
#define SWO_IMPORT_LOGIC_H

#include "import/import.h"

#define SWO_CHANNEL_LIMIT 64

struct swo_logic;

/* Reads the whole input from its head. It may be called twice. */
typedef enum swo_status swo_scan_fn(struct swo_input *input, struct swo_logic *logic,
                                    struct swo_error *err);

enum swo_status swo_logic_import(struct swo_import *import, swo_scan_fn *scan,
                                 struct swo_error *err);

/* For the scan to call. Bit `channel` of the levels has that name; unnamed bits are ignored. */
void swo_logic_name(struct swo_logic *logic, unsigned channel, const char *name);
void swo_logic_set_sample_rate(struct swo_logic *logic, double hz);
/* From the next call of swo_logic_levels on, the analyser does not see these channels. */
void swo_logic_set_unknown(struct swo_logic *logic, uint64_t channels);
/* The first call gives the starting levels, and the last the end of the capture. Times never
 * fall. */
enum swo_status swo_logic_levels(struct swo_logic *logic, double seconds, uint64_t levels,
                                 struct swo_error *err);

#endif
