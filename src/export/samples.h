/* PC samples as stacks, for the profile formats. Each is in a function and what was inlined into
 * it. Above that are its callers if stacks were sampled, and otherwise its task and exception. */
#ifndef SWO_EXPORT_SAMPLES_H
#define SWO_EXPORT_SAMPLES_H

#include "base/names.h"
#include "estimate/call_stacks.h"
#include "export/export.h"

enum swo_sample_kind {
    SWO_SAMPLE_IS_SLEEP,
    SWO_SAMPLE_IS_PROHIBITED,
    SWO_SAMPLE_IS_SPILLED, /* at more addresses than are kept */
    SWO_SAMPLE_IS_CODE,
};

struct swo_sample {
    uint64_t count;
    enum swo_sample_kind kind;
    uint32_t address;                     /* of code; else 0 */
    unsigned task;                        /* SWO_NO_TASK if none is known */
    unsigned exception;                   /* 0 if none is known */
    const struct swo_path_frame *callers; /* innermost first */
    size_t caller_count;
};

struct swo_samples {
    struct swo_recording *recording;
    struct swo_sample *items; /* by task, exception and address */
    size_t count, capacity;
    uint64_t total;
    struct swo_call_stacks *stacks; /* NULL if none were sampled */
    json_t *profile;                /* the view's summary */
    char *description;              /* one line: how many, from where, and what was lost */
};

enum swo_samples_option {
    SWO_SAMPLES_IN_CONTEXT = 1 << 0, /* tell tasks and exceptions apart */
    SWO_SAMPLES_OPTIONAL = 1 << 1,   /* a window without any is no failure */
};

/* Free them even after a failure. */
enum swo_status swo_samples_gather(const struct swo_export *export, unsigned options,
                                   struct swo_samples *samples, struct swo_error *err);
void swo_samples_free(struct swo_samples *samples);

/* Divides the samples of each function among the callers that its stacks show. */
void swo_samples_add_callers(struct swo_samples *samples, const struct swo_selection *selection);

/* Innermost first, and at least one: what is no function has the name of its row in the profile. */
size_t swo_sample_frames(const struct swo_samples *samples, const struct swo_sample *sample,
                         struct swo_frame frames[SWO_FRAME_LIMIT]);

/* Each distinct stack, weighted by its count. A stack is its printable names, root
 * first, joined by newlines. */
struct swo_names swo_samples_stacks(const struct swo_samples *samples);

#endif
