/* An ST-Link V2 (firmware J37, or J21) or V3 (J7), with the commands that OpenOCD's hla and
 * dapdirect drivers send. A command is 16 bytes; data to be written follows it. */
#include "bytes.h"
#include "probe.h"

#include <string.h>

#define COMMAND_SIZE 16
#define SWO_BUFFER 4096 /* STLINK_TRACE_SIZE in OpenOCD's stlink_usb.c */
#define MAX_DATA 6144
#define MAX_BATCH_ITEMS 1227

enum command {
    GET_VERSION = 0xF1,
    DEBUG_COMMAND = 0xF2,
    GET_CURRENT_MODE = 0xF5,
    GET_TARGET_VOLTAGE = 0xF7,
    GET_VERSION_EX = 0xFB,
};

enum debug_command {
    READ_MEM_32 = 0x07,
    WRITE_MEM_32 = 0x08,
    READ_MEM_8 = 0x0C,
    WRITE_MEM_8 = 0x0D,
    EXIT = 0x21,
    ENTER = 0x30,
    READ_IDCODES = 0x31,
    RESET_SYSTEM = 0x32,
    READ_CORE_REG = 0x33,
    WRITE_CORE_REG = 0x34,
    WRITE_DEBUG_REG = 0x35,
    READ_DEBUG_REG = 0x36,
    READ_ALL_REGS = 0x3A,
    DRIVE_NRST = 0x3C,
    GET_LAST_STATUS = 0x3E,
    START_TRACE = 0x40,
    STOP_TRACE = 0x41,
    GET_TRACE_COUNT = 0x42,
    SET_SWD_DIVISOR = 0x43,
    READ_DAP_REG = 0x45,
    WRITE_DAP_REG = 0x46,
    READ_MEM_16 = 0x47,
    WRITE_MEM_16 = 0x48,
    OPEN_AP = 0x4B,
    CLOSE_AP = 0x4C,
    WRITE_MEM_32_FIXED = 0x50,
    BATCH_OUT = 0x51,
    BATCH_IN = 0x52,
    READ_MEM_32_FIXED = 0x54,
    GET_BOARD_IDENTIFIERS = 0x56,
    SET_FREQUENCY = 0x61,
    GET_FREQUENCIES = 0x62,
};

enum {
    STATUS_NO_TARGET = 0x09,
    STATUS_AP_FAULT = 0x11,
    STATUS_OK = 0x80,
    STATUS_FAILED = 0x81
};
enum {
    MODE_MASS_STORAGE = 1,
    MODE_DEBUG = 2
};
enum {
    BATCH_ADDRESS = 1,
    BATCH_WRITE = 2,
    BATCH_READ = 3,
    BATCH_AP = 5
};
enum {
    ENTER_SWD = 0xA3,
    DEBUG_PORT = 0xFFFF,
    NRST_LOW = 0,
    NRST_PULSE = 2,
    ALL_REGS = 21
};

#define AIRCR 0xE000ED0Cu
#define AIRCR_SYSRESETREQ 0x05FA0004u
#define DHCSR 0xE000EDF0u
#define DHCSR_S_REGRDY (1u << 16)
#define DCRSR 0xE000EDF4u
#define DCRSR_WRITE (1u << 16)
#define DCRDR 0xE000EDF8u
#define CLEAR_ERRORS 0x1Eu
#define POWER_UP 0x50000000u

static uint8_t status_of(enum adi_ack ack)
{
    if (ack == ADI_OK)
        return STATUS_OK;
    return ack == ADI_FAULT ? STATUS_AP_FAULT : STATUS_NO_TARGET;
}

/* Most replies are a status, padded, with any value at offset 4. */
static uint8_t *reply_status(struct probe *probe, size_t size, enum adi_ack ack)
{
    uint8_t *reply = probe_reply(probe, size);
    reply[0] = status_of(ack);
    return reply;
}

static enum adi_ack read_word(struct probe *probe, uint32_t address, uint32_t *value)
{
    return adi_memory(&probe->adi, 0, address, 4, true, value);
}

static enum adi_ack write_word(struct probe *probe, uint32_t address, uint32_t value)
{
    return adi_memory(&probe->adi, 0, address, 4, false, &value);
}

static enum adi_ack transfer_core_register(struct probe *probe, uint32_t dcrsr)
{
    enum adi_ack ack = write_word(probe, DCRSR, dcrsr);
    uint32_t dhcsr = 0;
    for (int tries = 0; ack == ADI_OK && !(dhcsr & DHCSR_S_REGRDY) && tries < 1000; tries++)
        ack = read_word(probe, DHCSR, &dhcsr);
    return ack;
}

