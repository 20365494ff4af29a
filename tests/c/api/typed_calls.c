/* Each typed call must do and give what its JSON command does. */
#include "../support/arena.h"
#include "tests.h"

enum { RED, BLUE, GREEN };
static const p3_seat CAPTAIN = {RED, 0}, NO_SEAT = {RED, 9};
#define CAPTAIN_JSON "\"team\":\"red\",\"role\":\"captain\""
#define OWNER_JSON "\"owner\":\"player-one\""

static p3_host *host;

static p3_match *new_match(void) {
    p3_match *match;
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .seed = 7}, &match, &error));
    return match;
}

/* Free the result. */
static p3_doc *command(p3_match *match, const char *name, const char *args) {
    p3_doc *doc = parse(args);
    p3_reply reply;
    OK(p3_match_command(match, name, doc, &reply, &error));
    p3_doc_free(doc);
    return reply.result;
}

/* Free the result. */
static p3_doc *run(const char *name, const char *args) {
    p3_doc *doc = parse(args), *result;
    OK(p3_host_run(host, name, doc, 30000, &result, &error));
    p3_doc_free(doc);
    return result;
}

/* Compares what a command gives on two matches. */
static void expect_same_answer(p3_match *typed, p3_match *untyped, const char *name) {
    char expected[4096];
    CHECK(snprintf(expected, sizeof expected, "%s", take(command(untyped, name, "{}"))) < (int)sizeof expected);
    SAME(take(command(typed, name, "{}")), expected);
}

static void deploy(p3_match *match, const char *code) {
    p3_artifact artifact = {.struct_size = sizeof artifact, .runtime = P3_JS, .code = str(code)};
    OK(p3_match_deploy(match, CAPTAIN, &artifact, NULL, &error));
}

static p3_seat_status captain_status(p3_match *match) {
    p3_seat_status status = {.struct_size = sizeof status};
    OK(p3_match_seat_status(match, CAPTAIN, &status, &error));
    return status;
}

static p3_assignment captain_as(p3_controller controller) {
    return (p3_assignment){.struct_size = sizeof(p3_assignment), .seat = CAPTAIN, .controller = controller, .owner = "player-one"};
}

static void test_assign(void) {
    p3_match *typed = new_match(), *untyped = new_match();
    p3_assignment assignment = captain_as(P3_CONTROLLER_AGENT);
    assignment.owner_control = true;
    OK(p3_match_assign(typed, &assignment, &error));
    p3_doc_free(command(untyped, "assign", "{" CAPTAIN_JSON "," OWNER_JSON ",\"kind\":\"agent\",\"ownerControl\":true}"));
    CHECK(captain_status(typed).controller == P3_CONTROLLER_AGENT);
    expect_same_answer(typed, untyped, "seats");

    /* The replay has each intent's ownerRoles, which ownerControl decides. */
    p3_doc *act = parse("{\"intents\":[{\"kind\":\"move\",\"x\":1}]}");
    OK(p3_match_call_as_owner(typed, CAPTAIN, "act", act, NULL, &error));
    OK(p3_match_call_as_owner(untyped, CAPTAIN, "act", act, NULL, &error));
    p3_doc_free(act);
    expect_same_answer(typed, untyped, "replay");
    CHECK(strstr(take(command(typed, "replay", "{}")), "\"owner\",[\"captain\"]"));
    OK(p3_match_free(typed));
    OK(p3_match_free(untyped));
}

