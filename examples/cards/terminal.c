#define _POSIX_C_SOURCE 200809L

#include "terminal.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

static const char *const RANK_NAMES[RANKS] = {"A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"};

typedef struct card_name {
    char text[4];
} card_name;

static card_name name_of(card card) {
    card_name name;
    snprintf(name.text, sizeof name.text, "%s%c", RANK_NAMES[card.rank - 1], SUIT_NAMES[card.suit][0]);
    return name;
}

void print_move(past_move past) {
    printf("%s ", PLAYER_NAMES[past.player]);
    switch (past.move.kind) {
    case DRAW: puts("draws"); break;
    case PASS: puts("passes"); break;
    case PLAY:
        printf("plays %s", name_of(past.move.card).text);
        if (past.move.card.rank == WILD_RANK) printf(" and calls for %s", SUIT_NAMES[past.move.call]);
        putchar('\n');
    }
}

void print_prompt(const eights *game, int player) {
    printf("\nFollow %s or %s. The other hand has %d, and the stock %d. Yours:", SUIT_NAMES[game->suit],
           RANK_NAMES[game->top_rank - 1], game->hands[1 - player].count, game->stock.count);
    for (int at = 0; at < game->hands[player].count; at++) printf(" %s", name_of(game->hands[player].cards[at]).text);
    printf("\nA card, \"%s\" or \"save\"?\n", eights_can_draw(game) ? "draw" : "pass");
}

static int find_suit(char initial) {
    for (int suit = 0; suit < SUITS; suit++) {
        if (SUIT_NAMES[suit][0] == tolower((unsigned char)initial)) return suit;
    }
    return -1;
}

bool parse_move(const char *line, move *out) {
    char word[8] = "", call = '\0';
    sscanf(line, "%7s %c", word, &call);
    if (strcasecmp(word, "draw") == 0 || strcasecmp(word, "pass") == 0) {
        *out = (move){.kind = strcasecmp(word, "draw") == 0 ? DRAW : PASS};
        return true;
    }
    for (int i = 0; i < CARDS; i++) {
        card card = {.rank = 1 + i % RANKS, .suit = i / RANKS};
        if (strcasecmp(word, name_of(card).text) != 0) continue;
        *out = (move){PLAY, card, call ? find_suit(call) : card.suit};
        return out->call >= 0;
    }
    return false;
}
