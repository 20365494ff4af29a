/* A policy that is not done by a round's deadline. */
#include "../support/arena.h"
#include "tests.h"

static const p3_seat CAPTAIN = {0, 0};

/* The first call of its instance is the slow one, and each moves to its own number. */
static const char SLOW[] =
    "let calls = 0;"
    "function think() {"
    "  if (calls === 0) (function* () { for (let spin = 0; spin < 2e6; spin++); })().next();"
    "  return [{kind: 'move', x: ++calls}];"
    "}";

static const char *report(p3_match *match) {
    p3_doc *doc;
    OK(p3_match_report(match, 0, &doc, &error));
    return take(doc);
}

void test_round_deadline(bool has_workers) {
    p3_manifest *manifest;
    p3_host *host;
    p3_match *match;
    OK(p3_manifest_parse_adding_signals(read_file("tests/cases/arena.json"), &manifest, &error));
    /* With fuel, a busy machine cannot make the slow call time out. */
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = &arena_game, .fuel = 10000000000};
    OK(p3_host_new(&desc, &host, &error));
    p3_seating seating = {CAPTAIN, P3_CONTROLLER_POLICY};
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .seatings = &seating, .seating_count = 1}, &match, &error));
    OK(p3_match_deploy(match, CAPTAIN, &(p3_artifact){.struct_size = sizeof(p3_artifact), .runtime = P3_JS, .code = str(SLOW)}, NULL, &error));

    FAILS(p3_match_set_round_deadline(match, 60001, &error), P3_INVALID, "60000");
    OK(p3_match_set_round_deadline(match, 0, &error));
    OK(p3_match_step(match, &error));
    /* Without workers, one call runs even after the deadline. */
    SAME(report(match), has_workers ? "0" : "1");
    OK(p3_match_set_round_deadline(match, -1, &error));
    while (strcmp(report(match), "0") == 0) OK(p3_match_step(match, &error));
    SAME(report(match), "1");

    p3_policy_stats stats = {.struct_size = sizeof stats};
    OK(p3_match_policy_stats(match, CAPTAIN, &stats, &error));
    CHECK(stats.calls == 1 && stats.missed_rounds == has_workers && stats.timeouts == 0);
    p3_match_free(match);
    p3_host_free(host);
    p3_manifest_free(manifest);
}
