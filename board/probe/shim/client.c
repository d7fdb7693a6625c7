#include "client.h"

#include <errno.h>
#include <libusb.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int client_connect(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return LIBUSB_ERROR_NO_DEVICE;
    strcpy(address.sun_path, path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return LIBUSB_ERROR_NO_DEVICE;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return LIBUSB_ERROR_NO_DEVICE;
    }
    return fd;
}

static bool send_request(int socket, struct usb_request request, const void *data, size_t size)
{
    struct iovec parts[] = {{&request, sizeof request}, {(void *)data, size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    while (sendmsg(socket, &message, MSG_NOSIGNAL) < 0) {
        if (errno != EINTR)
            return false;
    }
    return true;
}

int client_send(int socket, uint8_t endpoint, const void *data, int length)
{
    if (length < 0 || length > USB_MAX_TRANSFER)
        return LIBUSB_ERROR_INVALID_PARAM;
    struct usb_request request = {USB_BULK_OUT, endpoint, length};
    return send_request(socket, request, data, length) ? length : LIBUSB_ERROR_NO_DEVICE;
}

int client_ask(int socket, enum usb_operation operation, uint8_t endpoint, void *data, int length)
{
    if (length > USB_MAX_TRANSFER)
        length = USB_MAX_TRANSFER;
    if (!send_request(socket, (struct usb_request){operation, endpoint, length}, NULL, 0))
        return LIBUSB_ERROR_NO_DEVICE;

    struct usb_reply reply;
    struct iovec parts[] = {{&reply, sizeof reply}, {data, length}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t size;
    do
        size = recvmsg(socket, &message, 0);
    while (size < 0 && errno == EINTR);
    if (size < (ssize_t)sizeof reply)
        return LIBUSB_ERROR_NO_DEVICE;

    switch (reply.status) {
    case USB_OK:
        return (int)(size - sizeof reply);
    case USB_NOTHING_TO_READ:
        return LIBUSB_ERROR_TIMEOUT;
    case USB_BUSY:
        return LIBUSB_ERROR_BUSY;
    default:
        return LIBUSB_ERROR_ACCESS;
    }
}
