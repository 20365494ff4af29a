/* The C side of tests/bench/host.mjs.
 *   {game: "arena" | "rush", manifest}   makes the host
 *   {matches, settings, policy?}         makes matches, each with the policy on its first seat
 *   {ticks}                              steps every match, tick by tick, and gives {micros}
 *   {practice}                           gives {micros, result} */
#include "../../../examples/c/adapter.h"
#include "../support/arena.h"
#include "../support/support.h"

static p3_host *host;
static p3_match *matches[1000];
static size_t match_count;

static void make_host(p3_value request) {
    p3_manifest *manifest;
    OK(p3_manifest_parse(str(json(p3_value_get(request, "manifest"))), &manifest, &error));
    const p3_game *game = p3_value_is(p3_value_get(request, "game"), "arena") ? &arena_game : &rush_adapter;
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = game, .teams = (uint32_t[]){0, 1}, .team_count = 2};
    p3_host_free(host);
    OK(p3_host_new(&desc, &host, &error));
    p3_manifest_free(manifest);
}

static void make_matches(p3_value request) {
    while (match_count > 0) p3_match_free(matches[--match_count]);
    p3_doc *settings = copy(p3_value_get(request, "settings"));
    p3_artifact policy = {.struct_size = sizeof policy, .runtime = P3_JS, .code = p3_value_string(p3_value_get(request, "policy"))};
    for (; match_count < (size_t)p3_value_int(p3_value_get(request, "matches")); match_count++) {
        CHECK(match_count < sizeof matches / sizeof *matches);
        OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, &matches[match_count], &error));
        if (policy.code.len > 0) OK(p3_match_deploy(matches[match_count], (p3_seat){0, 0}, &policy, NULL, &error));
    }
    p3_doc_free(settings);
}

static void time_ticks(size_t ticks, p3_writer *reply) {
    double start = now_micros();
    for (size_t i = 0; i < ticks * match_count; i++) OK(p3_match_step(matches[i % match_count], &error));
    p3_write_number(reply, "micros", now_micros() - start);
}

static void time_practice(p3_value given, p3_writer *reply) {
    p3_doc *request = copy(given), *result;
    double start = now_micros();
    OK(p3_host_practice(host, request, NULL, &result, &error));
    p3_write_number(reply, "micros", now_micros() - start);
    p3_write_value(reply, "result", p3_doc_root(result));
    p3_doc_free(request);
    p3_doc_free(result);
}

static void answer(p3_value request, p3_writer *reply) {
    if (p3_value_type(p3_value_get(request, "game"))) make_host(request);
    else if (p3_value_type(p3_value_get(request, "matches"))) make_matches(request);
    else if (p3_value_type(p3_value_get(request, "practice"))) time_practice(p3_value_get(request, "practice"), reply);
    else time_ticks((size_t)p3_value_int(p3_value_get(request, "ticks")), reply);
}

int main(void) {
    OK(p3_warm_up(&error));
    return serve(answer);
}
