/* The OpenOCD end of usb_wire.h. Functions return libusb's error codes. */
#ifndef BOARD_PROBE_SHIM_CLIENT_H
#define BOARD_PROBE_SHIM_CLIENT_H

#include "../usb_wire.h"

#define SHIM_EXPORT __attribute__((visibility("default")))

/* Returns a socket, or LIBUSB_ERROR_NO_DEVICE. */
int client_connect(const char *path);

int client_send(int socket, uint8_t endpoint, const void *data, int length);

/* Sends a request and waits for its reply. Returns the number of bytes put in `data`. There is no
 * time limit: on a busy host the board may be late, but a real probe would not have been. */
int client_ask(int socket, enum usb_operation operation, uint8_t endpoint, void *data, int length);

#endif
