#include "import/hex_line.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS " \t,;:-\"'[]()<>"

size_t swo_hex_digits(const char *text)
{
    size_t count = 0;
    while (isxdigit((unsigned char)text[count]))
        count++;
    return count;
}

static unsigned digit_value(char digit)
{
    return digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10;
}

static void append_byte(struct swo_buffer *out, unsigned byte)
{
    *swo_buffer_extend(out, 1) = byte;
}

/* With `swapped`, the last pair first. */
static void append_pairs(struct swo_buffer *out, const char *digits, size_t count, bool swapped)
{
    uint8_t *bytes = swo_buffer_extend(out, count / 2);
    for (size_t i = 0; i < count / 2; i++)
        bytes[swapped ? count / 2 - 1 - i : i] =
            digit_value(digits[2 * i]) << 4 | digit_value(digits[2 * i + 1]);
}

static bool is_escaped_byte(const char *at)
{
    return !strncasecmp(at, "\\x", 2) && isxdigit((unsigned char)at[2]) &&
           isxdigit((unsigned char)at[3]);
}

/* A string as C or Python writes it, from its opening quote. */
static const char *parse_string(const char *at, struct swo_buffer *out)
{
    static const char escapes[] = "nrt0\\'\"", meanings[] = "\n\r\t\0\\'\"";
    char quote = *at++;
    while (*at && *at != quote) {
        const char *escape = *at == '\\' && at[1] ? strchr(escapes, at[1]) : NULL;
        if (is_escaped_byte(at)) {
            append_pairs(out, at + 2, 2, false);
            at += 4;
        } else if (escape) {
            append_byte(out, meanings[escape - escapes]);
            at += 2;
        } else if (*at == '\\') {
            return at;
        } else {
            append_byte(out, *at++);
        }
    }
    return *at && !at[1 + strspn(at + 1, " \t,;)\\")] ? NULL : at;
}

const char *swo_hex_parse_list(const char *line, struct swo_buffer *out)
{
    const char *quote = line + (tolower((unsigned char)*line) == 'b');
    if ((*quote == '"' || *quote == '\'') && (quote > line || strcasestr(quote, "\\x")))
        return parse_string(quote, out);
    const char *brace = strchr(line, '{'), *at = brace ? brace + 1 : line;
    for (;;) {
        at += strspn(at, SEPARATORS "{}");
        if (!*at || !strncmp(at, "//", 2) || (*at == '#' && at > line))
            return NULL;
        bool prefixed = !strncasecmp(at, "0x", 2) || !strncasecmp(at, "\\x", 2);
        const char *digits = at + (prefixed ? 2 : 0);
        size_t count = swo_hex_digits(digits);
        /* A longer number does not say which of its bytes came first. */
        bool valid = prefixed ? count == 1 || count == 2 : count && count % 2 == 0;
        const char *end = digits + count;
        end += count == 2 && !prefixed && (*end == 'h' || *end == 'H');
        if (!valid || (*end && !strchr(SEPARATORS "}\\", *end)))
            return at;
        if (count == 1)
            append_byte(out, digit_value(*digits));
        append_pairs(out, digits, count, false);
        at = end;
    }
}

const char *swo_hex_after_address(const char *line)
{
    if (strncasecmp(line, "0x", 2) != 0)
        return NULL;
    const char *at = line + 2 + swo_hex_digits(line + 2);
    if (!strncmp(at, " <", 2) && strstr(at, ">:"))
        at = strstr(at, ">:") + 1;
    bool is_address = at - line > 4 && *at == ':' && isblank((unsigned char)at[1]);
    return is_address && !strncasecmp(at + 1 + strspn(at + 1, " \t"), "0x", 2) ? at + 1 : NULL;
}

bool swo_hex_has_offset(const char *line)
{
    line += strncasecmp(line, "0x", 2) ? 0 : 2;
    size_t offset = swo_hex_digits(line);
    bool colon = line[offset] == ':';
    size_t spaces = strspn(line + offset + colon, " \t");
    size_t group = swo_hex_digits(line + offset + colon + spaces);
    if (offset < 4 || offset > 16 || !spaces || !group || group % 2)
        return false;
    return colon || (offset > 4 && group <= 4) || (group == 2 && spaces >= 2);
}

const char *swo_hex_parse_dump(const char *after_offset, struct swo_buffer *out)
{
    bool colon = *after_offset == ':';
    const char *at = after_offset + colon;
    for (size_t groups = 0;; groups++) {
        size_t spaces = strspn(at, " \t");
        at += spaces;
        /* The text column can itself look like hex. It stands behind a bar or a wider gap; but
         * without a colon, one gap of two spaces may part the halves of a line. */
        bool is_middle = !colon && groups == 8 && spaces == 2 && swo_hex_digits(at) == 2;
        if (!*at || *at == '|' || *at == '>' || (groups && spaces >= 2 && !is_middle))
            return NULL;
        size_t count = swo_hex_digits(at);
        if (!count || count % 2 || (at[count] && !isblank((unsigned char)at[count])))
            return at;
        append_pairs(out, at, count, !colon);
        at += count;
    }
}
