#include "capture/demos.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/locate.h"

/* clang-format off */
#define EVERY_SOURCE \
    {{"counters", "all"}, {"exceptions", "yes"}, {"pc-interval", "4096"}, \
     {"watch", "motor_speed:data-w:pc"}}
#define TASK_SOURCES {{"counters", "sleep"}, {"exceptions", "yes"}, {"pc-interval", "2048"}}

static const struct swo_demo demos[] = {
    {"motor", "A motor controller on a Cortex-M4, with every kind of trace",
     "firmware/motor.elf", {{"core", "Cortex-M4"}}, EVERY_SOURCE},
    {"motor-m0plus", "The same on a Cortex-M0+, which can only be polled",
     "firmware/motor-m0plus.elf", {{"core", "Cortex-M0+"}}, {{0}}},
    {"motor-m3", "The same on a Cortex-M3",
     "firmware/motor-m3.elf", {{"core", "Cortex-M3"}}, EVERY_SOURCE},
    {"motor-m7", "The same on a Cortex-M7",
     "firmware/motor-m7.elf", {{"core", "Cortex-M7"}}, EVERY_SOURCE},
    {"motor-m33", "The same on a Cortex-M33",
     "firmware/motor-m33.elf", {{"core", "Cortex-M33"}}, EVERY_SOURCE},
    {"control-loop", "The motor controller's speed loop, for the scope",
     "firmware/motor.elf", {{"core", "Cortex-M4"}},
     {{"poll", "speed_setpoint"}, {"poll", "current_setpoint"}, {"watch", "motor_speed:data-w:pc"}}},
    {"crash", "A data logger that takes a HardFault after 0.7 s, with call stacks sampled",
     "firmware/crash.elf", {{"core", "Cortex-M4"}},
     {{"exceptions", "yes"}, {"pc-interval", "2048"}, {"watch", "frame_length"}, {"stacks", "40"}}},
    {"regions", "A signal chain with marked regions, counted exactly on every run",
     "firmware/regions.elf", {{"core", "Cortex-M4"}}, {{"counters", "all"}}},
    {"tasks", "Three tasks and a sleeping idle task; takes any --trace-source",
     "firmware/tasks.elf", {{"core", "Cortex-M4"}}, TASK_SOURCES},
    {"busy-wait", "The same with an idle task that spins",
     "firmware/busy-wait.elf", {{"core", "Cortex-M4"}}, TASK_SOURCES},
    {"inversion", "A control loop that a priority inversion makes late",
     "firmware/inversion.elf", {{"core", "Cortex-M4"}}, {{"exceptions", "yes"}}},
    {"deadlock", "The same with mutexes, which two tasks take in opposite orders",
     "firmware/deadlock.elf", {{"core", "Cortex-M4"}}, {{"exceptions", "yes"}}},
    {"tasks-m0plus", "The tasks on a Cortex-M0+, over RTT",
     "firmware/tasks-m0plus.elf", {{"core", "Cortex-M0+"}, {"trace-source", "rtt"}}, {{0}}},
};
/* clang-format on */

const struct swo_demo *swo_demos(size_t *count)
{
    *count = SWO_COUNT(demos);
    return demos;
}

static enum swo_status find_demo(const char *name, const struct swo_demo **found,
                                 struct swo_error *err)
{
    struct swo_nearest nearest = {.word = name};
    for (size_t i = 0; i < SWO_COUNT(demos); i++) {
        *found = &demos[i];
        if (!name || strcasecmp(name, demos[i].name) == 0)
            return SWO_OK;
        swo_nearest_offer(&nearest, demos[i].name);
    }
    struct swo_buffer names = {0};
    for (size_t i = 0; i < SWO_COUNT(demos); i++)
        swo_buffer_printf(&names, "%s%s", i ? ", " : "", demos[i].name);
    swo_error_set(err, SWO_BAD_INPUT, "usage", "there is no demo '%s'; did you mean '%s'?", name,
                  nearest.best);
    swo_hint(err, "give one of %s", swo_buffer_text(&names));
    swo_buffer_free(&names);
    return SWO_BAD_INPUT;
}

static bool names_sources(const struct swo_settings *settings)
{
    static const char *const names[] = {"profiling",      "pc-interval", "exceptions", "counters",
                                        "cycle-interval", "watch",       "data-path",  "poll"};
    for (size_t i = 0; i < SWO_COUNT(names); i++)
        if (swo_settings_given(settings, names[i]))
            return true;
    return settings->trace.trace_source != SWO_SOURCE_SWO;
}

static enum swo_status set_all(struct swo_settings *settings, const struct swo_demo_setting *list,
                               struct swo_error *err)
{
    for (const char *repeating = ""; list->name; list++) {
        bool implied = strcmp(list->name, "core") == 0 && settings->trace.device;
        if (implied ||
            (swo_settings_given(settings, list->name) && strcmp(list->name, repeating) != 0))
            continue;
        SWO_TRY(swo_settings_set(settings, list->name, list->value, err));
        repeating = list->name;
    }
    return SWO_OK;
}

enum swo_status swo_demo_settings(const char *name, struct swo_settings *settings,
                                  struct swo_error *err)
{
    const struct swo_demo *demo = NULL;
    SWO_TRY(find_demo(name, &demo, err));
    if (!names_sources(settings))
        SWO_TRY(set_all(settings, demo->sources, err));
    SWO_TRY(set_all(settings, demo->settings, err));

    /* A config file in this folder may name a real probe, which a demo must never touch. */
    static const struct swo_demo_setting unplugged[] = {
        {"openocd", ""}, {"gdb", ""}, {"swo", ""}, {"openocd-config", ""}, {"flash", "no"}, {0}};
    for (const struct swo_demo_setting *off = unplugged; off->name; off++)
        if (swo_settings_given(settings, off->name))
            SWO_TRY(swo_settings_set(settings, off->name, off->value, err));
    if (!settings->connection.probe ||
        strncasecmp(settings->connection.probe, "virtual", strlen("virtual")) != 0)
        SWO_TRY(swo_settings_set(settings, "probe", "virtual", err));

    char *elf = NULL;
    SWO_TRY(swo_settings_set(settings, "elf", "", err));
    SWO_TRY(swo_locate(demo->elf, &elf, err));
    enum swo_status status = swo_settings_set(settings, "elf", elf, err);
    free(elf);
    return status;
}
