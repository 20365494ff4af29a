#include "bench_game.h"

#include "../support/support.h"

static struct {
    uint64_t tick;
    const observation *seen;
    bool from_text;
    p3_writer *applied;
} game;

static p3_match *match;
static uint32_t seats;

static uint64_t tick(void *state) {
    (void)state;
    return game.tick;
}

static p3_status step(void *state) {
    (void)state;
    game.tick++;
    return P3_OK;
}

static p3_outcome outcome(void *state, uint32_t team) {
    (void)state, (void)team;
    return P3_RUNNING;
}

static p3_status observe(void *state, const p3_observe *request, p3_writer *out) {
    (void)state, (void)request;
    if (game.from_text) return p3_write_json(out, NULL, game.seen->text);
    replay(&game.seen->calls, out);
    return P3_OK;
}

static const char *apply(void *state, const p3_intent *intent) {
    (void)state;
    if (game.applied) p3_write_value(game.applied, NULL, intent->value);
    return NULL;
}

void start_match(p3_value request, p3_str code, const observation *first) {
    p3_game callbacks = {.struct_size = sizeof callbacks, .user = &game, .tick = tick, .step = step, .outcome = outcome, .observe = observe, .apply = apply};
    p3_manifest *manifest;
    p3_host *host;
    p3_doc *settings = copy(p3_value_get(request, "settings"));
    OK(p3_manifest_parse(str(json(p3_value_get(request, "manifest"))), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &callbacks}, &host, &error));
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, &match, &error));
    game.seen = first;
    seats = (uint32_t)p3_value_int(p3_value_get(request, "seats"));
    p3_artifact policy = {.struct_size = sizeof policy, .runtime = P3_JS, .code = code};
    for (uint32_t team = 0; team < seats; team++) OK(p3_match_deploy(match, (p3_seat){team, 0}, &policy, NULL, &error));
    p3_doc_free(settings);
    p3_manifest_free(manifest);
}

void play_tick(const observation *seen, bool from_text, p3_writer *applied) {
    game.seen = seen;
    game.from_text = from_text;
    game.applied = applied;
    OK(p3_match_step(match, &error));
}

void check_policies(void) {
    for (uint32_t team = 0; team < seats; team++) {
        p3_doc *doc;
        OK(p3_match_policy_status(match, (p3_seat){team, 0}, &doc, &error));
        p3_value status = p3_doc_root(doc);
        CHECK((uint64_t)p3_value_int(p3_value_get(status, "calls")) == game.tick);
        CHECK(p3_value_int(p3_value_get(status, "errors")) + p3_value_int(p3_value_get(status, "timeouts")) == 0);
        p3_doc_free(doc);
    }
}
