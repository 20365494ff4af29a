/* Crazy Eights for two, with no use of PlayerThree. manifest.json states the rules. */
#ifndef RULES_H
#define RULES_H

#include <stdbool.h>
#include <stdint.h>

enum { PLAYERS = 2, SUITS = 4, RANKS = 13, CARDS = SUITS * RANKS, WILD_RANK = 8 };
/* Each card is drawn and played at most once, and at most two passes follow each of those moves. */
enum { MAX_MOVES = 6 * CARDS };

extern const char *const PLAYER_NAMES[PLAYERS];
extern const char *const SUIT_NAMES[SUITS];

typedef struct card {
    int rank, suit;
} card;

typedef struct pile {
    card cards[CARDS];
    int count;
} pile;

typedef enum move_kind { PLAY, DRAW, PASS } move_kind;

typedef struct move {
    move_kind kind;
    /* For PLAY: the card, and the suit that it calls for if it is an eight. */
    card card;
    int call;
} move;

typedef struct past_move {
    move move;
    int player;
    /* From 1. */
    int turn;
} past_move;

/* It holds no pointers, so its bytes are a whole copy of it. */
typedef struct eights {
    pile stock, hands[PLAYERS];
    int top_rank, suit;
    int turns_done, draws, passes_on_empty_stock;
    bool turn_has_ended;
    past_move moves[MAX_MOVES];
    int move_count;
} eights;

eights eights_deal(uint64_t seed);
int eights_player_to_move(const eights *game);
bool eights_can_draw(const eights *game);
/* Gives NULL, or the manifest's word for why the move is not allowed. */
const char *eights_move(eights *game, int player, move move);
void eights_next_turn(eights *game);
bool eights_is_over(const eights *game);
/* The first card that fits, or else a draw, or else a pass. It looks only at what the player may see. */
move eights_plain_move(const eights *game, int player);

#endif