static void test_assign_refusals(void) {
    p3_match *match = new_match();
    const p3_assignment valid = captain_as(P3_CONTROLLER_POLICY);
    FAILS(p3_match_assign(NULL, &valid, &error), P3_INVALID, "match is NULL");
    FAILS(p3_match_assign(match, NULL, &error), P3_INVALID, "assignment is NULL");
    p3_assignment given = valid;
    given.owner = NULL;
    FAILS(p3_match_assign(match, &given, &error), P3_INVALID, "owner is NULL");
    given.owner = "\xff";
    FAILS(p3_match_assign(match, &given, &error), P3_INVALID, "owner is not UTF-8");
    given = valid;
    given.controller = 9;
    FAILS(p3_match_assign(match, &given, &error), P3_INVALID, "9 is not a p3_controller");
    given = valid;
    given.seat = NO_SEAT;
    FAILS(p3_match_assign(match, &given, &error), P3_INVALID, "role");
    given = valid;
    given.pool_policy = "any";
    given.policy_version = 1;
    FAILS(p3_match_assign(match, &given, &error), P3_INVALID, "not both");
    CHECK(captain_status(match).controller == P3_CONTROLLER_BOT);
    OK(p3_match_free(match));
}

static void test_assign_a_commander(void) {
    p3_doc_free(run("commanders.ensure", "{" OWNER_JSON "}"));
    p3_doc *made = run("commanders.create", "{" OWNER_JSON ",\"identity\":{\"name\":\"Ada\",\"kind\":\"policy\","
                                            "\"roles\":[\"captain\"],\"isolation\":{\"independentSessions\":false}}}");
    char *id = c_string(p3_value_get(p3_doc_root(made), "id")), args[256];
    p3_doc_free(made);
    snprintf(args, sizeof args,
             "{" OWNER_JSON ",\"id\":\"%s\",\"role\":\"captain\",\"artifact\":{\"runtime\":\"js\",\"code\":\"const think = () => [];\"}}", id);
    for (int i = 0; i < 2; i++) p3_doc_free(run("commanders.deploy", args));
    snprintf(args, sizeof args, "{" OWNER_JSON ",\"id\":\"%s\",\"role\":\"captain\"}", id);

    p3_match *match = new_match();
    p3_assignment assignment = captain_as(P3_CONTROLLER_POLICY);
    assignment.commander = id;
    assignment.policy_version = 1;
    OK(p3_match_assign(match, &assignment, &error));
    OK(p3_match_step(match, &error));
    p3_seat_status status = captain_status(match);
    SAME(status.commander, id);
    CHECK(status.has_policy && status.policy_version == 1 && status.activation_error == P3_ACTIVATION_OK);
    OK(p3_match_free(match));

    p3_doc *published = run("commanders.publish", args);
    char *entry = c_string(p3_value_get(p3_doc_root(published), "policyId"));
    p3_doc_free(published);
    match = new_match();
    assignment = captain_as(P3_CONTROLLER_POLICY);
    assignment.pool_policy = entry;
    OK(p3_match_assign(match, &assignment, &error));
    OK(p3_match_step(match, &error));
    status = captain_status(match);
    SAME(status.pool_policy, entry);
    CHECK(status.has_policy && status.policy_version == 0 && status.commander[0] == 0);
    OK(p3_match_free(match));
    free(entry);
    free(id);
}

static void check_ending(p3_ending ending, const char *args, p3_outcome of_red) {
    p3_match *typed = new_match(), *untyped = new_match();
    ending.struct_size = sizeof ending;
    OK(p3_match_end(typed, &ending, &error));
    p3_doc_free(command(untyped, "end", args));
    expect_same_answer(typed, untyped, "replay");

    /* A second ending changes nothing. */
    OK(p3_match_end(typed, &(p3_ending){.struct_size = sizeof(p3_ending), .draw = true}, &error));
    p3_outcome outcome;
    OK(p3_match_outcome(typed, RED, &outcome, &error));
    CHECK(outcome == of_red);
    OK(p3_match_free(typed));
    OK(p3_match_free(untyped));
}

static void expect_ending_refused(p3_match *match, p3_ending ending, const char *text) {
    ending.struct_size = sizeof ending;
    FAILS(p3_match_end(match, &ending, &error), P3_INVALID, text);
}

