#include "decoders/defmt_format.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

#define WIDTH_LIMIT 1024

static bool is(struct swo_defmt_text text, const char *word)
{
    return text.size == strlen(word) && memcmp(text.at, word, text.size) == 0;
}

static void advance(struct swo_defmt_text *text, size_t size)
{
    text->at += size;
    text->size -= size;
}

static bool take(struct swo_defmt_text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || memcmp(text->at, prefix, size) != 0)
        return false;
    advance(text, size);
    return true;
}

/* Saturates. */
static bool take_number(struct swo_defmt_text *text, uint32_t *number)
{
    size_t before = text->size;
    uint64_t value = 0;
    for (; text->size && isdigit((unsigned char)*text->at); advance(text, 1))
        value = SWO_MIN(value * 10 + (unsigned)(*text->at - '0'), UINT32_MAX);
    *number = (uint32_t)value;
    return text->size != before;
}

static bool parse_type(struct swo_defmt_text text, struct swo_defmt_parameter *parameter)
{
    /* clang-format off */
    static const struct {
        const char *name;
        enum swo_defmt_type type;
        unsigned size;
    } types[] = {
        {"u8", SWO_DEFMT_UNSIGNED, 1},    {"i8", SWO_DEFMT_SIGNED, 1},
        {"u16", SWO_DEFMT_UNSIGNED, 2},   {"i16", SWO_DEFMT_SIGNED, 2},
        {"u32", SWO_DEFMT_UNSIGNED, 4},   {"i32", SWO_DEFMT_SIGNED, 4},
        {"u64", SWO_DEFMT_UNSIGNED, 8},   {"i64", SWO_DEFMT_SIGNED, 8},
        {"u128", SWO_DEFMT_UNSIGNED, 16}, {"i128", SWO_DEFMT_SIGNED, 16},
        {"usize", SWO_DEFMT_UNSIGNED, 4}, {"isize", SWO_DEFMT_SIGNED, 4},
        {"f32", SWO_DEFMT_FLOAT, 4},      {"f64", SWO_DEFMT_FLOAT, 8},
        {"bool", SWO_DEFMT_BOOL, 1},      {"char", SWO_DEFMT_CHAR, 4},
        {"str", SWO_DEFMT_STRING, 0},     {"istr", SWO_DEFMT_INTERNED, 0},
        {"[u8]", SWO_DEFMT_BYTES, 0},     {"[?]", SWO_DEFMT_VALUES, 0},
        {"?", SWO_DEFMT_VALUE, 0},
        {"__internal_Debug", SWO_DEFMT_PREFORMATTED, 0},
        {"__internal_Display", SWO_DEFMT_PREFORMATTED, 0},
        {"__internal_FormatSequence", SWO_DEFMT_SEQUENCE, 0},
    };
    /* clang-format on */
    for (size_t i = 0; i < SWO_COUNT(types); i++) {
        if (is(text, types[i].name)) {
            parameter->type = types[i].type;
            parameter->size = types[i].size;
            return true;
        }
    }
    bool bytes = take(&text, "[u8;");
    if (bytes || take(&text, "[?;")) {
        parameter->type = bytes ? SWO_DEFMT_BYTES : SWO_DEFMT_VALUES;
        parameter->is_array = true;
        while (take(&text, " "))
            ;
        return take_number(&text, &parameter->count) && is(text, "]");
    }
    parameter->type = SWO_DEFMT_BITS;
    return take_number(&text, &parameter->start) && take(&text, "..") &&
           take_number(&text, &parameter->end) && !text.size && parameter->start < parameter->end &&
           parameter->end <= 128;
}

