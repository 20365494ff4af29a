/* reload shutdown|leave PLUGIN...: opens, uses and closes the plugins in turn, as an editor's hot reload does. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/thread_count.h"

enum { ROUNDS = 24, HANDLED = 42 };

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "reload.c:%d: failed: %s\n", __LINE__, #condition), exit(1)))

/* The kernel lists a thread for a moment after it was joined. */
static bool is_only_thread(void) {
    for (int tries = 0; tries < 5000 && thread_count() > 1; tries++) usleep(1000);
    return thread_count() == 1;
}

static void on_crash(int number) {
    (void)number;
    _exit(HANDLED);
}

/* It goes through handlers that a closed plugin installed. */
static void expect_crash_to_be_handled(void) {
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        raise(SIGSEGV);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == HANDLED);
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    static char module[2000];
    size_t len = fread(module, 1, sizeof module, stdin);
    bool shut_down = strcmp(argv[1], "shutdown") == 0;
    int plugin_count = argc - 2, most_threads = 0;
    signal(SIGSEGV, on_crash);
    for (int round = 0; round < ROUNDS; round++) {
        void *plugin = dlopen(argv[2 + round % plugin_count], RTLD_NOW);
        if (!plugin) fprintf(stderr, "%s\n", dlerror());
        CHECK(plugin);
        void (*const *play)(const char *, size_t, bool) = dlsym(plugin, "plugin_play");
        CHECK(play);
        (*play)(module, len, shut_down);
        CHECK(dlclose(plugin) == 0);
        if (round < plugin_count) most_threads = thread_count();
        CHECK(shut_down ? is_only_thread() : most_threads > 1 && thread_count() <= most_threads);
        expect_crash_to_be_handled();
    }
    return 0;
}
