/* A live capture, from attaching to putting the core back as it was. One thread calls
 * swo_capture_run, and every callback is made on it; any thread may stop it or ask its status. */
#ifndef SWO_CAPTURE_CAPTURE_H
#define SWO_CAPTURE_CAPTURE_H

#include "settings/settings.h"
#include "target/message.h"
#include "timeline/sideband.h"

struct swo_capture;

struct swo_capture_options {
    const struct swo_settings *settings; /* what was asked for; copied */
    double duration;                     /* wall-clock seconds; 0 has no limit */
    double tick_seconds;                 /* 0 is 250 ms */

    /* Nothing is timed closely, so a reset that leaves trace set up needs no break. */
    bool only_text;

    /* The recording; copied. With NULL nothing is kept, and `begin` supplies the sink. */
    const char *path;
    bool force;

    /* Each may be NULL, and gets `context`. */
    void *context;
    swo_message_fn *message;
    /* Called once, ahead of all bytes, when the recording exists. `running` is what really runs,
     * and lasts until swo_capture_run returns. `sink` is the recording's, or empty without one;
     * the callback may replace it. */
    enum swo_status (*begin)(void *context, const struct swo_settings *running,
                             struct swo_sink *sink, struct swo_error *err);
    /* Called every `tick_seconds`, after the commit and with the status up to date. */
    void (*tick)(void *context);
};

enum swo_capture_phase {
    SWO_CAPTURE_STARTING,
    SWO_CAPTURE_RUNNING, /* the recording can be opened */
    SWO_CAPTURE_ENDED,   /* and closed, if there is one */
};

struct swo_capture_status {
    enum swo_capture_phase phase;
    double seconds;          /* by the wall clock, since the sources came on */
    double clock_hz, swo_hz; /* 0 if unknown */
    double load;             /* share of the pin in use over the last tick; NAN if unknown */
    double mean_load;        /* the same since the start */
    uint64_t bytes;          /* from the pin or stream */
    uint64_t lost_bytes;     /* that the host could not keep up with */
    uint64_t polled_samples, channel_bytes;
    uint64_t variable_samples; /* of each variable of --poll */
    uint64_t overflows;        /* counted only when there is a recording */
    unsigned breaks;
    bool kept; /* a recording is at `path`, even if the run failed */
    char source[200];
    bool profiles;          /* it takes PC samples */
    char profile_line[200]; /* how, or why not */
    /* Why it stopped: "duration", "stopped", "end of stream", or the failure's message. */
    char ended[200];
};

struct swo_capture *swo_capture_create(const struct swo_capture_options *options);
/* Not while it runs. Takes NULL. */
void swo_capture_destroy(struct swo_capture *capture);

/* Blocks until the duration is over, the stream ends, swo_capture_stop is called or something
 * fails. Call it once. Data that arrived before a failure is kept. A capture that got nothing
 * fails with "no_data", and leaves no file. */
enum swo_status swo_capture_run(struct swo_capture *capture, struct swo_error *err);

/* Returns at once. Safe before and after the run, and in a signal handler. */
void swo_capture_stop(struct swo_capture *capture);

struct swo_capture_status swo_capture_status(struct swo_capture *capture);

#endif
