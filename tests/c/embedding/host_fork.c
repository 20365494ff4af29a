/* host_fork MANIFEST: a host that was made before a fork plays in the child, without its store. */
#define _GNU_SOURCE

#include <sys/wait.h>
#include <unistd.h>

#include "arena_host.h"

static const char *manifest_path;

static void play_a_policy(p3_host *host) {
    p3_match *match;
    p3_doc *stats;
    p3_seat red = {0, 0};
    p3_artifact artifact = {.struct_size = sizeof artifact, .runtime = P3_WASM, .code = probe_code(P3_WASM)};
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc)}, &match, &error));
    OK(p3_match_deploy(match, red, &artifact, NULL, &error));
    OK(p3_match_set_controller(match, red, P3_CONTROLLER_POLICY, &error));
    for (int tick = 0; tick < 10; tick++) OK(p3_match_step(match, &error));
    OK(p3_match_policy_status(match, red, &stats, &error));
    CHECK(p3_value_int(p3_value_get(p3_doc_root(stats), "successfulCalls")) > 0);
    p3_doc_free(stats);
    OK(p3_match_free(match));
}

static void use_inherited(p3_host *host, p3_mcp *endpoint) {
    play_a_policy(host);
    expect_timeout();
    OK(p3_host_poll(host, &error));
    CHECK(run(host, "commanders.ensure", "{" OWNER "}", NULL) == P3_STORE_FAILED && strstr(p3_error_message(error), "fork"));
    p3_mcp_free(endpoint);
    CHECK(p3_host_free(host) == P3_STORE_FAILED);

    p3_host *own = new_host(manifest_path, &arena_game);
    OK(run(own, "commanders.ensure", "{" OWNER "}", NULL));
    play_a_policy(own);
    OK(p3_host_free(own));
    p3_shutdown();
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    manifest_path = argv[1];
    probe_code(P3_WASM);
    configure(2, false);
    p3_host *host = NULL;
    for (int round = 0; round < 10; round++) {
        OK(p3_host_free(host));
        host = new_host(manifest_path, &arena_game);
        p3_mcp *endpoint = NULL;
        if (round % 2) OK(p3_mcp_listen(host, NULL, &endpoint, &error));
        /* These keep the store's thread busy while the fork is asked for. */
        p3_doc *owner = parse("{" OWNER "}");
        for (int i = 0; i < 100; i++) OK(p3_host_command(host, i % 2 ? "commanders.remove" : "commanders.ensure", owner, NULL, &error));
        p3_doc_free(owner);

        pid_t child = fork();
        if (child == 0) {
            alarm(30);
            use_inherited(host, endpoint);
            _exit(0);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
        p3_mcp_free(endpoint);
    }
    OK(run(host, "commanders.ensure", "{" OWNER "}", NULL));
    play_a_policy(host);
    OK(p3_host_free(host));
    return 0;
}
