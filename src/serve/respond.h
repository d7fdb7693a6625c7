/* Responses, each with the headers that confine the page. */
#ifndef SWO_SERVE_RESPOND_H
#define SWO_SERVE_RESPOND_H

#include <microhttpd.h>

#include "serve/assets.h"
#include "serve/page_state.h"
#include "serve/request.h"

unsigned swo_http_code(enum swo_status status);

/* Takes over `response`, which may be NULL. */
enum MHD_Result swo_respond_with(struct MHD_Connection *connection, unsigned code, const char *type,
                                 struct MHD_Response *response);
/* Releases what the reply holds. */
enum MHD_Result swo_respond(struct MHD_Connection *connection, unsigned code,
                            struct swo_reply *reply);
enum MHD_Result swo_respond_error(struct MHD_Connection *connection, unsigned code,
                                  const struct swo_error *err);
/* In HTML, the token takes the place of each @TOKEN@. */
enum MHD_Result swo_respond_asset(struct MHD_Connection *connection, const struct swo_asset *asset,
                                  const char *token);
enum MHD_Result swo_respond_events(struct MHD_Connection *connection,
                                   struct swo_page_state *page_state);

void swo_reply_free(struct swo_reply *reply);

#endif
