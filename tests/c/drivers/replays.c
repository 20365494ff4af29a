/* The C side of tests/replays/departures.test.mjs. It plays Crystal Rush.
 *   {manifest}          makes the host
 *   {settings, ticks}   lets the bots play, and gives {replay}
 *   {replay, seeks}     seeks each tick in one playback, and gives {seeks: [{tick, error?}]} */
#include "../../../examples/c/adapter.h"
#include "../support/support.h"

static p3_host *host;

static void make_host(p3_value text) {
    p3_manifest *manifest;
    OK(p3_manifest_parse(str(json(text)), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &rush_adapter}, &host, &error));
    p3_manifest_free(manifest);
}

static void record(p3_value request, p3_writer *reply) {
    p3_doc *settings = copy(p3_value_get(request, "settings"));
    p3_match *match;
    p3_reply replay;
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, &match, &error));
    for (int64_t left = p3_value_int(p3_value_get(request, "ticks")); left > 0; left--) OK(p3_match_step(match, &error));
    OK(p3_match_command(match, "replay", NULL, &replay, &error));
    p3_write_value(reply, "replay", p3_doc_root(replay.result));
    p3_doc_free(replay.result);
    p3_match_free(match);
    p3_doc_free(settings);
}

static void play_back(p3_value request, p3_writer *reply) {
    p3_doc *replay = copy(p3_value_get(request, "replay"));
    p3_value seeks = p3_value_get(request, "seeks");
    p3_playback *playback;
    OK(p3_playback_new(host, replay, NULL, &playback, &error));
    p3_write_array(reply, "seeks");
    for (size_t i = 0; i < p3_value_len(seeks); i++) {
        p3_write_object(reply, NULL);
        write_last_error(reply, p3_playback_seek(playback, p3_value_int(p3_value_at(seeks, i)), NULL, &error));
        p3_write_int(reply, "tick", ((rush_state *)p3_playback_state(playback))->game.tick);
        p3_write_end(reply);
    }
    p3_write_end(reply);
    p3_playback_free(playback);
    p3_doc_free(replay);
}

static void answer(p3_value request, p3_writer *reply) {
    if (p3_value_type(p3_value_get(request, "manifest"))) make_host(p3_value_get(request, "manifest"));
    else if (p3_value_type(p3_value_get(request, "replay"))) play_back(request, reply);
    else record(request, reply);
}

int main(void) {
    int status = serve(answer);
    p3_host_free(host);
    return status;
}
