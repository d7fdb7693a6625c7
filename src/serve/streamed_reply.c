#include "serve/streamed_reply.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "base/alloc.h"
#include "os/cancel.h"
#include "os/descriptor.h"
#include "os/file.h"
#include "os/thread.h"

/* A reply that ends within this is sent whole. */
#define BLOCK_BYTES (64u << 10)

struct streamed_reply {
    swo_route_fn *run;
    void *context;
    struct swo_request request;
    int pipe;
    struct swo_thread thread;
    struct swo_buffer unsent;
    atomic_bool abandoned;

    /* The route's, until it has closed its stream: */
    struct swo_reply reply;
    struct swo_error err;
    _Atomic enum swo_status status;
};

static bool is_abandoned(void *context)
{
    struct streamed_reply *self = context;
    return self->abandoned || swo_request_is_abandoned(&self->request);
}

static void *run_route(void *context)
{
    struct streamed_reply *self = context;
    swo_cancel_when(is_abandoned, self);
    self->status = self->run(self->context, &self->request, &self->reply, &self->err);
    fclose(self->reply.stream);
    return NULL;
}

static void destroy(void *context)
{
    struct streamed_reply *self = context;
    self->abandoned = true;
    swo_descriptor_close(self->pipe);
    swo_thread_join(&self->thread);
    swo_request_free(&self->request);
    swo_buffer_free(&self->unsent);
    free(self);
}

/* Waits for the route to write more. False once it has ended. */
static bool read_more(struct streamed_reply *self)
{
    char bytes[BLOCK_BYTES];
    size_t got = 0;
    while (!swo_file_read(self->pipe, bytes, sizeof bytes, &got) && errno == EINTR)
        continue;
    swo_buffer_append(&self->unsent, bytes, got);
    return got > 0;
}

/* A route that has put its failure into the reply leaves no message. */
static bool failed_silently(const struct streamed_reply *self)
{
    return self->status != SWO_OK && self->err.message[0];
}

static ssize_t send_more(void *context, uint64_t position, char *out, size_t room)
{
    (void)position;
    struct streamed_reply *self = context;
    if (!self->unsent.size && !read_more(self))
        return failed_silently(self) ? MHD_CONTENT_READER_END_WITH_ERROR
                                     : MHD_CONTENT_READER_END_OF_STREAM;
    size_t size = SWO_MIN(room, self->unsent.size);
    memcpy(out, self->unsent.data, size);
    swo_buffer_consume(&self->unsent, size);
    return (ssize_t)size;
}

static enum MHD_Result send_whole(struct MHD_Connection *connection, struct streamed_reply *self)
{
    unsigned code = swo_http_code(self->status);
    enum MHD_Result result =
        failed_silently(self)
            ? swo_respond_error(connection, code, &self->err)
            : swo_respond_with(connection, code, self->reply.type,
                               MHD_create_response_from_buffer(self->unsent.size, self->unsent.data,
                                                               MHD_RESPMEM_MUST_COPY));
    destroy(self);
    return result;
}

static bool start(struct streamed_reply *self)
{
    if (!swo_file_pipe(&self->pipe, &self->reply.stream))
        return false;
    if (swo_thread_start(&self->thread, run_route, self))
        return true;
    fclose(self->reply.stream);
    swo_descriptor_close(self->pipe);
    return false;
}

enum MHD_Result swo_respond_streamed(struct MHD_Connection *connection, swo_route_fn *run,
                                     void *context, struct swo_request request)
{
    struct streamed_reply *self = swo_alloc(1, sizeof *self);
    *self = (struct streamed_reply){.run = run, .context = context, .request = request};
    if (!start(self)) {
        struct swo_error err = {0};
        swo_error_set(&err, SWO_SYSTEM, "system", "cannot start the reply: %s", strerror(errno));
        swo_request_free(&request);
        free(self);
        return swo_respond_error(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, &err);
    }
    while (self->unsent.size < BLOCK_BYTES)
        if (!read_more(self))
            return send_whole(connection, self);
    /* A statement may think for long between rows, and a user may pause a download. */
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0u);
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, send_more, self, destroy);
    const char *type = self->reply.type;
    if (!response)
        destroy(self);
    return swo_respond_with(connection, MHD_HTTP_OK, type, response);
}