static enum adi_ack read_core_register(struct probe *probe, unsigned number, uint32_t *value)
{
    transfer_core_register(probe, number);
    return read_word(probe, DCRDR, value);
}

static enum adi_ack enter(struct probe *probe, uint8_t transport)
{
    if (transport != ENTER_SWD)
        return ADI_NO_REPLY;
    adi_transfer(&probe->adi, DP_DPIDR, &(uint32_t){CLEAR_ERRORS});
    adi_transfer(&probe->adi, DP_SELECT, &(uint32_t){0});
    enum adi_ack ack = adi_transfer(&probe->adi, DP_CTRL_STAT, &(uint32_t){POWER_UP});
    probe->adi.ap[0].csw |= ADI_CSW_CACHEABLE; /* assumed of its firmware; hla cannot choose */
    probe->session.stlink.debugging = ack == ADI_OK;
    return ack;
}

static enum adi_ack dap_register(struct probe *probe, const uint8_t *command, bool read,
                                 uint32_t *value)
{
    unsigned port = get_le(command + 2, 2), address = command[4];
    if (port != DEBUG_PORT)
        return adi_ap_register(&probe->adi, port, address, read, value);
    unsigned request = (address & ADI_REQUEST_ADDRESS) | (read ? ADI_REQUEST_READ : 0);
    return adi_transfer(&probe->adi, request, value);
}

static const struct memory_command {
    uint8_t code, width, stride;
    bool read;
} memory_commands[] = {
    {READ_MEM_8, 1, 1, true},        {WRITE_MEM_8, 1, 1, false},        {READ_MEM_16, 2, 2, true},
    {WRITE_MEM_16, 2, 2, false},     {READ_MEM_32, 4, 4, true},         {WRITE_MEM_32, 4, 4, false},
    {READ_MEM_32_FIXED, 4, 0, true}, {WRITE_MEM_32_FIXED, 4, 0, false},
};

static size_t access_memory(struct probe *probe, const struct memory_command *how,
                            const uint8_t *command, size_t available)
{
    uint32_t address = get_le(command + 2, 4);
    size_t length = get_le(command + 6, 2);
    if (length > MAX_DATA)
        length = MAX_DATA;
    size_t size = COMMAND_SIZE + (how->read ? 0 : length);
    if (available < size)
        return 0;

    uint8_t *reply = how->read ? probe_reply(probe, length < 2 ? 2 : length) : NULL;
    uint32_t csw = get_le(command + 9, 3) << 8;
    if (csw && command[8] < ADI_MAX_APS)
        probe->adi.ap[command[8]].csw = csw | (probe->adi.ap[command[8]].csw & 0xFF);
    enum adi_ack ack = ADI_OK;
    for (size_t at = 0; at + how->width <= length && ack == ADI_OK; at += how->width) {
        uint32_t value = reply ? 0 : get_le(command + COMMAND_SIZE + at, how->width);
        ack = adi_memory(&probe->adi, command[8], address, how->width, how->read, &value);
        if (reply)
            put_le(reply + at, how->width, value);
        address += how->stride;
    }
    probe->session.stlink.last_status = status_of(ack);
    return size;
}

/* A batch is its items' codes, padded to a word, then their values. Its result is every item's
 * value, then every item's status. */
static size_t run_batch(struct probe *probe, const uint8_t *command, size_t available)
{
    size_t items = get_le(command + 2, 4);
    if (items > MAX_BATCH_ITEMS)
        items = MAX_BATCH_ITEMS;
    const uint8_t *codes = command + COMMAND_SIZE;
    size_t padded = (items + 3) / 4 * 4, size = COMMAND_SIZE + padded + 4 * items;
    if (available < size)
        return 0;

    uint8_t *result = probe->session.stlink.batch;
    uint32_t ap = 0, address = 0;
    enum adi_ack ack = ADI_OK;
    for (size_t i = 0; i < items; i++) {
        uint32_t value = get_le(codes + padded + 4 * i, 4);
        if (codes[i] == BATCH_AP)
            ap = value;
        if (codes[i] == BATCH_ADDRESS || codes[i] == BATCH_READ)
            address = value;
        if (ack == ADI_OK && (codes[i] == BATCH_READ || codes[i] == BATCH_WRITE))
            ack = adi_memory(&probe->adi, ap, address, 4, codes[i] == BATCH_READ, &value);
        put_le(result + 4 * i, 4, value);
        put_le(result + 4 * (items + i), 4, status_of(ack));
    }
    probe->session.stlink.batch_size = 8 * items;
    return size;
}

