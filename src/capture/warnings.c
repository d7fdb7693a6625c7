#include "capture/warnings.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "store/recording.h"

#define GAP_REPORT_LIMIT 3

void swo_warnings_free(struct swo_warnings *warnings)
{
    for (size_t i = 0; i < warnings->count; i++) {
        free(warnings->facts[i].name);
        free(warnings->facts[i].value);
    }
    free(warnings->facts);
}

static void keep(struct swo_warnings *warnings, const char *code, const char *text)
{
    for (size_t i = 0; i < warnings->count; i++)
        if (strcmp(warnings->facts[i].name + strlen(SWO_WARNING_FACT), code) == 0)
            return;
    warnings->facts = swo_resize(warnings->facts, warnings->count + 1, sizeof *warnings->facts);
    warnings->facts[warnings->count++] =
        (struct swo_setting_text){swo_format(SWO_WARNING_FACT "%s", code), swo_strdup(text)};
}

static void take_message(void *context, enum swo_message_level level, const char *code,
                         const char *text)
{
    struct swo_warnings *warnings = context;
    if (level == SWO_MESSAGE_WARNING)
        keep(warnings, code, text);
    if (warnings->onward.message)
        warnings->onward.message(warnings->onward.context, level, code, text);
}

struct swo_messenger swo_warnings_messenger(struct swo_warnings *warnings)
{
    return (struct swo_messenger){take_message, warnings};
}

void swo_warnings_tell_of_gap(struct swo_warnings *warnings,
                              const struct swo_writer_progress *progress, double clock_hz)
{
    const struct swo_gap *gap = &progress->last_gap;
    bool known =
        progress->gaps == warnings->gaps || (warnings->gaps_told && gap->from <= warnings->told.to);
    warnings->gaps = progress->gaps;
    warnings->told = *gap;
    /* An overflow has a warning of its own. */
    if (known || gap->blame == SWO_BLAME_TARGET || ++warnings->gaps_told > GAP_REPORT_LIMIT)
        return;
    char when[100] = "";
    if (clock_hz > 0 && gap->to > gap->from)
        snprintf(when, sizeof when, " between %.30s and %.30s",
                 swo_show_seconds((double)gap->from / clock_hz).text,
                 swo_show_seconds((double)gap->to / clock_hz).text);
    struct swo_messenger to = swo_warnings_messenger(warnings);
    swo_say(&to, SWO_MESSAGE_WARNING, "gap", "trace went missing%s: %s%s", when,
            swo_blame_advice(gap->blame),
            warnings->gaps_told == GAP_REPORT_LIMIT ? ". The overview lists later gaps" : "");
}

enum swo_status swo_warnings_store(struct swo_warnings *warnings, struct swo_writer *writer,
                                   struct swo_error *err)
{
    for (; warnings->stored < warnings->count; warnings->stored++) {
        const struct swo_setting_text *fact = &warnings->facts[warnings->stored];
        SWO_TRY(swo_writer_set_fact(writer, fact->name, fact->value, err));
    }
    return SWO_OK;
}
