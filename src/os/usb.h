/* Which probes are on USB, from sysfs. It opens no device. */
#ifndef SWO_OS_USB_H
#define SWO_OS_USB_H

#include <stdbool.h>

/* Where the J-Link with this serial number is, as OpenOCD spells it ("1-2.3"), or NULL. Free it.
 * `devices` is the folder that lists USB devices. */
char *swo_usb_jlink_location(const char *devices, const char *serial);

#define SWO_USB_DEVICES "/sys/bus/usb/devices"

/* Whether this program, and so any that it starts, has only the virtual probes for a USB bus. */
bool swo_usb_is_virtual(void);

#endif
