#include "wire/systemview.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"

#define ID_LIMIT 32767
#define NUMBER_BYTES 5
#define LONG_TEXT 255 /* as a length: two bytes of length follow, the high one first */
#define WIDTH_LIMIT 64

/* The fields of each packet that states no length: n a number, t a text. */
static const char *const layouts[SWO_SYSVIEW_INIT] = {
    "",  "n",  "n", "",  "n", "", "n", "nn", "n", "nnt",  "",    "",
    "n", "nn", "t", "n", "n", "", "",  "n",  "",  "nnnn", "nnt", "nn",
};

/* `*overlong` tells a number that no 32 bits make from one that is cut off. */
static uint32_t take_number(struct swo_fields *in, bool *overlong)
{
    uint32_t number = 0;
    for (unsigned i = 0; i < NUMBER_BYTES && in->left && !in->damaged; i++) {
        uint8_t byte = *in->at++;
        in->left--;
        number |= (uint32_t)(byte & 0x7f) << 7 * i;
        *overlong |= i == NUMBER_BYTES - 1 && byte > 0x0f;
        if (!(byte & 0x80))
            return number;
    }
    in->damaged = true;
    return 0;
}

uint32_t swo_sysview_number(struct swo_fields *payload)
{
    return take_number(payload, &payload->damaged);
}

static struct swo_fields take_bytes(struct swo_fields *in, size_t size)
{
    in->damaged |= size > in->left;
    struct swo_fields bytes = {in->at, in->damaged ? 0 : size, false};
    in->at += bytes.left;
    in->left -= bytes.left;
    return bytes;
}

struct swo_fields swo_sysview_text(struct swo_fields *payload)
{
    struct swo_fields length = take_bytes(payload, 1);
    size_t size = length.left ? length.at[0] : 0;
    if (size == LONG_TEXT) {
        length = take_bytes(payload, 2);
        size = length.left ? (size_t)length.at[0] << 8 | length.at[1] : 0;
    }
    return take_bytes(payload, size);
}

enum swo_sysview_result swo_sysview_parse(const uint8_t *bytes, size_t size,
                                          struct swo_sysview_packet *packet)
{
    struct swo_fields in = {bytes, SWO_MIN(size, SWO_SYSVIEW_PACKET_LIMIT), false};
    bool wrong = false;
    *packet = (struct swo_sysview_packet){.id = take_number(&in, &wrong)};
    if (packet->id >= SWO_SYSVIEW_INIT) {
        uint32_t length = take_number(&in, &wrong);
        wrong |= packet->id > ID_LIMIT || length > SWO_SYSVIEW_PACKET_LIMIT;
        packet->payload = take_bytes(&in, length);
    } else {
        packet->payload.at = in.at;
        for (const char *field = layouts[packet->id]; *field; field++)
            if (*field == 'n')
                take_number(&in, &wrong);
            else
                swo_sysview_text(&in);
        packet->payload.left = (size_t)(in.at - packet->payload.at);
    }
    if (packet->id != SWO_SYSVIEW_NOTHING)
        packet->ticks = take_number(&in, &wrong);
    packet->size = (size_t)(in.at - bytes);
    if (wrong || (in.damaged && size >= SWO_SYSVIEW_PACKET_LIMIT))
        return SWO_SYSVIEW_DAMAGED;
    return in.damaged ? SWO_SYSVIEW_UNFINISHED : SWO_SYSVIEW_WHOLE;
}

struct swo_sysview_rates swo_sysview_rates_of(struct swo_fields *payload)
{
    struct swo_sysview_rates rates = {.tick_hz = swo_sysview_number(payload)};
    rates.core_hz = swo_sysview_number(payload);
    rates.core_hz = rates.core_hz ? rates.core_hz : rates.tick_hz;
    return rates;
}

uint64_t swo_sysview_cycles(struct swo_sysview_rates rates, uint64_t ticks)
{
    if (!rates.tick_hz || rates.tick_hz == rates.core_hz)
        return ticks;
    return ticks / rates.tick_hz * rates.core_hz +
           ticks % rates.tick_hz * rates.core_hz / rates.tick_hz;
}

static int take_width(struct swo_fields *format)
{
    int width = 0;
    for (; format->left && isdigit(*format->at); format->at++, format->left--)
        width = SWO_MIN(10 * width + (*format->at - '0'), WIDTH_LIMIT);
    return width;
}

static bool take_one_of(struct swo_fields *format, const char *letters, char *letter)
{
    if (!format->left || !*format->at || !strchr(letters, *format->at))
        return false;
    *letter = (char)*format->at++;
    format->left--;
    return true;
}

/* After a '%'. Every argument is a word, so a string can only be shown by its address. */
static void put_argument(struct swo_fields *format, uint32_t word, struct swo_buffer *text)
{
    bool left = false, zeros = false, plus = false;
    char letter = 'u';
    while (take_one_of(format, "-0+ #", &letter)) {
        left |= letter == '-';
        zeros |= letter == '0';
        plus |= letter == '+';
    }
    int width = take_width(format);
    int digits = take_one_of(format, ".", &letter) ? take_width(format) : -1;
    while (take_one_of(format, "lhz", &letter))
        ;
    if (!take_one_of(format, "diuxXcspf", &letter))
        letter = 'u';
    bool is_signed = letter == 'd' || letter == 'i', negative = is_signed && (int32_t)word < 0;
    const char *sign = negative ? "-" : is_signed && plus ? "+" : "";
    digits = digits < 0 && zeros && !left ? width - (int)strlen(sign) : digits;
    char *value = letter == 'c'   ? swo_format("%c", (char)word)
                  : letter == 'x' ? swo_format("%.*x", digits, word)
                  : letter == 'X' ? swo_format("%.*X", digits, word)
                  : strchr("spf", letter)
                      ? swo_format("0x%08X", word)
                      : swo_format("%s%.*u", sign, digits, negative ? -word : word);
    swo_buffer_printf(text, "%*s", left ? -width : width, value);
    free(value);
}

const char *swo_sysview_print(struct swo_fields payload, struct swo_buffer *text)
{
    static const char *const levels[] = {"info", "warn", "error", "info"};
    struct swo_fields format = swo_sysview_text(&payload);
    uint32_t options = swo_sysview_number(&payload), arguments = swo_sysview_number(&payload);
    bool formats = arguments; /* else the target has done that */
    char letter;
    while (format.left) {
        struct swo_fields one = take_bytes(&format, 1);
        if (formats && *one.at == '%' && !take_one_of(&format, "%", &letter) && payload.left)
            put_argument(&format, swo_sysview_number(&payload), text);
        else
            swo_buffer_append(text, one.at, 1);
    }
    while (text->size && strchr("\r\n", text->data[text->size - 1]))
        swo_buffer_truncate(text, text->size - 1);
    return levels[options & 3];
}
