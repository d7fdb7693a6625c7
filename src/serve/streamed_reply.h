/* A route that runs on a thread of its own, so that its reply is sent while it is written. A list
 * may be larger than memory or the disk; the route waits whenever the client does. */
#ifndef SWO_SERVE_STREAMED_REPLY_H
#define SWO_SERVE_STREAMED_REPLY_H

#include "serve/respond.h"

/* Takes over `request`. A failure before much is written gets its own status; a later one breaks
 * the connection, unless the reply itself tells of it. */
enum MHD_Result swo_respond_streamed(struct MHD_Connection *connection, swo_route_fn *run,
                                     void *context, struct swo_request request);

#endif
