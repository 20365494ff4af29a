/* A game server of the arena for tests/support/servers.mjs. Each request is {do, ...}, and its answer has
 * `result`, `error` or `ticket`, and what the host's listeners `heard` meanwhile. */
#define _POSIX_C_SOURCE 200809L

#include <unistd.h>

#include "../support/arena.h"
#include "../support/list_store.h"
#include "../support/support.h"

enum { MAX_MATCHES = 64 };

static p3_host *host;
static p3_match *matches[MAX_MATCHES];
static size_t match_count;
static p3_mcp *mcp;
static p3_writer *heard;

static void write_error(p3_writer *out, const p3_error *failure) {
    p3_write_object(out, "error");
    p3_write_string(out, "code", p3_status_name(p3_error_code(failure)));
    p3_write_string(out, "reason", p3_error_message(failure));
    p3_write_end(out);
}

static void on_reply(void *user, uint64_t ticket, p3_value result, const p3_error *failure) {
    (void)user;
    p3_write_object(heard, NULL);
    p3_write_int(heard, "ticket", (int64_t)ticket);
    if (failure) write_error(heard, failure);
    else p3_write_value(heard, "result", result);
    p3_write_end(heard);
}

static void on_event(void *user, p3_value event) {
    (void)user;
    p3_write_value(heard, NULL, event);
}

static p3_status open_host(p3_value request, const p3_doc *storage) {
    p3_manifest *manifest = NULL;
    OK(p3_manifest_parse_adding_signals(p3_value_string(p3_value_get(request, "manifest")), &manifest, &error));
    p3_game game = arena_game;
    game.independent = p3_value_bool(p3_value_get(request, "independent"));
    p3_host_desc desc = {
        .struct_size = sizeof desc,
        .manifest = manifest,
        .game = &game,
        .storage = storage,
        .store = p3_value_bool(p3_value_get(request, "ownStore")) ? &list_store : NULL,
        .listeners = {NULL, on_reply, on_event},
    };
    p3_status status = p3_host_new(&desc, &host, &error);
    p3_manifest_free(manifest);
    return status;
}

static p3_status close_host(void) {
    while (match_count > 0) OK(p3_match_free(matches[--match_count]));
    p3_mcp_free(mcp);
    mcp = NULL;
    p3_status status = p3_host_free(host);
    host = NULL;
    return status;
}

/* Gives the endpoint's URL. */
static p3_status listen_for_agents(p3_value request, const p3_doc *options, p3_reply *out) {
    uint16_t port = (uint16_t)p3_value_int(p3_value_get(request, "port"));
    p3_mcp_desc desc = {.struct_size = sizeof desc, .port = port, .options = options};
    p3_status status = p3_mcp_listen(host, &desc, &mcp, &error);
    if (status != P3_OK) return status;
    char quoted[128];
    snprintf(quoted, sizeof quoted, "\"%s\"", p3_mcp_url(mcp));
    return p3_doc_parse(str(quoted), &out->result, &error);
}

/* Takes {subject, owner?, id?}. */
static p3_status set_commander(p3_value args) {
    char owner[128], id[128];
    p3_str given_owner = p3_value_string(p3_value_get(args, "owner")), given_id = p3_value_string(p3_value_get(args, "id"));
    p3_str subject = p3_value_string(p3_value_get(args, "subject"));
    if (given_owner.len == 0) return p3_mcp_set_commander(mcp, subject, NULL, NULL, &error);
    snprintf(owner, sizeof owner, "%.*s", (int)given_owner.len, given_owner.ptr);
    snprintf(id, sizeof id, "%.*s", (int)given_id.len, given_id.ptr);
    return p3_mcp_set_commander(mcp, subject, owner, id, &error);
}

/* Plays {series, cancelAt?, table?}, and gives {result, games, csv}. */
static p3_status play_series(p3_value args, p3_reply *out) {
    p3_doc *request = copy(p3_value_get(args, "series")), *doc = NULL;
    p3_series *series = NULL;
    p3_status status = p3_series_new(host, request, &series, &error);
    p3_doc_free(request);
    if (status != P3_OK) return status;
    p3_writer *writer = NULL;
    OK(p3_writer_new(&writer, &error));
    p3_write_object(writer, NULL);
    p3_write_array(writer, "games");
    uint64_t cancel_at = (uint64_t)p3_value_int(p3_value_get(args, "cancelAt"));
    while (p3_series_progress(series).running && (status = p3_series_play(series, 5, &doc, &error)) == P3_OK) {
        p3_value games = p3_doc_root(doc);
        for (size_t i = 0; i < p3_value_len(games); i++) p3_write_value(writer, NULL, p3_value_at(games, i));
        p3_doc_free(doc);
        if (cancel_at > 0 && p3_series_progress(series).played >= cancel_at) OK(p3_series_cancel(series, &error));
    }
    p3_write_end(writer);
    char *table = c_string(p3_value_get(args, "table"));
    if (status == P3_OK && (status = p3_series_csv(series, table, &doc, &error)) == P3_OK) {
        p3_write_value(writer, "csv", p3_doc_root(doc));
        p3_doc_free(doc);
        OK(p3_series_result(series, &doc, &error));
        p3_write_value(writer, "result", p3_doc_root(doc));
        p3_doc_free(doc);
        p3_write_end(writer);
        OK(p3_writer_finish(writer, &out->result, &error));
    }
    free(table);
    p3_writer_free(writer);
    p3_series_free(series);
    return status;
}

