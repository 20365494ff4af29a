/* The C side of tests/bench/limits.mjs.
 *   {source, memoryBytes, observation}   loads a JS policy
 *   {rounds}                             calls it, then times a snapshot and its restore: {micros: [...], bytes} */
#include <time.h>

#include "../support/support.h"

static p3_policy *policy;
static char *observation;

static void call(void) {
    p3_call result;
    OK(p3_policy_call_json(policy, str(observation), &result, &error));
}

static void prepare(p3_value request) {
    p3_limits limits = p3_default_limits();
    limits.ms_per_call = 1000;
    limits.memory_bytes = (uint64_t)p3_value_int(p3_value_get(request, "memoryBytes"));
    p3_policy_desc desc = {
        .struct_size = sizeof desc,
        .runtime = P3_JS,
        .code = p3_value_string(p3_value_get(request, "source")),
        .limits = &limits,
    };
    p3_policy_free(policy);
    OK(p3_policy_load(&desc, &policy, &error));
    free(observation);
    observation = c_string(p3_value_get(request, "observation"));
}

static void time_rounds(int64_t rounds, p3_writer *reply) {
    size_t bytes = 0;
    p3_write_array(reply, "micros");
    while (rounds-- > 0) {
        p3_snapshot *saved;
        call();
        clock_t start = clock();
        OK(p3_policy_snapshot(policy, &saved, &error));
        OK(p3_policy_restore(policy, p3_snapshot_bytes(saved), &error));
        bytes = p3_snapshot_bytes(saved).len;
        p3_snapshot_free(saved);
        p3_write_number(reply, NULL, 1e6 * (double)(clock() - start) / CLOCKS_PER_SEC);
    }
    p3_write_end(reply);
    p3_write_int(reply, "bytes", (int64_t)bytes);
}

static void answer(p3_value request, p3_writer *reply) {
    int64_t rounds = p3_value_int(p3_value_get(request, "rounds"));
    if (rounds > 0) time_rounds(rounds, reply);
    else prepare(request);
}

int main(void) { return serve(answer); }
