/* The stand-in's versions of libusb's opaque types. */
#ifndef BOARD_PROBE_SHIM_DEVICE_H
#define BOARD_PROBE_SHIM_DEVICE_H

#pragma GCC visibility push(default)
#include <libusb.h>
#pragma GCC visibility pop

#include "client.h"

struct libusb_device {
    char path[128];
    struct usb_identity identity;
    struct libusb_endpoint_descriptor endpoints[USB_MAX_ENDPOINTS];
    struct libusb_interface_descriptor setting;
    struct libusb_interface interface;
    struct libusb_config_descriptor configuration;
};

struct libusb_device_handle {
    struct libusb_device *device;
    int socket;
};

#endif
