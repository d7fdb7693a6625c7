/* What libswoscope-usb.so and the board say to each other over a SOCK_SEQPACKET Unix socket.
 * Both ends are on one machine and from one build, so structs travel as they are. */
#ifndef BOARD_PROBE_USB_WIRE_H
#define BOARD_PROBE_USB_WIRE_H

#include <stdint.h>

#define USB_SOCKET_VARIABLE "SWOSCOPE_PROBE_SOCKET"
#define USB_MAX_TRANSFER 16384
#define USB_MAX_ENDPOINTS 3
#define USB_STRING_SIZE 64
#define USB_ENDPOINT_IN 0x80

enum usb_operation {
    USB_DESCRIBE, /* the reply carries a usb_identity */
    USB_OPEN,
    USB_CLAIM,
    USB_BULK_OUT, /* data follows the request; there is no reply */
    USB_BULK_IN,  /* the reply carries up to `length` bytes */
};

enum usb_status {
    USB_OK,
    USB_NOTHING_TO_READ,
    USB_BUSY,
    USB_DENIED,
};

struct usb_request {
    uint8_t operation;
    uint8_t endpoint;
    uint16_t length;
};

struct usb_reply {
    uint32_t status;
};

struct usb_identity {
    uint16_t vendor_id, product_id;
    uint16_t packet_size;
    uint8_t interface_subclass;
    uint8_t endpoints[USB_MAX_ENDPOINTS]; /* commands, replies, then trace or 0 */
    char manufacturer[USB_STRING_SIZE], product[USB_STRING_SIZE], serial[USB_STRING_SIZE];
};

#endif
