#include "os/usb.h"

#include <dirent.h>
#include <dlfcn.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"

#define SEGGER_VENDOR "1366"

/* Leading zeros do not count: USB pads a J-Link's serial number to twelve digits. */
static bool attribute_is(const char *devices, const char *device, const char *name,
                         const char *wanted)
{
    struct swo_buffer content = {0};
    char *path = swo_format("%s/%s/%s", devices, device, name);
    swo_buffer_read_file(&content, path, 65536, NULL);
    const char *text = swo_buffer_text(&content);
    text += strspn(text, "0");
    wanted += strspn(wanted, "0");
    size_t length = strcspn(text, "\n");
    bool same = length && length == strlen(wanted) && strncmp(text, wanted, length) == 0;
    swo_buffer_free(&content);
    free(path);
    return same;
}

char *swo_usb_jlink_location(const char *devices, const char *serial)
{
    DIR *folder = opendir(devices);
    if (!folder)
        return NULL;
    char *location = NULL;
    for (const struct dirent *entry; !location && (entry = readdir(folder));)
        if (attribute_is(devices, entry->d_name, "idVendor", SEGGER_VENDOR) &&
            attribute_is(devices, entry->d_name, "serial", serial))
            location = swo_strdup(entry->d_name);
    closedir(folder);
    return location;
}

bool swo_usb_is_virtual(void)
{
    /* We do not link libjaylink: only the preloaded shim, which keeps it off the network, does. */
    return getenv("SWOSCOPE_PROBE_SOCKET") && dlsym(RTLD_DEFAULT, "jaylink_discovery_scan");
}
