/* A CMSIS-DAP v2 probe: SWD only, with SWO fetched by DAP_SWO_Data. One transfer is one command. */
#include "bytes.h"
#include "probe.h"

#include <string.h>

#define MAX_PACKET_SIZE 1024
#define PACKET_COUNT 4

enum command {
    DAP_INFO = 0x00,
    DAP_HOST_STATUS = 0x01,
    DAP_CONNECT = 0x02,
    DAP_DISCONNECT = 0x03,
    DAP_TRANSFER_CONFIGURE = 0x04,
    DAP_TRANSFER = 0x05,
    DAP_TRANSFER_BLOCK = 0x06,
    DAP_WRITE_ABORT = 0x08,
    DAP_DELAY = 0x09,
    DAP_SWJ_PINS = 0x10,
    DAP_SWJ_CLOCK = 0x11,
    DAP_SWJ_SEQUENCE = 0x12,
    DAP_SWD_CONFIGURE = 0x13,
    DAP_SWO_TRANSPORT = 0x17,
    DAP_SWO_MODE = 0x18,
    DAP_SWO_BAUDRATE = 0x19,
    DAP_SWO_CONTROL = 0x1A,
    DAP_SWO_STATUS = 0x1B,
    DAP_SWO_DATA = 0x1C,
    DAP_SWD_SEQUENCE = 0x1D,
    DAP_INVALID = 0xFF,
};

enum info {
    INFO_VENDOR = 0x01,
    INFO_PRODUCT = 0x02,
    INFO_SERIAL = 0x03,
    INFO_PROTOCOL_VERSION = 0x04,
    INFO_CAPABILITIES = 0xF0,
    INFO_SWO_BUFFER_SIZE = 0xFD,
    INFO_PACKET_COUNT = 0xFE,
    INFO_PACKET_SIZE = 0xFF,
};

enum {
    DAP_OK = 0x00,
    DAP_ERROR = 0xFF
};
enum {
    CAN_SWD = 0x01,
    CAN_SWO_UART = 0x04,
    CAN_SWO_MANCHESTER = 0x08
};
enum {
    PORT_DEFAULT,
    PORT_SWD
};
enum {
    SWO_OFF,
    SWO_UART,
    SWO_MANCHESTER
};
enum {
    TRANSPORT_DATA_COMMAND = 1
};
enum {
    PINS_IDLE = 0x23,
    PIN_NRESET = 0x80
};
enum {
    REQUEST_MATCH_VALUE = 0x10,
    REQUEST_MATCH_MASK = 0x20,
    RESPONSE_MISMATCH = 0x10
};

/* Each command below reads its arguments from `in`, fills `out` and returns the size of that.
 * Neither includes the command byte. */
static size_t room(const struct probe *probe)
{
    return (probe->kind->speed == &usb_full_speed ? probe->usb.packet_size : MAX_PACKET_SIZE) - 1;
}

static size_t info_text(uint8_t *out, const char *text)
{
    out[0] = (uint8_t)(strlen(text) + 1);
    memcpy(out + 1, text, out[0]);
    return 1 + out[0];
}

static size_t info_number(uint8_t *out, unsigned size, uint32_t value)
{
    out[0] = size;
    put_le(out + 1, size, value);
    return 1 + size;
}

static size_t info(const struct probe *probe, const uint8_t *in, uint8_t *out)
{
    bool swo = probe->kind->swo_base_hz != 0;
    switch (in[0]) {
    case INFO_VENDOR:
        return info_text(out, probe->usb.manufacturer);
    case INFO_PRODUCT:
        return info_text(out, probe->usb.product);
    case INFO_SERIAL:
        return info_text(out, probe->usb.serial);
    case INFO_PROTOCOL_VERSION:
        return info_text(out, "2.1.0");
    case INFO_CAPABILITIES:
        return info_number(out, 1, CAN_SWD | (swo ? CAN_SWO_UART | CAN_SWO_MANCHESTER : 0));
    case INFO_SWO_BUFFER_SIZE:
        return info_number(out, swo ? 4 : 0, probe->swo_buffer);
    case INFO_PACKET_COUNT:
        return info_number(out, 1, PACKET_COUNT);
    case INFO_PACKET_SIZE:
        return info_number(out, 2, room(probe) + 1);
    default:
        return info_number(out, 0, 0);
    }
}