static void reply_frequencies(struct probe *probe)
{
    static const uint32_t khz[] = {24000, 8000, 3300, 1000, 200, 50, 5};
    uint8_t *reply = reply_status(probe, 52, ADI_OK);
    reply[8] = sizeof khz / sizeof khz[0];
    for (unsigned i = 0; i < reply[8]; i++)
        put_le(reply + 12 + 4 * i, 4, khz[i]);
}

static void reply_all_registers(struct probe *probe)
{
    uint8_t *reply = probe_reply(probe, 4 + 4 * ALL_REGS);
    for (unsigned i = 0; i < ALL_REGS; i++) {
        uint32_t value = 0;
        reply[0] = status_of(read_core_register(probe, i, &value));
        put_le(reply + 4 + 4 * i, 4, value);
    }
}

/* Commands whose reply is a status and a value. */
static bool read_command(struct probe *probe, const uint8_t *command)
{
    uint32_t value = 0;
    enum adi_ack ack;
    if (command[1] == READ_IDCODES)
        ack = adi_transfer(&probe->adi, DP_DPIDR | ADI_REQUEST_READ, &value);
    else if (command[1] == READ_CORE_REG)
        ack = read_core_register(probe, command[2], &value);
    else if (command[1] == READ_DEBUG_REG)
        ack = read_word(probe, get_le(command + 2, 4), &value);
    else if (command[1] == READ_DAP_REG)
        ack = dap_register(probe, command, true, &value);
    else
        return false;
    put_le(reply_status(probe, command[1] == READ_IDCODES ? 12 : 8, ack) + 4, 4, value);
    return true;
}

/* Commands whose reply is a status alone. */
static uint8_t action(struct probe *probe, const uint8_t *command)
{
    switch (command[1]) {
    case ENTER:
        return status_of(enter(probe, command[2]));
    case RESET_SYSTEM:
        return status_of(write_word(probe, AIRCR, AIRCR_SYSRESETREQ));
    case WRITE_CORE_REG:
        write_word(probe, DCRDR, get_le(command + 3, 4));
        return status_of(transfer_core_register(probe, DCRSR_WRITE | command[2]));
    case WRITE_DEBUG_REG:
        return status_of(write_word(probe, get_le(command + 2, 4), get_le(command + 6, 4)));
    case WRITE_DAP_REG:
        return status_of(dap_register(probe, command, false, &(uint32_t){get_le(command + 6, 4)}));
    case DRIVE_NRST:
        probe_drive_reset(probe, command[2] == NRST_LOW || command[2] == NRST_PULSE);
        probe_drive_reset(probe, command[2] == NRST_LOW);
        return STATUS_OK;
    case START_TRACE:
        probe_swo_start(probe, BOARD_UART, probe_swo_rate(probe, get_le(command + 4, 4)));
        return STATUS_OK;
    case STOP_TRACE:
        probe_swo_stop(probe);
        return STATUS_OK;
    case SET_SWD_DIVISOR: /* a fit to stlink_khz_to_speed_map_swd in OpenOCD's stlink_usb.c */
        adi_set_clock(&probe->adi, 4000000 / (get_le(command + 2, 2) + 1));
        return STATUS_OK;
    case OPEN_AP:
    case CLOSE_AP:
        return STATUS_OK;
    default:
        return STATUS_FAILED;
    }
}

