/* Runs one policy call. Unlike the C example, it needs nothing from POSIX. */
#include <playerthree.h>
#include <stdio.h>

int main(void) {
    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = P3_JS};
    desc.code = P3_STR("const think = (obs) => [{ kind: 'move', x: obs.x + 1 }];");
    p3_policy *policy;
    p3_call call;
    p3_error *error = NULL;
    if (p3_warm_up(&error) != P3_OK || p3_policy_load(&desc, &policy, &error) != P3_OK ||
        p3_policy_call_json(policy, P3_STR("{\"x\": 4}"), &call, &error) != P3_OK) {
        fprintf(stderr, "%s\n", p3_error_message(error));
        return 1;
    }
    int64_t x = p3_value_int(p3_value_get(p3_value_at(call.intents, 0), "x"));
    p3_policy_free(policy);
    return x != 5;
}
