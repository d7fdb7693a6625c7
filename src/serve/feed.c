#include "serve/feed.h"

#include <pthread.h>
#include <time.h>

#include "base/alloc.h"

#define KEEP_ALIVE_SECONDS 5

struct swo_feed {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *state;
    uint64_t version;
    bool closed;
};

struct swo_feed *swo_feed_create(void)
{
    struct swo_feed *feed = swo_alloc(1, sizeof *feed);
    pthread_mutex_init(&feed->lock, NULL);
    pthread_cond_init(&feed->changed, NULL);
    feed->state = swo_json_result();
    feed->version = 1;
    return feed;
}

void swo_feed_destroy(struct swo_feed *feed)
{
    json_decref(feed->state);
    pthread_cond_destroy(&feed->changed);
    pthread_mutex_destroy(&feed->lock);
    free(feed);
}

void swo_feed_set(struct swo_feed *feed, const char *key, json_t *value)
{
    pthread_mutex_lock(&feed->lock);
    if (!json_equal(json_object_get(feed->state, key), value)) {
        feed->version++;
        pthread_cond_broadcast(&feed->changed);
    }
    swo_json_set(feed->state, key, value);
    pthread_mutex_unlock(&feed->lock);
}

json_t *swo_feed_copy(struct swo_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    json_t *copy = json_deep_copy(feed->state);
    pthread_mutex_unlock(&feed->lock);
    return copy;
}

bool swo_feed_next(struct swo_feed *feed, uint64_t *seen, struct swo_buffer *event)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += KEEP_ALIVE_SECONDS;

    pthread_mutex_lock(&feed->lock);
    while (!feed->closed && feed->version == *seen)
        if (pthread_cond_timedwait(&feed->changed, &feed->lock, &deadline) != 0)
            break;
    char *text =
        feed->version == *seen ? NULL : json_dumps(feed->state, SWO_JSON_FLAGS | JSON_COMPACT);
    *seen = feed->version;
    bool open = !feed->closed;
    pthread_mutex_unlock(&feed->lock);

    if (text)
        swo_buffer_printf(event, "data: %s\n\n", text);
    else
        swo_buffer_printf(event, ":\n\n");
    free(text);
    return open;
}

void swo_feed_close(struct swo_feed *feed)
{
    pthread_mutex_lock(&feed->lock);
    feed->closed = true;
    pthread_cond_broadcast(&feed->changed);
    pthread_mutex_unlock(&feed->lock);
}
