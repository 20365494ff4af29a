/* Runs matches of the arena in real time behind an MCP endpoint, for tests/bench/mcp.mjs. */
#include "../support/arena.h"
#include "../support/support.h"

enum { MAX_MATCHES = 64 };

static p3_host *host;
static p3_match *matches[MAX_MATCHES];
static size_t match_count;

/* {manifest, settings, matches, seats}: gives the URL, and a token for each seat of each match. */
static void open_all(p3_value request, p3_writer *reply) {
    p3_manifest *manifest;
    p3_mcp *mcp;
    p3_doc *settings = copy(p3_value_get(request, "settings"));
    p3_value seats = p3_value_get(request, "seats");
    OK(p3_manifest_parse(p3_value_string(p3_value_get(request, "manifest")), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &arena_game}, &host, &error));
    OK(p3_mcp_listen(host, NULL, &mcp, &error));
    p3_write_string(reply, "url", p3_mcp_url(mcp));
    p3_write_array(reply, "tokens");
    while (match_count < (size_t)p3_value_int(p3_value_get(request, "matches"))) {
        CHECK(match_count < MAX_MATCHES);
        p3_match **match = &matches[match_count++];
        OK(p3_match_new(host, &(p3_match_desc){.struct_size = sizeof(p3_match_desc), .settings = settings}, match, &error));
        for (size_t i = 0; i < p3_value_len(seats); i++) {
            p3_reply token;
            p3_doc *seat = copy(p3_value_at(seats, i));
            OK(p3_match_command(*match, "mintSeatToken", seat, &token, &error));
            p3_write_value(reply, NULL, p3_doc_root(token.result));
            p3_doc_free(token.result);
            p3_doc_free(seat);
        }
    }
    p3_write_end(reply);
    p3_doc_free(settings);
}

/* {frames, frameMs, clockSpeed}: gives the microseconds that stepping all matches took in each frame. */
static void play(p3_value request, p3_writer *reply) {
    static double clock_ms, last;
    double speed = p3_value_number(p3_value_get(request, "clockSpeed"));
    p3_write_array(reply, "frames");
    for (int64_t left = p3_value_int(p3_value_get(request, "frames")); left > 0; left--) {
        double began = now_micros(), next = began + 1e3 * p3_value_number(p3_value_get(request, "frameMs"));
        for (size_t i = 0; i < match_count; i++) OK(p3_match_step(matches[i], &error));
        p3_write_number(reply, NULL, now_micros() - began);
        for (double now; (now = now_micros()) < next; last = now) {
            OK(p3_host_set_time(host, clock_ms += last > 0 ? speed * (now - last) / 1e3 : 0, &error));
            if (!p3_host_wait(host, (uint32_t)((next - now) / 1e3) + 1)) continue;
            for (size_t i = 0; i < match_count; i++) OK(p3_match_poll(matches[i], &error));
        }
    }
    p3_write_end(reply);
}

static void answer(p3_value request, p3_writer *reply) { (host ? play : open_all)(request, reply); }

int main(void) { return serve(answer); }
