#include "settings/config_text.h"

#include <iconv.h>
#include <string.h>

#define SIZE_LIMIT (1u << 20)

static bool starts_with(const struct swo_buffer *bytes, const char *mark)
{
    return bytes->size >= strlen(mark) && memcmp(bytes->data, mark, strlen(mark)) == 0;
}

/* NULL unless it is UTF-16. With no mark, the first character of a config file is ASCII. */
static const char *wide_encoding(const struct swo_buffer *bytes)
{
    if (bytes->size < 2)
        return NULL;
    if (starts_with(bytes, "\xff\xfe") || (bytes->data[0] && !bytes->data[1]))
        return "UTF-16LE";
    if (starts_with(bytes, "\xfe\xff") || (!bytes->data[0] && bytes->data[1]))
        return "UTF-16BE";
    return NULL;
}

static bool append_narrowed(struct swo_buffer *text, const struct swo_buffer *wide,
                            const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (converter == (iconv_t)-1)
        return false;
    size_t in_left = wide->size, out_left = 2 * wide->size;
    char *in = (char *)wide->data, *out = (char *)swo_buffer_extend(text, out_left);
    bool whole = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
    iconv_close(converter);
    swo_buffer_truncate(text, text->size - out_left);
    return whole;
}

enum swo_status swo_config_load_text(const char *path, struct swo_buffer *text,
                                     struct swo_error *err)
{
    struct swo_buffer bytes = {0};
    enum swo_status status = swo_buffer_read_file(&bytes, path, SIZE_LIMIT, err);
    const char *encoding = wide_encoding(&bytes);
    bool decoded = true;
    if (encoding)
        decoded = append_narrowed(text, &bytes, encoding);
    else
        swo_buffer_append(text, swo_buffer_text(&bytes), bytes.size);
    swo_buffer_free(&bytes);
    while (starts_with(text, "\xef\xbb\xbf"))
        swo_buffer_consume(text, 3);
    /* Old editors end a file with Ctrl-Z. */
    if (text->size && text->data[text->size - 1] == 0x1a)
        swo_buffer_truncate(text, text->size - 1);
    if (status == SWO_OK && (!decoded || strlen(swo_buffer_text(text)) != text->size))
        return swo_fail_hint(err, SWO_BAD_INPUT, "bad_config", "save it as UTF-8 or UTF-16",
                             "%s is not a text file", path);
    return status;
}

size_t swo_config_line_length(const char *text, size_t *whole)
{
    size_t length = strcspn(text, "\r\n");
    *whole = length + strspn(text + length, "\r");
    if (text[*whole] == '\n')
        ++*whole;
    else if (*whole > length)
        *whole = length + 1;
    return length;
}
