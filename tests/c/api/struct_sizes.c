/* Structs as older and newer headers would have them. Each is on the heap with exactly its size, so that a
 * memory checker can see an access past its end. */
#include "../support/arena.h"
#include "../support/list_store.h"
#include "tests.h"

static const p3_seat RED = {0, 0};
static const char THINK[] = "const think = () => [];";

static p3_manifest *manifest;
static p3_host *host;
static p3_match *match;

/* A copy of a struct, cut or filled with zeros to `size`, with that as its struct_size. Free it. */
static void *resized(const void *original, uint32_t size) {
    uint32_t original_size = *(const uint32_t *)original;
    uint32_t *copy = calloc(1, size);
    CHECK(copy);
    memcpy(copy, original, size < original_size ? size : original_size);
    *copy = size;
    return copy;
}

static p3_host_desc host_desc(void) {
    return (p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &arena_game};
}

/* Each of these passes one kind of struct to the library, and frees what that makes. */

static p3_status use_config(const void *config) { return p3_configure(config, &error); }

static p3_status use_policy_desc(const void *desc) {
    p3_policy *policy = NULL;
    p3_status status = p3_policy_load(desc, &policy, &error);
    p3_policy_free(policy);
    return status;
}

static p3_status use_host_desc(const void *desc) {
    p3_host *made = NULL;
    p3_status status = p3_host_new(desc, &made, &error);
    OK(p3_host_free(made));
    return status;
}

static p3_status use_game(const void *game) {
    p3_host_desc desc = host_desc();
    desc.game = game;
    return use_host_desc(&desc);
}

static p3_status use_store(const void *store) {
    p3_host_desc desc = host_desc();
    desc.store = store;
    return use_host_desc(&desc);
}

static p3_status use_match_desc(const void *desc) {
    p3_match *made = NULL;
    p3_status status = p3_match_new(host, desc, &made, &error);
    OK(p3_match_free(made));
    return status;
}

static p3_status use_artifact(const void *artifact) { return p3_match_deploy(match, RED, artifact, NULL, &error); }

static p3_status use_mcp_desc(const void *desc) {
    p3_mcp *mcp = NULL;
    p3_status status = p3_mcp_listen(host, desc, &mcp, &error);
    p3_mcp_free(mcp);
    return status;
}

static p3_status use_assignment(const void *assignment) { return p3_match_assign(match, assignment, &error); }

static p3_status use_ending(const void *ending) {
    p3_match *made;
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc)}, &made, &error));
    p3_status status = p3_match_end(made, ending, &error);
    OK(p3_match_free(made));
    return status;
}

/* These two write to the struct, which is always a copy that the test has made. */

static p3_status use_seat_status(const void *out) { return p3_match_seat_status(match, RED, (void *)out, &error); }

static p3_status use_policy_stats(const void *out) { return p3_match_policy_stats(match, RED, (void *)out, &error); }

/* Passes a copy that ends just before a protected page, so that any access past it crashes. AddressSanitizer
 * alone would miss some, because the library is not instrumented. */
static p3_status use_before_guard_page(p3_status (*use)(const void *), const void *given, uint32_t size) {
    return use(memcpy(guard_page() - size, given, size));
}

static void expect_accepted(p3_status status, bool accepted) {
    CHECK((status == P3_OK) == accepted);
    p3_error_free(error);
    error = NULL;
}

/* For a size that no struct has, the library must touch nothing but struct_size. */
static void check_impossible_sizes(p3_status (*use)(const void *), uint32_t full_size) {
    const uint32_t impossible[] = {0, 1, full_size - 1, full_size + 1, 1 << 20, UINT32_MAX};
    for (size_t i = 0; i < sizeof impossible / sizeof *impossible; i++) {
        FAILS(use_before_guard_page(use, &impossible[i], sizeof *impossible), P3_INVALID, "must be the struct's sizeof");
    }
}

/* `valid` is a whole struct, whose required members end at `required_size`. */
static void check_sizes(p3_status (*use)(const void *), const void *valid, uint32_t required_size) {
    const uint32_t full_size = *(const uint32_t *)valid;
    for (uint32_t size = sizeof(void *); size <= full_size + 16; size += sizeof(void *)) {
        void *given = resized(valid, size);
        expect_accepted(use_before_guard_page(use, given, size), size >= required_size);
        expect_accepted(use(given), size >= required_size);
        free(given);
    }

    for (uint32_t offset = full_size; offset < full_size + 16; offset++) {
        char *newer = resized(valid, full_size + 16);
        newer[offset] = 1;
        FAILS(use(newer), P3_INVALID, "needs a newer library");
        free(newer);
    }

    check_impossible_sizes(use, full_size);
}

