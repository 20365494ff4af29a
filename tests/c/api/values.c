#include <math.h>

#include "tests.h"

void test_values(void) {
    p3_doc *doc = parse("{\"id\":\"e_12\",\"b\":[true,-2.5,null,\"a\\u0000\\ud83d\"],\"\\udc00\":1e30}");
    p3_value root = p3_doc_root(doc), list = p3_value_get(root, "b");
    CHECK(p3_value_type(root) == P3_TYPE_OBJECT && p3_value_len(root) == 3 && p3_value_len(list) == 4);
    CHECK(p3_value_id(p3_value_at(root, 0)) == 12 && p3_value_id(list) == -1);
    CHECK(p3_value_is(p3_value_get(root, "id"), "e_12") && !p3_value_is(root, "e_12") && !p3_value_is(root, NULL));
    CHECK(p3_value_bool(p3_value_at(list, 0)) && p3_value_type(p3_value_at(list, 2)) == P3_TYPE_NULL);
    CHECK(p3_value_number(p3_value_at(list, 1)) == -2.5 && p3_value_int(p3_value_at(list, 1)) == -2);
    CHECK(p3_value_int(p3_value_at(root, 2)) == INT64_MAX);
    p3_str text = p3_value_string(p3_value_at(list, 3)), key = p3_value_key(root, 2);
    CHECK(text.len == 5 && memcmp(text.ptr, "a\0\xef\xbf\xbd", 5) == 0 && key.len == 3 && memcmp(key.ptr, text.ptr + 2, 3) == 0);

    p3_value absent = p3_value_get(p3_value_at(p3_value_get(root, "none"), 9), NULL);
    CHECK(p3_value_type(absent) == P3_TYPE_ABSENT && p3_value_number(absent) == 0 && p3_value_string(absent).ptr[0] == 0);

    char small[8];
    CHECK(p3_value_json(list, small, sizeof small) == 32);
    SAME(small, "[true,-");
    p3_value_canonical_json(root, small, sizeof small);
    SAME(small, "{\"b\":[t");
    p3_doc_free(doc);

    FAILS(p3_doc_parse(P3_STR("[1,\n]"), &doc, &error), P3_INVALID, "line 2, column 1");
    FAILS(p3_doc_parse(P3_STR("\"\xff\""), &doc, &error), P3_INVALID, "UTF-8");
    FAILS(p3_doc_parse((p3_str){NULL, 1}, &doc, &error), P3_INVALID, "json is NULL");
    FAILS(p3_doc_parse((p3_str){"1", SIZE_MAX}, &doc, &error), P3_INVALID, "length");
    FAILS(p3_doc_parse(P3_STR("1"), NULL, &error), P3_INVALID, "out is NULL");
    CHECK(p3_doc_parse(P3_STR(""), &doc, NULL) == P3_INVALID);
    p3_doc_free(NULL);
    p3_error_free(NULL);
    SAME(p3_status_name(-7), "unknown");
}

void test_writer(void) {
    p3_writer *out;
    p3_doc *doc, *part = parse("{\"k\":[]}");
    OK(p3_writer_new(&out, &error));
    p3_write_object(out, NULL);
    p3_write_id(out, "id", "e", 7);
    p3_write_int(out, "big", INT64_C(1) << 40);
    p3_write_number(out, "nan", NAN);
    p3_write_value(out, "copy", p3_doc_root(part));
    p3_write_json(out, "text", P3_STR(" [ 1 ] "));
    OK(p3_write_end(out));
    OK(p3_writer_finish(out, &doc, &error));
    SAME(take(doc), "{\"id\":\"e_7\",\"big\":1099511627776,\"nan\":null,\"copy\":{\"k\":[]},\"text\":[1]}");

    p3_write_array(out, NULL);
    CHECK(p3_write_string(out, NULL, "\xc3") == P3_INVALID && p3_write_string(out, NULL, NULL) == P3_INVALID);
    CHECK(p3_write_end(out) == P3_INVALID);
    FAILS(p3_writer_finish(out, &doc, &error), P3_INVALID, "a string is not UTF-8");
    p3_write_bool(out, "key", true);
    FAILS(p3_writer_finish(out, &doc, &error), P3_INVALID, "outside an object");
    CHECK(p3_write_null(NULL, NULL) == P3_INVALID);
    p3_writer_free(out);
    p3_doc_free(part);
}

