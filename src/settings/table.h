/* Every capture setting: its flag, its syntax and its member of `swo_settings`. */
#ifndef SWO_SETTINGS_TABLE_H
#define SWO_SETTINGS_TABLE_H

#include "settings/settings.h"

enum swo_syntax {
    SWO_SYNTAX_TEXT,
    SWO_SYNTAX_RATE,   /* without a unit, at least `limit` */
    SWO_SYNTAX_CHOICE, /* the index among `choices` */
    SWO_SYNTAX_NUMBER, /* up to `limit` */
    SWO_SYNTAX_SWITCH,
    SWO_SYNTAX_INTERVAL,
    SWO_SYNTAX_PRESCALER,
    SWO_SYNTAX_COUNTERS,
    SWO_SYNTAX_IMAGE,
    SWO_SYNTAX_WATCH,
    SWO_SYNTAX_LIST, /* only counted: its texts are in `given` */
    SWO_SYNTAX_PORT_FORMAT,
};

struct swo_setting {
    struct swo_flag flag;
    size_t offset;
    enum swo_syntax syntax;
    uint32_t limit;
    const char *choices;
};

/* NULL if there is none. */
const struct swo_setting *swo_setting_named(const char *name);

#endif
