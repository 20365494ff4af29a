#include "list_store.h"

#include "support.h"

typedef struct record {
    char *kind, *key;
    /* NULL for a record that does not exist. */
    char *value;
    struct record *next;
} record;

static record *records;

static char *text_or_null(p3_value value) { return p3_value_type(value) == P3_TYPE_STRING ? c_string(value) : NULL; }

static record *find(p3_value name) {
    p3_value kind = p3_value_get(name, "kind"), key = p3_value_get(name, "key");
    for (record *at = records; at; at = at->next) {
        if (p3_value_is(kind, at->kind) && p3_value_is(key, at->key)) return at;
    }
    record *added = malloc(sizeof *added);
    *added = (record){c_string(kind), c_string(key), NULL, records};
    return records = added;
}

static p3_status get(void *user, p3_value args, p3_writer *out) {
    (void)user;
    const char *value = find(args)->value;
    return value ? p3_write_string(out, NULL, value) : p3_write_null(out, NULL);
}

static p3_status list(void *user, p3_value args, p3_writer *out) {
    (void)user;
    p3_write_array(out, NULL);
    for (record *at = records; at; at = at->next) {
        if (!at->value || !p3_value_is(p3_value_get(args, "kind"), at->kind)) continue;
        p3_write_object(out, NULL);
        p3_write_string(out, "key", at->key);
        p3_write_string(out, "value", at->value);
        p3_write_end(out);
    }
    return p3_write_end(out);
}

static bool is_as_expected(p3_value write) {
    p3_value expected = p3_value_get(write, "expected");
    const char *value = find(write)->value;
    if (p3_value_type(expected) == P3_TYPE_ABSENT) return true;
    return value ? p3_value_is(expected, value) : p3_value_type(expected) == P3_TYPE_NULL;
}

static p3_status commit(void *user, p3_value args, p3_writer *out) {
    (void)user;
    p3_value writes = p3_value_get(args, "writes");
    for (size_t i = 0; i < p3_value_len(writes); i++) {
        if (!is_as_expected(p3_value_at(writes, i))) return p3_write_bool(out, NULL, false);
    }
    for (size_t i = 0; i < p3_value_len(writes); i++) {
        record *changed = find(p3_value_at(writes, i));
        free(changed->value);
        changed->value = text_or_null(p3_value_get(p3_value_at(writes, i), "value"));
    }
    return p3_write_bool(out, NULL, true);
}

const p3_store list_store = {.struct_size = sizeof(p3_store), .get = get, .list = list, .commit = commit};
