/* Turns and saves, with the card game of the examples. */
#include "../../../examples/cards/adapter.h"
#include "tests.h"

static const p3_seat NORTH = {0, 0}, SOUTH = {1, 0};

/* Its moves depend on its memory and on its random numbers. */
static const char REMEMBERS[] =
    "let calls = 0;"
    "function think({hand, topRank, suit, canDraw}) {"
    "  calls += 1 + Math.floor(Math.random() * 7);"
    "  const fitting = hand.filter((card) => card.rank === 8 || card.rank === topRank || card.suit === suit);"
    "  if (fitting.length === 0 || (canDraw && calls % 3 === 0)) return [{kind: canDraw ? 'draw' : 'pass'}];"
    "  return [{kind: 'play', ...fitting[calls % fitting.length]}];"
    "}";

static p3_status try_host(const p3_game *game, p3_host **host) {
    p3_manifest *manifest;
    OK(p3_manifest_parse(read_file("examples/cards/manifest.json"), &manifest, &error));
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = game};
    p3_status status = p3_host_new(&desc, host, &error);
    p3_manifest_free(manifest);
    return status;
}

static p3_host *host_of(const p3_game *game) {
    p3_host *host;
    OK(try_host(game, &host));
    return host;
}

/* South has the policy. */
static p3_match *match_of(p3_host *host, p3_controller north) {
    p3_seating seatings[] = {{NORTH, north}, {SOUTH, P3_CONTROLLER_POLICY}};
    p3_match_desc desc = {.struct_size = sizeof desc, .has_seed = true, .seed = 3, .seatings = seatings, .seating_count = 2};
    p3_match *match;
    OK(p3_match_new(host, &desc, &match, &error));
    p3_artifact policy = {.struct_size = sizeof policy, .runtime = P3_JS, .code = str(REMEMBERS)};
    OK(p3_match_deploy(match, SOUTH, &policy, NULL, &error));
    return match;
}

static p3_match_info info_of(p3_match *match) {
    p3_match_info info;
    OK(p3_match_get_info(match, &info, &error));
    return info;
}

static p3_doc *command(p3_match *match, const char *name) {
    p3_reply reply;
    OK(p3_match_command(match, name, NULL, &reply, &error));
    return reply.result;
}

static void calls_a_policy_once_for_each_move(p3_host *host) {
    p3_match *match = match_of(host, P3_CONTROLLER_BOT);
    while (!info_of(match).over) OK(p3_match_step(match, &error));
    const eights *game = info_of(match).state;
    uint64_t moves = 0;
    for (int i = 0; i < game->move_count; i++) moves += game->moves[i].player == 1;
    p3_policy_stats stats = {.struct_size = sizeof stats};
    OK(p3_match_policy_stats(match, SOUTH, &stats, &error));
    CHECK(stats.calls == moves && moves > (uint64_t)game->turns_done / 2 + 1);
    p3_match_free(match);
}

static void waits_for_a_human_until_the_clock_runs_out(p3_host *host) {
    OK(p3_host_set_time(host, 1000, &error));
    p3_match *match = match_of(host, P3_CONTROLLER_HUMAN);
    const eights *game = info_of(match).state;
    bool waits;
    OK(p3_match_waits_for(match, SOUTH, &waits, &error));
    CHECK(!waits);
    FAILS(p3_match_waits_for(match, (p3_seat){2, 0}, &waits, &error), P3_INVALID, "team");
    SAME(take(command(match, "toMove")), "[{\"team\":\"north\",\"role\":\"player\",\"byHand\":true,\"deadline\":301000}]");

    OK(p3_host_set_time(host, 300999, &error));
    OK(p3_match_step(match, &error));
    OK(p3_match_waits_for(match, NORTH, &waits, &error));
    CHECK(waits && !info_of(match).can_tick && game->move_count == 0);

    /* The default move is a draw, after which the human is to move again. */
    OK(p3_host_set_time(host, 301000, &error));
    OK(p3_match_step(match, &error));
    OK(p3_match_waits_for(match, NORTH, &waits, &error));
    CHECK(waits && game->move_count == 1 && game->moves[0].move.kind == DRAW);
    p3_match_free(match);
}

static size_t listed_count;

static p3_status names_a_third_team(void *state, p3_seat *seats, size_t capacity, size_t *count) {
    if (listed_count == 0) return eights_adapter.to_move(state, seats, capacity, count);
    seats[0] = (p3_seat){2, 0};
    *count = listed_count;
    return P3_OK;
}

static void refuses_a_bad_list_of_seats(void) {
    p3_game game = eights_adapter;
    p3_host *host;
    game.to_move = NULL;
    FAILS(try_host(&game, &host), P3_INVALID, "to_move");

    game.to_move = names_a_third_team;
    host = host_of(&game);
    p3_match *match = match_of(host, P3_CONTROLLER_BOT);
    listed_count = 1;
    FAILS(p3_match_step(match, &error), P3_GAME_FAILED, "unknown seat");
    listed_count = 3;
    FAILS(p3_match_step(match, &error), P3_GAME_FAILED, "gave 3 seats");
    CHECK(((eights *)info_of(match).state)->move_count == 0);
    listed_count = 0;
    OK(p3_match_step(match, &error));
    CHECK(info_of(match).tick == 1);
    p3_match_free(match);
    p3_host_free(host);
}

void test_turns(void) {
    p3_host *host = host_of(&eights_adapter);
    calls_a_policy_once_for_each_move(host);
    waits_for_a_human_until_the_clock_runs_out(host);
    p3_host_free(host);
    refuses_a_bad_list_of_seats();
}

/* Frees the match, and gives one that plays on from its save. Bad saves are tried first. */
static p3_match *save_and_resume(p3_host *host, p3_match *match) {
    p3_snapshot *save;
    OK(p3_match_save(match, &save, &error));
    eights *game = malloc(sizeof *game);
    CHECK(game);
    *game = *(eights *)info_of(match).state;
    p3_match_free(match);

    p3_resume_desc desc = {.struct_size = sizeof desc, .save = p3_snapshot_bytes(save), .state = game};
    desc.save.len--;
    FAILS(p3_match_resume(host, &desc, &match, &error), P3_INVALID, "damaged");
    desc.save.len++;
    game->turns_done++;
    FAILS(p3_match_resume(host, &desc, &match, &error), P3_INVALID, "the game is at tick");
    game->turns_done--;
    OK(p3_match_resume(host, &desc, &match, &error));
    p3_snapshot_free(save);
    return match;
}

void test_saves(void) {
    p3_host *host = host_of(&eights_adapter);
    p3_match *whole = match_of(host, P3_CONTROLLER_BOT), *resumed = match_of(host, P3_CONTROLLER_BOT);
    while (!info_of(whole).over) {
        if (info_of(whole).tick % 5 == 0) resumed = save_and_resume(host, resumed);
        OK(p3_match_step(whole, &error));
        OK(p3_match_step(resumed, &error));
    }
    CHECK(info_of(resumed).over && info_of(resumed).tick > 10);
    p3_doc *replay = command(whole, "replay");
    char *expected = malloc(strlen(json(p3_doc_root(replay))) + 1);
    CHECK(expected);
    strcpy(expected, take(replay));
    SAME(take(command(resumed, "replay")), expected);
    free(expected);

    p3_snapshot *save;
    FAILS(p3_match_save(whole, &save, &error), P3_INVALID, "over");
    p3_match_free(whole);
    p3_match_free(resumed);
    p3_host_free(host);
}
