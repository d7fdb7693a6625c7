/* Variables that the host polls through the probe, as sideband records hold them. */
#ifndef SWO_TIMELINE_VARIABLES_H
#define SWO_TIMELINE_VARIABLES_H

#include "timeline/timeline.h"

#define SWO_POLL_LIMIT 1024 /* variables in one capture, counting each member and element */
#define SWO_POLL_NAME_LIMIT 256

/* How a value's bits read. Recordings hold these numbers: add, never renumber. */
enum swo_encoding {
    SWO_AS_UNSIGNED,
    SWO_AS_SIGNED,
    SWO_AS_FLOAT,
    SWO_AS_DOUBLE,
    SWO_AS_ADDRESS,
    SWO_ENCODING_COUNT,
};

struct swo_polled_variable {
    char name[SWO_POLL_NAME_LIMIT];
    char path[SWO_POLL_NAME_LIMIT]; /* in the ELF; "" if it is in none */
    char type_name[64];             /* "" if unknown */
    uint32_t address, size;
    unsigned bit_offset, bit_size; /* within those bytes; both 0 unless it is a bit-field */
    enum swo_encoding encoding;
};

/* The bus moves a word at a time, so the firmware can write between the two that hold it. */
static inline bool swo_polled_may_tear(const struct swo_polled_variable *variable)
{
    return variable->address % 4 + variable->size > 4;
}

void swo_polled_save(const struct swo_polled_variable *variable, struct swo_buffer *out);
struct swo_polled_variable swo_polled_load(struct swo_fields *in);

struct swo_polled_value {
    unsigned variable;
    enum swo_encoding encoding;
    uint64_t bits; /* a signed value is extended */
};

/* From the variable's bytes, as the target holds them. */
struct swo_polled_value swo_polled_value_in(const struct swo_polled_variable *variable,
                                            unsigned index, const uint8_t *bytes);
/* A whole number beyond 2^53 is rounded. */
double swo_polled_number(struct swo_polled_value value);

/* The data of a SWO_SIDEBAND_VALUES record is a run of these. */
void swo_polled_value_save(struct swo_polled_value value, struct swo_buffer *out);
/* False at the end, and at damage. */
bool swo_polled_value_next(struct swo_fields *in, struct swo_polled_value *value);

/* The values of a record, which may be NULL; none for another kind. */
static inline struct swo_fields swo_polled_values_of(const struct swo_sideband *record)
{
    bool holds = record && record->kind == SWO_SIDEBAND_VALUES;
    return (struct swo_fields){holds ? record->data : NULL, holds ? record->size : 0, false};
}

/* The sequence numbers that a record takes beyond its packet's. Each value has two bytes or more,
 * and is a row that needs a position of its own. */
static inline uint64_t swo_polled_extra_sequence(const struct swo_sideband *record)
{
    return swo_polled_values_of(record).left / 2 / SWO_POSITIONS_PER_PACKET;
}

/* When they were read. The record's packet says only when they were written down. */
static inline uint64_t swo_polled_cycle(const struct swo_sideband *record, uint64_t packet_cycle)
{
    return record->cycles <= INT64_MAX ? record->cycles : packet_cycle;
}

#endif
