/* Closes OpenOCD's other ways to a real probe: HID devices, and J-Links on the network. */
#include "client.h"

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define JAYLINK_HIF_USB 1u
#define JAYLINK_ERR (-1)

SHIM_EXPORT void *hid_enumerate(unsigned short vendor_id, unsigned short product_id);
SHIM_EXPORT int jaylink_discovery_scan(void *context, uint32_t interfaces);

void *hid_enumerate(unsigned short vendor_id, unsigned short product_id)
{
    (void)vendor_id;
    (void)product_id;
    return NULL;
}

/* When a serial number matches no USB probe, OpenOCD asks libjaylink to broadcast for it.
 * Whatever is asked for, scan USB alone. */
int jaylink_discovery_scan(void *context, uint32_t interfaces)
{
    (void)interfaces;
    int (*scan)(void *, uint32_t);
    *(void **)&scan = dlsym(RTLD_NEXT, "jaylink_discovery_scan");
    return scan ? scan(context, JAYLINK_HIF_USB) : JAYLINK_ERR;
}

/* An OpenOCD with libjaylink linked in never calls the function above. The broadcast is its only
 * use of UDP, so refuse that too. */
SHIM_EXPORT int socket(int domain, int type, int protocol)
{
    if (domain != AF_UNIX && (type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) == SOCK_DGRAM) {
        errno = EACCES;
        return -1;
    }
    return (int)syscall(SYS_socket, domain, type, protocol);
}