/* A hint of a later defmt changes nothing. */
static struct swo_defmt_hint parse_hint(struct swo_defmt_text text)
{
    static const struct {
        const char *name;
        struct swo_defmt_hint hint;
    } hints[] = {
        {"", {.style = SWO_DEFMT_RADIX, .radix = 10}},
        {"b", {.style = SWO_DEFMT_RADIX, .radix = 2}},
        {"o", {.style = SWO_DEFMT_RADIX, .radix = 8}},
        {"x", {.style = SWO_DEFMT_RADIX, .radix = 16}},
        {"X", {.style = SWO_DEFMT_RADIX, .radix = 16, .upper = true}},
        {"a", {.style = SWO_DEFMT_ASCII}},
        {"?", {.style = SWO_DEFMT_DEBUG}},
        {"us", {.style = SWO_DEFMT_SECONDS, .decimals = 6}},
        {"ms", {.style = SWO_DEFMT_SECONDS, .decimals = 3}},
        {"tus", {.style = SWO_DEFMT_CLOCK, .decimals = 6}},
        {"tms", {.style = SWO_DEFMT_CLOCK, .decimals = 3}},
        {"ts", {.style = SWO_DEFMT_CLOCK}},
        {"iso8601ms", {.style = SWO_DEFMT_DATE, .decimals = 3}},
        {"iso8601s", {.style = SWO_DEFMT_DATE}},
        {"cbor", {.style = SWO_DEFMT_CBOR}},
    };
    bool alternate = take(&text, "#");
    uint32_t width = 0;
    if (take(&text, "0") && !take_number(&text, &width))
        return (struct swo_defmt_hint){.style = SWO_DEFMT_UNKNOWN_HINT};
    if (take(&text, "__internal_bitflags_"))
        return (struct swo_defmt_hint){.style = SWO_DEFMT_FLAGS, .flags_type = text};
    struct swo_defmt_hint hint = {.style = SWO_DEFMT_UNKNOWN_HINT};
    for (size_t i = 0; i < SWO_COUNT(hints); i++)
        hint = is(text, hints[i].name) ? hints[i].hint : hint;
    hint.alternate = alternate;
    hint.width = SWO_MIN(width, WIDTH_LIMIT);
    return hint;
}

static bool parse_parameter(struct swo_defmt_parser *parser, struct swo_defmt_text text,
                            struct swo_defmt_parameter *parameter)
{
    *parameter = (struct swo_defmt_parameter){.type = SWO_DEFMT_VALUE};
    if (!take_number(&text, &parameter->index))
        parameter->index = parser->next_index++;
    if (take(&text, "=")) {
        const char *colon = memchr(text.at, ':', text.size);
        struct swo_defmt_text type = {text.at, colon ? (size_t)(colon - text.at) : text.size};
        if (!parse_type(type, parameter))
            return false;
        advance(&text, type.size);
    }
    if (take(&text, ":"))
        parameter->hint = parse_hint(text);
    else if (text.size)
        return false;
    return parameter->index < SWO_DEFMT_ARGUMENT_LIMIT;
}

enum swo_defmt_piece swo_defmt_next(struct swo_defmt_parser *parser, struct swo_defmt_text *literal,
                                    struct swo_defmt_parameter *parameter)
{
    struct swo_defmt_text *rest = &parser->rest;
    if (!rest->size)
        return SWO_DEFMT_END;
    *literal = (struct swo_defmt_text){rest->at, 1};
    if (take(rest, "{{") || take(rest, "}}"))
        return SWO_DEFMT_LITERAL;
    if (!take(rest, "{")) {
        while (literal->size < rest->size && rest->at[literal->size] != '{' &&
               rest->at[literal->size] != '}')
            literal->size++;
        advance(rest, literal->size);
        return SWO_DEFMT_LITERAL;
    }
    const char *close = memchr(rest->at, '}', rest->size);
    if (!close)
        return SWO_DEFMT_MALFORMED;
    struct swo_defmt_text inside = {rest->at, (size_t)(close - rest->at)};
    advance(rest, inside.size + 1);
    return parse_parameter(parser, inside, parameter) ? SWO_DEFMT_PARAMETER : SWO_DEFMT_MALFORMED;
}
