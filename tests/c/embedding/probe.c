#include "probe.h"

p3_str probe_code(p3_runtime runtime) {
    static char module[2000];
    static size_t len;
    if (runtime == P3_JS) {
        return P3_STR("let count = 0, tiny = 2 ** -1022;"
                      "const recurse = () => recurse() + 1;"
                      "function think(input) {"
                      "  if (input.tick >= 0) return [{ kind: 'move', x: 3 }];"
                      "  if (input >= 1 && input <= 3) throw 0;"
                      "  if (input === 4) recurse();"
                      "  while (input === 6);"
                      "  return [input === 7 ? +(tiny / 2 > 0) : ++count];"
                      "}");
    }
    if (len == 0) len = fread(module, 1, sizeof module, stdin);
    return (p3_str){module, len};
}

p3_status try_load(p3_runtime runtime, uint32_t ms_per_call, p3_policy **out) {
    p3_limits limits = p3_default_limits();
    limits.ms_per_call = ms_per_call;
    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = runtime, .code = probe_code(runtime), .limits = &limits};
    return p3_policy_load(&desc, out, &error);
}

p3_policy *load(p3_runtime runtime) {
    p3_policy *policy;
    OK(try_load(runtime, 1000, &policy));
    return policy;
}

int64_t ask(p3_policy *policy, const char *observation) {
    p3_call call;
    OK(p3_policy_call_json(policy, str(observation), &call, &error));
    return p3_value_int(p3_value_at(call.intents, 0));
}

void expect_failure(p3_policy *policy, const char *observation, p3_status status) {
    p3_call call;
    CHECK(p3_policy_call_json(policy, str(observation), &call, &error) == status);
    p3_error_free(error);
    error = NULL;
}

void expect_traps(p3_policy *policy) {
    const char *const traps[] = {OUT_OF_BOUNDS, UNREACHABLE, DIVIDE_BY_ZERO, RECURSE};
    for (size_t i = 0; i < COUNT(traps); i++) {
        /* A dead policy would answer `threw` without running. */
        int64_t count = ask(policy, NEXT);
        expect_failure(policy, traps[i], P3_THREW);
        CHECK(ask(policy, NEXT) == count + 1);
    }
}

void expect_rollback(p3_policy *policy) {
    p3_snapshot *saved;
    OK(p3_policy_snapshot(policy, &saved, &error));
    int64_t count = ask(policy, NEXT);
    OK(p3_policy_restore(policy, p3_snapshot_bytes(saved), &error));
    CHECK(ask(policy, NEXT) == count);
    p3_snapshot_free(saved);
}

void expect_timeout(void) {
    p3_policy *policy;
    OK(try_load(P3_WASM, 10, &policy));
    expect_failure(policy, SPIN, P3_TIMEOUT);
    p3_policy_free(policy);
}

void configure(int32_t workers, bool no_signal_handlers) {
    p3_config config = {.struct_size = sizeof config, .workers = workers, .no_signal_handlers = no_signal_handlers};
    OK(p3_configure(&config, &error));
}

bool is(const char *text, const char *other) { return strcmp(text, other) == 0; }
