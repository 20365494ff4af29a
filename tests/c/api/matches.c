#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <sched.h>

#include "tests.h"

/* Ends after four ticks. */
static struct {
    p3_match *match;
    pthread_t thread;
    uint64_t tick;
    int moved, destroyed, ended, replies;
    uint64_t ticket;
    char reply[256];
    bool bad_observation, reenter, stuck, broken;
    char logged[256];
} game;

static const p3_seat RED = {0, 0};

static uint64_t tick(void *state) {
    CHECK(state == &game && pthread_equal(pthread_self(), game.thread));
    return game.tick;
}

static p3_status step(void *state) {
    (void)state;
    if (game.broken) return 42;
    if (!game.stuck) game.tick++;
    if (!game.reenter) return P3_OK;
    FAILS(p3_match_step(game.match, &error), P3_REENTRY, "callback");
    CHECK(p3_match_free(game.match) == P3_REENTRY);
    return game.tick == 1 ? 42 : P3_OK;
}

static p3_outcome outcome(void *state, uint32_t team) { return tick(state) < 4 ? P3_RUNNING : team == 0 ? P3_WIN : P3_LOSS; }

static p3_status observe(void *state, const p3_observe *request, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_int(out, "tick", (int64_t)tick(state));
    p3_write_int(out, "team", game.bad_observation ? 9 : request->seat.team);
    return p3_write_end(out);
}

static p3_status match_data(void *state, p3_seat seat, p3_writer *out) {
    (void)state, (void)seat;
    return p3_write_json(out, NULL, P3_STR("{\"map\":\"\"}"));
}

static const char *apply(void *state, const p3_intent *intent) {
    tick(state);
    game.moved += (int)p3_value_int(p3_value_get(intent->value, "x"));
    return intent->source == P3_SOURCE_OWNER ? "blocked" : NULL;
}

static void destroy(void *state) {
    (void)state;
    game.destroyed++;
}

static void log_line(void *user, p3_log_level level, const char *line) { snprintf(user, sizeof game.logged, "%d %s", level, line); }

static void on_event(void *user, p3_value event) {
    (void)user;
    if (!p3_value_is(p3_value_get(event, "event"), "end")) return;
    SAME(json(p3_value_get(event, "ranks")), "{\"red\":1,\"blue\":2,\"green\":2}");
    game.ended++;
    if (game.reenter) OK(p3_match_free(game.match));
}

static void on_reply(void *user, uint64_t ticket, p3_value result, const p3_error *failure) {
    (void)user;
    game.replies++;
    game.ticket = ticket;
    snprintf(game.reply, sizeof game.reply, "%s", failure ? p3_status_name(p3_error_code(failure)) : json(result));
}

static p3_artifact artifact(const char *source) {
    return (p3_artifact){.struct_size = sizeof(p3_artifact), .runtime = P3_JS, .code = str(source)};
}

static p3_match *new_match_with(uint64_t fuel) {
    memset(&game, 0, sizeof game);
    game.thread = pthread_self();
    p3_game calls = {.struct_size = sizeof calls, .user = &game, .destroy = destroy, .tick = tick,
                     .step = step, .outcome = outcome, .observe = observe, .apply = apply};
    p3_manifest *manifest = drill_manifest();
    p3_host_desc host_desc = {.struct_size = sizeof host_desc, .manifest = manifest, .game = &calls, .fuel = fuel};
    p3_host *host;
    FAILS(p3_host_new(&host_desc, &host, &error), P3_INVALID, "match_data is NULL");
    calls.match_data = match_data;
    OK(p3_host_new(&host_desc, &host, &error));

    p3_seating seating = {RED, 99};
    p3_match_desc desc = {.struct_size = sizeof desc, .seatings = &seating, .seating_count = 1,
                          .listeners = {.on_event = on_event, .on_reply = on_reply}};
    FAILS(p3_match_new(host, &desc, &game.match, &error), P3_INVALID, "p3_controller");
    seating.controller = P3_CONTROLLER_POLICY;
    OK(p3_match_new(host, &desc, &game.match, &error));
    p3_host_free(host);
    p3_manifest_free(manifest);
    return game.match;
}