/* A result of any size gets the members that it has room for, and zero for those that the library lacks. */
static void check_result_sizes(p3_status (*use)(const void *), uint32_t full_size, size_t member, uint32_t expected) {
    for (uint32_t size = sizeof(void *); size <= full_size + 16; size += sizeof(void *)) {
        char *out = malloc(size);
        CHECK(out);
        memset(out, 0xff, size);
        memcpy(out, &size, sizeof size);
        OK(use_before_guard_page(use, out, size));
        OK(use(out));
        CHECK(memcmp(out, &size, sizeof size) == 0);
        if (member < size) CHECK(memcmp(out + member, &expected, sizeof expected) == 0);
        for (uint32_t offset = full_size; offset < size; offset++) CHECK(out[offset] == 0);
        free(out);
    }
    check_impossible_sizes(use, full_size);
}

static void test_every_size(void) {
    p3_config config = {.struct_size = sizeof config, .workers = 2};
    p3_policy_desc policy = {.struct_size = sizeof policy, .runtime = P3_JS, .code = str(THINK)};
    p3_artifact artifact = {.struct_size = sizeof artifact, .runtime = P3_JS, .code = str(THINK)};
    p3_host_desc whole_host = host_desc();
    p3_match_desc match_desc = {.struct_size = sizeof match_desc};
    p3_mcp_desc mcp = {.struct_size = sizeof mcp};
    check_sizes(use_config, &config, 0);
    check_sizes(use_policy_desc, &policy, offsetof(p3_policy_desc, limits));
    check_sizes(use_artifact, &artifact, offsetof(p3_artifact, include));
    check_sizes(use_host_desc, &whole_host, offsetof(p3_host_desc, match_options));
    check_sizes(use_game, &arena_game, offsetof(p3_game, view));
    check_sizes(use_store, &list_store, offsetof(p3_store, changes));
    check_sizes(use_match_desc, &match_desc, 0);
    check_sizes(use_mcp_desc, &mcp, 0);

    p3_assignment assignment = {.struct_size = sizeof assignment, .controller = P3_CONTROLLER_POLICY, .owner = "ada"};
    p3_ending ending = {.struct_size = sizeof ending, .draw = true};
    check_sizes(use_assignment, &assignment, offsetof(p3_assignment, commander));
    check_sizes(use_ending, &ending, 0);

    OK(use_artifact(&artifact));
    check_result_sizes(use_seat_status, sizeof(p3_seat_status), offsetof(p3_seat_status, controller), P3_CONTROLLER_POLICY);
    check_result_sizes(use_policy_stats, sizeof(p3_policy_stats), offsetof(p3_policy_stats, runtime), P3_JS);
}

static uint64_t fuel_of_a_call(const p3_policy_desc *desc) {
    p3_policy *policy;
    p3_call call;
    OK(p3_policy_load(desc, &policy, &error));
    OK(p3_policy_call_json(policy, P3_STR("0"), &call, &error));
    p3_policy_free(policy);
    return call.fuel;
}

static void test_a_member_past_the_size_is_ignored(void) {
    p3_policy_desc desc = {.struct_size = sizeof desc, .runtime = P3_JS, .code = str(THINK), .fuel = 1000000};
    CHECK(fuel_of_a_call(&desc) > 0);
    desc.struct_size = offsetof(p3_policy_desc, fuel);
    CHECK(fuel_of_a_call(&desc) == 0);
}

static void test_a_match_plays_on_short_structs(void) {
    p3_game *game = resized(&arena_game, offsetof(p3_game, debug_view));
    p3_host_desc whole_host = host_desc();
    whole_host.game = game;
    p3_host_desc *short_host = resized(&whole_host, offsetof(p3_host_desc, listeners));
    p3_match_desc whole_match = {.struct_size = sizeof whole_match, .seed = 7};
    p3_match_desc *short_match = resized(&whole_match, offsetof(p3_match_desc, options));
    p3_host *old_host;
    p3_match *old_match;
    OK(p3_host_new(short_host, &old_host, &error));
    OK(p3_match_new(old_host, short_match, &old_match, &error));
    free(game);
    free(short_host);
    free(short_match);

    for (int i = 0; i < 3; i++) OK(p3_match_step(old_match, &error));
    p3_match_info info;
    OK(p3_match_get_info(old_match, &info, &error));
    CHECK(info.seed == 7 && info.tick == 3);
    OK(p3_match_free(old_match));
    OK(p3_host_free(old_host));
}

void test_struct_sizes(void) {
    OK(p3_manifest_parse_adding_signals(read_file("tests/cases/arena.json"), &manifest, &error));
    p3_host_desc desc = host_desc();
    OK(p3_host_new(&desc, &host, &error));
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc)}, &match, &error));

    test_every_size();
    test_a_member_past_the_size_is_ignored();
    test_a_match_plays_on_short_structs();

    OK(p3_match_free(match));
    OK(p3_host_free(host));
    p3_manifest_free(manifest);
}
