/* libusb's device list and descriptors. The bus holds one device for each board socket named in
 * SWOSCOPE_PROBE_SOCKET, and no real one. Devices are static, so references need no counting. */
#include "device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_DEVICES 8

enum {
    STRING_MANUFACTURER = 1,
    STRING_PRODUCT,
    STRING_SERIAL
};

static struct libusb_device devices[MAX_DEVICES];

int libusb_init(libusb_context **ctx)
{
    if (ctx)
        *ctx = (libusb_context *)devices; /* never looked into, but must not be null */
    return 0;
}

void libusb_exit(libusb_context *ctx)
{
    (void)ctx;
}

static void build_descriptors(struct libusb_device *device)
{
    const struct usb_identity *identity = &device->identity;
    uint8_t count = 0;
    for (; count < USB_MAX_ENDPOINTS && identity->endpoints[count]; count++) {
        device->endpoints[count] = (struct libusb_endpoint_descriptor){
            .bEndpointAddress = identity->endpoints[count],
            .bmAttributes = LIBUSB_TRANSFER_TYPE_BULK,
            .wMaxPacketSize = identity->packet_size,
        };
    }
    device->setting = (struct libusb_interface_descriptor){
        .bNumEndpoints = count,
        .bInterfaceClass = LIBUSB_CLASS_VENDOR_SPEC,
        .bInterfaceSubClass = identity->interface_subclass,
        .iInterface = STRING_PRODUCT,
        .endpoint = device->endpoints,
    };
    device->interface = (struct libusb_interface){&device->setting, 1};
    device->configuration = (struct libusb_config_descriptor){
        .bNumInterfaces = 1,
        .bConfigurationValue = 1,
        .interface = &device->interface,
    };
}

static int describe(struct libusb_device *device)
{
    int socket = client_connect(device->path);
    if (socket < 0)
        return socket;
    int size = client_ask(socket, USB_DESCRIBE, 0, &device->identity, sizeof device->identity);
    close(socket);
    if (size != sizeof device->identity)
        return LIBUSB_ERROR_NO_DEVICE;
    build_descriptors(device);
    return 0;
}

ssize_t libusb_get_device_list(libusb_context *ctx, libusb_device ***list)
{
    (void)ctx;
    *list = calloc(MAX_DEVICES + 1, sizeof(libusb_device *));
    if (!*list)
        return LIBUSB_ERROR_NO_MEM;
    const char *paths = getenv(USB_SOCKET_VARIABLE);
    ssize_t count = 0;
    for (int i = 0; i < MAX_DEVICES && paths && *paths; i++) {
        int length = (int)strcspn(paths, ":");
        snprintf(devices[i].path, sizeof devices[i].path, "%.*s", length, paths);
        if (describe(&devices[i]) == 0)
            (*list)[count++] = &devices[i];
        paths += length + (paths[length] == ':');
    }
    return count;
}

void libusb_free_device_list(libusb_device **list, int unref_devices)
{
    (void)unref_devices;
    free(list);
}

libusb_device *libusb_ref_device(libusb_device *dev)
{
    return dev;
}

void libusb_unref_device(libusb_device *dev)
{
    (void)dev;
}

uint8_t libusb_get_bus_number(libusb_device *dev)
{
    (void)dev;
    return 250; /* no real bus has this number, so a USB location can mean only a virtual probe */
}

uint8_t libusb_get_device_address(libusb_device *dev)
{
    return (uint8_t)(dev - devices + 1);
}

int libusb_get_port_numbers(libusb_device *dev, uint8_t *port_numbers, int port_numbers_len)
{
    if (port_numbers_len < 1)
        return LIBUSB_ERROR_OVERFLOW;
    port_numbers[0] = libusb_get_device_address(dev);
    return 1;
}

int libusb_get_device_descriptor(libusb_device *dev, struct libusb_device_descriptor *desc)
{
    *desc = (struct libusb_device_descriptor){
        .bcdUSB = 0x0200,
        .idVendor = dev->identity.vendor_id,
        .idProduct = dev->identity.product_id,
        .iManufacturer = STRING_MANUFACTURER,
        .iProduct = STRING_PRODUCT,
        .iSerialNumber = STRING_SERIAL,
        .bNumConfigurations = 1,
    };
    return 0;
}

