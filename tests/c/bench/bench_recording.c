#include "bench_recording.h"

#include "../support/support.h"

typedef struct writer_call {
    enum { OBJECT, ARRAY, END, BOOL, INT, NUMBER, STRING, ID } kind;
    uint32_t id;
    const char *key;
    union {
        int64_t whole;
        double number;
        const char *text;
    };
} writer_call;

/* One copy of each name, as a game's literals would be. */
static const char *literal(p3_str name) {
    static char names[512][49];
    size_t at = 0;
    while (names[at][0] && (strlen(names[at]) != name.len || memcmp(names[at], name.ptr, name.len) != 0)) at++;
    CHECK(at + 1 < sizeof names / sizeof *names && name.len < sizeof *names);
    return memcpy(names[at], name.ptr, name.len);
}

static void add(recording *list, writer_call call) {
    if (list->count == list->capacity) CHECK(list->calls = realloc(list->calls, (list->capacity += list->count + 64) * sizeof call));
    list->calls[list->count++] = call;
}

static void record_object(recording *list, p3_value schema, const char *key, p3_value value) {
    p3_value fields = p3_value_get(schema, "fields");
    const char *tag = NULL;
    if (!p3_value_type(fields)) {
        tag = literal(p3_value_string(p3_value_get(schema, "tag")));
        fields = p3_value_get(p3_value_get(schema, "variants"), literal(p3_value_string(p3_value_get(value, tag))));
    }
    add(list, (writer_call){.kind = OBJECT, .key = key});
    for (size_t i = 0; i < p3_value_len(value); i++) {
        const char *member = literal(p3_value_key(value, i));
        if (member == tag) add(list, (writer_call){.kind = STRING, .key = tag, .text = literal(p3_value_string(p3_value_at(value, i)))});
        else record(list, p3_value_get(fields, member), member, p3_value_at(value, i));
    }
    add(list, (writer_call){.kind = END});
}

void record(recording *list, p3_value schema, const char *key, p3_value value) {
    p3_value type = p3_value_get(schema, "t");
    if (p3_value_is(type, "opt")) {
        record(list, p3_value_get(schema, "item"), key, value);
    } else if (p3_value_type(value) == P3_TYPE_OBJECT) {
        record_object(list, schema, key, value);
    } else if (p3_value_type(value) == P3_TYPE_ARRAY) {
        p3_value item = p3_value_is(type, "ints") ? schema : p3_value_get(schema, "item");
        add(list, (writer_call){.kind = ARRAY, .key = key});
        for (size_t i = 0; i < p3_value_len(value); i++) record(list, item, NULL, p3_value_at(value, i));
        add(list, (writer_call){.kind = END});
    } else if (p3_value_is(type, "id")) {
        const char *prefix = literal(p3_value_string(p3_value_get(schema, "prefix")));
        add(list, (writer_call){.kind = ID, .key = key, .text = prefix, .id = (uint32_t)p3_value_id(value)});
    } else if (p3_value_is(type, "enum")) {
        add(list, (writer_call){.kind = STRING, .key = key, .text = literal(p3_value_string(value))});
    } else if (p3_value_is(type, "str")) {
        add(list, (writer_call){.kind = STRING, .key = key, .text = c_string(value)});
    } else if (p3_value_is(type, "bool")) {
        add(list, (writer_call){.kind = BOOL, .key = key, .whole = p3_value_bool(value)});
    } else if (p3_value_is(type, "num")) {
        add(list, (writer_call){.kind = NUMBER, .key = key, .number = p3_value_number(value)});
    } else {
        add(list, (writer_call){.kind = INT, .key = key, .whole = p3_value_int(value)});
    }
}

void replay(const recording *list, p3_writer *out) {
    for (const writer_call *call = list->calls, *end = call + list->count; call < end; call++) {
        switch (call->kind) {
        case OBJECT: p3_write_object(out, call->key); break;
        case ARRAY: p3_write_array(out, call->key); break;
        case END: p3_write_end(out); break;
        case BOOL: p3_write_bool(out, call->key, call->whole); break;
        case INT: p3_write_int(out, call->key, call->whole); break;
        case NUMBER: p3_write_number(out, call->key, call->number); break;
        case STRING: p3_write_string(out, call->key, call->text); break;
        case ID: p3_write_id(out, call->key, call->text, call->id); break;
        }
    }
}
