/* Connects the rules to PlayerThree. A match's state is an `eights` from malloc, and a tick is a turn. */
#ifndef ADAPTER_H
#define ADAPTER_H

#include "playerthree.h"
#include "rules.h"

extern const p3_game eights_adapter;

/* Writes a move as an intent. */
void write_move(p3_writer *out, move move);

#endif
