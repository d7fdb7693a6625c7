/* defmt's format strings: literal text, and parameters such as {0=u8:#04x}. */
#ifndef SWO_DECODERS_DEFMT_FORMAT_H
#define SWO_DECODERS_DEFMT_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SWO_DEFMT_ARGUMENT_LIMIT 256

/* Part of a longer string. */
struct swo_defmt_text {
    const char *at;
    size_t size;
};

enum swo_defmt_type {
    SWO_DEFMT_UNSIGNED,
    SWO_DEFMT_SIGNED,
    SWO_DEFMT_FLOAT,
    SWO_DEFMT_BOOL,
    SWO_DEFMT_CHAR,
    SWO_DEFMT_BITS,
    SWO_DEFMT_STRING,
    SWO_DEFMT_INTERNED,
    SWO_DEFMT_PREFORMATTED,
    SWO_DEFMT_BYTES,
    SWO_DEFMT_VALUE, /* names its own format */
    SWO_DEFMT_VALUES,
    SWO_DEFMT_SEQUENCE,
};

enum swo_defmt_style {
    SWO_DEFMT_NO_HINT,
    SWO_DEFMT_UNKNOWN_HINT,
    SWO_DEFMT_RADIX,
    SWO_DEFMT_ASCII,
    SWO_DEFMT_DEBUG,
    SWO_DEFMT_SECONDS,
    SWO_DEFMT_CLOCK,
    SWO_DEFMT_DATE,
    SWO_DEFMT_FLAGS,
    SWO_DEFMT_CBOR,
};

struct swo_defmt_hint {
    enum swo_defmt_style style;
    unsigned radix, width;
    unsigned decimals; /* of the times */
    bool alternate, upper;
    struct swo_defmt_text flags_type;
};

struct swo_defmt_parameter {
    unsigned index;
    enum swo_defmt_type type;
    unsigned size; /* bytes, of a type that has one size */
    bool is_array; /* of `count` bytes or values; a slice sends its count */
    uint32_t count;
    unsigned start, end; /* of bits */
    struct swo_defmt_hint hint;
};

/* Set `rest`, and zero the others. */
struct swo_defmt_parser {
    struct swo_defmt_text rest;
    unsigned next_index;
};

enum swo_defmt_piece {
    SWO_DEFMT_END,
    SWO_DEFMT_LITERAL,
    SWO_DEFMT_PARAMETER,
    SWO_DEFMT_MALFORMED,
};

/* Fills in whichever comes next. */
enum swo_defmt_piece swo_defmt_next(struct swo_defmt_parser *parser, struct swo_defmt_text *literal,
                                    struct swo_defmt_parameter *parameter);

#endif
