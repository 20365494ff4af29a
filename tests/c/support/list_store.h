/* A game's own store, as a list in memory that lasts as long as the process. */
#ifndef LIST_STORE_H
#define LIST_STORE_H

#include "playerthree.h"

extern const p3_store list_store;

#endif
