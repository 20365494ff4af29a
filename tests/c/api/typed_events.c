/* Each typed event must say what its JSON form does. */
#include "../support/arena.h"
#include "tests.h"

static const p3_seat SCOUT = {1, 1};
static const char *const TEAMS[] = {"red", "blue", "green"};
static const char *const ROLES[] = {"captain", "scout", "medic"};
static const char *const OUTCOMES[] = {[P3_WIN] = "win", [P3_DRAW] = "draw", [P3_LOSS] = "loss"};
static const char *const KINDS[] = {
    [P3_EVENT_END] = "end",
    [P3_EVENT_STATUS] = "status",
    [P3_EVENT_SAID] = "said",
    [P3_EVENT_VIEW] = "view",
    [P3_EVENT_PUSH] = "push",
    [P3_EVENT_STREAM_ENDED] = "streamEnded",
    [P3_EVENT_TRACE] = "trace",
    [P3_EVENT_COMMANDER_STATUS] = "status",
    [P3_EVENT_COMMANDER_SAID] = "said",
};
static const char *const TRACES[] = {
    [P3_TRACE_GUARD_DROP] = "guard_drop",
    [P3_TRACE_CALLBACK_FAILED] = "callback_failed",
    [P3_TRACE_POLICY_ERROR] = "policy_error",
    [P3_TRACE_INTENT_REJECTED] = "intent_rejected",
    [P3_TRACE_STORE_FAILED] = "store_failed",
    [P3_TRACE_WARNING] = "warning",
};

typedef struct counts {
    int untyped, typed, kinds[P3_EVENT_CONSENT], traces[P3_TRACE_WARNING + 1];
} counts;

static bool has_text(p3_value object, const char *key, p3_str text) {
    p3_str member = p3_value_string(p3_value_get(object, key));
    return member.len > 0 && member.len == text.len && memcmp(member.ptr, text.ptr, text.len) == 0;
}

static bool has_number(p3_value object, const char *key, uint64_t number) {
    p3_value member = p3_value_get(object, key);
    return p3_value_type(member) == P3_TYPE_NUMBER && (uint64_t)p3_value_int(member) == number;
}

/* Whether the member is the name at `position`, or is no name for P3_NO_POSITION. */
static bool has_name(p3_value object, const char *key, const char *const names[3], uint32_t position) {
    if (position == P3_NO_POSITION) return p3_value_type(p3_value_get(object, key)) != P3_TYPE_STRING;
    return position < 3 && has_text(object, key, str(names[position]));
}

static void check_end(const p3_event *event) {
    CHECK(event->standing_count == 3);
    for (const p3_standing *each = event->standings; each < event->standings + 3; each++) {
        CHECK(has_text(p3_value_get(event->json, "outcomes"), TEAMS[each->team], str(OUTCOMES[each->outcome])));
        CHECK(has_number(p3_value_get(event->json, "ranks"), TEAMS[each->team], each->rank));
    }
}

static void check_trace(const p3_event *event) {
    p3_value trace = p3_value_get(event->json, "trace");
    CHECK(event->trace >= P3_TRACE_GUARD_DROP && event->trace <= P3_TRACE_WARNING);
    CHECK(has_text(trace, "kind", str(TRACES[event->trace])) && has_text(trace, "message", event->text));
    CHECK(has_name(trace, "team", TEAMS, event->seat.team) && has_name(trace, "role", ROLES, event->seat.role));
    CHECK(event->error == (event->trace == P3_TRACE_POLICY_ERROR ? P3_THREW : P3_OK));
}

static void on_event(void *user, p3_value event) {
    (void)event;
    ((counts *)user)->untyped++;
}

static void on_typed_event(void *user, const p3_event *event) {
    counts *heard = user;
    p3_value whole = event->json, said = p3_value_get(whole, "said");
    CHECK(event->kind > 0 && event->kind < P3_EVENT_CONSENT && has_text(whole, "event", str(KINDS[event->kind])));
    heard->typed++;
    heard->kinds[event->kind]++;
    heard->traces[event->trace]++;
    if (event->kind != P3_EVENT_TRACE) CHECK(has_name(whole, "team", TEAMS, event->seat.team));

    switch (event->kind) {
        case P3_EVENT_END: check_end(event); break;
        case P3_EVENT_TRACE: check_trace(event); break;
        case P3_EVENT_STATUS: CHECK(has_name(whole, "role", ROLES, event->seat.role)); break;
        case P3_EVENT_VIEW: CHECK(has_number(whole, "version", event->version) && event->seat.role == P3_NO_POSITION); break;
        case P3_EVENT_STREAM_ENDED: CHECK(has_number(whole, "stream", event->stream)); break;
        case P3_EVENT_PUSH:
            CHECK(has_number(whole, "stream", event->stream) && has_text(event->observation, "team", str("blue")));
            break;
        case P3_EVENT_COMMANDER_STATUS:
            CHECK(has_text(whole, "owner", event->owner) && has_text(whole, "id", event->commander));
            CHECK(has_name(whole, "role", ROLES, event->seat.role));
            break;
        case P3_EVENT_COMMANDER_SAID:
            CHECK(has_text(whole, "owner", event->owner) && has_text(said, "commander", event->commander));
            /* fall through */
        case P3_EVENT_SAID:
            CHECK(has_text(said, "text", event->text) && has_number(said, "tick", event->tick));
            CHECK(has_name(said, "role", ROLES, event->seat.role));
            break;
    }
}

