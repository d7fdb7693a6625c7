/* A J-Link on USB, with the commands that OpenOCD sends through libjaylink. The host composes SWD
 * bit by bit. */
#include "bytes.h"
#include "probe.h"

#include <string.h>

enum command {
    GET_VERSION = 0x01,
    SET_SPEED = 0x05,
    GET_HARDWARE_STATUS = 0x07,
    GET_SPEEDS = 0xC0,
    SELECT_INTERFACE = 0xC7,
    SWD_IO = 0xCF,
    GET_FREE_MEMORY = 0xD4,
    ASSERT_RESET = 0xDC,
    RELEASE_RESET = 0xDD,
    GET_CAPABILITIES = 0xE8,
    SWO = 0xEB,
    GET_HARDWARE_VERSION = 0xF0,
};

enum {
    SWO_START = 0x64,
    SWO_STOP = 0x65,
    SWO_READ = 0x66,
    SWO_GET_SPEEDS = 0x6E
};
enum {
    PARAMETER_BAUD = 2,
    PARAMETER_READ_SIZE = 3,
    PARAMETER_COUNT
};
enum {
    INTERFACE_SWD = 1,
    LIST_INTERFACES = 0xFF
};

/* Hardware version, speeds, free memory, interface selection and SWO. */
#define CAPABILITIES (1u << 1 | 1u << 9 | 1u << 11 | 1u << 17 | 1u << 23)
#define HARDWARE_VERSION 100100 /* 10.01 */
#define SWD_BASE_HZ 48000000
#define SWD_MIN_DIVISOR 4
#define SWO_MAX_DIVISOR 65535
#define SWO_FAILED 0x80000000u

static uint32_t get_bits(const uint8_t *bits, size_t at, unsigned count)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < count; i++, at++)
        value |= (uint32_t)(bits[at / 8] >> (at % 8) & 1) << i;
    return value;
}

static void put_bits(uint8_t *bits, size_t at, unsigned count, uint32_t value)
{
    for (unsigned i = 0; i < count; i++, at++)
        bits[at / 8] |= (value >> i & 1) << (at % 8);
}

/* Answers the request that ends at bit `at`. The probe samples a clock late, so the acknowledge
 * comes back in the turnaround's place. */
static void swd_transfer(struct probe *probe, const uint8_t *out, uint8_t *in, size_t at)
{
    enum {
        START_STOP_PARK = 0xC1,
        FRAMED = 0x81,
        ACK_BITS = 3,
        WRITE_DATA_AT = 5
    };
    unsigned header = get_bits(out, at - 8, 8), request = header >> 1 & 0xF;
    bool valid = (header & START_STOP_PARK) == FRAMED && !__builtin_parity(header >> 1 & 0x1F);
    bool read = request & ADI_REQUEST_READ;
    uint32_t value = read ? 0 : get_bits(out, at + WRITE_DATA_AT, 32);
    enum adi_ack ack = valid ? adi_transfer(&probe->adi, request, &value) : ADI_NO_REPLY;
    put_bits(in, at, ACK_BITS, ack);
    if (read && ack == ADI_OK) {
        put_bits(in, at + ACK_BITS, 32, value);
        put_bits(in, at + ACK_BITS + 32, 1, __builtin_parity(value));
    }
}

/* A bit count, a direction for each bit (1 is driven) and the bits themselves. A request is the
 * eight bits before the host lets go of the line. */
static size_t swd_io(struct probe *probe, const uint8_t *bytes, size_t available)
{
    enum {
        HEADER = 4,
        BITS_AFTER_REQUEST = 38
    };
    if (available < HEADER)
        return 0;
    size_t bits = get_le(bytes + 2, 2), length = (bits + 7) / 8;
    if (available < HEADER + 2 * length)
        return 0;
    const uint8_t *driven = bytes + HEADER, *out = driven + length;
    uint8_t *in = probe_reply(probe, length + 1); /* and a status of 0 */
    for (size_t at = 8; at + BITS_AFTER_REQUEST <= bits; at++) {
        if (get_bits(driven, at - 1, 2) == 1)
            swd_transfer(probe, out, in, at);
    }
    return HEADER + 2 * length;
}

static void reply_word(struct probe *probe, uint32_t value)
{
    put_le(probe_reply(probe, 4), 4, value);
}

static void swo_read(struct probe *probe, size_t wanted)
{
    size_t waiting = probe_swo_poll(probe), size = waiting < wanted ? waiting : wanted;
    put_le(probe_reply(probe, 8) + 4, 4, size);
    if (size > 0)
        probe_swo_take(probe, probe_reply(probe, size), size);
}

