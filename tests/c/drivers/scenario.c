/* Plays the arena for tests/support/players.mjs. Each request is {do, ...}, and its answer has
 * `result`, `error` or `ticket`, and what the listeners `heard` meanwhile. */
#include "../support/arena.h"
#include "../support/support.h"

static p3_manifest *manifest;
static p3_host *host;
static p3_match *match;
static p3_writer *heard;

static void on_reply(void *user, uint64_t ticket, p3_value result, const p3_error *failure) {
    (void)user;
    p3_write_object(heard, NULL);
    p3_write_int(heard, "ticket", (int64_t)ticket);
    if (failure) p3_write_string(heard, "error", p3_status_name(p3_error_code(failure)));
    else p3_write_value(heard, "result", result);
    p3_write_end(heard);
}

static void on_event(void *user, p3_value event) {
    (void)user;
    p3_write_value(heard, NULL, event);
}

/* What one request has made, to be freed when it ends. */
static p3_doc *docs[4];
static char *strings[4];
static size_t doc_count, string_count;

static p3_doc *doc_at(p3_value request, const char *key) {
    if (p3_value_type(p3_value_get(request, key)) == P3_TYPE_ABSENT) return NULL;
    return docs[doc_count++] = copy(p3_value_get(request, key));
}

static const char *string_at(p3_value request, const char *key) { return strings[string_count++] = c_string(p3_value_get(request, key)); }

static p3_seat seat_of(p3_value request) {
    return (p3_seat){(uint32_t)p3_manifest_index(manifest, P3_TEAMS, string_at(request, "team")),
                     (uint32_t)p3_manifest_index(manifest, P3_ROLES, string_at(request, "role"))};
}

static p3_status open_match(p3_value request) {
    p3_match_free(match);
    p3_host_free(host);
    p3_manifest_free(manifest);
    p3_game game = arena_game;
    game.independent = p3_value_bool(p3_value_get(request, "independent"));
    OK(p3_manifest_parse_adding_signals(p3_value_string(p3_value_get(request, "manifest")), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &game}, &host, &error));
    OK(p3_host_set_time(host, p3_value_number(p3_value_get(request, "now")), &error));
    p3_match_desc desc = {.struct_size = sizeof desc, .settings = doc_at(request, "settings"), .listeners = {NULL, on_reply, on_event}};
    return p3_match_new(host, &desc, &match, &error);
}

static p3_status step(void) {
    p3_status status = p3_match_begin_step(match, &error);
    return status == P3_OK ? p3_match_finish_step(match, &error) : status;
}

/* Gives the game's hash at each of `ticks`. */
static p3_status play_back(p3_value request, p3_writer *reply) {
    p3_checkpoint *position = NULL;
    p3_playback *playback = NULL;
    p3_value ticks = p3_value_get(request, "ticks");
    if (p3_value_bool(p3_value_get(request, "fromCheckpoint"))) OK(p3_match_checkpoint(match, P3_LAST_TICK, &position, &error));
    p3_status status = p3_playback_new(host, doc_at(request, "replay"), position, &playback, &error);
    p3_checkpoint_free(position);
    p3_write_array(reply, "result");
    for (size_t i = 0; status == P3_OK && i < p3_value_len(ticks); i++) {
        status = p3_playback_seek(playback, p3_value_int(p3_value_at(ticks, i)), NULL, &error);
        if (status == P3_OK) p3_write_int(reply, NULL, arena_hash(p3_playback_state(playback)));
    }
    p3_write_end(reply);
    p3_playback_free(playback);
    return status;
}

/* Gives the pieces of the replay's text. */
static p3_status read_replay(p3_writer *reply) {
    p3_replay_reader *reader = NULL;
    OK(p3_match_replay_reader(match, &reader, &error));
    /* The reader keeps to the moment at which it was made. */
    OK(step());
    p3_write_array(reply, "result");
    for (p3_str piece; OK(p3_replay_reader_next(reader, &piece, &error)), piece.len > 0;) p3_write_str(reply, NULL, piece);
    p3_replay_reader_free(reader);
    return p3_write_end(reply);
}

static p3_status carry_out(p3_value request, p3_reply *out, p3_writer *reply) {
    p3_value action = p3_value_get(request, "do");
    if (p3_value_is(action, "open")) return open_match(request);
    if (p3_value_is(action, "step")) return step();
    if (p3_value_is(action, "poll")) {
        OK(p3_host_set_time(host, p3_value_number(p3_value_get(request, "now")), &error));
        return p3_match_poll(match, &error);
    }
    if (p3_value_is(action, "command")) return p3_match_command(match, string_at(request, "name"), doc_at(request, "args"), out, &error);
    if (p3_value_is(action, "authenticate")) return p3_match_authenticate(match, string_at(request, "token"), &out->result, &error);
    if (p3_value_is(action, "call")) {
        const p3_doc *principal = doc_at(request, "principal"), *args = doc_at(request, "args");
        const char *method = string_at(request, "method");
        return principal ? p3_match_call(match, principal, seat_of(request), method, args, out, &error)
                         : p3_match_call_as_owner(match, seat_of(request), method, args, out, &error);
    }
    if (p3_value_is(action, "message")) {
        const p3_doc *principal = doc_at(request, "principal");
        return p3_match_handle_message(match, principal, str(json(p3_value_get(request, "message"))), out, &error);
    }
    if (p3_value_is(action, "replayText")) return read_replay(reply);
    if (p3_value_is(action, "restore")) return p3_match_restore_policies(match, unhex(p3_value_get(request, "hex")), &error);
    if (p3_value_is(action, "playBack")) return play_back(request, reply);
    if (p3_value_is(action, "practiceLocal")) return p3_host_practice(host, doc_at(request, "request"), NULL, &out->result, &error);
    if (p3_value_is(action, "checkReplay")) return p3_host_check_replay(host, doc_at(request, "replay"), &out->result, &error);
    CHECK(p3_value_is(action, "checkDeterminism"));
    return p3_host_check_determinism(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc)}, 20, &out->result, &error);
}

static void answer(p3_value request, p3_writer *reply) {
    p3_reply out = {0};
    p3_write_array(heard, NULL);
    p3_status status = carry_out(request, &out, reply);
    if (status != P3_OK) {
        p3_write_string(reply, "error", p3_status_name(status));
        p3_error_free(error);
        error = NULL;
    } else if (out.result) {
        p3_write_value(reply, "result", p3_doc_root(out.result));
    } else if (out.ticket) {
        p3_write_int(reply, "ticket", (int64_t)out.ticket);
    }
    p3_doc_free(out.result);
    p3_write_end(heard);
    OK(p3_writer_finish(heard, &docs[doc_count], &error));
    p3_write_value(reply, "heard", p3_doc_root(docs[doc_count++]));
    while (doc_count > 0) p3_doc_free(docs[--doc_count]);
    while (string_count > 0) free(strings[--string_count]);
}

int main(void) {
    OK(p3_writer_new(&heard, &error));
    return serve(answer);
}
