#include "adapter.h"

#include <stdlib.h>

static p3_status create(void *user, const p3_setup *setup, void **out) {
    (void)user;
    eights *game = setup->team_count == PLAYERS ? malloc(sizeof *game) : NULL;
    if (!game) return P3_GAME_FAILED;
    *game = eights_deal(setup->seed);
    *out = game;
    return P3_OK;
}

static uint64_t tick(void *state) { return (uint64_t)((eights *)state)->turns_done; }

/* Once a turn has ended nobody is to move, so the host calls `step`. */
static p3_status to_move(void *state, p3_seat *seats, size_t capacity, size_t *count) {
    (void)capacity;
    const eights *game = state;
    if (!game->turn_has_ended) seats[(*count)++] = (p3_seat){(uint32_t)eights_player_to_move(game), 0};
    return P3_OK;
}

static p3_status step(void *state) {
    eights_next_turn(state);
    return P3_OK;
}

static p3_outcome outcome(void *state, uint32_t team) {
    const eights *game = state;
    if (!eights_is_over(game)) return P3_RUNNING;
    int own = game->hands[team].count, other = game->hands[1 - team].count;
    if (own == other) return P3_DRAW;
    return own < other ? P3_WIN : P3_LOSS;
}

static void write_card(p3_writer *out, card card) {
    p3_write_int(out, "rank", card.rank);
    p3_write_string(out, "suit", SUIT_NAMES[card.suit]);
}

/* A seat learns only what is written here and in `events`. So the other hand and the stock are just counts. */
static p3_status observe(void *state, const p3_observe *request, p3_writer *out) {
    const eights *game = state;
    const pile *hand = &game->hands[request->seat.team];
    p3_write_object(out, NULL);
    p3_write_array(out, "hand");
    for (int at = 0; at < hand->count; at++) {
        p3_write_object(out, NULL);
        write_card(out, hand->cards[at]);
        p3_write_end(out);
    }
    p3_write_end(out);
    p3_write_int(out, "topRank", game->top_rank);
    p3_write_string(out, "suit", SUIT_NAMES[game->suit]);
    p3_write_bool(out, "canDraw", eights_can_draw(game));
    p3_write_int(out, "stock", game->stock.count);
    p3_write_int(out, "otherHand", game->hands[1 - request->seat.team].count);
    return p3_write_end(out);
}

/* A move carries the tick that its turn leads to, so that the first one comes after tick 0. */
static p3_status events(void *state, p3_seat seat, uint64_t since_tick, p3_writer *out) {
    static const char *const KINDS[] = {[PLAY] = "played", [DRAW] = "drew", [PASS] = "passed"};
    (void)seat;
    const eights *game = state;
    for (const past_move *past = game->moves; past < game->moves + game->move_count; past++) {
        if ((uint64_t)past->turn <= since_tick) continue;
        p3_write_object(out, NULL);
        p3_write_int(out, "tick", past->turn);
        p3_write_string(out, "kind", KINDS[past->move.kind]);
        p3_write_string(out, "team", PLAYER_NAMES[past->player]);
        if (past->move.kind == PLAY) write_card(out, past->move.card);
        p3_write_end(out);
    }
    return P3_OK;
}

/* The host has checked the intent against the manifest, so one of the names fits. */
static int read_suit(p3_value name) {
    int suit = 0;
    while (!p3_value_is(name, SUIT_NAMES[suit])) suit++;
    return suit;
}

static move read_move(p3_value intent) {
    p3_value kind = p3_value_get(intent, "kind"), call = p3_value_get(intent, "call");
    if (p3_value_is(kind, "draw")) return (move){.kind = DRAW};
    if (p3_value_is(kind, "pass")) return (move){.kind = PASS};
    card card = {(int)p3_value_int(p3_value_get(intent, "rank")), read_suit(p3_value_get(intent, "suit"))};
    return (move){PLAY, card, p3_value_type(call) == P3_TYPE_STRING ? read_suit(call) : card.suit};
}

void write_move(p3_writer *out, move move) {
    static const char *const KINDS[] = {[PLAY] = "play", [DRAW] = "draw", [PASS] = "pass"};
    p3_write_object(out, NULL);
    p3_write_string(out, "kind", KINDS[move.kind]);
    if (move.kind == PLAY) {
        write_card(out, move.card);
        p3_write_string(out, "call", SUIT_NAMES[move.call]);
    }
    p3_write_end(out);
}

static const char *apply(void *state, const p3_intent *intent) {
    return eights_move(state, (int)intent->seat.team, read_move(intent->value));
}

static p3_status think_bot(void *state, p3_seat seat, p3_value observation, p3_writer *intents) {
    (void)observation;
    write_move(intents, eights_plain_move(state, (int)seat.team));
    return P3_OK;
}

/* It never plays a card, so failing to move is never better than moving. */
static p3_status default_move(void *state, p3_seat seat, p3_writer *intents) {
    (void)seat;
    write_move(intents, (move){.kind = eights_can_draw(state) ? DRAW : PASS});
    return P3_OK;
}

const p3_game eights_adapter = {
    .struct_size = sizeof(p3_game),
    .independent = true,
    .create = create,
    .destroy = free,
    .tick = tick,
    .to_move = to_move,
    .step = step,
    .outcome = outcome,
    .observe = observe,
    .events = events,
    .apply = apply,
    .think_bot = think_bot,
    .default_move = default_move,
};