static size_t debug_command(struct probe *probe, const uint8_t *command, size_t available)
{
    for (size_t i = 0; i < sizeof memory_commands / sizeof memory_commands[0]; i++) {
        if (memory_commands[i].code == command[1])
            return access_memory(probe, &memory_commands[i], command, available);
    }
    struct probe_session *session = &probe->session;
    switch (command[1]) {
    case BATCH_OUT:
        return run_batch(probe, command, available);
    case BATCH_IN:
        memcpy(probe_reply(probe, session->stlink.batch_size), session->stlink.batch,
               session->stlink.batch_size);
        break;
    case EXIT:
        session->stlink.debugging = false;
        break;
    case GET_LAST_STATUS:
        probe_reply(probe, 12)[0] = session->stlink.last_status;
        break;
    case GET_TRACE_COUNT:
        put_le(probe_reply(probe, 2), 2, probe_swo_poll(probe));
        break;
    case READ_ALL_REGS:
        reply_all_registers(probe);
        break;
    case GET_BOARD_IDENTIFIERS: /* the size is from pyOCD's stlink.py; zeros name no board */
        reply_status(probe, 128, ADI_OK);
        break;
    case GET_FREQUENCIES:
        reply_frequencies(probe);
        break;
    case SET_FREQUENCY:
        adi_set_clock(&probe->adi, get_le(command + 4, 4) * UINT64_C(1000));
        memcpy(reply_status(probe, 8, ADI_OK) + 4, command + 4, 4);
        break;
    default:
        if (!read_command(probe, command))
            probe_reply(probe, 2)[0] = action(probe, command);
    }
    return COMMAND_SIZE;
}

static void reply_version(struct probe *probe, bool extended)
{
    /* Big-endian fields of 4, 6 and 6 bits; a V3 leaves the last two to the extended form. */
    unsigned jtag = probe->kind == &probe_stlink_old ? 21 : 37;
    unsigned packed = probe->kind == &probe_stlink_v3 ? 3 << 12 : 2 << 12 | jtag << 6 | 7;
    static const uint8_t v3_versions[8] = {3, 1, 7, 2, 4}; /* V, S, J, M, B */
    uint8_t *reply = probe_reply(probe, extended ? 12 : 6);
    if (extended) {
        memcpy(reply, v3_versions, sizeof v3_versions);
    } else {
        reply[0] = packed >> 8;
        reply[1] = packed & 0xFF;
    }
    uint8_t *ids = reply + (extended ? 8 : 2);
    put_le(ids, 2, probe->usb.vendor_id);
    put_le(ids + 2, 2, probe->usb.product_id);
}

static size_t handle(struct probe *probe, const uint8_t *bytes, size_t size)
{
    if (size < COMMAND_SIZE)
        return 0;
    if (bytes[0] == DEBUG_COMMAND)
        return debug_command(probe, bytes, size);
    if (bytes[0] == GET_VERSION || bytes[0] == GET_VERSION_EX) {
        reply_version(probe, bytes[0] == GET_VERSION_EX);
    } else if (bytes[0] == GET_CURRENT_MODE) {
        probe_reply(probe, 2)[0] = probe->session.stlink.debugging ? MODE_DEBUG : MODE_MASS_STORAGE;
    } else if (bytes[0] == GET_TARGET_VOLTAGE) {
        /* Readings of a 1.2 V reference and of half the target's supply. */
        uint8_t *reply = probe_reply(probe, 8);
        put_le(reply, 4, 1200);
        put_le(reply + 4, 4, probe->adi.connected ? 1650 : 0);
    }
    return COMMAND_SIZE;
}

#define STLINK_V2(kind_name, serial_number)                                          \
    {                                                                                \
        .name = (kind_name),                                                         \
        .usb = {.vendor_id = 0x0483,                                                 \
                .product_id = 0x3748,                                                \
                .packet_size = 64,                                                   \
                .interface_subclass = 0xFF,                                          \
                .endpoints = {0x02, 0x81, 0x83},                                     \
                .manufacturer = "swoscope",                                          \
                .product = "Virtual ST-Link V2",                                     \
                .serial = {serial_number}},                                          \
        .speed = &usb_full_speed, .swo_buffer = SWO_BUFFER, .swo_base_hz = 72000000, \
        .swo_min_divisor = 32, .handle = handle,                                     \
    }

const struct probe_kind probe_stlink = STLINK_V2("stlink", "000000000000000000000002");
/* Before J24 it cannot reach the debug port's registers, so only OpenOCD's hla driver takes it. */
const struct probe_kind probe_stlink_old = STLINK_V2("stlink-old", "000000000000000000000001");

const struct probe_kind probe_stlink_v3 = {
    .name = "stlink-v3",
    .usb = {.vendor_id = 0x0483,
            .product_id = 0x374F,
            .packet_size = 512,
            .interface_subclass = 0xFF,
            .endpoints = {0x01, 0x81, 0x82},
            .manufacturer = "swoscope",
            .product = "Virtual ST-Link V3",
            .serial = "000000000000000000000003"},
    .speed = &usb_high_speed,
    .swo_buffer = SWO_BUFFER,
    .swo_base_hz = 24000000,
    .handle = handle,
};