static void test_end(void) {
    p3_team_outcome outcomes[] = {{GREEN, P3_LOSS}, {RED, P3_WIN}, {BLUE, P3_LOSS}};
    p3_team_placement placements[] = {{RED, 3}, {BLUE, 1}, {GREEN, 2}};
    const p3_ending by_outcomes = {.outcomes = outcomes, .outcome_count = 3};
    const p3_ending by_placements = {.placements = placements, .placement_count = 3};
    check_ending((p3_ending){.draw = true}, "{\"result\":\"draw\"}", P3_DRAW);
    check_ending(by_outcomes, "{\"result\":{\"red\":\"win\",\"blue\":\"loss\",\"green\":\"loss\"}}", P3_WIN);
    check_ending(by_placements, "{\"result\":{\"red\":3,\"blue\":1,\"green\":2}}", P3_LOSS);

    p3_match *match = new_match();
    FAILS(p3_match_end(match, NULL, &error), P3_INVALID, "ending is NULL");
    expect_ending_refused(match, (p3_ending){.draw = false}, "exactly one");
    expect_ending_refused(match, (p3_ending){.draw = true, .outcomes = outcomes, .outcome_count = 3}, "exactly one");
    expect_ending_refused(match, (p3_ending){.outcome_count = 3}, "outcomes is NULL");
    expect_ending_refused(match, (p3_ending){.outcomes = outcomes, .outcome_count = 2}, "cover every team");
    outcomes[0].outcome = 7;
    expect_ending_refused(match, by_outcomes, "7 is not a p3_outcome");
    outcomes[0].outcome = P3_RUNNING;
    expect_ending_refused(match, by_outcomes, "win, draw or loss");
    placements[0].placement = 0;
    expect_ending_refused(match, by_placements, "from 1");
    placements[0] = (p3_team_placement){9, 1};
    expect_ending_refused(match, by_placements, "team");
    p3_match_info info;
    OK(p3_match_get_info(match, &info, &error));
    CHECK(!info.over);
    OK(p3_match_free(match));
}

static void test_forfeit(void) {
    p3_match *typed = new_match(), *untyped = new_match();
    FAILS(p3_match_forfeit(typed, 9, &error), P3_INVALID, "team");
    FAILS(p3_match_forfeit(NULL, BLUE, &error), P3_INVALID, "match is NULL");
    OK(p3_match_forfeit(typed, BLUE, &error));
    p3_doc_free(command(untyped, "forfeit", "{\"team\":\"blue\"}"));
    expect_same_answer(typed, untyped, "replay");
    SAME(take(command(typed, "outcome", "{\"team\":\"blue\"}")), "\"loss\"");
    OK(p3_match_free(typed));
    OK(p3_match_free(untyped));
}

/* With a NULL `kind`, the token must be refused. */
static void expect_principal(p3_match *match, const char *token, const char *kind) {
    p3_doc *principal;
    OK(p3_match_authenticate(match, token, &principal, &error));
    CHECK(kind ? p3_value_is(p3_value_get(p3_doc_root(principal), "kind"), kind) : principal == NULL);
    p3_doc_free(principal);
}

static void test_tokens(void) {
    p3_match *match = new_match();
    p3_token seat, brief, lasting, token;
    OK(p3_match_mint_seat_token(match, CAPTAIN, &seat, &error));
    FAILS(p3_match_mint_seat_token(match, CAPTAIN, NULL, &error), P3_INVALID, "out is NULL");
    FAILS(p3_match_mint_seat_token(match, NO_SEAT, &seat, &error), P3_INVALID, "role");
    expect_principal(match, seat.text, "seat");
    p3_doc *newer = command(match, "mintSeatToken", "{" CAPTAIN_JSON "}");
    CHECK(p3_value_string(p3_doc_root(newer)).len == strlen(seat.text));
    p3_doc_free(newer);
    expect_principal(match, seat.text, NULL);

    OK(p3_host_set_time(host, 0, &error));
    OK(p3_match_mint_human_token(match, CAPTAIN, 5, &brief, &error));
    OK(p3_match_mint_human_token(match, CAPTAIN, 0, &lasting, &error));
    FAILS(p3_match_mint_human_token(match, CAPTAIN, UINT32_MAX, &token, &error), P3_INVALID, "from 1 to 31536000");
    expect_principal(match, brief.text, "human");
    OK(p3_host_set_time(host, 6000, &error));
    expect_principal(match, brief.text, NULL);
    expect_principal(match, lasting.text, "human");

    p3_doc *info = command(match, "info", "{}");
    p3_value tokens = p3_value_get(p3_doc_root(info), "tokens");
    OK(p3_match_team_token(match, BLUE, &token, &error));
    CHECK(p3_value_is(p3_value_get(p3_value_get(tokens, "teams"), "blue"), token.text));
    OK(p3_match_spectator_token(match, &token, &error));
    CHECK(p3_value_is(p3_value_get(tokens, "spectator"), token.text));
    FAILS(p3_match_team_token(match, 9, &token, &error), P3_INVALID, "team 9 is not in this match");
    FAILS(p3_match_spectator_token(NULL, &token, &error), P3_INVALID, "match is NULL");
    p3_doc_free(info);
    OK(p3_match_free(match));
}

