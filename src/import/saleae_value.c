#include "import/saleae_value.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

/* Binary comes in groups, with spaces between. */
static bool parse_digits(const char *text, size_t size, unsigned base, uint8_t *byte)
{
    unsigned value = 0, digits = 0;
    for (size_t i = 0; i < size; i++) {
        int letter = tolower((unsigned char)text[i]);
        if (base == 2 && letter == ' ')
            continue;
        unsigned digit = isdigit(letter) ? letter - '0' : isxdigit(letter) ? letter - 'a' + 10 : 16;
        value = value * base + digit;
        digits++;
        if (digit >= base || value > 0xff)
            return false;
    }
    *byte = value;
    return digits;
}

static bool parse_prefixed(const char *text, size_t size, uint8_t *byte)
{
    /* "A (0x41)" */
    if (size >= 6 && text[size - 1] == ')' && !strncasecmp(text + size - 6, "(0x", 3))
        return parse_digits(text + size - 3, 2, 16, byte);
    if (!strncasecmp(text, "0x", 2))
        return parse_digits(text + 2, size - 2, 16, byte);
    return !strncasecmp(text, "0b", 2) && parse_digits(text + 2, size - 2, 2, byte);
}

static bool parse_character(const char *text, size_t size, uint8_t *byte)
{
    static const struct {
        const char *name;
        char byte;
    } names[] = {
        {"COMMA", ','}, {"' '", ' '},  {"\\r", '\r'},  {"\\n", '\n'}, {"\\t", '\t'}, {"\\0", 0},
        {"\\a", '\a'},  {"\\b", '\b'}, {"\\\\", '\\'}, {"\\f", '\f'}, {"\\v", '\v'},
    };
    for (size_t i = 0; i < SWO_COUNT(names); i++) {
        *byte = names[i].byte;
        if (size == strlen(names[i].name) && !strncasecmp(text, names[i].name, size))
            return true;
    }
    if (size > 2 && !strncasecmp(text, "\\x", 2))
        return parse_digits(text + 2, size - 2, 16, byte);
    /* Logic 1 writes what it cannot print as a number in quotes: '200'. */
    if (size > 2 && text[0] == '\'' && text[size - 1] == '\'')
        return parse_digits(text + 1, size - 2, 10, byte);
    bool is_latin_1 = size == 2 && (text[0] & 0xfe) == 0xc2 && (text[1] & 0xc0) == 0x80;
    *byte = is_latin_1 ? (text[0] & 3) << 6 | (text[1] & 0x3f) : text[0];
    return size == 1 || is_latin_1;
}

enum swo_spelling swo_saleae_value(const struct swo_csv_rows *rows, int column, uint8_t *byte)
{
    if ((size_t)column >= rows->count)
        return SWO_SPELLED_BADLY;
    struct swo_csv_cell cell = swo_csv_rows_trimmed(rows, column);
    if (!cell.size)
        cell = rows->cells[column];
    if (cell.size > 2 && parse_prefixed(cell.text, cell.size, byte))
        return SWO_SPELLED_PLAINLY;
    if (parse_digits(cell.text, cell.size, 10, byte))
        return cell.size == 1 ? SWO_SPELLED_DIGIT : SWO_SPELLED_DECIMAL;
    return parse_character(cell.text, cell.size, byte) ? SWO_SPELLED_ASCII : SWO_SPELLED_BADLY;
}
