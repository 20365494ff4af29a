/* A match of a game that only shows ready observations. tests/bench/routes/game.mjs is the same game. */
#ifndef BENCH_GAME_H
#define BENCH_GAME_H

#include "bench_recording.h"

typedef struct observation {
    p3_str text;
    recording calls;
} observation;

/* Takes {manifest, settings, seats}, and deploys `code` on the one role of each team. */
void start_match(p3_value request, p3_str code, const observation *first);
/* Writes each applied intent to `applied`, unless that is NULL. */
void play_tick(const observation *seen, bool from_text, p3_writer *applied);
/* A step succeeds even if its policies fail. */
void check_policies(void);

#endif
