#include "rules.h"

#include <stddef.h>

enum { FIRST_HAND = 7, MAX_DRAWS = 3 };

const char *const PLAYER_NAMES[PLAYERS] = {"north", "south"};
const char *const SUIT_NAMES[SUITS] = {"clubs", "diamonds", "hearts", "spades"};

/* SplitMix64. Each number depends on all of the seed, so a hand does not give a part of it away. */
static uint64_t next_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

static void put(pile *to, card card) { to->cards[to->count++] = card; }

static card take_at(pile *from, int at) {
    card taken = from->cards[at];
    from->count--;
    for (; at < from->count; at++) from->cards[at] = from->cards[at + 1];
    return taken;
}

eights eights_deal(uint64_t seed) {
    pile ordered = {0};
    for (int i = 0; i < CARDS; i++) put(&ordered, (card){.rank = 1 + i % RANKS, .suit = i / RANKS});
    eights game = {0};
    while (ordered.count > 0) put(&game.stock, take_at(&ordered, (int)(next_random(&seed) % (uint64_t)ordered.count)));
    for (int i = 0; i < PLAYERS * FIRST_HAND; i++) put(&game.hands[i % PLAYERS], take_at(&game.stock, 0));
    card top = take_at(&game.stock, 0);
    game.top_rank = top.rank;
    game.suit = top.suit;
    return game;
}

int eights_player_to_move(const eights *game) { return game->turns_done % PLAYERS; }

bool eights_can_draw(const eights *game) { return game->stock.count > 0 && game->draws < MAX_DRAWS; }

static bool fits(const eights *game, card card) {
    return card.rank == WILD_RANK || card.rank == game->top_rank || card.suit == game->suit;
}

static const char *play(eights *game, pile *hand, move move) {
    for (int at = 0; at < hand->count; at++) {
        if (hand->cards[at].rank != move.card.rank || hand->cards[at].suit != move.card.suit) continue;
        if (!fits(game, move.card)) return "no_match";
        take_at(hand, at);
        game->top_rank = move.card.rank;
        game->suit = move.card.rank == WILD_RANK ? move.call : move.card.suit;
        game->passes_on_empty_stock = 0;
        game->turn_has_ended = true;
        return NULL;
    }
    return "not_in_hand";
}

static const char *draw(eights *game, pile *hand) {
    if (!eights_can_draw(game)) return "cannot_draw";
    put(hand, take_at(&game->stock, 0));
    game->draws++;
    return NULL;
}

static const char *pass(eights *game) {
    if (eights_can_draw(game)) return "must_draw";
    if (game->stock.count == 0) game->passes_on_empty_stock++;
    game->turn_has_ended = true;
    return NULL;
}

const char *eights_move(eights *game, int player, move move) {
    if (game->turn_has_ended || player != eights_player_to_move(game)) return "not_your_turn";
    const char *refusal = NULL;
    switch (move.kind) {
    case PLAY: refusal = play(game, &game->hands[player], move); break;
    case DRAW: refusal = draw(game, &game->hands[player]); break;
    case PASS: refusal = pass(game); break;
    }
    if (!refusal) game->moves[game->move_count++] = (past_move){move, player, game->turns_done + 1};
    return refusal;
}

void eights_next_turn(eights *game) {
    game->turns_done++;
    game->draws = 0;
    game->turn_has_ended = false;
}

bool eights_is_over(const eights *game) {
    return game->hands[0].count == 0 || game->hands[1].count == 0 || game->passes_on_empty_stock == PLAYERS;
}

move eights_plain_move(const eights *game, int player) {
    const pile *hand = &game->hands[player];
    for (int at = 0; at < hand->count; at++) {
        card card = hand->cards[at];
        if (fits(game, card)) return (move){PLAY, card, card.suit};
    }
    return (move){.kind = eights_can_draw(game) ? DRAW : PASS};
}