static size_t transfer(struct probe *probe, const uint8_t *in, uint8_t *out)
{
    uint32_t *match_mask = &probe->session.cmsis_dap.match_mask;
    size_t taken = 2, size = 2;
    unsigned done = 0, response = 0;
    for (; done < in[1] && taken < room(probe); done++) {
        unsigned request = in[taken++];
        bool read = request & ADI_REQUEST_READ, match = read && (request & REQUEST_MATCH_VALUE);
        if ((read && !match ? size : taken) + 4 > room(probe))
            break;
        uint32_t argument = 0;
        if (!read || match) {
            argument = get_le(in + taken, 4);
            taken += 4;
        }
        uint32_t value = argument;
        if (!read && (request & REQUEST_MATCH_MASK)) {
            *match_mask = argument;
            response = ADI_OK;
        } else {
            response = adi_transfer_settled(&probe->adi, request, &value);
        }
        if (response == ADI_OK && match && (value & *match_mask) != argument)
            response |= RESPONSE_MISMATCH;
        if (response != ADI_OK)
            break;
        if (read && !match) {
            put_le(out + size, 4, value);
            size += 4;
        }
    }
    out[0] = done;
    out[1] = response;
    return size;
}

static size_t transfer_block(struct probe *probe, const uint8_t *in, uint8_t *out)
{
    unsigned count = get_le(in + 1, 2), request = in[3], done = 0, response = 0;
    bool read = request & ADI_REQUEST_READ;
    for (; done < count && (read ? 3 : 4) + 4 * (done + 1) <= room(probe); done++) {
        uint32_t value = read ? 0 : get_le(in + 4 + 4 * done, 4);
        response = adi_transfer_settled(&probe->adi, request, &value);
        if (response != ADI_OK)
            break;
        if (read)
            put_le(out + 3 + 4 * done, 4, value);
    }
    put_le(out, 2, done);
    out[2] = response;
    return 3 + (read ? 4 * done : 0);
}

static size_t pins(struct probe *probe, const uint8_t *in, uint8_t *out)
{
    if (in[1] & PIN_NRESET)
        probe_drive_reset(probe, !(in[0] & PIN_NRESET));
    out[0] = PINS_IDLE | (probe->pacer.in_reset ? 0 : PIN_NRESET);
    return 1;
}

static size_t status(uint8_t *out, bool ok)
{
    out[0] = ok ? DAP_OK : DAP_ERROR;
    return 1;
}

/* Hosts use it for TARGETSEL alone: a request, five bits read, then the value. */
static size_t swd_sequence(struct probe *probe, const uint8_t *in, uint8_t *out)
{
    static const uint8_t targetsel[] = {3, 8, 0x99, 0x85, 33};
    if (memcmp(in, targetsel, sizeof targetsel) != 0)
        return status(out, false);
    adi_transfer(&probe->adi, DP_RDBUFF, &(uint32_t){get_le(in + sizeof targetsel, 4)});
    out[1] = 0x1F;
    return status(out, true) + 1;
}

static bool control_swo(struct probe *probe, bool start)
{
    uint8_t mode = probe->session.cmsis_dap.swo_mode;
    uint32_t baud = start && mode != SWO_OFF ? probe->session.cmsis_dap.swo_baud : 0;
    probe_swo_start(probe, mode == SWO_MANCHESTER ? BOARD_MANCHESTER : BOARD_UART, baud);
    return probe->session.capturing == start;
}