static void swo_speeds(struct probe *probe)
{
    reply_word(probe, 28); /* the size of both parts */
    uint8_t *reply = probe_reply(probe, 24);
    put_le(reply + 4, 4, probe->kind->swo_base_hz);
    put_le(reply + 8, 4, probe->kind->swo_min_divisor);
    put_le(reply + 12, 4, SWO_MAX_DIVISOR);
}

/* Parameters are a size, a tag and a value; a size of 0 ends them. */
static size_t swo(struct probe *probe, const uint8_t *bytes, size_t available)
{
    uint32_t parameters[PARAMETER_COUNT] = {0};
    size_t at = 2;
    for (; at < available && bytes[at] != 0; at += 2 + bytes[at]) {
        if (at + 6 <= available && bytes[at] == 4 && bytes[at + 1] < PARAMETER_COUNT)
            parameters[bytes[at + 1]] = get_le(bytes + at + 2, 4);
    }
    if (at >= available)
        return 0;

    if (bytes[1] == SWO_READ) {
        swo_read(probe, parameters[PARAMETER_READ_SIZE]);
    } else if (bytes[1] == SWO_GET_SPEEDS) {
        swo_speeds(probe);
    } else if (bytes[1] == SWO_START) {
        probe_swo_start(probe, BOARD_UART, probe_swo_rate(probe, parameters[PARAMETER_BAUD]));
        reply_word(probe, probe->session.capturing ? 0 : SWO_FAILED);
    } else if (bytes[1] == SWO_STOP) {
        probe_swo_stop(probe);
        reply_word(probe, 0);
    } else {
        reply_word(probe, SWO_FAILED);
    }
    return at + 1;
}

static void one_byte_command(struct probe *probe, uint8_t command)
{
    static const char firmware[] = "J-Link (swoscope virtual probe)";
    uint8_t *reply;
    switch (command) {
    case GET_VERSION:
        put_le(probe_reply(probe, 2), 2, sizeof firmware);
        memcpy(probe_reply(probe, sizeof firmware), firmware, sizeof firmware);
        break;
    case GET_HARDWARE_STATUS:
        reply = probe_reply(probe, 8);
        put_le(reply, 2, probe->adi.connected ? 3300 : 0); /* millivolts */
        reply[6] = !probe->pacer.in_reset;
        break;
    case GET_SPEEDS:
        reply = probe_reply(probe, 6);
        put_le(reply, 4, SWD_BASE_HZ);
        put_le(reply + 4, 2, SWD_MIN_DIVISOR);
        break;
    case GET_FREE_MEMORY:
        reply_word(probe, 2 * probe->swo_buffer);
        break;
    case GET_CAPABILITIES:
        reply_word(probe, CAPABILITIES);
        break;
    case GET_HARDWARE_VERSION:
        reply_word(probe, HARDWARE_VERSION);
        break;
    case ASSERT_RESET:
    case RELEASE_RESET:
        probe_drive_reset(probe, command == ASSERT_RESET);
        break;
    default: /* such as JTAG's reset line; none has a reply */
        break;
    }
}

static size_t handle(struct probe *probe, const uint8_t *bytes, size_t size)
{
    switch (bytes[0]) {
    case SWD_IO:
        return swd_io(probe, bytes, size);
    case SWO:
        return swo(probe, bytes, size);
    case SET_SPEED:
        if (size < 3)
            return 0;
        adi_set_clock(&probe->adi, get_le(bytes + 1, 2) * UINT64_C(1000));
        return 3;
    case SELECT_INTERFACE:
        if (size < 2)
            return 0;
        reply_word(probe, bytes[1] == LIST_INTERFACES ? 1u << INTERFACE_SWD : INTERFACE_SWD);
        return 2;
    default:
        one_byte_command(probe, bytes[0]);
        return 1;
    }
}

const struct probe_kind probe_jlink = {
    .name = "jlink",
    .usb = {.vendor_id = 0x1366,
            .product_id = 0x0101,
            .packet_size = 512,
            .interface_subclass = 0xFF,
            .endpoints = {0x02, 0x81},
            .manufacturer = "swoscope",
            .product = "Virtual J-Link",
            .serial = "000900000001"},
    .speed = &usb_high_speed,
    .swo_buffer = 16384, /* assumed */
    .swo_base_hz = 240000000,
    .swo_min_divisor = 8,
    .handle = handle,
};
