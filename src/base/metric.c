#include "base/metric.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/names.h"

static const char *const unit_names[] = {"count", "share", "ratio", "seconds"};

static bool has_key(const struct swo_metric *metric, const char *key)
{
    size_t fixed = strcspn(metric->key, "*");
    return metric->key[fixed] ? strncmp(metric->key, key, fixed) == 0
                              : strcmp(metric->key, key) == 0;
}

const struct swo_metric *swo_metric_find(const char *table, const char *key)
{
    for (const struct swo_metric *metric = swo_metrics; metric->key; metric++)
        if (strcmp(metric->table, table) == 0 && has_key(metric, key))
            return metric;
    return NULL;
}

const struct swo_metric *swo_metric(const char *table, const char *key)
{
    const struct swo_metric *metric = swo_metric_find(table, key);
    if (metric)
        return metric;
    fprintf(stderr, "swoscope: metrics.json does not declare '%s' under '%s'\n", key, table);
    abort();
}

struct swo_figure swo_metric_in(const struct swo_metric *metric, const json_t *object)
{
    for (const char *at = metric->key; *at; at += *at == '.') {
        size_t size = strcspn(at, ".");
        object = json_object_getn(object, at, size);
        at += size;
    }
    return swo_json_to_figure(object);
}

struct swo_figure swo_metric_after_loss(const struct swo_metric *metric, struct swo_figure seen,
                                        const char *reason)
{
    if (!swo_available(seen) || metric->loss == SWO_LOSS_NONE)
        return seen;
    double least = metric->unit == SWO_UNIT_RATIO ? -INFINITY : 0;
    double most = metric->unit == SWO_UNIT_SHARE ? 1 : INFINITY;
    if (metric->loss == SWO_LOSS_LOWERS)
        return swo_ranged(SWO_LOWER_BOUND, seen.value, seen.low, most, reason);
    if (metric->loss == SWO_LOSS_RAISES)
        return swo_ranged(SWO_UPPER_BOUND, seen.value, least, seen.high, reason);
    return swo_ranged(SWO_ESTIMATE, seen.value, least, most, reason);
}

static bool any_has_quality(const struct swo_metric *metric, const json_t *objects,
                            enum swo_quality quality)
{
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (swo_metric_in(metric, json_array_get(objects, i)).quality == quality)
            return true;
    return swo_metric_in(metric, objects).quality == quality;
}

static void name_bounds(struct swo_buffer *text, const char *table, const json_t *objects,
                        enum swo_quality quality, const char *opening)
{
    struct swo_names labels = {0}; /* a count and its share may have the same one */
    for (const struct swo_metric *metric = swo_metrics; metric->key; metric++) {
        if (strcmp(metric->table, table) != 0 || metric->repeats ||
            swo_names_find(&labels, metric->label) < labels.count ||
            !any_has_quality(metric, objects, quality))
            continue;
        if (swo_names_add(&labels, metric->label) > 0)
            swo_buffer_printf(text, "; %s", metric->label);
        else
            swo_buffer_printf(text, "%s%s: %s", text->size ? " " : "", opening, metric->label);
    }
    if (labels.count)
        swo_buffer_printf(text, ".");
    swo_names_free(&labels);
}

char *swo_metric_describe_bounds(const char *table, const json_t *objects)
{
    struct swo_buffer text = {0};
    swo_buffer_extend(&text, 0);
    name_bounds(&text, table, objects, SWO_LOWER_BOUND, "These read too low");
    name_bounds(&text, table, objects, SWO_UPPER_BOUND, "These read too high");
    return (char *)text.data;
}

const char *swo_unit_name(enum swo_unit unit)
{
    return unit_names[unit];
}

enum swo_unit swo_unit_named(const char *name)
{
    for (size_t i = 0; i < SWO_COUNT(unit_names); i++)
        if (strcmp(unit_names[i], name) == 0)
            return (enum swo_unit)i;
    return SWO_UNIT_COUNT;
}
