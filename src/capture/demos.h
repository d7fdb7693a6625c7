/* The firmware that `swoscope demo` runs on the virtual board. To add one, build it in
 * firmware/meson.build and give it a row in demos.c. */
#ifndef SWO_CAPTURE_DEMOS_H
#define SWO_CAPTURE_DEMOS_H

#include "settings/settings.h"

#define SWO_DEMO_SETTING_LIMIT 8

struct swo_demo_setting {
    const char *name, *value;
};

struct swo_demo {
    const char *name;
    const char *summary;
    const char *elf; /* for swo_locate */
    /* Each list ends with one that has no name. The user's own flags overrule `settings` one by
     * one, and `sources` as a whole. */
    struct swo_demo_setting settings[SWO_DEMO_SETTING_LIMIT];
    struct swo_demo_setting sources[SWO_DEMO_SETTING_LIMIT];
};

/* The first is the default. */
const struct swo_demo *swo_demos(size_t *count);

/* Completes `settings` so that they capture the demo. A NULL `name` is the default one. */
enum swo_status swo_demo_settings(const char *name, struct swo_settings *settings,
                                  struct swo_error *err);

#endif