/* Takes {series, number}. */
static p3_status replay_series_game(p3_value args, p3_reply *out) {
    p3_doc *request = copy(p3_value_get(args, "series"));
    uint64_t number = (uint64_t)p3_value_int(p3_value_get(args, "number"));
    p3_status status = p3_host_replay_series_game(host, request, number, &out->result, &error);
    p3_doc_free(request);
    return status;
}

static p3_status poll_all(void) {
    p3_host_wait(host, 2);
    for (size_t i = 0; i < match_count; i++) {
        if (matches[i]) OK(p3_match_poll(matches[i], &error));
    }
    return p3_host_poll(host, &error);
}

static _Noreturn void poll_for_ever(void) {
#ifdef _WIN32
    CHECK(!"Windows does not say when the parent has gone");
#else
    puts("{\"heard\":[]}");
    fflush(stdout);
    for (pid_t parent = getppid(); getppid() == parent;) {
        p3_host_wait(host, 100);
        OK(p3_host_poll(host, &error));
    }
#endif
    _Exit(1);
}

static p3_status carry_out(p3_value request, const char *name, const p3_doc *args, p3_reply *out) {
    p3_value action = p3_value_get(request, "do");
    p3_match **match = &matches[p3_value_int(p3_value_get(request, "match"))];
    if (p3_value_is(action, "open")) return open_host(request, args);
    if (p3_value_is(action, "close")) return close_host();
    if (p3_value_is(action, "listen")) return listen_for_agents(request, args, out);
    if (p3_value_is(action, "setKeys")) return p3_mcp_set_keys(mcp, args, &error);
    if (p3_value_is(action, "setCommander")) return set_commander(p3_doc_root(args));
    if (p3_value_is(action, "poll")) return poll_all();
    if (p3_value_is(action, "pollForEver")) poll_for_ever();
    if (p3_value_is(action, "series")) return play_series(p3_doc_root(args), out);
    if (p3_value_is(action, "seriesGame")) return replay_series_game(p3_doc_root(args), out);
    if (p3_value_is(action, "setTime")) return p3_host_set_time(host, p3_value_number(p3_doc_root(args)), &error);
    if (p3_value_is(action, "command")) return p3_host_command(host, name, args, out, &error);
    if (p3_value_is(action, "run")) return p3_host_run(host, name, args, 30000, &out->result, &error);
    if (p3_value_is(action, "reset")) return p3_postgres_reset(name, &error);
    if (p3_value_is(action, "step")) return p3_match_step(*match, &error);
    if (p3_value_is(action, "matchCommand")) return p3_match_command(*match, name, args, out, &error);
    if (p3_value_is(action, "dispose")) {
        p3_status status = p3_match_free(*match);
        *match = NULL;
        return status;
    }
    CHECK(p3_value_is(action, "createMatch") && match == &matches[match_count] && ++match_count < MAX_MATCHES);
    *match = NULL;
    return p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = args}, match, &error);
}

static void answer(p3_value request, p3_writer *reply) {
    char *name = c_string(p3_value_get(request, "name"));
    p3_value given = p3_value_get(request, "args");
    p3_doc *args = p3_value_type(given) == P3_TYPE_ABSENT ? NULL : copy(given), *events = NULL;
    p3_reply out = {0};
    p3_write_array(heard, NULL);
    if (carry_out(request, name, args, &out) != P3_OK) {
        write_error(reply, error);
        p3_error_free(error);
        error = NULL;
    } else if (out.result) {
        p3_write_value(reply, "result", p3_doc_root(out.result));
    } else if (out.ticket) {
        p3_write_int(reply, "ticket", (int64_t)out.ticket);
    }
    p3_write_end(heard);
    OK(p3_writer_finish(heard, &events, &error));
    p3_write_value(reply, "heard", p3_doc_root(events));
    p3_doc_free(events);
    p3_doc_free(out.result);
    p3_doc_free(args);
    free(name);
}

static void ignore_log(void *user, p3_log_level level, const char *message) { (void)user, (void)level, (void)message; }

/* Its argument, if any, is the number of workers. */
int main(int argc, char **argv) {
    int32_t workers = argc > 1 ? atoi(argv[1]) : P3_WORKERS_PER_CORE;
    OK(p3_configure(&(p3_config){.struct_size = sizeof(p3_config), .workers = workers, .log = ignore_log}, &error));
    OK(p3_writer_new(&heard, &error));
    return serve(answer);
}