static size_t swo_command(struct probe *probe, uint8_t command, const uint8_t *in, uint8_t *out)
{
    struct probe_session *session = &probe->session;
    switch (command) {
    case DAP_SWO_TRANSPORT:
        return status(out, in[0] <= TRANSPORT_DATA_COMMAND);
    case DAP_SWO_MODE:
        session->cmsis_dap.swo_mode = in[0] <= SWO_MANCHESTER ? in[0] : SWO_OFF;
        return status(out, in[0] <= SWO_MANCHESTER);
    case DAP_SWO_BAUDRATE:
        session->cmsis_dap.swo_baud = probe_swo_rate(probe, get_le(in, 4));
        put_le(out, 4, session->cmsis_dap.swo_baud);
        return 4;
    case DAP_SWO_CONTROL:
        return status(out, control_swo(probe, in[0] & 1));
    case DAP_SWO_STATUS:
        out[0] = session->capturing;
        put_le(out + 1, 4, probe_swo_poll(probe));
        return 5;
    case DAP_SWO_DATA: {
        size_t wanted = get_le(in, 2), most = room(probe) - 3;
        size_t size = probe_swo_take(probe, out + 3, wanted < most ? wanted : most);
        out[0] = session->capturing;
        put_le(out + 1, 2, size);
        return 3 + size;
    }
    default:
        return 0;
    }
}

/* Returns 0 for a command that this probe lacks. */
static size_t run_command(struct probe *probe, uint8_t command, const uint8_t *in, uint8_t *out)
{
    switch (command) {
    case DAP_INFO:
        return info(probe, in, out);
    case DAP_CONNECT:
        out[0] = in[0] == PORT_DEFAULT || in[0] == PORT_SWD ? PORT_SWD : 0;
        return 1;
    case DAP_TRANSFER:
        return transfer(probe, in, out);
    case DAP_TRANSFER_BLOCK:
        return transfer_block(probe, in, out);
    case DAP_WRITE_ABORT:
        adi_transfer(&probe->adi, DP_DPIDR, &(uint32_t){get_le(in + 1, 4)});
        return status(out, true);
    case DAP_SWD_SEQUENCE:
        return swd_sequence(probe, in, out);
    case DAP_SWJ_PINS:
        return pins(probe, in, out);
    case DAP_SWJ_CLOCK:
        adi_set_clock(&probe->adi, get_le(in, 4));
        return status(out, true);
    case DAP_HOST_STATUS:
    case DAP_DISCONNECT:
    case DAP_TRANSFER_CONFIGURE:
    case DAP_DELAY:
    case DAP_SWJ_SEQUENCE:
    case DAP_SWD_CONFIGURE:
        return status(out, true);
    default:
        return probe->kind->swo_base_hz ? swo_command(probe, command, in, out) : 0;
    }
}

static size_t handle(struct probe *probe, const uint8_t *bytes, size_t size)
{
    uint8_t in[MAX_PACKET_SIZE] = {0}, out[MAX_PACKET_SIZE];
    memcpy(in, bytes, size < sizeof in ? size : sizeof in);
    size_t result = run_command(probe, in[0], in + 1, out + 1);
    out[0] = result ? in[0] : DAP_INVALID;
    memcpy(probe_reply(probe, 1 + result), out, 1 + result);
    return size;
}

/* The IDs of Arm's DAPLink firmware. */
#define USB_IDENTITY(serial_number, size)                                                      \
    {                                                                                          \
        .vendor_id = 0x0D28, .product_id = 0x0204, .packet_size = (size),                      \
        .endpoints = {0x01, 0x81}, .manufacturer = "swoscope", .product = "Virtual CMSIS-DAP", \
        .serial = {serial_number},                                                             \
    }

const struct probe_kind probe_cmsis_dap = {
    .name = "cmsis-dap",
    .usb = USB_IDENTITY("VIRTUAL0001", 512),
    .speed = &usb_high_speed,
    .swo_buffer = 8192, /* SWO_BUFFER_SIZE in DAPLink's DAP_config.h is 4096 or 8192 */
    .swo_base_hz = 480000000,
    .swo_min_divisor = 20,
    .handle = handle,
};

const struct probe_kind probe_cmsis_dap_full_speed = {
    .name = "cmsis-dap-full-speed",
    .usb = USB_IDENTITY("VIRTUAL0003", 64),
    .speed = &usb_full_speed,
    .swo_buffer = 4096,
    .swo_base_hz = 120000000,
    .swo_min_divisor = 12,
    .handle = handle,
};

const struct probe_kind probe_cmsis_dap_no_swo = {
    .name = "cmsis-dap-no-swo",
    .usb = USB_IDENTITY("VIRTUAL0002", 512),
    .speed = &usb_high_speed,
    .handle = handle,
};