static void command(p3_match *match, const char *name, const char *args) {
    p3_doc *doc = parse(args);
    OK(p3_match_command(match, name, doc, NULL, &error));
    p3_doc_free(doc);
}

/* Gives the member `key` of the result, or with a NULL key the result itself. Free it. */
static char *run_for_text(p3_host *host, const char *name, const char *args, const char *key) {
    p3_doc *doc = parse(args), *result;
    OK(p3_host_run(host, name, doc, 30000, &result, &error));
    char *text = c_string(key ? p3_value_get(p3_doc_root(result), key) : p3_doc_root(result));
    p3_doc_free(result);
    p3_doc_free(doc);
    return text;
}

/* Red's report does not fit the manifest, and the others fail. */
static p3_status faulty_report(void *state, uint32_t team, p3_writer *out) {
    (void)state;
    return team == 0 ? p3_write_string(out, NULL, "no number") : P3_GAME_FAILED;
}

static void play_a_match(p3_host *host) {
    counts heard = {0};
    p3_match *match;
    p3_match_desc desc = {.struct_size = sizeof desc, .listeners = {&heard, NULL, on_event}, .on_typed_event = on_typed_event};
    OK(p3_match_new(host, &desc, &match, &error));
    p3_artifact artifact = {
        .struct_size = sizeof artifact,
        .runtime = P3_JS,
        .code = str("function think(obs) { if (obs.tick > 3) throw 1; return obs.tick ? [{kind: 'fly'}] : []; }"),
    };
    OK(p3_match_deploy(match, SCOUT, &artifact, NULL, &error));
    /* The seat's bot does not run this policy, which is a warning. */
    OK(p3_match_deploy(match, (p3_seat){0, 1}, &artifact, NULL, &error));
    OK(p3_match_set_controller(match, SCOUT, P3_CONTROLLER_POLICY, &error));
    command(match, "subscribeView", "{\"team\":\"green\"}");
    command(match, "stream", "{\"team\":\"blue\",\"role\":\"scout\",\"everyTicks\":3}");
    for (int i = 0; i < 6; i++) OK(p3_match_step(match, &error));
    command(match, "report", "{\"team\":\"red\"}");
    command(match, "report", "{\"team\":\"blue\"}");
    p3_token token;
    p3_doc *agent, *text = parse("{\"text\":\"hello\"}");
    OK(p3_match_mint_seat_token(match, SCOUT, &token, &error));
    OK(p3_match_authenticate(match, token.text, &agent, &error));
    OK(p3_match_call(match, agent, SCOUT, "say", text, NULL, &error));
    p3_doc_free(agent);
    p3_doc_free(text);
    p3_team_placement placements[] = {{0, 2}, {1, 3}, {2, 1}};
    OK(p3_match_end(match, &(p3_ending){.struct_size = sizeof(p3_ending), .placements = placements, .placement_count = 3}, &error));
    OK(p3_match_free(match));

    CHECK(heard.typed == heard.untyped);
    for (p3_event_kind kind = P3_EVENT_END; kind <= P3_EVENT_TRACE; kind++) CHECK(heard.kinds[kind] > 0);
    for (p3_trace_kind kind = P3_TRACE_GUARD_DROP; kind <= P3_TRACE_WARNING; kind++) {
        CHECK((heard.traces[kind] > 0) == (kind != P3_TRACE_STORE_FAILED));
    }
}

static void let_a_commander_speak(p3_host *host) {
    free(run_for_text(host, "commanders.ensure", "{\"owner\":\"player-one\"}", NULL));
    char args[256];
    char *id = run_for_text(host, "commanders.create",
                            "{\"owner\":\"player-one\",\"identity\":{\"name\":\"Ada\",\"kind\":\"agent\","
                            "\"roles\":[\"medic\"],\"isolation\":{\"independentSessions\":false}}}",
                            "id");
    snprintf(args, sizeof args, "{\"owner\":\"player-one\",\"id\":\"%s\"}", id);
    char *token = run_for_text(host, "commanders.token", args, NULL);
    snprintf(args, sizeof args, "{\"token\":\"%s\",\"method\":\"say\",\"args\":{\"text\":\"hello\"}}", token);
    free(run_for_text(host, "call", args, NULL));
    OK(p3_host_poll(host, &error));
    free(token);
    free(id);
}

void test_typed_events(void) {
    counts heard = {0};
    p3_manifest *manifest;
    p3_host *host;
    OK(p3_manifest_parse_adding_signals(read_file("tests/cases/arena.json"), &manifest, &error));
    p3_game game = arena_game;
    game.report = faulty_report;
    /* The host has only the typed listener, and its match has both. */
    p3_host_desc desc = {
        .struct_size = sizeof desc,
        .manifest = manifest,
        .game = &game,
        .listeners = {.user = &heard},
        .on_typed_event = on_typed_event,
    };
    OK(p3_host_new(&desc, &host, &error));
    p3_manifest_free(manifest);
    play_a_match(host);
    let_a_commander_speak(host);
    CHECK(heard.kinds[P3_EVENT_COMMANDER_STATUS] > 0 && heard.kinds[P3_EVENT_COMMANDER_SAID] == 1);
    OK(p3_host_free(host));
}
