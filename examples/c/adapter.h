/* Connects the rules to PlayerThree. */
#ifndef RUSH_ADAPTER_H
#define RUSH_ADAPTER_H

#include "playerthree.h"
#include "rules.h"

/* The state of one match, which p3_match_get_info gives back. */
typedef struct rush_state {
    rush_game game;
    rush_level bot_levels[RUSH_TEAMS];
} rush_state;

extern const p3_game rush_adapter;

#endif
