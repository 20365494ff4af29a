#include "agent.h"

#include <stdio.h>
#include <string.h>

#define TRY(call) for (p3_status status = (call); status != P3_OK;) return status
#define PLAYER "local-player"
#define OWNER "\"owner\": \"" PLAYER "\""

/* Runs a command of the library. `format` may have one %s, for the commander's id. */
static p3_status run(agent *agent, const char *name, const char *format, p3_doc **result, p3_error **error) {
    char json[512];
    p3_doc *args;
    snprintf(json, sizeof json, format, agent->id);
    TRY(p3_doc_parse((p3_str){json, strlen(json)}, &args, error));
    p3_status status = p3_host_run(agent->host, name, args, 10000, result, error);
    p3_doc_free(args);
    return status;
}

p3_status agent_open(agent *agent, p3_host *host, uint16_t port, p3_error **error) {
    *agent = (struct agent){.host = host};
    p3_doc *commander, *token;
    TRY(run(agent, "commanders.ensure", "{" OWNER "}", NULL, error));
    TRY(run(agent, "commanders.create",
            "{" OWNER ", \"identity\": {\"name\": \"Red\", \"kind\": \"agent\", \"roles\": [\"captain\"],"
            " \"isolation\": {\"independentSessions\": false}}}",
            &commander, error));
    p3_str id = p3_value_string(p3_value_get(p3_doc_root(commander), "id"));
    snprintf(agent->id, sizeof agent->id, "%.*s", (int)id.len, id.ptr);
    p3_doc_free(commander);

    TRY(p3_mcp_listen(host, &(p3_mcp_desc){.struct_size = sizeof(p3_mcp_desc), .port = port}, &agent->mcp, error));
    TRY(run(agent, "commanders.token", "{" OWNER ", \"id\": \"%s\"}", &token, error));
    p3_str secret = p3_value_string(p3_doc_root(token));
    printf("claude mcp add --transport http crystal-rush %s --header \"Authorization: Bearer %.*s\"\n",
           p3_mcp_url(agent->mcp), (int)secret.len, secret.ptr);
    p3_doc_free(token);
    return P3_OK;
}

p3_status agent_await(agent *agent, p3_error **error) {
    TRY(run(agent, "commanders.reserve",
            "{" OWNER ", \"id\": \"%s\", \"role\": \"captain\", \"reservation\": {\"team\": \"red\", \"start\": {\"kind\": \"ready\"}}}",
            NULL, error));
    fflush(stdout);
    for (bool ready = false; !ready;) {
        p3_doc *roster;
        p3_host_wait(agent->host, 50);
        TRY(p3_host_poll(agent->host, error));
        TRY(run(agent, "commanders.roster", "{" OWNER "}", &roster, error));
        p3_value reservation = p3_value_at(p3_value_get(p3_value_at(p3_doc_root(roster), 0), "reservations"), 0);
        ready = p3_value_bool(p3_value_get(reservation, "ready"));
        p3_doc_free(roster);
    }
    return P3_OK;
}

p3_status agent_seat(const agent *agent, p3_match *match, p3_error **error) {
    p3_assignment assignment = {
        .struct_size = sizeof assignment,
        .seat = {0, 0},
        .controller = P3_CONTROLLER_AGENT,
        .owner = PLAYER,
        .commander = agent->id,
    };
    return p3_match_assign(match, &assignment, error);
}
