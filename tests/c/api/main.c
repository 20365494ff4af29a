#define _POSIX_C_SOURCE 200809L

#include "../support/thread_count.h"
#include "tests.h"

void expect_error(p3_status status, const char *text, const char *file, int line) {
    if (p3_error_code(error) != status || !strstr(p3_error_message(error), text)) failed(file, line, text);
    p3_error_free(error);
    error = NULL;
}

void expect_text(const char *actual, const char *expected, const char *file, int line) {
    if (strcmp(actual, expected) != 0) failed(file, line, actual);
}

p3_doc *parse(const char *text) {
    p3_doc *doc;
    OK(p3_doc_parse(str(text), &doc, &error));
    return doc;
}

const char *take(p3_doc *doc) {
    const char *text = json(p3_doc_root(doc));
    p3_doc_free(doc);
    return text;
}

p3_str read_file(const char *path) {
    static char text[16384];
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t len = fread(text, 1, sizeof text, file);
    fclose(file);
    return (p3_str){text, len};
}

p3_manifest *drill_manifest(void) {
    p3_manifest *manifest;
    OK(p3_manifest_parse(read_file("tests/cases/manifest.json"), &manifest, &error));
    return manifest;
}

int main(void) {
    void (*const tests[])(void) = {test_values, test_writer, test_manifests, test_deltas, test_board, test_policies,
                                   test_float_mode, test_match, test_rollback, test_reentry, test_split_step,
                                   test_listener_order, test_small_manifest, test_turns, test_saves};
    const size_t count = sizeof tests / sizeof *tests;
    SAME(p3_version(), "0.1.0");
    p3_config config = {.struct_size = sizeof config, .workers = 257};
    FAILS(p3_configure(&config, &error), P3_INVALID, "256");

    /* The one that times budgets; then two for calls and one for loads. An emulator may have threads of its own. */
    const int at_start = thread_count(), threads[] = {at_start + 1, at_start + 4};
    for (int pass = 0; pass < 2; pass++) {
        config.workers = 2 * pass;
        OK(p3_configure(&config, &error));
        OK(p3_warm_up(&error));
        CHECK(thread_count() == threads[pass]);
        for (size_t i = 0; i < count; i++) tests[i]();
        test_round_deadline(config.workers > 0);
        /* Calls and loads may each have started a spare thread, when two owners had work at once. */
        CHECK(thread_count() >= threads[pass] && thread_count() <= threads[pass] + 2 * pass);
    }
    void (*const run_once[])(void) = {
        test_typed_calls, test_typed_events, test_struct_sizes,
#ifndef _WIN32
        test_fork,
#endif
        test_log, test_memory_cap, test_cancelled_practice};
    const size_t once_count = sizeof run_once / sizeof *run_once;
    for (size_t i = 0; i < once_count; i++) run_once[i]();

    /* It cannot be undone, so it comes last. A shutdown ends the threads that it brings too. */
    p3_never_switch_stacks();
    for (size_t i = 0; i < count; i++) tests[i]();
    p3_shutdown();
    /* The system may list a thread for a moment after it has been joined. */
    for (double began = now_micros(); thread_count() != at_start;) CHECK(now_micros() - began < 5e6);
    printf("C: %zu passed, 0 failed\n", 3 * count + 2 + once_count);
    return 0;
}
