/* host_threads MANIFEST: threads that share a host do not make each other's calls fail. */
#define _GNU_SOURCE

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "arena_host.h"

static p3_host *host;
static atomic_bool is_done;

static void *keep_waiting(void *unused) {
    while (!is_done) p3_host_wait(host, 0);
    return unused;
}

static void *keep_polling(void *unused) {
    while (!is_done) OK(p3_host_poll(host, NULL));
    return unused;
}

static void poll_beside(void *(*other)(void *)) {
    pthread_t thread;
    is_done = false;
    CHECK(pthread_create(&thread, NULL, other, NULL) == 0);
    for (double end = now_micros() + 200e3; now_micros() < end;) OK(p3_host_poll(host, &error));
    is_done = true;
    CHECK(pthread_join(thread, NULL) == 0);
}

static atomic_bool is_in_poll;

/* The lobby calls it for a practice run. */
static p3_status create_slowly(void *user, const p3_setup *setup, void **state) {
    CHECK(p3_host_poll(host, NULL) == P3_REENTRY && p3_host_free(host) == P3_REENTRY);
    is_in_poll = true;
    usleep(100000);
    return arena_game.create(user, setup, state);
}

static void *poll_until_in_callback(void *unused) {
    while (!is_in_poll) OK(p3_host_poll(host, NULL));
    return unused;
}

static void ask_for_practice(void) {
    p3_doc *commander;
    OK(run(host, "commanders.ensure", "{" OWNER "}", NULL));
    OK(run(host, "commanders.create",
           "{" OWNER ",\"identity\":{\"name\":\"Ada\",\"kind\":\"agent\",\"roles\":[\"captain\"],\"isolation\":{\"independentSessions\":false}}}",
           &commander));
    char text[512];
    snprintf(text, sizeof text, "{" OWNER ",\"id\":%s,\"role\":\"captain\",\"request\":" PRACTICE "}",
             json(p3_value_get(p3_doc_root(commander), "id")));
    p3_doc *args = parse(text);
    OK(p3_host_command(host, "commanders.practice", args, NULL, &error));
    p3_doc_free(args);
    p3_doc_free(commander);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    p3_game game = arena_game;
    game.create = create_slowly;
    host = new_host(argv[1], &game);
    poll_beside(keep_waiting);
    poll_beside(keep_polling);

    /* Freeing waits for a poll on another thread. */
    pthread_t thread;
    ask_for_practice();
    CHECK(pthread_create(&thread, NULL, poll_until_in_callback, NULL) == 0);
    while (!is_in_poll) usleep(1000);
    OK(p3_host_free(host));
    CHECK(pthread_join(thread, NULL) == 0);
    return 0;
}
