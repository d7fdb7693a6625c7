/* A connection that speaks GDB's remote protocol (GDB manual, appendix E). */
#ifndef SWO_LINK_REMOTE_H
#define SWO_LINK_REMOTE_H

#include "link/link.h"
#include "os/socket.h"

/* A back end embeds it first. */
struct swo_remote {
    struct swo_link link;
    int fd;
    bool broken, acknowledge;
    size_t transfer_limit; /* bytes of memory in one packet */
    struct swo_buffer in;
    struct swo_buffer reply;
    struct swo_buffer console; /* what the last monitor command printed */
};

/* Close it whatever the result. */
enum swo_status swo_remote_connect(struct swo_remote *remote, const struct swo_endpoint *endpoint,
                                   struct swo_error *err);
void swo_remote_close(struct swo_remote *remote);

/* Sends a packet, and leaves the answer in `reply`. */
enum swo_status swo_remote_ask(struct swo_remote *remote, const char *packet,
                               struct swo_error *err);
enum swo_status swo_remote_monitor(struct swo_remote *remote, const char *command,
                                   struct swo_error *err);

/* For `struct swo_link_ops`. */
enum swo_status swo_remote_read(struct swo_link *link, struct swo_access access, uint8_t *data,
                                struct swo_error *err);
enum swo_status swo_remote_write(struct swo_link *link, struct swo_access access,
                                 const uint8_t *data, struct swo_error *err);

#endif