static void test_seat_status(void) {
    p3_match *match = new_match();
    p3_seat_status status = captain_status(match);
    CHECK(status.controller == P3_CONTROLLER_BOT && status.when_absent == P3_ABSENT_POLICY);
    CHECK(status.scopes == (P3_SCOPE_ACT | P3_SCOPE_POLICY | P3_SCOPE_PRACTICE | P3_SCOPE_PUBLISH | P3_SCOPE_SAY));
    CHECK(!status.has_policy && !status.agent_active && !status.supervised && !status.pauses_match);
    FAILS(p3_match_seat_status(match, NO_SEAT, &status, &error), P3_INVALID, "role");
    FAILS(p3_match_seat_status(match, CAPTAIN, NULL, &error), P3_INVALID, "out is NULL");

    OK(p3_match_set_controller(match, CAPTAIN, P3_CONTROLLER_AGENT, &error));
    p3_doc_free(command(match, "setScopes", "{" CAPTAIN_JSON ",\"scopes\":[\"policy\",\"say\"]}"));
    p3_doc_free(command(match, "setMandate",
                        "{" CAPTAIN_JSON ",\"mandate\":{\"autonomy\":\"supervised\",\"whenAbsent\":\"pause\",\"directive\":{\"stance\":\"calm\"}}}"));
    status = captain_status(match);
    p3_doc *answer = command(match, "status", "{" CAPTAIN_JSON "}");
    CHECK(status.scopes == (P3_SCOPE_POLICY | P3_SCOPE_SAY) && status.supervised && status.when_absent == P3_ABSENT_PAUSE);
    CHECK(status.pauses_match && status.pause_until_ms > 0);
    CHECK(status.pause_until_ms == p3_value_number(p3_value_get(p3_value_get(p3_doc_root(answer), "pause"), "until")));
    p3_doc_free(answer);

    p3_token token;
    p3_doc *agent, *artifact = parse("{\"runtime\":\"js\",\"code\":\"const think = () => [];\"}");
    OK(p3_match_mint_seat_token(match, CAPTAIN, &token, &error));
    OK(p3_match_authenticate(match, token.text, &agent, &error));
    OK(p3_match_call(match, agent, CAPTAIN, "policyDeploy", artifact, NULL, &error));
    for (int polls = 0; !captain_status(match).pending_approval[0]; polls++) {
        CHECK(polls < 3000);
        p3_host_wait(host, 10);
        OK(p3_match_poll(match, &error));
    }
    status = captain_status(match);
    answer = command(match, "status", "{" CAPTAIN_JSON "}");
    p3_value approval = p3_value_get(p3_value_get(p3_doc_root(answer), "policy"), "approval");
    CHECK(p3_value_is(p3_value_get(approval, "id"), status.pending_approval));
    CHECK(status.agent_active && !status.pauses_match && !status.has_policy);
    p3_doc_free(answer);
    p3_doc_free(artifact);
    p3_doc_free(agent);
    OK(p3_match_free(match));
}

