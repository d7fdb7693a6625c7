/* A background process that outlives the command which started it, and serves the short-lived
 * children of one parent until that parent exits. Each child sends one message, and gets one byte
 * back. The socket and the locks lie in the working directory, which keeps their names short. */
#ifndef SWO_OS_AGENT_H
#define SWO_OS_AGENT_H

#include "base/buffer.h"

struct swo_agent {
    long parent;
    int listener;
    int caller; /* the child that waits for a reply, or -1 */
};

typedef void swo_agent_fn(struct swo_agent *agent, void *context);

/* Enters `folder`, and sends `kind` and then all of standard input to the agent of our parent. If
 * there is none and `serve` is not NULL, starts one that runs it. `*reply` is 0 if none answered.
 */
enum swo_status swo_agent_call(const char *folder, char kind, swo_agent_fn *serve, void *context,
                               uint8_t *reply, struct swo_error *err);

/* Waits for the next message. False once the parent has exited. */
bool swo_agent_receive(struct swo_agent *agent, struct swo_buffer *message);
void swo_agent_reply(struct swo_agent *agent, uint8_t reply);

/* A number from `first` to `last` that no other agent has while this one lives, or 0. */
unsigned swo_agent_claim_number(unsigned first, unsigned last);

#endif
