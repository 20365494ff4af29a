/* A child forked before the first load works. One forked later gets errors, even while the parent is mid-call. */
#define _GNU_SOURCE

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe.h"

static p3_policy *inherited;
static atomic_bool is_done;

static void in_child(void (*work)(void)) {
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        work();
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

static void expect_refusals(void) {
    p3_policy *policy;
    CHECK(try_load(P3_WASM, 10, &policy) == P3_HOST_ERROR && strstr(p3_error_message(error), "fork"));
    CHECK(p3_warm_up(NULL) == P3_HOST_ERROR);
    expect_failure(inherited, SPIN, P3_HOST_ERROR);
    p3_shutdown();
}

static void *keep_calling(void *policy) {
    p3_call call;
    while (!is_done) OK(p3_policy_call_json(policy, P3_STR(WORK "100"), &call, NULL));
    return NULL;
}

int main(void) {
    probe_code(P3_WASM);
    configure(2, false);
    in_child(expect_timeout);

    inherited = load(P3_WASM);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, keep_calling, load(P3_WASM)) == 0);
    for (int round = 0; round < 20; round++) in_child(expect_refusals);
    is_done = true;
    CHECK(pthread_join(thread, NULL) == 0);
    expect_traps(inherited);
    expect_timeout();
    return 0;
}
