/* A manifest that leaves out all it can has the same defaults in C as in Rust. */
#include "tests.h"

void test_small_manifest(void) {
    p3_manifest *manifest;
    OK(p3_manifest_parse(read_file("tests/cases/small.json"), &manifest, &error));
    CHECK(p3_manifest_count(manifest, P3_ROLES) == 1 && p3_manifest_index(manifest, P3_ROLES, "player") == 0);
    CHECK(p3_manifest_count(manifest, P3_OPPONENTS) == 1 && p3_manifest_index(manifest, P3_OPPONENTS, "default") == 0);
    CHECK(p3_manifest_tick_rate(manifest) == 1);

    p3_limits limits;
    OK(p3_manifest_limits(manifest, &limits, &error));
    CHECK(limits.runtimes == (P3_JS | P3_WASM) && limits.ms_per_call == 50 && limits.memory_bytes == 1 << 24);

    p3_schema *view;
    p3_doc *node;
    OK(p3_manifest_schema(manifest, "view", &view, &error));
    OK(p3_schema_node(view, &node, &error));
    SAME(take(node), "{\"t\":\"obj\",\"fields\":{}}");
    p3_schema_free(view);
    p3_manifest_free(manifest);

    FAILS(p3_manifest_parse(P3_STR("{\"id\":\"cards\"}"), &manifest, &error), P3_INVALID,
          "tickRate: is required, unless the manifest has control.turns");
}
