/* lifetimes MANIFEST: a callback frees every handle that its call is using. Run it under Valgrind. */
#define _GNU_SOURCE

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "arena_host.h"

static const char *manifest_path;
static p3_game game;
/* What the next callback frees. */
static struct {
    p3_host *host;
    p3_doc *doc;
    p3_checkpoint *checkpoint;
    p3_playback *playback;
} doomed;

static void free_doomed(void) {
    OK(p3_host_free(doomed.host));
    p3_doc_free(doomed.doc);
    p3_checkpoint_free(doomed.checkpoint);
    p3_playback_free(doomed.playback);
    memset(&doomed, 0, sizeof doomed);
}

static p3_status create(void *user, const p3_setup *setup, void **state) {
    free_doomed();
    return arena_game.create(user, setup, state);
}

static p3_status clone_state(void *state, void **copy) {
    free_doomed();
    return arena_game.clone(state, copy);
}

static p3_status step(void *state) {
    free_doomed();
    return arena_game.step(state);
}

static p3_host *doomed_host(void) { return doomed.host = new_host(manifest_path, &game); }

static p3_doc *play(p3_match *match) {
    p3_reply reply;
    for (int tick = 0; tick < 3; tick++) OK(p3_match_step(match, &error));
    OK(p3_match_command(match, "replay", NULL, &reply, &error));
    return reply.result;
}

static void free_during_headless_calls(void) {
    p3_match *match;
    p3_doc *result;
    p3_match_desc desc = {.struct_size = sizeof desc};
    OK(p3_match_new(doomed_host(), &desc, &match, &error));
    CHECK(!doomed.host);
    doomed.doc = play(match);
    OK(p3_host_check_replay(doomed_host(), doomed.doc, &result, &error));
    CHECK(!doomed.host && !result);
    OK(p3_match_free(match));

    OK(p3_host_check_determinism(doomed_host(), &desc, 3, &result, &error));
    CHECK(!doomed.host && !result);

    doomed.doc = parse(PRACTICE);
    OK(p3_host_practice(doomed_host(), doomed.doc, NULL, &result, &error));
    CHECK(!doomed.host && p3_value_int(p3_value_get(p3_doc_root(result), "ticks")) == 4);
    p3_doc_free(result);
}

static void free_during_playback(void) {
    p3_match *match;
    p3_playback *playback;
    p3_doc *position, *settings = parse("{\"persistent\":{\"checkpointTicks\":10,\"checkpoints\":2}}");
    OK(p3_match_new(doomed_host(), &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, &match, &error));
    p3_doc_free(settings);
    p3_doc *replay = play(match);
    p3_checkpoint *checkpoint;
    OK(p3_match_checkpoint(match, P3_LAST_TICK, &checkpoint, &error));
    OK(p3_match_free(match));

    doomed.doc = replay, doomed.checkpoint = checkpoint;
    OK(p3_playback_new(doomed_host(), replay, checkpoint, &playback, &error));
    CHECK(!doomed.host);
    doomed.playback = playback;
    OK(p3_playback_seek(playback, P3_LAST_TICK, &position, &error));
    CHECK(!doomed.playback && p3_value_int(p3_value_get(p3_doc_root(position), "tick")) == 3);
    p3_doc_free(position);
}

static atomic_bool is_about_to_wait;

static void *wait_long(void *host) {
    /* The first takes the ring that opening the store has left. */
    p3_host_wait(host, 0);
    is_about_to_wait = true;
    CHECK(p3_host_wait(host, 100000));
    return NULL;
}

static void free_during_wait(void) {
    pthread_t thread;
    p3_host *host = new_host(manifest_path, &game);
    CHECK(pthread_create(&thread, NULL, wait_long, host) == 0);
    while (!is_about_to_wait) usleep(1000);
    usleep(300000);
    OK(p3_host_free(host));
    CHECK(pthread_join(thread, NULL) == 0);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    manifest_path = argv[1];
    configure(0, false);
    game = arena_game;
    game.create = create, game.clone = clone_state, game.step = step;
    free_during_headless_calls();
    free_during_playback();
    free_during_wait();
    return 0;
}
