/* The C side of tests/process/soak.mjs, which says what each request does.
 *   {memoryCap}, {keep: policy}, {calls} and {round: policy}, which gives {codes: [...]} */
#include "../support/support.h"

static p3_policy *kept[4];
static size_t kept_count;

static p3_status load(p3_value request, p3_policy **policy) {
    p3_value given = p3_value_get(request, "limits"), runtimes = p3_value_get(given, "runtimes");
    p3_limits limits = p3_default_limits();
    limits.ms_per_call = (uint32_t)p3_value_int(p3_value_get(given, "msPerCall"));
    limits.memory_bytes = (uint64_t)p3_value_int(p3_value_get(given, "memoryBytes"));
    limits.max_artifact_bytes = (uint32_t)p3_value_int(p3_value_get(given, "maxArtifactBytes"));
    limits.runtimes = 0;
    for (size_t i = 0; i < p3_value_len(runtimes); i++) limits.runtimes |= p3_value_is(p3_value_at(runtimes, i), "js") ? P3_JS : P3_WASM;
    p3_policy_desc desc = {
        .struct_size = sizeof desc,
        .runtime = p3_value_is(p3_value_get(request, "runtime"), "js") ? P3_JS : P3_WASM,
        .code = unhex(p3_value_get(request, "hex")),
        .limits = &limits,
        .fuel = (uint64_t)p3_value_int(p3_value_get(request, "fuel")),
    };
    return p3_policy_load(&desc, policy, &error);
}

static p3_status call(p3_policy *policy, const char *observation) {
    p3_call result;
    return p3_policy_call_json(policy, str(observation), &result, &error);
}

static bool noted(p3_writer *reply, p3_status status) {
    p3_write_string(reply, NULL, status == P3_OK ? "ok" : p3_status_name(status));
    p3_error_free(error);
    error = NULL;
    return status == P3_OK;
}

static void play_round(p3_value request, p3_writer *reply) {
    p3_policy *policy = NULL;
    p3_snapshot *saved = NULL;
    p3_write_array(reply, "codes");
    if (noted(reply, load(request, &policy))) {
        OK(p3_policy_snapshot(policy, &saved, &error));
        p3_str bytes = p3_snapshot_bytes(saved);
        noted(reply, call(policy, "1"));
        CHECK(p3_policy_restore(policy, (p3_str){bytes.ptr, bytes.len - 1}, NULL) != P3_OK);
        OK(p3_policy_restore(policy, bytes, &error));
        noted(reply, call(policy, "1"));
    }
    p3_write_end(reply);
    p3_snapshot_free(saved);
    p3_policy_free(policy);
}

static void answer(p3_value request, p3_writer *reply) {
    p3_value cap = p3_value_get(request, "memoryCap"), keep = p3_value_get(request, "keep"), round = p3_value_get(request, "round");
    if (p3_value_int(cap) > 0) {
        p3_config config = {.struct_size = sizeof config, .workers = P3_WORKERS_PER_CORE, .memory_cap = (uint64_t)p3_value_int(cap)};
        OK(p3_configure(&config, &error));
    } else if (p3_value_type(keep) == P3_TYPE_OBJECT) {
        CHECK(kept_count < sizeof kept / sizeof *kept);
        OK(load(keep, &kept[kept_count++]));
    } else if (p3_value_type(round) == P3_TYPE_OBJECT) {
        play_round(round, reply);
    }
    for (int64_t i = p3_value_int(p3_value_get(request, "calls")); i > 0; i--) {
        char observation[64];
        snprintf(observation, sizeof observation, "{\"tick\":%d,\"unit\":\"e_%d\"}", (int)i, (int)i);
        OK(call(kept[(size_t)i % kept_count], observation));
    }
}

int main(void) {
    int status = serve(answer);
    while (kept_count > 0) p3_policy_free(kept[--kept_count]);
    return status;
}
