/* Which probes are on USB, and who uses them, from sysfs and procfs. It opens no device. */
#ifndef SWO_OS_USB_H
#define SWO_OS_USB_H

#include <stdbool.h>

/* Where the J-Link with this serial number is, as OpenOCD spells it ("1-2.3"), or NULL. Free it.
 * `devices` is the folder that lists USB devices. */
char *swo_usb_jlink_location(const char *devices, const char *serial);

#define SWO_USB_DEVICES "/sys/bus/usb/devices"

/* The command line of this user's newest process whose program's name holds `name` and that has a
 * USB device open, with spaces between its words; or NULL. With `any_device`, it need have none
 * open. Free it. */
char *swo_usb_user_named(const char *processes, const char *name, bool any_device, long *process);

#define SWO_PROCESSES "/proc"

/* Whether this program, and so any that it starts, has only the virtual probes for a USB bus. */
bool swo_usb_is_virtual(void);

#endif
