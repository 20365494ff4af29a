/* A game with every mode and hook. tests/support/arena.mjs is the same game, and has its rules. */
#ifndef TEST_ARENA_H
#define TEST_ARENA_H

#include "playerthree.h"

extern const p3_game arena_game;

/* Of everything that reached the game, in order. */
int64_t arena_hash(const void *state);

#endif
