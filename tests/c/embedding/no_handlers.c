/* With `off`, runs policies without signal handlers. With `on`, only checks that it is too late to choose. */
#define _GNU_SOURCE

#include <signal.h>

#include "probe.h"

static void expect_settled(bool no_signal_handlers) {
    p3_config other = {.struct_size = sizeof other, .no_signal_handlers = !no_signal_handlers};
    CHECK(p3_configure(&other, &error) == P3_INVALID && strstr(p3_error_message(error), "cannot change"));
    configure(1, no_signal_handlers);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    bool off = is(argv[1], "off");
    static struct sigaction before[NSIG], after;
    /* The standard signals only: the C library claims a later one with the first thread. */
    for (int number = 1; number <= SIGSYS; number++) sigaction(number, NULL, &before[number]);

    configure(0, !off);
    configure(0, off);
    expect_traps(load(P3_WASM));
    expect_settled(off);
    if (!off) return 0;

    for (p3_runtime runtime = P3_JS; runtime <= P3_WASM; runtime++) {
        p3_policy *policy = load(runtime);
        expect_traps(policy);
        expect_rollback(policy);
        p3_policy_free(policy);
    }
    expect_timeout();
    for (int number = 1; number <= SIGSYS; number++) {
        CHECK(sigaction(number, NULL, &after) == 0);
        CHECK(after.sa_handler == before[number].sa_handler && after.sa_flags == before[number].sa_flags);
    }
    return 0;
}
