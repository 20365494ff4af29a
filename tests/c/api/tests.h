/* The C API's own behaviour: arguments, ownership, callbacks and threads. Run it from the repository's root. */
#include "../support/support.h"

/* The call must fail with `status`, and with `text` in its message. */
#define FAILS(call, status, text) (CHECK((call) == (status)), expect_error(status, text, __FILE__, __LINE__))
#define SAME(actual, expected) expect_text(actual, expected, __FILE__, __LINE__)

void expect_error(p3_status status, const char *text, const char *file, int line);
void expect_text(const char *actual, const char *expected, const char *file, int line);
p3_doc *parse(const char *text);
/* The document's JSON, valid until the next call. It frees the document. */
const char *take(p3_doc *doc);
/* Valid until the next call. */
p3_str read_file(const char *path);
p3_manifest *drill_manifest(void);
/* The start of a page that may not be touched. The page before it may. */
char *guard_page(void);

void test_values(void);
void test_writer(void);
void test_manifests(void);
void test_small_manifest(void);
void test_deltas(void);
void test_board(void);
void test_policies(void);
void test_float_mode(void);
void test_memory_cap(void);
void test_match(void);
void test_rollback(void);
void test_reentry(void);
void test_split_step(void);
void test_listener_order(void);
void test_turns(void);
void test_saves(void);
void test_round_deadline(bool has_workers);
void test_typed_calls(void);
void test_typed_events(void);
void test_struct_sizes(void);
void test_cancelled_practice(void);
void test_fork(void);
void test_log(void);
