#include <stdatomic.h>

#include "../support/arena.h"
#include "tests.h"

static const p3_seat RED = {0, 0};
static p3_match *match;
static char heard[256];

static void command(const char *name, const char *args) {
    p3_doc *doc = parse(args);
    OK(p3_match_command(match, name, doc, NULL, &error));
    p3_doc_free(doc);
}

static void call(const char *method, const char *args) {
    p3_doc *doc = parse(args);
    OK(p3_match_call_as_owner(match, RED, method, doc, NULL, &error));
    p3_doc_free(doc);
}

static void on_reply(void *user, uint64_t ticket, p3_value result, const p3_error *failure) {
    (void)user, (void)ticket, (void)result;
    strcat(heard, failure ? "failure " : "reply ");
}

/* The first push ends the match, and the end frees it. */
static void on_event(void *user, p3_value event) {
    (void)user;
    p3_value name = p3_value_get(event, "event");
    bool is_first = heard[0] == 0;
    strcat(strncat(heard, p3_value_string(name).ptr, p3_value_string(name).len), " ");
    if (is_first && p3_value_is(name, "push")) command("end", "{\"result\":\"draw\"}");
    if (p3_value_is(name, "end")) OK(p3_match_free(match));
}

static void open_match(const p3_game *game) {
    p3_manifest *manifest;
    p3_host *host;
    OK(p3_manifest_parse_adding_signals(read_file("tests/cases/arena.json"), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = game}, &host, &error));
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .listeners = {NULL, on_reply, on_event}}, &match, &error));
    p3_host_free(host);
    p3_manifest_free(manifest);
    heard[0] = 0;
}

void test_listener_order(void) {
    open_match(&arena_game);
    for (int i = 0; i < 2; i++) {
        command("stream", "{\"team\":\"red\",\"role\":\"captain\",\"everyTicks\":3}");
        call("wait", "{\"seconds\":60}");
    }
    for (int i = 0; i < 3; i++) OK(p3_match_step(match, &error));
    SAME(heard, "push push streamEnded streamEnded end reply reply ");
}

static atomic_int destroyed;

static void count_destroyed(void *state) {
    destroyed++;
    arena_game.destroy(state);
}

/* The runs' games must be gone at once, although their policies still load. */
void test_cancelled_practice(void) {
    OK(p3_configure(&(p3_config){.struct_size = sizeof(p3_config), .workers = 2}, &error));
    p3_game game = arena_game;
    game.independent = true;
    game.destroy = count_destroyed;
    open_match(&game);
    for (int i = 0; i < 2; i++) call("practice", "{\"opponent\":\"easy\",\"ticks\":9,\"artifact\":{\"runtime\":\"js\",\"code\":\"for (;;);\"}}");
    OK(p3_match_free(match));
    CHECK(destroyed == 3);
    SAME(heard, "failure failure ");
}