void test_manifests(void) {
    p3_manifest *manifest;
    FAILS(p3_manifest_parse(P3_STR("{\n  id"), &manifest, &error), P3_INVALID, "line 2, column 3");
    FAILS(p3_manifest_parse(P3_STR("{\"id\":\"\xe9\"}"), &manifest, &error), P3_INVALID, "not UTF-8 at byte 7");
    CHECK(p3_manifest_parse(P3_STR("{\"id\":\"A\",\"tickrate\":1}"), &manifest, &error) == P3_INVALID);
    CHECK(p3_value_len(p3_error_detail(error)) == 5 && strstr(json(p3_error_detail(error)), "{\"path\":\"id\""));
    expect_error(P3_INVALID, "tickRate", __FILE__, __LINE__);

    manifest = drill_manifest();
    CHECK(p3_manifest_count(manifest, P3_TEAMS) == 3 && p3_manifest_name(manifest, P3_SECTIONS, 0).len == 4);
    CHECK(p3_manifest_index(manifest, P3_ROLES, "scout") == 1 && p3_manifest_index(manifest, 99, "scout") == -1);
    p3_limits limits;
    OK(p3_manifest_limits(manifest, &limits, &error));
    CHECK(limits.runtimes == (P3_JS | P3_WASM) && limits.max_log_lines == 3 && p3_manifest_tick_rate(manifest) == 10);

    p3_doc *doc, *request = parse("[\"air\",\"land\"]"), *size = parse("{\"size\":2}"), *fog = parse("{\"fog\":true}");
    OK(p3_manifest_resolve_detail(manifest, 0, p3_doc_root(request), &doc, &error));
    SAME(take(doc), "[\"land\",\"sea\",\"air\"]");
    FAILS(p3_manifest_resolve_detail(manifest, 0, p3_doc_root(size), &doc, &error), P3_INVALID, "detail");
    OK(p3_compose_policy(manifest, P3_STR("go()"), (const char *[]){"kit/move.js"}, 1, &doc, &error));
    CHECK(strstr(take(doc), "});\\ngo()"));

    p3_schema *options, *report;
    FAILS(p3_manifest_schema(manifest, "lobby", &options, &error), P3_INVALID, "lobby");
    OK(p3_manifest_schema(manifest, "matchOptions", &options, &error));
    OK(p3_manifest_schema(manifest, "report", &report, &error));
    p3_manifest_free(manifest);
    OK(p3_merge_match_options(options, size, fog, &doc, &error));
    SAME(take(doc), "{\"size\":2,\"fog\":true}");
    OK(p3_schema_node(report, &doc, &error));
    SAME(take(doc), "{\"t\":\"int\",\"min\":0,\"max\":2}");
    OK(p3_schema_export(report, &doc, &error));
    SAME(take(doc), "{\"type\":\"integer\",\"minimum\":0,\"maximum\":2}");
    CHECK(p3_schema_check(options, p3_doc_root(request), &error) == P3_INVALID);
    SAME(json(p3_error_detail(error)), "{\"code\":\"type\",\"path\":[]}");
    expect_error(P3_INVALID, "type at the root", __FILE__, __LINE__);
    p3_schema_free(options);
    p3_schema_free(report);
    p3_doc_free(request);
    p3_doc_free(size);
    p3_doc_free(fog);
}

void test_deltas(void) {
    p3_doc *old = parse("{\"a\":1,\"b\":[1,2]}"), *new = parse("{\"b\":[1,3]}"), *change, *out;
    OK(p3_delta_diff(p3_doc_root(old), p3_doc_root(old), &change, &error));
    CHECK(!change);
    OK(p3_delta_diff(p3_doc_root(old), p3_doc_root(new), &change, &error));
    OK(p3_delta_patch(p3_doc_root(old), p3_doc_root(change), &out, &error));
    SAME(take(out), "{\"b\":[1,3]}");
    FAILS(p3_delta_patch(p3_value_get(p3_doc_root(old), "a"), p3_doc_root(change), &out, &error), P3_INVALID, "does not fit");
    SAME(take(change), "{\"o\":{\"b\":{\"n\":2,\"x\":[1,3]}},\"d\":[\"a\"]}");
    p3_doc_free(old);
    p3_doc_free(new);
}
