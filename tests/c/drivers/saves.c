/* Plays the C example with fuel, so that tests/platforms can save a match on one system and resume it on another.
 *   {manifest, policies: [hex of a JS policy, hex of a wasm one], saveAt}   gives {save, game, ...the ending}
 *   {manifest, save, game}   resumes, and gives the ending: {checksum, statuses} */
#include "../../../examples/c/adapter.h"
#include "../support/support.h"

static p3_match *start(p3_host *host, p3_value policies) {
    const p3_seating seatings[] = {{{0, 0}, P3_CONTROLLER_POLICY}, {{1, 0}, P3_CONTROLLER_POLICY}};
    const p3_runtime runtimes[] = {P3_JS, P3_WASM};
    p3_match_desc desc = {.struct_size = sizeof desc, .seed = 5, .seatings = seatings, .seating_count = RUSH_TEAMS};
    p3_match *match;
    OK(p3_match_new(host, &desc, &match, &error));
    for (size_t team = 0; team < RUSH_TEAMS; team++) {
        p3_artifact artifact = {.struct_size = sizeof artifact, .runtime = runtimes[team], .code = unhex(p3_value_at(policies, team))};
        OK(p3_match_deploy(match, seatings[team].seat, &artifact, NULL, &error));
    }
    return match;
}

static p3_match *resume(p3_host *host, p3_value request) {
    p3_str game = unhex(p3_value_get(request, "game"));
    p3_resume_desc desc = {.struct_size = sizeof desc, .state = malloc(game.len)};
    CHECK(desc.state && game.len == sizeof(rush_state));
    memcpy(desc.state, game.ptr, game.len);
    desc.save = unhex(p3_value_get(request, "save"));
    p3_match *match;
    OK(p3_match_resume(host, &desc, &match, &error));
    return match;
}

static void write_save(p3_writer *reply, p3_match *match, const rush_state *state) {
    p3_snapshot *save;
    OK(p3_match_save(match, &save, &error));
    write_hex(reply, "save", p3_snapshot_bytes(save));
    write_hex(reply, "game", (p3_str){(const char *)state, sizeof *state});
    p3_snapshot_free(save);
}

static void write_ending(p3_writer *reply, p3_match *match, const rush_state *state) {
    p3_write_int(reply, "checksum", rush_checksum(&state->game));
    p3_write_array(reply, "statuses");
    for (uint32_t team = 0; team < RUSH_TEAMS; team++) {
        p3_doc *status;
        OK(p3_match_policy_status(match, (p3_seat){team, 0}, &status, &error));
        p3_write_value(reply, NULL, p3_doc_root(status));
        p3_doc_free(status);
    }
    p3_write_end(reply);
}

static void answer(p3_value request, p3_writer *reply) {
    p3_manifest *manifest;
    p3_host *host;
    OK(p3_manifest_parse(p3_value_string(p3_value_get(request, "manifest")), &manifest, &error));
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = &rush_adapter, .fuel = 1000000000};
    OK(p3_host_new(&desc, &host, &error));
    p3_value policies = p3_value_get(request, "policies");
    p3_match *match = p3_value_len(policies) > 0 ? start(host, policies) : resume(host, request);

    p3_match_info info;
    for (OK(p3_match_get_info(match, &info, &error)); !info.over; OK(p3_match_get_info(match, &info, &error))) {
        if (p3_value_len(policies) > 0 && (int64_t)info.tick == p3_value_int(p3_value_get(request, "saveAt"))) write_save(reply, match, info.state);
        OK(p3_match_step(match, &error));
    }
    write_ending(reply, match, info.state);
    OK(p3_match_free(match));
    OK(p3_host_free(host));
    p3_manifest_free(manifest);
}

int main(void) { return serve(answer); }
