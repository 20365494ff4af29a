#include "arena.h"

#include <stdlib.h>
#include <string.h>

enum { TEAM_COUNT = 3, ROLE_COUNT = 3, MAX_HITS = 1000, MODULUS = 1000003 };

static const char *const TEAMS[] = {"red", "blue", "green"};

typedef struct hit {
    uint32_t tick, team;
} hit;

typedef struct arena {
    int64_t tick, hash, xs[TEAM_COUNT], collected, intents;
    bool plays[TEAM_COUNT], lost[TEAM_COUNT];
    uint32_t levels[TEAM_COUNT][ROLE_COUNT], hit_count;
    hit hits[MAX_HITS];
} arena;

int64_t arena_hash(const void *state) { return ((const arena *)state)->hash; }

static void mix(arena *game, int64_t number) { game->hash = (game->hash * 31 + number) % MODULUS; }

static p3_status create(void *user, const p3_setup *setup, void **state) {
    (void)user;
    arena *game = *state = calloc(1, sizeof *game);
    if (!game) return P3_GAME_FAILED;
    game->hash = (int64_t)(setup->seed % MODULUS);
    for (size_t i = 0; i < setup->team_count; i++) game->plays[setup->teams[i]] = true;
    return P3_OK;
}

static p3_status clone(void *state, void **copy) {
    if (!(*copy = malloc(sizeof(arena)))) return P3_GAME_FAILED;
    memcpy(*copy, state, sizeof(arena));
    return P3_OK;
}

static uint64_t tick(void *state) { return (uint64_t)((arena *)state)->tick; }

static p3_status step(void *state) {
    mix(state, ++((arena *)state)->tick);
    return P3_OK;
}

static p3_status forfeit(void *state, uint32_t team) {
    ((arena *)state)->lost[team] = true;
    return P3_OK;
}

static const char *apply(void *state, const p3_intent *intent) {
    arena *game = state;
    uint32_t team = intent->seat.team;
    int64_t x = p3_value_int(p3_value_get(intent->value, "x"));
    int64_t numbers[] = {team, intent->seat.role, x, intent->source};
    for (size_t i = 0; i < 4; i++) mix(game, numbers[i]);
    for (size_t i = 0; i < intent->owner_role_count; i++) mix(game, intent->owner_roles[i]);
    if (x == 8) return "blocked";
    if (p3_value_is(p3_value_get(intent->value, "kind"), "move")) game->xs[team] = x;
    if (x == 7 && game->hit_count < MAX_HITS) game->hits[game->hit_count++] = (hit){(uint32_t)game->tick + 1, team};
    if (x == 9) forfeit(game, team);
    return NULL;
}

static p3_outcome outcome(void *state, uint32_t team) {
    arena *game = state;
    int rivals = 0, left = 0;
    for (uint32_t other = 0; other < TEAM_COUNT; other++) {
        rivals += other != team && game->plays[other];
        left += other != team && game->plays[other] && !game->lost[other];
    }
    return game->lost[team] ? P3_LOSS : rivals > 0 && left == 0 ? P3_WIN : P3_RUNNING;
}

static p3_status events(void *state, p3_seat seat, uint64_t since_tick, p3_writer *out) {
    arena *game = state;
    for (const hit *each = game->hits; each < game->hits + game->hit_count; each++) {
        if (each->team != seat.team || each->tick <= since_tick || each->tick > game->tick) continue;
        p3_write_object(out, NULL);
        p3_write_int(out, "tick", each->tick);
        p3_write_string(out, "kind", "hit");
        p3_write_string(out, "team", TEAMS[each->team]);
        p3_write_end(out);
    }
    return P3_OK;
}

static void open_sight(const arena *game, uint32_t team, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_int(out, "tick", game->tick);
    p3_write_string(out, "team", TEAMS[team]);
    p3_write_int(out, "x", game->xs[team]);
}

static p3_status observe(void *state, const p3_observe *request, p3_writer *out) {
    open_sight(state, request->seat.team, out);
    p3_write_array(out, "events");
    events(state, request->seat, request->since_tick, out);
    p3_write_end(out);
    return p3_write_end(out);
}

static p3_status view(void *state, uint32_t team, bool snapshot, p3_writer *out) {
    open_sight(state, team, out);
    if (snapshot) p3_write_int(out, "map", 1);
    return p3_write_end(out);
}

static p3_status report(void *state, uint32_t team, p3_writer *out) { return p3_write_int(out, NULL, ((arena *)state)->xs[team]); }

static p3_status match_data(void *state, p3_seat seat, p3_writer *out) {
    (void)state;
    p3_write_object(out, NULL);
    p3_write_string(out, "team", TEAMS[seat.team]);
    return p3_write_end(out);
}

static p3_status set_seat_info(void *state, p3_seat seat, p3_controller controller, p3_value mandate) {
    (void)mandate;
    mix(state, seat.team);
    mix(state, controller);
    return P3_OK;
}

static p3_status create_bot(void *state, p3_seat seat, uint32_t level, p3_value options) {
    (void)options;
    ((arena *)state)->levels[seat.team][seat.role] = level;
    return P3_OK;
}

static p3_status think_bot(void *state, p3_seat seat, p3_value observation, p3_writer *intents) {
    if (seat.role != 0) return P3_OK;
    p3_write_object(intents, NULL);
    p3_write_string(intents, "kind", "move");
    p3_write_int(intents, "x", (p3_value_int(p3_value_get(observation, "tick")) + ((arena *)state)->levels[seat.team][0]) % 7);
    return p3_write_end(intents);
}

static p3_status observer_view(void *state, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_int(out, "tick", ((arena *)state)->tick);
    p3_write_array(out, "xs");
    for (int team = 0; team < TEAM_COUNT; team++) p3_write_int(out, NULL, ((arena *)state)->xs[team]);
    p3_write_end(out);
    return p3_write_end(out);
}

static p3_status debug_view(void *state, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_int(out, "hash", arena_hash(state));
    return p3_write_end(out);
}

static p3_status collect(void *state) {
    ((arena *)state)->collected++;
    return P3_OK;
}

static p3_status count_intent(void *state, p3_seat seat, p3_str source, p3_str code) {
    (void)seat, (void)source, (void)code;
    ((arena *)state)->intents++;
    return P3_OK;
}

static p3_status finish(void *state, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_object(out, "match");
    p3_write_int(out, "ticks", ((arena *)state)->collected);
    p3_write_int(out, "intents", ((arena *)state)->intents);
    p3_write_end(out);
    p3_write_object(out, "sides");
    p3_write_object(out, "red");
    p3_write_int(out, "x", ((arena *)state)->xs[0]);
    p3_write_end(out);
    p3_write_end(out);
    return p3_write_end(out);
}

const p3_game arena_game = {
    .struct_size = sizeof(p3_game),
    .create = create,
    .destroy = free,
    .clone = clone,
    .tick = tick,
    .step = step,
    .forfeit = forfeit,
    .apply = apply,
    .outcome = outcome,
    .events = events,
    .observe = observe,
    .view = view,
    .report = report,
    .match_data = match_data,
    .set_seat_info = set_seat_info,
    .create_bot = create_bot,
    .think_bot = think_bot,
    .observer_view = observer_view,
    .debug_view = debug_view,
    .metrics = {.collect = collect, .intent = count_intent, .finish = finish},
};
