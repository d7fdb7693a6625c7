#include "os/usb.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/buffer.h"

#define SEGGER_VENDOR "1366"
#define COMMAND_LINE_LIMIT (1u << 20)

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

static bool has_usb_open(const char *processes, long process)
{
    char *path = swo_format("%s/%ld/fd", processes, process);
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(folder));) {
        char file[64] = "";
        found = readlinkat(dirfd(folder), entry->d_name, file, sizeof file - 1) > 0 &&
                (strstr(file, "/dev/bus/usb/") == file || strstr(file, "/dev/hidraw") == file);
    }
    closedir(folder);
    return found;
}

/* NULL unless it is ours, and runs a program of that name. */
static char *command_line_of(const char *processes, long process, const char *name)
{
    struct swo_buffer words = {0};
    struct stat info;
    char *path = swo_format("%s/%ld/cmdline", processes, process);
    if (stat(path, &info) == 0 && info.st_uid == geteuid())
        swo_buffer_read_file(&words, path, COMMAND_LINE_LIMIT, NULL);
    free(path);
    const char *program = swo_buffer_text(&words), *slash = strrchr(program, '/');
    if (!strstr(slash ? slash : program, name)) {
        swo_buffer_free(&words);
        return NULL;
    }
    for (size_t i = 0; i < words.size; i++)
        words.data[i] = words.data[i] ? words.data[i] : ' ';
    return (char *)words.data;
}

char *swo_usb_user_named(const char *processes, const char *name, bool any_device, long *process)
{
    DIR *folder = opendir(processes);
    if (!folder)
        return NULL;
    char *newest = NULL;
    *process = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        long id = strtol(entry->d_name, NULL, 10);
        char *command_line = id > *process ? command_line_of(processes, id, name) : NULL;
        if (command_line && (any_device || has_usb_open(processes, id))) {
            free(newest);
            newest = command_line;
            *process = id;
        } else {
            free(command_line);
        }
    }
    closedir(folder);
    return newest;
}

bool swo_usb_is_virtual(void)
{
    /* We do not link libjaylink: only the preloaded shim, which keeps it off the network, does. */
    return getenv("SWOSCOPE_PROBE_SOCKET") && dlsym(RTLD_DEFAULT, "jaylink_discovery_scan");
}
