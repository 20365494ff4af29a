/* The writer calls that a game would make for a value, as a flat list that can be made again. */
#ifndef BENCH_RECORDING_H
#define BENCH_RECORDING_H

#include "playerthree.h"

typedef struct recording {
    struct writer_call *calls;
    size_t count, capacity;
} recording;

/* Appends the calls for `value`. Its `schema`, as JSON, tells ids from strings and ints from numbers. */
void record(recording *list, p3_value schema, const char *key, p3_value value);
void replay(const recording *list, p3_writer *out);

#endif