static p3_match *new_match(void) { return new_match_with(0); }

static p3_match_info info(void) {
    p3_match_info read;
    OK(p3_match_get_info(game.match, &read, &error));
    return read;
}

void test_match(void) {
    p3_match *match = new_match();
    p3_doc *doc, *intents = parse("{\"intents\":[{\"kind\":\"move\",\"x\":5}]}");
    p3_artifact mover = artifact("const think = ({ tick }) => [{ kind: 'move', x: 1 + tick }];");
    FAILS(p3_match_deploy(match, (p3_seat){0, 2}, &mover, NULL, &error), P3_INVALID, "role 2");
    FAILS(p3_match_step(NULL, &error), P3_INVALID, "match is NULL");
    OK(p3_match_policy_status(match, RED, &doc, &error));
    CHECK(doc == NULL);
    OK(p3_match_deploy(match, RED, &mover, &doc, &error));
    CHECK(strstr(take(doc), "{\"ok\":true,\"version\":1,\"probe\":{"));
    p3_reply reply;
    OK(p3_match_authenticate(match, "wrong", &doc, &error));
    FAILS(p3_match_call(match, doc, RED, "act", intents, &reply, &error), P3_BAD_TOKEN, "principal");
    FAILS(p3_match_call_as_owner(match, RED, "fly", intents, &reply, &error), P3_BAD_MESSAGE, "method");
    OK(p3_match_call_as_owner(match, RED, "act", intents, &reply, &error));
    SAME(take(reply.result), "[{\"ok\":false,\"code\":\"game\",\"gameCode\":\"blocked\"}]");
    OK(p3_match_set_controller(match, (p3_seat){0, 1}, P3_CONTROLLER_HUMAN, &error));
    FAILS(p3_match_command(match, "fly", NULL, NULL, &error), P3_INVALID, "no command");
    OK(p3_match_command(match, "seats", NULL, &reply, &error));
    CHECK(strstr(take(reply.result), "\"role\":\"scout\",\"controller\":\"human\""));

    for (int i = 0; i < 9; i++) OK(p3_match_step(match, &error));
    p3_outcome result;
    uint32_t rank;
    OK(p3_match_outcome(match, 0, &result, &error));
    OK(p3_match_rank(match, 2, &rank, &error));
    CHECK(info().over && info().tick == 4 && result == P3_WIN && rank == 2 && game.moved == 5 + 1 + 3 && game.ended == 1);
    OK(p3_match_free(match));
    CHECK(game.destroyed == 1);
    p3_doc_free(intents);
}

void test_rollback(void) {
    p3_match *match = new_match_with(1000000);
    p3_artifact spinner = artifact("for (;;);"), counter = artifact("let x = 0; const think = () => [{ kind: 'move', x: ++x }];");
    FAILS(p3_match_deploy(match, RED, &spinner, NULL, &error), P3_TIMEOUT, "10000000 fuel");
    OK(p3_match_deploy(match, RED, &counter, NULL, &error));
    OK(p3_match_step(match, &error));
    p3_snapshot *saved;
    OK(p3_match_snapshot_policies(match, &saved, &error));
    for (int round = 1; round <= 3; round++) {
        OK(p3_match_step(match, &error));
        OK(p3_match_begin_step(match, &error));
        FAILS(p3_match_restore_policies(match, p3_snapshot_bytes(saved), &error), P3_BUSY, "between steps");
        OK(p3_match_finish_step(match, &error));
        game.tick = 1;
        OK(p3_match_restore_policies(match, p3_snapshot_bytes(saved), &error));
        CHECK(info().tick == 1 && game.moved == 1 + 2 * round);
    }
    FAILS(p3_match_restore_policies(match, p3_snapshot_bytes(NULL), &error), P3_INVALID, "not a snapshot");
    p3_snapshot_free(saved);
    OK(p3_match_free(match));
}

