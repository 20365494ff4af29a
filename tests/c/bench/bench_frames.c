/* The C side of tests/bench/frames.mjs.
 *   {manifest, settings, policy, seats}   makes a match of the arena, with the policy on its first seats
 *   {frames, frameMs}                     plays it on the clock, and gives each step's {wall, cpu} in microseconds
 *   {calls}                               gives how often each policy has been called
 *   {save}                                saves and resumes it, and gives {bytes, saveMicros, resumeMicros} */
#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "../support/arena.h"
#include "../support/support.h"

enum { ROLE_COUNT = 3 };

static p3_host *host;
static p3_match *match;
static uint32_t policy_count;

static p3_seat seat_at(uint32_t place) { return (p3_seat){place / ROLE_COUNT, place % ROLE_COUNT}; }

static void make_match(p3_value request) {
    p3_manifest *manifest;
    p3_match_free(match);
    p3_host_free(host);
    OK(p3_manifest_parse(str(json(p3_value_get(request, "manifest"))), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &arena_game}, &host, &error));
    p3_doc *settings = copy(p3_value_get(request, "settings"));
    OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, &match, &error));
    p3_artifact policy = {.struct_size = sizeof policy, .runtime = P3_JS, .code = p3_value_string(p3_value_get(request, "policy"))};
    policy_count = (uint32_t)p3_value_int(p3_value_get(request, "seats"));
    for (uint32_t place = 0; place < policy_count; place++) OK(p3_match_deploy(match, seat_at(place), &policy, NULL, &error));
    p3_doc_free(settings);
    p3_manifest_free(manifest);
}

static double thread_cpu_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static void play(p3_value request, p3_writer *reply) {
    double frame_micros = 1e3 * p3_value_number(p3_value_get(request, "frameMs"));
    p3_write_array(reply, "steps");
    for (int64_t left = p3_value_int(p3_value_get(request, "frames")); left > 0; left--) {
        double began = now_micros(), cpu_before = thread_cpu_micros();
        OK(p3_match_step(match, &error));
        double wall = now_micros() - began;
        p3_write_object(reply, NULL);
        p3_write_number(reply, "wall", wall);
        p3_write_number(reply, "cpu", thread_cpu_micros() - cpu_before);
        p3_write_end(reply);
        if (wall < frame_micros) nanosleep(&(struct timespec){.tv_nsec = (long)(1e3 * (frame_micros - wall))}, NULL);
    }
    p3_write_end(reply);
}

static void count_calls(p3_writer *reply) {
    p3_write_array(reply, "calls");
    for (uint32_t place = 0; place < policy_count; place++) {
        p3_policy_stats stats = {.struct_size = sizeof stats};
        OK(p3_match_policy_stats(match, seat_at(place), &stats, &error));
        CHECK(stats.calls == stats.successful_calls);
        p3_write_int(reply, NULL, (int64_t)stats.calls);
    }
    p3_write_end(reply);
}

static void time_save(p3_writer *reply) {
    p3_match_info info;
    p3_snapshot *save;
    p3_match *resumed;
    p3_resume_desc desc = {.struct_size = sizeof desc};
    OK(p3_match_get_info(match, &info, &error));
    OK(arena_game.clone(info.state, &desc.state));
    double began = now_micros();
    OK(p3_match_save(match, &save, &error));
    double saved = now_micros();
    desc.save = p3_snapshot_bytes(save);
    OK(p3_match_resume(host, &desc, &resumed, &error));
    p3_write_number(reply, "resumeMicros", now_micros() - saved);
    p3_write_number(reply, "saveMicros", saved - began);
    p3_write_int(reply, "bytes", (int64_t)desc.save.len);
    p3_match_free(resumed);
    p3_snapshot_free(save);
}

static void answer(p3_value request, p3_writer *reply) {
    if (p3_value_type(p3_value_get(request, "manifest"))) make_match(request);
    else if (p3_value_type(p3_value_get(request, "frames"))) play(request, reply);
    else if (p3_value_type(p3_value_get(request, "calls"))) count_calls(reply);
    else time_save(reply);
}

int main(void) { return serve(answer); }