static void test_policy_stats(void) {
    p3_match *match = new_match();
    p3_policy_stats stats = {.struct_size = sizeof stats, .has_policy = true, .calls = 5};
    OK(p3_match_policy_stats(match, CAPTAIN, &stats, &error));
    CHECK(stats.struct_size == sizeof stats && !stats.has_policy && stats.calls == 0 && stats.last_error == P3_OK);
    FAILS(p3_match_policy_stats(match, NO_SEAT, &stats, &error), P3_INVALID, "role");
    FAILS(p3_match_policy_stats(match, CAPTAIN, NULL, &error), P3_INVALID, "out is NULL");

    /* The game refuses x = 8. Each euro sign has 3 bytes, so the message is too long for the struct. */
    deploy(match, "let n = 0; function think() { if (++n > 3) throw Error('\\u20ac'.repeat(400));"
                  " return [{kind: 'move', x: 8}, {kind: 'hold'}]; }");
    OK(p3_match_set_controller(match, CAPTAIN, P3_CONTROLLER_POLICY, &error));
    while (stats.calls < 5) {
        OK(p3_match_step(match, &error));
        OK(p3_match_policy_stats(match, CAPTAIN, &stats, &error));
    }
    CHECK(stats.has_policy && stats.runtime == P3_JS && !stats.spent && stats.intents_rejected == 3);
    CHECK(stats.successful_calls == 3 && stats.errors == 2 && stats.last_error == P3_THREW);

    p3_doc *answer = command(match, "status", "{" CAPTAIN_JSON "}");
    p3_value policy = p3_value_get(p3_doc_root(answer), "policy");
    const struct {
        const char *name;
        double value;
    } members[] = {
        {"version", stats.version},
        {"calls", (double)stats.calls},
        {"successfulCalls", (double)stats.successful_calls},
        {"consecutiveFailures", (double)stats.consecutive_failures},
        {"timeouts", (double)stats.timeouts},
        {"errors", (double)stats.errors},
        {"intentsEmitted", (double)stats.intents_emitted},
        {"meanMs", stats.mean_ms},
        {"maxMs", stats.max_ms},
        {"meanCpuMs", stats.mean_cpu_ms},
        {"maxCpuMs", stats.max_cpu_ms},
    };
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        p3_value member = p3_value_get(policy, members[i].name);
        CHECK(p3_value_type(member) == P3_TYPE_NUMBER && p3_value_number(member) == members[i].value);
    }
    p3_str whole = p3_value_string(p3_value_get(p3_value_get(policy, "lastError"), "message"));
    size_t kept = strlen(stats.last_error_message);
    CHECK(kept < whole.len && kept >= P3_MESSAGE_SIZE - 3 && memcmp(whole.ptr, stats.last_error_message, kept) == 0);
    SAME(stats.last_error_message + kept - 3, "\xe2\x82\xac");
    p3_doc_free(answer);
    OK(p3_match_free(match));
}

/* The arena, with a pool. */
static p3_manifest *manifest_with_pool(void) {
    static char text[20000];
    p3_str arena = read_file("tests/cases/arena.json");
    const char *rest = strstr(arena.ptr, "\"pausable\"");
    CHECK(rest);
    int before = (int)(rest - arena.ptr);
    snprintf(text, sizeof text, "%.*s\"pool\": {\"maxPublishedPerPrincipal\": 2}, %.*s", before, arena.ptr, (int)arena.len - before, rest);
    p3_manifest *manifest;
    OK(p3_manifest_parse_adding_signals(str(text), &manifest, &error));
    return manifest;
}

void test_typed_calls(void) {
    p3_manifest *manifest = manifest_with_pool();
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &arena_game}, &host, &error));
    p3_manifest_free(manifest);
    test_assign();
    test_assign_refusals();
    test_assign_a_commander();
    test_end();
    test_forfeit();
    test_tokens();
    test_seat_status();
    test_policy_stats();
    OK(p3_host_free(host));
}
