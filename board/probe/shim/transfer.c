/* libusb's transfers. Asynchronous ones wait in a queue until the caller handles events. */
#include "device.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SUBMITTED 64

static struct submission {
    struct libusb_transfer *transfer;
    bool cancelled;
} submitted[MAX_SUBMITTED];
static size_t submitted_count;

int libusb_bulk_transfer(libusb_device_handle *dev_handle, unsigned char endpoint,
                         unsigned char *data, int length, int *actual_length, unsigned timeout)
{
    (void)timeout;
    int result = endpoint & USB_ENDPOINT_IN
                     ? client_ask(dev_handle->socket, USB_BULK_IN, endpoint, data, length)
                     : client_send(dev_handle->socket, endpoint, data, length);
    if (actual_length)
        *actual_length = result < 0 ? 0 : result;
    return result < 0 ? result : 0;
}

/* Only string descriptors are asked for this way, for an ST-Link's serial number. */
int libusb_control_transfer(libusb_device_handle *dev_handle, uint8_t request_type,
                            uint8_t bRequest, uint16_t wValue, uint16_t wIndex, unsigned char *data,
                            uint16_t wLength, unsigned timeout)
{
    (void)wIndex;
    (void)timeout;
    if (request_type != LIBUSB_ENDPOINT_IN || bRequest != LIBUSB_REQUEST_GET_DESCRIPTOR ||
        wValue >> 8 != LIBUSB_DT_STRING)
        return LIBUSB_ERROR_PIPE;

    unsigned char text[USB_STRING_SIZE];
    unsigned char descriptor[2 + 2 * USB_STRING_SIZE] = {4, LIBUSB_DT_STRING, 0x09, 0x04};
    uint8_t index = wValue & 0xFF; /* string 0 lists the languages: US English */
    if (index != 0) {
        int length = libusb_get_string_descriptor_ascii(dev_handle, index, text, sizeof text);
        if (length < 0)
            return LIBUSB_ERROR_PIPE;
        descriptor[0] = 2 + 2 * length;
        for (int i = 0; i < length; i++) {
            descriptor[2 + 2 * i] = text[i];
            descriptor[3 + 2 * i] = 0;
        }
    }
    int size = descriptor[0] < wLength ? descriptor[0] : wLength;
    memcpy(data, descriptor, size);
    return size;
}

struct libusb_transfer *libusb_alloc_transfer(int iso_packets)
{
    return calloc(1, sizeof(struct libusb_transfer) +
                         iso_packets * sizeof(struct libusb_iso_packet_descriptor));
}

static struct submission *find_submission(const struct libusb_transfer *transfer)
{
    for (size_t i = 0; i < submitted_count; i++) {
        if (submitted[i].transfer == transfer)
            return &submitted[i];
    }
    return NULL;
}

static void remove_submission(struct submission *entry)
{
    submitted_count--;
    memmove(entry, entry + 1, (submitted + submitted_count - entry) * sizeof *entry);
}

void libusb_free_transfer(struct libusb_transfer *transfer)
{
    struct submission *entry = find_submission(transfer);
    if (entry)
        remove_submission(entry);
    free(transfer);
}

int libusb_submit_transfer(struct libusb_transfer *transfer)
{
    if (submitted_count == MAX_SUBMITTED || find_submission(transfer))
        return LIBUSB_ERROR_BUSY;
    submitted[submitted_count++] = (struct submission){transfer, false};
    return 0;
}

int libusb_cancel_transfer(struct libusb_transfer *transfer)
{
    struct submission *entry = find_submission(transfer);
    if (!entry)
        return LIBUSB_ERROR_NOT_FOUND;
    entry->cancelled = true;
    return 0;
}

static enum libusb_transfer_status perform(struct libusb_transfer *transfer)
{
    switch (libusb_bulk_transfer(transfer->dev_handle, transfer->endpoint, transfer->buffer,
                                 transfer->length, &transfer->actual_length, transfer->timeout)) {
    case 0:
        return LIBUSB_TRANSFER_COMPLETED;
    case LIBUSB_ERROR_TIMEOUT:
        return LIBUSB_TRANSFER_TIMED_OUT;
    case LIBUSB_ERROR_NO_DEVICE:
        return LIBUSB_TRANSFER_NO_DEVICE;
    default:
        return LIBUSB_TRANSFER_ERROR;
    }
}

int libusb_handle_events_completed(libusb_context *ctx, int *completed)
{
    (void)ctx;
    while (submitted_count > 0 && !(completed && *completed)) {
        struct submission next = submitted[0];
        remove_submission(&submitted[0]);
        next.transfer->status = next.cancelled ? LIBUSB_TRANSFER_CANCELLED : perform(next.transfer);
        next.transfer->callback(next.transfer);
    }
    return 0;
}

int libusb_handle_events_timeout_completed(libusb_context *ctx, struct timeval *tv, int *completed)
{
    (void)tv;
    return libusb_handle_events_completed(ctx, completed);
}
