/* Drives the policy of tests/support/probe.mjs, which each program reads from stdin. */
#ifndef TEST_PROBE_H
#define TEST_PROBE_H

#include "../support/support.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* The observations that it knows. WORK is followed by a number of rounds. */
#define NEXT "0"
#define OUT_OF_BOUNDS "1"
#define UNREACHABLE "2"
#define DIVIDE_BY_ZERO "3"
#define RECURSE "4"
#define WORK "5"
#define SPIN "6"
#define HALVE_TINY "7"

/* The JS twin knows NEXT, RECURSE, SPIN and HALVE_TINY, and throws for the other traps. */
p3_str probe_code(p3_runtime runtime);
p3_status try_load(p3_runtime runtime, uint32_t ms_per_call, p3_policy **out);
p3_policy *load(p3_runtime runtime);
/* The number that the call returns. */
int64_t ask(p3_policy *policy, const char *observation);
void expect_failure(p3_policy *policy, const char *observation, p3_status status);
/* Every kind of trap is `threw`. */
void expect_traps(p3_policy *policy);
/* A snapshot takes the count back. */
void expect_rollback(p3_policy *policy);
/* A new wasm policy that spins is stopped. */
void expect_timeout(void);
void configure(int32_t workers, bool no_signal_handlers);
bool is(const char *text, const char *other);

#endif
