/* starved busy|paused: a policy that uses a quarter of its CPU budget passes, however long it is kept waiting. */
#define _GNU_SOURCE

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"

enum { BUSY_THREADS = 8, BUSY_BUDGET_MS = 40, PAUSED_BUDGET_MS = 200, PAUSE_MS = 4 * PAUSED_BUDGET_MS + 300 };

static p3_call work(p3_policy *policy, double rounds) {
    char observation[32];
    p3_call call;
    snprintf(observation, sizeof observation, WORK "%.0f", rounds);
    OK(p3_policy_call_json(policy, str(observation), &call, &error));
    return call;
}

/* By the median of some timings. */
static double rounds_that_take(double ms) {
    p3_policy *policy = load(P3_WASM);
    double times[5];
    for (size_t i = 0; i < COUNT(times); i++) {
        size_t at = i;
        double time = work(policy, 2000).cpu_ms;
        for (; at > 0 && times[at - 1] > time; at--) times[at] = times[at - 1];
        times[at] = time;
    }
    p3_policy_free(policy);
    return 2000 * ms / times[COUNT(times) / 2];
}

static void *spin(void *unused) {
    for (volatile bool forever = true; forever;) {}
    return unused;
}

/* All threads share one core, so that the test costs the same on any machine. */
static void among_busy_threads(void) {
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    CHECK(sched_setaffinity(0, sizeof core, &core) == 0);
    double rounds = rounds_that_take(BUSY_BUDGET_MS / 4), longest = 0;
    p3_policy *policy;
    OK(try_load(P3_WASM, BUSY_BUDGET_MS, &policy));
    pthread_t thread;
    for (int i = 0; i < BUSY_THREADS; i++) CHECK(pthread_create(&thread, NULL, spin, NULL) == 0);
    for (int i = 0; i < 10; i++) {
        double ms = work(policy, rounds).ms;
        if (ms > longest) longest = ms;
    }
    CHECK(longest > BUSY_BUDGET_MS);
}

/* A timer on this thread's CPU time stops the process, which therefore happens inside the call. */
static void stop_mid_call(void) {
    double rounds = rounds_that_take(PAUSED_BUDGET_MS / 4);
    p3_policy *policy;
    OK(try_load(P3_WASM, PAUSED_BUDGET_MS, &policy));
    timer_t timer;
    struct sigevent stop = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGSTOP};
    CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &stop, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 5000000}, NULL) == 0);
    CHECK(work(policy, rounds).ms >= PAUSE_MS);
}

/* The pause is longer than the hang guard. */
static void paused(void) {
    pid_t child = fork();
    if (child == 0) {
        stop_mid_call();
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    nanosleep(&(struct timespec){PAUSE_MS / 1000, PAUSE_MS % 1000 * 1000000}, NULL);
    CHECK(kill(child, SIGCONT) == 0);
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (is(argv[1], "busy")) among_busy_threads();
    else paused();
    return 0;
}
