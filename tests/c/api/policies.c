#define _POSIX_C_SOURCE 200809L

#include <fenv.h>
#include <math.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

#include "tests.h"

static p3_policy_desc js(const char *source) {
    return (p3_policy_desc){.struct_size = sizeof(p3_policy_desc), .runtime = P3_JS, .code = str(source)};
}

/* The writer has no way to hold NaN, so the document that a load is given is JSON already. */
static void test_written_match_data(void) {
    p3_writer *writer;
    p3_doc *data;
    OK(p3_writer_new(&writer, &error));
    p3_write_array(writer, NULL);
    p3_write_number(writer, NULL, NAN);
    p3_write_end(writer);
    OK(p3_writer_finish(writer, &data, &error));
    p3_policy *policy;
    p3_policy_desc desc = js("let data; const init = (given) => { data = given; }, think = () => data;");
    desc.match_data = data;
    FAILS(p3_policy_load(&desc, &policy, &error), P3_BAD_OUTPUT, "not finite");
    p3_doc_free(data);

    p3_write_json(writer, NULL, P3_STR("[1e999]"));
    OK(p3_writer_finish(writer, &data, &error));
    desc.match_data = data;
    FAILS(p3_policy_load(&desc, &policy, &error), P3_BAD_OUTPUT, "not finite");
    p3_doc_free(data);
    p3_writer_free(writer);
}

void test_policies(void) {
    test_written_match_data();
    p3_policy *policy;
    p3_call call;
    p3_limits no_time = p3_default_limits();
    no_time.ms_per_call = 0;
    p3_policy_desc desc = js("function think(obs) { if (obs) throw '\\0x'; return []; }"), wrong = desc;
    FAILS(p3_policy_load(NULL, &policy, &error), P3_INVALID, "desc is NULL");
    wrong.limits = &no_time;
    FAILS(p3_policy_load(&wrong, &policy, &error), P3_INVALID, "msPerCall");
    wrong = desc, wrong.runtime = 0;
    FAILS(p3_policy_load(&wrong, &policy, &error), P3_INVALID, "runtime");
    wrong.struct_size = 0;
    FAILS(p3_policy_load(&wrong, &policy, &error), P3_INVALID, "struct_size");

    OK(p3_policy_load(&desc, &policy, &error));
    FAILS(p3_policy_call(policy, NULL, &call, &error), P3_INVALID, "observation is NULL");
    FAILS(p3_policy_call_json(NULL, P3_STR("0"), &call, &error), P3_INVALID, "policy is NULL");
    FAILS(p3_policy_call_json(policy, P3_STR("0"), NULL, &error), P3_INVALID, "out is NULL");
    FAILS(p3_policy_call_json(policy, P3_STR("\"\xff\""), &call, &error), P3_INVALID, "UTF-8");
    FAILS(p3_policy_call_json(policy, P3_STR("1"), &call, &error), P3_THREW, "\xef\xbf\xbd" "x");
    OK(p3_policy_call_json(policy, P3_STR("0"), &call, &error));
    SAME(json(call.intents), "[]");
    p3_policy_free(policy);
}

static void toggle_flush_to_zero(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() ^ 0x8040);
#elif defined __aarch64__ && !defined __clang__
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() ^ 1 << 24);
#endif
}

void test_float_mode(void) {
    p3_policy *policy;
    p3_call call;
    p3_policy_desc desc = js("const think = ([a, b, tiny, parsed]) => [a / b, tiny * 2, parsed];");
    OK(p3_policy_load(&desc, &policy, &error));
    fesetround(FE_UPWARD);
    toggle_flush_to_zero();
    OK(p3_policy_call_json(policy, P3_STR("[1, 3, 5e-324, 0.3]"), &call, &error));
    volatile double one = 1, third = one / 3;
    toggle_flush_to_zero();
    fesetround(FE_TONEAREST);
    CHECK(third > one / 3);
    SAME(json(call.intents), "[0.3333333333333333,1e-323,0.3]");
    p3_policy_free(policy);
}

#ifndef _WIN32
void test_fork(void) {
    p3_policy *policy;
    p3_call call;
    p3_policy_desc desc = js("function think() { for (;;); }");
    OK(p3_policy_load(&desc, &policy, &error));
    pid_t child = fork();
    if (child == 0) _exit(p3_policy_call_json(policy, P3_STR("0"), &call, NULL));
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == P3_HOST_ERROR);
    p3_policy_free(policy);
}
#endif

void test_memory_cap(void) {
    p3_config config = {.struct_size = sizeof config, .memory_cap = 32 << 20};
    OK(p3_configure(&config, &error));
    p3_policy *first, *second;
    p3_policy_desc desc = js("const think = () => [];");
    OK(p3_policy_load(&desc, &first, &error));
    FAILS(p3_policy_load(&desc, &second, &error), P3_HOST_ERROR, "memory cap");
    p3_policy_free(first);
    OK(p3_policy_load(&desc, &second, &error));
    p3_policy_free(second);
}