int libusb_get_config_descriptor(libusb_device *dev, uint8_t config_index,
                                 struct libusb_config_descriptor **config)
{
    if (config_index != 0)
        return LIBUSB_ERROR_NOT_FOUND;
    *config = &dev->configuration;
    return 0;
}

int libusb_get_active_config_descriptor(libusb_device *dev,
                                        struct libusb_config_descriptor **config)
{
    return libusb_get_config_descriptor(dev, 0, config);
}

void libusb_free_config_descriptor(struct libusb_config_descriptor *config)
{
    (void)config;
}

int libusb_get_string_descriptor_ascii(libusb_device_handle *dev_handle, uint8_t desc_index,
                                       unsigned char *data, int length)
{
    const struct usb_identity *identity = &dev_handle->device->identity;
    const char *strings[] = {NULL, identity->manufacturer, identity->product, identity->serial};
    if (desc_index < STRING_MANUFACTURER || desc_index > STRING_SERIAL || length < 1)
        return LIBUSB_ERROR_INVALID_PARAM;
    snprintf((char *)data, length, "%.*s", USB_STRING_SIZE, strings[desc_index]);
    return (int)strlen((char *)data);
}

int libusb_open(libusb_device *dev, libusb_device_handle **dev_handle)
{
    int socket = client_connect(dev->path);
    if (socket < 0)
        return socket;
    int status = client_ask(socket, USB_OPEN, 0, NULL, 0);
    libusb_device_handle *handle = status == 0 ? malloc(sizeof *handle) : NULL;
    if (!handle) {
        close(socket);
        return status ? status : LIBUSB_ERROR_NO_MEM;
    }
    *handle = (libusb_device_handle){dev, socket};
    *dev_handle = handle;
    return 0;
}

void libusb_close(libusb_device_handle *dev_handle)
{
    if (dev_handle)
        close(dev_handle->socket);
    free(dev_handle);
}

libusb_device *libusb_get_device(libusb_device_handle *dev_handle)
{
    return dev_handle->device;
}

int libusb_claim_interface(libusb_device_handle *dev_handle, int interface_number)
{
    (void)interface_number;
    return client_ask(dev_handle->socket, USB_CLAIM, 0, NULL, 0);
}

int libusb_get_configuration(libusb_device_handle *dev, int *config)
{
    *config = dev->device->configuration.bConfigurationValue;
    return 0;
}

/* The real library would crash on our handles, so the calls that change nothing are here too. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define ALWAYS_SUCCEEDS(name, ...)                          \
    int name(libusb_device_handle *dev_handle, __VA_ARGS__) \
    {                                                       \
        return 0;                                           \
    }

ALWAYS_SUCCEEDS(libusb_release_interface, int interface_number)
ALWAYS_SUCCEEDS(libusb_set_configuration, int configuration)
ALWAYS_SUCCEEDS(libusb_set_interface_alt_setting, int interface_number, int alternate_setting)
ALWAYS_SUCCEEDS(libusb_clear_halt, unsigned char endpoint)
ALWAYS_SUCCEEDS(libusb_kernel_driver_active, int interface_number)
ALWAYS_SUCCEEDS(libusb_detach_kernel_driver, int interface_number)
ALWAYS_SUCCEEDS(libusb_set_auto_detach_kernel_driver, int enable)

int libusb_reset_device(libusb_device_handle *dev_handle)
{
    return 0;
}

unsigned char *libusb_dev_mem_alloc(libusb_device_handle *dev_handle, size_t length)
{
    return NULL; /* callers fall back on malloc */
}

libusb_device_handle *libusb_open_device_with_vid_pid(libusb_context *ctx, uint16_t vendor_id,
                                                      uint16_t product_id)
{
    return NULL; /* only drivers of other probes ask this way */
}
