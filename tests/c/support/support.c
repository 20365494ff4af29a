#define _POSIX_C_SOURCE 200809L

#include "support.h"

#include <time.h>

p3_error *error;

void failed(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, what, p3_error_message(error));
    exit(1);
}

p3_str str(const char *text) { return (p3_str){text, strlen(text)}; }

char *c_string(p3_value string) {
    p3_str text = p3_value_string(string);
    char *copy = calloc(text.len + 1, 1);
    CHECK(copy);
    if (text.len > 0) memcpy(copy, text.ptr, text.len);
    return copy;
}

const char *json(p3_value value) {
    static char *text;
    size_t size = p3_value_json(value, NULL, 0) + 1;
    CHECK(text = realloc(text, size));
    p3_value_json(value, text, size);
    return text;
}

p3_str unhex(p3_value hex) {
    static char *bytes;
    p3_str digits = p3_value_string(hex);
    CHECK(bytes = realloc(bytes, digits.len / 2 + 1));
    for (size_t i = 0; i < digits.len / 2; i++) {
        bytes[i] = (char)strtol((char[]){digits.ptr[2 * i], digits.ptr[2 * i + 1], 0}, NULL, 16);
    }
    return (p3_str){bytes, digits.len / 2};
}

void write_hex(p3_writer *reply, const char *key, p3_str bytes) {
    char *hex = calloc(2 * bytes.len + 1, 1);
    for (size_t i = 0; i < 2 * bytes.len; i++) hex[i] = "0123456789abcdef"[(unsigned char)bytes.ptr[i / 2] >> (i % 2 ? 0 : 4) & 15];
    p3_write_string(reply, key, hex);
    free(hex);
}

p3_doc *copy(p3_value value) {
    p3_doc *doc;
    OK(p3_doc_parse(str(json(value)), &doc, &error));
    return doc;
}

double now_micros(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

void write_last_error(p3_writer *reply, p3_status status) {
    if (status == P3_OK) return;
    p3_write_object(reply, "error");
    p3_write_string(reply, "code", p3_status_name(status));
    p3_write_string(reply, "message", p3_error_message(error));
    p3_value stack = p3_value_get(p3_error_detail(error), "stack");
    if (p3_value_len(stack) > 0) p3_write_value(reply, "stack", stack);
    p3_write_end(reply);
    p3_error_free(error);
    error = NULL;
}

/* The next line of stdin, or NULL at its end. It is valid until the next call. */
static const char *read_line(void) {
    static char *line;
    static size_t capacity;
    for (size_t len = 0;;) {
        if (capacity - len < 2) CHECK(line = realloc(line, capacity = 2 * capacity + 4096));
        if (!fgets(line + len, (int)(capacity - len), stdin)) return len > 0 ? line : NULL;
        len += strlen(line + len);
        if (line[len - 1] == '\n') return line;
    }
}

int serve(void (*answer)(p3_value request, p3_writer *reply)) {
    p3_writer *writer;
    OK(p3_writer_new(&writer, &error));
    for (const char *line; (line = read_line());) {
        p3_doc *request, *reply;
        OK(p3_doc_parse(str(line), &request, &error));
        p3_write_object(writer, NULL);
        answer(p3_doc_root(request), writer);
        p3_write_end(writer);
        OK(p3_writer_finish(writer, &reply, &error));
        puts(json(p3_doc_root(reply)));
        fflush(stdout);
        p3_doc_free(request);
        p3_doc_free(reply);
    }
    p3_writer_free(writer);
    return 0;
}
