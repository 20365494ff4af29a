/* Takes its arguments as steps: it installs crash handlers, runs policies, and at last crashes.
 * Each handler that runs prints its letter, from `a` in the order of installation. */
#define _GNU_SOURCE

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "probe.h"

enum { HANDLED = 42, MAX_HANDLERS = 12 };

static const int SIGNALS[] = {SIGSEGV, SIGILL, SIGFPE};

static struct {
    const char *style;
    struct sigaction old[NSIG];
} handlers[MAX_HANDLERS];
static int handler_count;
static volatile char *forbidden;

static void handle(int index, int number, siginfo_t *info, void *context) {
    static int calls;
    if (write(STDOUT_FILENO, &(char){(char)('a' + index)}, 1) != 1 || ++calls > MAX_HANDLERS) _exit(1);
    if (info && number == SIGSEGV && info->si_code > 0 && info->si_addr != forbidden) _exit(1);
    const char *style = handlers[index].style;
    const struct sigaction *old = &handlers[index].old[number];
    if (is(style, "exits") || is(style, "signal")) _exit(HANDLED);
    if (is(style, "calls") && old->sa_flags & SA_SIGINFO) {
        old->sa_sigaction(number, info, context);
        return;
    }
    if (!is(style, "once")) sigaction(number, old, NULL);
    /* A fault comes again by itself. */
    if (info->si_code <= 0) raise(number);
}

#define EACH_HANDLER(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11)
#define DEFINE(n) static void handler_##n(int number, siginfo_t *info, void *context) { handle(n, number, info, context); }
#define NAME(n) handler_##n,
EACH_HANDLER(DEFINE)
static void (*const FUNCTIONS[MAX_HANDLERS])(int, siginfo_t *, void *) = {EACH_HANDLER(NAME)};

static void plain_handler(int number) { handle(handler_count - 1, number, NULL, NULL); }

/* Like a crash reporter that watches its place, it saves the action in front unless that is its own. */
static void install_newest(void) {
    int index = handler_count - 1;
    struct sigaction action = {.sa_sigaction = FUNCTIONS[index], .sa_flags = SA_SIGINFO}, old;
    if (is(handlers[index].style, "once")) action.sa_flags |= SA_RESETHAND;
    for (size_t i = 0; i < COUNT(SIGNALS); i++) {
        if (is(handlers[index].style, "signal")) {
            signal(SIGNALS[i], plain_handler);
        } else {
            CHECK(sigaction(SIGNALS[i], &action, &old) == 0);
            if (old.sa_sigaction != action.sa_sigaction) handlers[index].old[SIGNALS[i]] = old;
        }
    }
}

static void run_traps(void) {
    static p3_policy *policy;
    if (!policy) policy = load(P3_WASM);
    expect_traps(policy);
}

static void *run_traps_blocked(void *unused) {
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    run_traps();
    expect_timeout();
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (size_t i = 0; i < COUNT(SIGNALS); i++) CHECK(sigismember(&mask, SIGNALS[i]));
    return unused;
}

/* The library reads the clock while a policy runs, which lets a test put a fault into host code there. */
static _Thread_local int readings_until_fault;

int clock_gettime(clockid_t clock, struct timespec *time) {
    if (readings_until_fault > 0 && --readings_until_fault == 0) *forbidden = 1;
    return (int)syscall(SYS_clock_gettime, clock, time);
}

static void fault_during_call(void) {
    p3_policy *policy = load(P3_WASM);
    readings_until_fault = 10;
    expect_failure(policy, SPIN, P3_TIMEOUT);
}

static void take(const char *step) {
    if (is(step, "traps")) {
        run_traps();
    } else if (is(step, "blocked")) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, run_traps_blocked, NULL) == 0 && pthread_join(thread, NULL) == 0);
    } else if (is(step, "again")) {
        install_newest();
    } else if (is(step, "remove")) {
        handler_count--;
        for (size_t i = 0; i < COUNT(SIGNALS); i++) sigaction(SIGNALS[i], &handlers[handler_count].old[SIGNALS[i]], NULL);
    } else if (is(step, "default")) {
        for (size_t i = 0; i < COUNT(SIGNALS); i++) signal(SIGNALS[i], SIG_DFL);
    } else if (is(step, "borrow")) {
        /* This puts the function back without its flags. */
        for (size_t i = 0; i < COUNT(SIGNALS); i++) signal(SIGNALS[i], signal(SIGNALS[i], SIG_IGN));
    } else if (is(step, "fault")) {
        *forbidden = 1;
    } else if (is(step, "fault-in-call")) {
        fault_during_call();
    } else if (is(step, "raise-segv") || is(step, "raise-ill") || is(step, "raise-fpe")) {
        raise(is(step, "raise-segv") ? SIGSEGV : is(step, "raise-ill") ? SIGILL : SIGFPE);
    } else {
        CHECK(is(step, "exits") || is(step, "calls") || is(step, "restores") || is(step, "once") || is(step, "signal"));
        CHECK(handler_count < MAX_HANDLERS);
        handlers[handler_count++].style = step;
        install_newest();
    }
}

int main(int argc, char **argv) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    CHECK((forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED);
    for (int i = 1; i < argc; i++) {
        /* Tells the last step's crash from one in a policy. */
        if (i == argc - 1) CHECK(write(STDOUT_FILENO, ">", 1) == 1);
        take(argv[i]);
    }
    return 0;
}
