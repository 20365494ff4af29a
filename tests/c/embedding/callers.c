/* callers MANIFEST RUNTIME CALLER...: uses policies and a match from each kind of caller in turn. */
#define _GNU_SOURCE

#include <fenv.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "../support/arena.h"
#include "probe.h"

enum { STACK_BYTES = 64 << 10, TICKS = 8, JSON_LEVELS = 128 };

typedef void job(void);

static const p3_seat CAPTAIN = {0, 0};
static char manifest_text[16384];
static p3_runtime runtime;
static p3_policy *policy;
static p3_manifest *manifest;
static p3_match *match;
static int moves;

static void load_policy(void) { policy = load(runtime); }

static void call_policy(void) {
    expect_traps(policy);
    CHECK(ask(policy, HALVE_TINY) == 1);
}

static void roll_back(void) { expect_rollback(policy); }

static void free_policy(void) { p3_policy_free(policy); }

static void pass_deep_json(void) {
    static char text[2 * JSON_LEVELS + sizeof "5e-324"];
    memset(text, ']', sizeof text - 1);
    memset(text, '[', JSON_LEVELS);
    memcpy(text + JSON_LEVELS, "5e-324", 6);
    p3_doc *doc;
    p3_call call;
    OK(p3_doc_parse(str(text), &doc, &error));
    CHECK(is(json(p3_doc_root(doc)), text));
    OK(p3_policy_call_json(policy, str(text), &call, &error));
    p3_doc_free(doc);
}

/* Nests the report's schema ever deeper, until the manifest is refused. */
static void parse_deep_manifests(void) {
    static char text[2 * sizeof manifest_text];
    const char *schema = strstr(manifest_text, "\"report\": {") + strlen("\"report\": "), *rest = strchr(schema, '}');
    for (int depth = 0;; depth++) {
        char *end = mempcpy(text, manifest_text, (size_t)(schema - manifest_text));
        for (int i = 0; i < depth; i++) end = stpcpy(end, "{\"t\":\"list\",\"max\":1,\"item\":");
        end = mempcpy(end, schema, (size_t)(rest - schema));
        memset(end, '}', (size_t)depth);
        strcpy(end + depth, rest);
        p3_manifest *deep;
        p3_status status = p3_manifest_parse_adding_signals(str(text), &deep, NULL);
        CHECK(status == P3_OK || (status == P3_INVALID && depth > 4));
        if (status != P3_OK) return;
        p3_manifest_free(deep);
    }
}

static void parse_manifest(void) { OK(p3_manifest_parse_adding_signals(str(manifest_text), &manifest, &error)); }

static const char *apply(void *state, const p3_intent *intent) {
    moves += intent->source == P3_SOURCE_POLICY;
    return arena_game.apply(state, intent);
}

static void start_match(void) {
    p3_game game = arena_game;
    game.apply = apply;
    moves = 0;
    p3_host *host;
    p3_host_desc host_desc = {.struct_size = sizeof host_desc, .manifest = manifest, .game = &game};
    OK(p3_host_new(&host_desc, &host, &error));
    p3_seating seating = {CAPTAIN, P3_CONTROLLER_POLICY};
    p3_match_desc desc = {.struct_size = sizeof desc, .seed = 1, .seatings = &seating, .seating_count = 1};
    OK(p3_match_new(host, &desc, &match, &error));
    p3_artifact artifact = {.struct_size = sizeof artifact, .runtime = runtime, .code = probe_code(runtime)};
    OK(p3_match_deploy(match, CAPTAIN, &artifact, NULL, &error));
    p3_host_free(host);
    p3_manifest_free(manifest);
}

static void step(void) { OK(p3_match_step(match, &error)); }

static void end_match(void) {
    p3_snapshot *saved;
    OK(p3_match_snapshot_policies(match, &saved, &error));
    OK(p3_match_restore_policies(match, p3_snapshot_bytes(saved), &error));
    p3_snapshot_free(saved);
    OK(p3_match_free(match));
    CHECK(moves == TICKS / 2);
}

static void *run_job(void *work) {
    (*(job **)work)();
    return NULL;
}

/* Each job has a thread of its own, which has ended before the next begins. */
static void on_thread(job *work, size_t stack_bytes) {
    pthread_attr_t attributes;
    pthread_t thread;
    size_t least = (size_t)sysconf(_SC_THREAD_STACK_MIN);
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, stack_bytes < least ? least : stack_bytes) == 0);
    CHECK(pthread_create(&thread, &attributes, run_job, &work) == 0 && pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

static void on_fiber(job *work) {
    /* The lower half is a guard. */
    char *memory = mmap(NULL, 2 * STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory + STACK_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0);
    ucontext_t caller, fiber;
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = memory + STACK_BYTES, .ss_size = STACK_BYTES};
    fiber.uc_link = &caller;
    makecontext(&fiber, work, 0);
    CHECK(swapcontext(&caller, &fiber) == 0);
    munmap(memory, 2 * STACK_BYTES);
}

static void flushing_to_zero(job *work) {
    fenv_t usual;
    fegetenv(&usual);
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
    work();
    volatile double tiny = 0x1p-1022, half = tiny / 2;
    fesetenv(&usual);
    CHECK(half == 0);
}

static void run(const char *caller, job *work) {
    if (is(caller, "small-thread")) on_thread(work, STACK_BYTES);
    else if (is(caller, "new-threads")) on_thread(work, 1 << 20);
    else if (is(caller, "fiber") || is(caller, "never-moved")) on_fiber(work);
    else if (is(caller, "flush-to-zero")) flushing_to_zero(work);
    else CHECK(!"a known caller");
}

int main(int argc, char **argv) {
    CHECK(argc > 3);
    FILE *file = fopen(argv[1], "rb");
    CHECK(file && fread(manifest_text, 1, sizeof manifest_text - 1, file) > 0 && feof(file));
    runtime = is(argv[2], "js") ? P3_JS : P3_WASM;
    job *const jobs[] = {load_policy,    call_policy,          roll_back,      pass_deep_json, free_policy,
                         expect_timeout, parse_deep_manifests, parse_manifest, start_match};
    for (char **caller = argv + 3; *caller; caller++) {
        if (is(*caller, "never-moved")) p3_never_switch_stacks();
        for (int workers = 0; workers <= 2; workers += 2) {
            configure(workers, false);
            for (size_t i = 0; i < COUNT(jobs); i++) run(*caller, jobs[i]);
            for (int tick = 0; tick < TICKS; tick++) run(*caller, step);
            run(*caller, end_match);
        }
    }
    return 0;
}
