/* Passes a capture's messages on, and keeps its warnings for the recording. */
#ifndef SWO_CAPTURE_WARNINGS_H
#define SWO_CAPTURE_WARNINGS_H

#include "store/writer.h"
#include "target/message.h"

/* Set `onward`, and zero the rest. */
struct swo_warnings {
    struct swo_messenger onward;
    struct swo_setting_text *facts; /* the first warning of each code */
    size_t count, stored;
    uint64_t gaps; /* that the recording had when last looked at */
    struct swo_gap told;
    unsigned gaps_told;
};

void swo_warnings_free(struct swo_warnings *warnings);

/* Valid while `warnings` stays where it is. */
struct swo_messenger swo_warnings_messenger(struct swo_warnings *warnings);

/* Tells of a gap that the witnesses have newly found. `clock_hz` may be 0. */
void swo_warnings_tell_of_gap(struct swo_warnings *warnings,
                              const struct swo_writer_progress *progress, double clock_hz);

/* Writes those that the recording does not hold yet. */
enum swo_status swo_warnings_store(struct swo_warnings *warnings, struct swo_writer *writer,
                                   struct swo_error *err);

#endif
