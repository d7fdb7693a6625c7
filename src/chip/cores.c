#include "chip/cores.h"

#include <ctype.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static const struct swo_core cores[] = {
    {"Cortex-M0", "Armv6-M", 0xc20, 2, false, false, false, false},
    {"Cortex-M0+", "Armv6-M", 0xc60, 2, false, false, false, false},
    {"Cortex-M1", "Armv6-M", 0xc21, 2, false, false, false, false},
    {"Cortex-M3", "Armv7-M", 0xc23, 4, false, true, false, false},
    {"Cortex-M4", "Armv7E-M", 0xc24, 4, false, true, false, false},
    {"Cortex-M7", "Armv7E-M", 0xc27, 4, false, true, false, true},
    {"Cortex-M23", "Armv8-M Baseline", 0xd20, 4, true, false, false, false},
    {"Cortex-M33", "Armv8-M Mainline", 0xd21, 4, true, true, false, false},
    {"Cortex-M35P", "Armv8-M Mainline", 0xd31, 4, true, true, false, false},
    {"Cortex-M52", "Armv8.1-M", 0xd24, 4, true, true, true, true},
    {"Cortex-M55", "Armv8.1-M", 0xd22, 4, true, true, true, true},
    {"Cortex-M85", "Armv8.1-M", 0xd23, 4, true, true, true, true},
};

struct short_name {
    char text[24];
};

/* "Cortex-M0plus" and "CM0+" both become "m0+"; "M4F" becomes "m4". */
static struct short_name shorten(const char *name)
{
    char letters[sizeof(struct short_name)] = "";
    for (size_t length = 0; *name && length < sizeof letters - 1; name++)
        if (!strchr("-_ ", *name))
            letters[length++] = (char)tolower((unsigned char)*name);
    const char *rest = letters + (strncmp(letters, "cortex", 6) == 0 ? 6 : letters[0] == 'c');
    struct short_name result;
    bool plus = strcmp(rest, "m0plus") == 0 || strcmp(rest, "m0p") == 0;
    int length = snprintf(result.text, sizeof result.text, "%s", plus ? "m0+" : rest);
    if (length > 2 && result.text[length - 1] == 'f')
        result.text[length - 1] = '\0';
    return result;
}

const struct swo_core *swo_core_named(const char *name)
{
    for (size_t i = 0; i < SWO_COUNT(cores); i++)
        if (strcmp(shorten(name).text, shorten(cores[i].name).text) == 0)
            return &cores[i];
    return NULL;
}

enum swo_status swo_core_find(const char *name, const struct swo_core **core, struct swo_error *err)
{
    *core = swo_core_named(name);
    if (*core)
        return SWO_OK;
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < SWO_COUNT(cores); i++)
        swo_nearest_offer(&nearest, cores[i].name);
    return swo_fail_hint(err, SWO_BAD_INPUT, "bad_setting", "a part number goes in --device",
                         "there is no core '%s'; did you mean '%s'?", name, nearest.best);
}

const struct swo_core *swo_core_of_cpuid(uint32_t cpuid)
{
    enum {
        ARM = 0x41,
        ARM_CHINA = 0x63
    };
    if (cpuid >> 24 != ARM && cpuid >> 24 != ARM_CHINA)
        return NULL;
    for (size_t i = 0; i < SWO_COUNT(cores); i++)
        if (cores[i].cpuid_part == (cpuid >> 4 & 0xfff))
            return &cores[i];
    return NULL;
}

const struct swo_core *swo_core_default(void)
{
    static const struct swo_core unknown = {"Armv7-M", "Armv7-M", 0, 4, false, true, false, false};
    return &unknown;
}
