#include "serve/page_state.h"

#include <pthread.h>
#include <time.h>

#include "base/alloc.h"

#define KEEP_ALIVE_SECONDS 5

struct swo_page_state {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    json_t *state;
    uint64_t version;
    bool closed;
};

struct swo_page_state *swo_page_state_create(void)
{
    struct swo_page_state *page_state = swo_alloc(1, sizeof *page_state);
    pthread_mutex_init(&page_state->lock, NULL);
    pthread_cond_init(&page_state->changed, NULL);
    page_state->state = swo_json_result();
    page_state->version = 1;
    return page_state;
}

void swo_page_state_destroy(struct swo_page_state *page_state)
{
    json_decref(page_state->state);
    pthread_cond_destroy(&page_state->changed);
    pthread_mutex_destroy(&page_state->lock);
    free(page_state);
}

void swo_page_state_set(struct swo_page_state *page_state, const char *key, json_t *value)
{
    pthread_mutex_lock(&page_state->lock);
    if (!json_equal(json_object_get(page_state->state, key), value)) {
        page_state->version++;
        pthread_cond_broadcast(&page_state->changed);
    }
    swo_json_set(page_state->state, key, value);
    pthread_mutex_unlock(&page_state->lock);
}

json_t *swo_page_state_copy(struct swo_page_state *page_state)
{
    pthread_mutex_lock(&page_state->lock);
    json_t *copy = json_deep_copy(page_state->state);
    pthread_mutex_unlock(&page_state->lock);
    return copy;
}

bool swo_page_state_next(struct swo_page_state *page_state, uint64_t *seen,
                         struct swo_buffer *event)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += KEEP_ALIVE_SECONDS;

    pthread_mutex_lock(&page_state->lock);
    while (!page_state->closed && page_state->version == *seen)
        if (pthread_cond_timedwait(&page_state->changed, &page_state->lock, &deadline) != 0)
            break;
    char *text = page_state->version == *seen
                     ? NULL
                     : json_dumps(page_state->state, SWO_JSON_FLAGS | JSON_COMPACT);
    *seen = page_state->version;
    bool open = !page_state->closed;
    pthread_mutex_unlock(&page_state->lock);

    if (text)
        swo_buffer_printf(event, "data: %s\n\n", text);
    else
        swo_buffer_printf(event, ":\n\n");
    free(text);
    return open;
}

void swo_page_state_close(struct swo_page_state *page_state)
{
    pthread_mutex_lock(&page_state->lock);
    page_state->closed = true;
    pthread_cond_broadcast(&page_state->changed);
    pthread_mutex_unlock(&page_state->lock);
}
