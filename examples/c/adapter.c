/* State goes out through writer calls and intents come in through accessors, with no JSON library.
 * Members are written in schema order, because the example wasm policies read them in that order. */
#include "adapter.h"

#include <stdlib.h>

static const char *const TEAMS[] = {"red", "blue"};
static const char *const EVENT_KINDS[] = {"banked", "stole"};
static const char *const ERRORS[] = {"not_your_unit", "stunned", "blocked", "hands_full", "out_of_reach", "no_loot"};

static rush_game *game_of(void *state) { return &((rush_state *)state)->game; }

static p3_status create(void *user, const p3_setup *setup, void **out) {
    (void)user;
    rush_state *state = setup->team_count == RUSH_TEAMS ? calloc(1, sizeof *state) : NULL;
    if (!state) return P3_GAME_FAILED;
    state->game = rush_create(setup->seed);
    *out = state;
    return P3_OK;
}

static uint64_t tick(void *state) { return (uint64_t)game_of(state)->tick; }

static p3_status step(void *state) {
    rush_step(game_of(state));
    return P3_OK;
}

static p3_outcome outcome(void *state, uint32_t team) {
    static const p3_outcome OUTCOMES[] = {P3_RUNNING, P3_WIN, P3_LOSS, P3_DRAW};
    return OUTCOMES[rush_outcome(game_of(state), team)];
}

static void write_coordinates(p3_writer *out, rush_point at) {
    p3_write_int(out, "x", at.x);
    p3_write_int(out, "y", at.y);
}

static void write_point(p3_writer *out, const char *key, rush_point at) {
    p3_write_object(out, key);
    write_coordinates(out, at);
    p3_write_end(out);
}

static void write_units(p3_writer *out, const char *key, const rush_unit *units, int count) {
    p3_write_array(out, key);
    for (const rush_unit *unit = units; unit < units + count; unit++) {
        p3_write_object(out, NULL);
        p3_write_id(out, "id", "u", (uint32_t)unit->id);
        write_coordinates(out, unit->at);
        p3_write_int(out, "load", unit->load);
        p3_write_int(out, "stun", unit->stun);
        if (unit->has_goal) write_point(out, "goal", unit->goal);
        p3_write_end(out);
    }
    p3_write_end(out);
}

static void write_scores(p3_writer *out, const rush_game *game, rush_team team) {
    p3_write_int(out, "score", game->score[team]);
    p3_write_int(out, "enemyScore", game->score[rush_opponent(team)]);
}

static void write_sight(p3_writer *out, const rush_game *game, rush_team team) {
    rush_sight sight = rush_look(game, team);
    p3_write_int(out, "tick", sight.tick);
    write_scores(out, game, team);
    write_units(out, "units", sight.units, RUSH_TEAM_SIZE);
    write_units(out, "enemies", sight.enemies, sight.enemy_count);
    p3_write_array(out, "crystals");
    for (int i = 0; i < sight.crystal_count; i++) write_point(out, NULL, sight.crystals[i]);
    p3_write_end(out);
}

static p3_status events(void *state, p3_seat seat, uint64_t since_tick, p3_writer *out) {
    (void)seat;
    const rush_game *game = game_of(state);
    for (const rush_event *event = game->events; event < game->events + game->event_count; event++) {
        if ((uint64_t)event->tick <= since_tick) continue;
        p3_write_object(out, NULL);
        p3_write_int(out, "tick", event->tick);
        p3_write_string(out, "kind", EVENT_KINDS[event->kind]);
        p3_write_string(out, "team", TEAMS[event->team]);
        p3_write_int(out, "crystals", event->crystals);
        p3_write_end(out);
    }
    return P3_OK;
}

static p3_status observe(void *state, const p3_observe *request, p3_writer *out) {
    p3_write_object(out, NULL);
    write_sight(out, game_of(state), request->seat.team);
    p3_write_array(out, "events");
    events(state, request->seat, request->since_tick, out);
    p3_write_end(out);
    p3_write_end(out);
    return P3_OK;
}

static p3_status view(void *state, uint32_t team, bool snapshot, p3_writer *out) {
    (void)snapshot;
    p3_write_object(out, NULL);
    write_sight(out, game_of(state), team);
    p3_write_end(out);
    return P3_OK;
}

static p3_status match_data(void *state, p3_seat seat, p3_writer *out) {
    p3_write_object(out, NULL);
    p3_write_int(out, "width", RUSH_WIDTH);
    p3_write_int(out, "height", RUSH_HEIGHT);
    write_point(out, "home", rush_home(seat.team));
    write_point(out, "enemyHome", rush_home(rush_opponent(seat.team)));
    p3_write_array(out, "walls");
    for (int cell = 0; cell < RUSH_CELLS; cell++) p3_write_int(out, NULL, game_of(state)->walls[cell]);
    p3_write_end(out);
    p3_write_end(out);
    return P3_OK;
}

static p3_status report(void *state, uint32_t team, p3_writer *out) {
    p3_write_object(out, NULL);
    write_scores(out, game_of(state), team);
    p3_write_int(out, "stolen", game_of(state)->stolen[team]);
    p3_write_end(out);
    return P3_OK;
}

/* The host has checked the intent against the manifest, so its members are there and in range. */
static const char *apply(void *state, const p3_intent *intent) {
    p3_value value = intent->value;
    rush_order order = {.unit = p3_value_id(p3_value_get(value, "unit"))};
    if (p3_value_is(p3_value_get(value, "kind"), "move")) {
        order.kind = RUSH_MOVE;
        order.to.x = (int)p3_value_int(p3_value_get(value, "x"));
        order.to.y = (int)p3_value_int(p3_value_get(value, "y"));
    } else {
        order.kind = RUSH_TAG;
        order.target = p3_value_id(p3_value_get(value, "target"));
    }
    rush_error error = rush_apply(game_of(state), intent->seat.team, order);
    return error == RUSH_OK ? NULL : ERRORS[error];
}

static p3_status create_bot(void *state, p3_seat seat, uint32_t level, p3_value options) {
    (void)options;
    ((rush_state *)state)->bot_levels[seat.team] = level;
    return P3_OK;
}

static p3_status think_bot(void *state, p3_seat seat, p3_value observation, p3_writer *intents) {
    /* The sight is what the observation was written from, and no intent has been applied since. */
    (void)observation;
    rush_sight sight = rush_look(game_of(state), seat.team);
    rush_order orders[RUSH_TEAM_SIZE];
    rush_level level = ((rush_state *)state)->bot_levels[seat.team];
    int count = rush_bot_decide(level, game_of(state)->walls, &sight, orders);
    for (const rush_order *order = orders; order < orders + count; order++) {
        p3_write_object(intents, NULL);
        p3_write_string(intents, "kind", order->kind == RUSH_MOVE ? "move" : "tag");
        p3_write_id(intents, "unit", "u", (uint32_t)order->unit);
        if (order->kind == RUSH_MOVE) write_coordinates(intents, order->to);
        else p3_write_id(intents, "target", "u", (uint32_t)order->target);
        p3_write_end(intents);
    }
    return P3_OK;
}

const p3_game rush_adapter = {
    .struct_size = sizeof(p3_game),
    .independent = true,
    .create = create,
    .destroy = free,
    .tick = tick,
    .step = step,
    .outcome = outcome,
    .observe = observe,
    .events = events,
    .match_data = match_data,
    .apply = apply,
    .view = view,
    .report = report,
    .create_bot = create_bot,
    .think_bot = think_bot,
};
