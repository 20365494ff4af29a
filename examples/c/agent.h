/* Opens red's seat to an LLM agent over MCP, for one match after another. */
#ifndef AGENT_H
#define AGENT_H

#include "playerthree.h"

typedef struct agent {
    p3_host *host;
    p3_mcp *mcp;
    /* The id of the agent's commander, which keeps its policies between matches. */
    char id[37];
} agent;

/* Prints the line that attaches an MCP client. */
p3_status agent_open(agent *agent, p3_host *host, uint16_t port, p3_error **error);

/* Serves the agent's practice and deploys until it says that it is ready. */
p3_status agent_await(agent *agent, p3_error **error);

/* Gives it red's seat in a new match. */
p3_status agent_seat(const agent *agent, p3_match *match, p3_error **error);

#endif
