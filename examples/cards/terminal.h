/* What the human reads and types. */
#ifndef TERMINAL_H
#define TERMINAL_H

#include "rules.h"

void print_move(past_move past);
void print_prompt(const eights *game, int player);
/* Reads "draw", "pass", a card such as "Qh", or an eight with the suit that it calls for, such as "8h s". */
bool parse_move(const char *line, move *out);

#endif
