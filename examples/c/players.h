/* A player on the command line: a policy's file, or a built-in bot. */
#ifndef PLAYERS_H
#define PLAYERS_H

#include "playerthree.h"

bool is_bot(const char *player);
bool is_wasm(const char *path);
const char *file_name(const char *path);

/* Valid until the next call. It ends the program if it cannot read the file. */
p3_str read_file(const char *path);

#endif
