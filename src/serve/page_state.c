#include "serve/page_state.h"

#include "base/alloc.h"
#include "base/units.h"
#include "os/wait.h"

#define KEEP_ALIVE_SECONDS 5

struct swo_page_state {
    struct swo_waiter waiter;
    json_t *state;
    uint64_t version;
    bool closed;
};

struct swo_page_state *swo_page_state_create(void)
{
    struct swo_page_state *page_state = swo_alloc(1, sizeof *page_state);
    swo_waiter_init(&page_state->waiter);
    page_state->state = swo_json_result();
    page_state->version = 1;
    return page_state;
}

void swo_page_state_destroy(struct swo_page_state *page_state)
{
    json_decref(page_state->state);
    swo_waiter_destroy(&page_state->waiter);
    free(page_state);
}

void swo_page_state_set(struct swo_page_state *page_state, const char *key, json_t *value)
{
    swo_waiter_lock(&page_state->waiter);
    if (!json_equal(json_object_get(page_state->state, key), value)) {
        page_state->version++;
        swo_waiter_wake(&page_state->waiter);
    }
    swo_json_set(page_state->state, key, value);
    swo_waiter_unlock(&page_state->waiter);
}

json_t *swo_page_state_copy(struct swo_page_state *page_state)
{
    swo_waiter_lock(&page_state->waiter);
    json_t *copy = json_deep_copy(page_state->state);
    swo_waiter_unlock(&page_state->waiter);
    return copy;
}

bool swo_page_state_next(struct swo_page_state *page_state, uint64_t *seen,
                         struct swo_buffer *event)
{
    double deadline = swo_monotonic_seconds() + KEEP_ALIVE_SECONDS;
    swo_waiter_lock(&page_state->waiter);
    while (!page_state->closed && page_state->version == *seen)
        if (!swo_waiter_wait(&page_state->waiter, deadline))
            break;
    char *text = page_state->version == *seen
                     ? NULL
                     : json_dumps(page_state->state, SWO_JSON_FLAGS | JSON_COMPACT);
    *seen = page_state->version;
    bool open = !page_state->closed;
    swo_waiter_unlock(&page_state->waiter);

    if (text)
        swo_buffer_printf(event, "data: %s\n\n", text);
    else
        swo_buffer_printf(event, ":\n\n");
    free(text);
    return open;
}

void swo_page_state_close(struct swo_page_state *page_state)
{
    swo_waiter_lock(&page_state->waiter);
    page_state->closed = true;
    swo_waiter_wake(&page_state->waiter);
    swo_waiter_unlock(&page_state->waiter);
}