void test_reentry(void) {
    p3_match *match = new_match();
    game.reenter = true;
    FAILS(p3_match_step(match, &error), P3_GAME_FAILED, "step callback returned 42");
    while (!game.ended) OK(p3_match_step(match, &error));
    CHECK(game.destroyed == 1);
}

void test_split_step(void) {
    p3_match *match = new_match();
    uint64_t ticket;
    p3_artifact good = artifact("const think = () => [{ kind: 'move', x: 2 }];"), bad = artifact("(");
    OK(p3_match_start_deploy(match, RED, &good, &ticket, &error));
    OK(p3_match_start_deploy(match, RED, &bad, &ticket, &error));
    while (game.replies < 2) OK(p3_match_poll(match, &error));
    CHECK(game.ticket == ticket && strstr(game.reply, "\"code\":\"compile\""));

    OK(p3_match_begin_step(match, &error));
    FAILS(p3_match_set_controller(match, RED, P3_CONTROLLER_NONE, &error), P3_BUSY, "step");
    p3_reply reply;
    p3_doc *intents = parse("{\"intents\":[{\"kind\":\"move\",\"x\":5}]}"), *minute = parse("{\"seconds\":60}");
    OK(p3_match_call_as_owner(match, RED, "act", intents, &reply, &error));
    while (!info().step_ready) sched_yield();
    CHECK(game.moved == 0 && reply.result == NULL);
    OK(p3_match_finish_step(match, &error));
    CHECK(game.moved == 2 + 5 && game.ticket == reply.ticket && strstr(game.reply, "blocked"));
    OK(p3_match_call_as_owner(match, RED, "wait", minute, &reply, &error));
    p3_doc_free(intents);
    p3_doc_free(minute);
    OK(p3_match_step(match, &error));
    /* Freeing does not wait for the policy, and ends the open wait. */
    OK(p3_match_begin_step(match, &error));
    OK(p3_match_free(match));
    CHECK(game.ticket == reply.ticket && strstr(game.reply, "\"tick\":2"));
}

void test_log(void) {
    p3_config config = {.struct_size = sizeof config, .log = log_line, .log_user = game.logged};
    OK(p3_configure(&config, &error));
    p3_match *match = new_match();
    game.bad_observation = true;
    OK(p3_match_step(match, &error));
    SAME(game.logged, "1 the game's observation does not fit the manifest: range at team: found 9; "
                      "expected observation[\"team\"]: number (integer 0..2)");
    p3_doc *report;
    OK(p3_match_report(match, 0, &report, &error));
    CHECK(report == NULL && strstr(game.logged, "the report callback is NULL"));

    game.bad_observation = false;
    game.stuck = true;
    OK(p3_match_step(match, &error));
    CHECK(strstr(game.logged, "2 the game's tick was 1 before a step and is 1 after it") == game.logged);
    game.logged[0] = 0;
    OK(p3_match_step(match, &error));
    SAME(game.logged, "");

    /* Game time no longer passes, so the wall clock ends the wait. */
    p3_doc *briefly = parse("{\"seconds\":0.02}");
    p3_reply wait;
    OK(p3_match_call_as_owner(match, RED, "wait", briefly, &wait, &error));
    p3_doc_free(briefly);
    game.broken = true;
    FAILS(p3_match_step(match, &error), P3_GAME_FAILED, "42");
    CHECK(strstr(game.logged, "1 the game's step failed") == game.logged);
    for (double deadline = now_micros() + 5e6; game.replies == 0; OK(p3_match_poll(match, &error))) CHECK(now_micros() < deadline);
    CHECK(game.ticket == wait.ticket && strstr(game.reply, "\"outcome\":\"running\""));
    OK(p3_match_free(match));
}
