/* A game's plugin, built once with the shared library and once with the static one inside. */
#include "probe.h"

static void use(p3_str module) {
    p3_policy *policy;
    p3_limits limits = p3_default_limits();
    limits.ms_per_call = 1000;
    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = P3_WASM, .code = module, .limits = &limits};
    OK(p3_policy_load(&desc, &policy, &error));
    expect_traps(policy);
    p3_policy_free(policy);
    limits.ms_per_call = 5;
    OK(p3_policy_load(&desc, &policy, &error));
    expect_failure(policy, SPIN, P3_TIMEOUT);
    p3_policy_free(policy);
}

static void play(const char *module, size_t len, bool shut_down) {
    use((p3_str){module, len});
    if (shut_down) p3_shutdown();
}

/* An object, since ISO C cannot turn what dlsym returns into a function. */
void (*const plugin_play)(const char *, size_t, bool) = play;
