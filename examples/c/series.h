/* Ranks players by many games between them. */
#ifndef SERIES_H
#define SERIES_H

#include "playerthree.h"

/* Shows a progress bar, and then prints the standings. */
p3_status series_play(p3_host *host, const char *const *players, int count, uint64_t games, uint64_t seed, p3_error **error);

#endif
