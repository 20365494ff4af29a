/* Prints {micros, intents} for a process's first policy call. It opens the library itself, so that linking is timed too.
 * Usage: bench_first LIBRARY SOURCE OBSERVATION */
#define _POSIX_C_SOURCE 200809L

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "playerthree.h"

#define FIND(variable, name)     \
    __typeof__(&name) variable; \
    if (!(*(void **)&variable = dlsym(library, #name))) return fail(dlerror())

static int fail(const char *why) {
    fprintf(stderr, "bench_first: %s\n", why);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 4) return fail("it takes a library, a source and an observation");
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    void *library = dlopen(argv[1], RTLD_LAZY);
    if (!library) return fail(dlerror());
    FIND(load, p3_policy_load);
    FIND(call, p3_policy_call_json);
    FIND(to_json, p3_value_json);
    FIND(message, p3_error_message);

    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = P3_JS, .code = {argv[2], strlen(argv[2])}};
    p3_policy *policy;
    p3_call result;
    p3_error *error = NULL;
    if (load(&desc, &policy, &error) != P3_OK) return fail(message(error));
    if (call(policy, (p3_str){argv[3], strlen(argv[3])}, &result, &error) != P3_OK) return fail(message(error));
    clock_gettime(CLOCK_MONOTONIC, &end);

    char intents[4096];
    to_json(result.intents, intents, sizeof intents);
    printf("{\"micros\": %f, \"intents\": %s}\n", 1e6 * (double)(end.tv_sec - start.tv_sec) + 1e-3 * (double)(end.tv_nsec - start.tv_nsec), intents);
    return 0;
}
