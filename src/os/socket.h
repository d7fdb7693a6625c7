/* TCP connections with time limits. A wait also ends when it is cancelled: see os/cancel.h. */
#ifndef SWO_OS_SOCKET_H
#define SWO_OS_SOCKET_H

#include "base/buffer.h"
#include "os/wait.h"

#define SWO_LOOPBACK "127.0.0.1"

struct swo_endpoint {
    char host[256];
    unsigned port;
};

/* "HOST:PORT", "[::1]:PORT", or ":PORT" and "PORT" for loopback. `flag` is named in the error. */
enum swo_status swo_endpoint_parse(const char *flag, const char *text,
                                   struct swo_endpoint *endpoint, struct swo_error *err);

/* Only a literal address or "localhost" counts: any other name would be looked up. */
bool swo_endpoint_is_loopback(const char *endpoint);

/* Port 0 is any that is free, and `*port` becomes the one that it got. */
enum swo_status swo_listen_on_loopback(unsigned *port, int *listener, struct swo_error *err);

/* Fails with "connect_failed". */
enum swo_status swo_socket_connect(const char *host, unsigned port, int *fd, struct swo_error *err);

/* Loopback ports that were free a moment ago, all different; 0 where there was none. */
void swo_free_ports(unsigned *ports, size_t count);

/* Without waiting, and whatever is left to read. */
bool swo_socket_peer_has_gone(int fd);
/* False once the peer has gone. */
bool swo_socket_send(int fd, const void *data, size_t size);
/* Appends what arrives. False if the peer has gone, or is silent until the monotonic `deadline`. */
bool swo_socket_receive(int fd, struct swo_buffer *in, double deadline);

#endif
