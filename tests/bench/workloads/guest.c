/* The wasm workloads. -DEXTISM builds for Extism's ABI in place of ours, and -DHOLD, -DSEARCH or -DPATH picks the work. */
#include <stdbool.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name(name)))

/* Not static, or the compiler could drop the copy of an input that nothing reads. */
_Alignas(8) char input[1 << 17], output[128];

static uint32_t append(uint32_t length, const char *text, char until) {
    while (*text != until) output[length++] = *text++;
    return length;
}

#ifndef HOLD
static bool is(const char *string, const char *name) {
    while (*name && *string == *name) string++, name++;
    return !*name && *string == '"';
}

static uint32_t whole_at(const char *digits) {
    uint32_t whole = 0;
    while (*digits >= '0' && *digits <= '9') whole = 10 * whole + (uint32_t)(*digits++ - '0');
    return whole;
}
#endif

#if defined(PATH)
enum { SIDE = 64, CELLS = SIDE * SIDE, START = 2080 };

static uint32_t append_whole(uint32_t length, uint32_t whole) {
    if (whole > 9) length = append_whole(length, whole / 10);
    output[length] = (char)('0' + whole % 10);
    return length + 1;
}

/* The work of path.js. */
__attribute__((noinline)) static uint32_t decide(uint32_t size) {
    static int16_t dist[CELLS];
    static int32_t queue[CELLS];
    for (int cell = 0; cell < CELLS; cell++) dist[cell] = -1;
    uint32_t x = 0, tail = 1;
    bool is_drone = false;
    for (const char *at = input; at < input + size; at++) {
        if (*at != '"') continue;
        if (is(at + 1, "kind")) is_drone = is(at + 8, "drone");
        else if (is(at + 1, "x")) x = whole_at(at + 4);
        else if (is(at + 1, "y") && is_drone) dist[whole_at(at + 4) / 8 * SIDE + x / 8] = -2;
    }
    dist[queue[0] = START] = 0;
    for (uint32_t head = 0; head < tail; head++) {
        int cell = queue[head];
        int around[] = {cell % SIDE > 0 ? cell - 1 : -1, cell % SIDE < SIDE - 1 ? cell + 1 : -1, cell - SIDE, cell + SIDE};
        for (int *next = around; next < around + 4; next++) {
            if (*next >= 0 && *next < CELLS && dist[*next] == -1) dist[queue[tail++] = *next] = (int16_t)(dist[cell] + 1);
        }
    }
    uint32_t length = append_whole(append(0, "[{\"kind\":\"move\",\"reached\":", 0), tail);
    return append(append_whole(append(length, ",\"far\":", 0), (uint32_t)dist[queue[tail - 1]]), "}]", 0);
}
#elif defined(SEARCH)
/* Attacks the weakest red unit. It is not inlined, so that both builds run the same code. */
__attribute__((noinline)) static uint32_t decide(uint32_t size) {
    const char *key = "", *id = "\"", *target = id;
    uint32_t hp = 0, least = UINT32_MAX;
    bool is_red = false;
    for (const char *at = input, *end = input + size; at < end; at++) {
        if (*at == '"') {
            const char *string = ++at;
            while (*at != '"') at += *at == '\\' ? 2 : 1;
            if (at[1] == ':') key = string;
            else if (is(key, "id")) id = string;
            else if (is(key, "team")) is_red = is(string, "red");
        } else if (*at == ':' && is(key, "hp")) {
            hp = whole_at(at + 1);
        } else if (*at == '}' && is_red && hp < least) {
            least = hp;
            target = id;
        }
    }
    return append(append(append(0, "[{\"kind\":\"attack\",\"target\":\"", 0), target, '"'), "\"}]", 0);
}
#else
static uint32_t decide(uint32_t size) {
    (void)size;
    return append(0, "[{\"kind\":\"hold\"}]", 0);
}
#endif

#ifdef EXTISM
#define IMPORT(name) __attribute__((import_module("extism:host/env"), import_name(#name))) extism_##name

uint64_t IMPORT(input_length)(void);
uint64_t IMPORT(input_offset)(void);
uint64_t IMPORT(load_u64)(uint64_t address);
uint8_t IMPORT(load_u8)(uint64_t address);
uint64_t IMPORT(alloc)(uint64_t size);
void IMPORT(store_u64)(uint64_t address, uint64_t value);
void IMPORT(store_u8)(uint64_t address, uint8_t value);
void IMPORT(output_set)(uint64_t address, uint64_t size);

/* Extism's PDKs copy in and out like this: 8 bytes at a time, then the rest one by one. */
EXPORT("think") int32_t think(void) {
    uint32_t size = (uint32_t)extism_input_length(), at;
    if (size > sizeof input) return 1;
    uint64_t block = extism_input_offset();
    for (at = 0; at + 8 <= size; at += 8) {
        uint64_t word = extism_load_u64(block + at);
        __builtin_memcpy(input + at, &word, 8);
    }
    for (; at < size; at++) input[at] = (char)extism_load_u8(block + at);

    size = decide(size);
    block = extism_alloc(size);
    for (at = 0; at + 8 <= size; at += 8) {
        uint64_t word;
        __builtin_memcpy(&word, output + at, 8);
        extism_store_u64(block + at, word);
    }
    for (; at < size; at++) extism_store_u8(block + at, (uint8_t)output[at]);
    extism_output_set(block, size);
    return 0;
}
#else
EXPORT("alloc") char *alloc(uint32_t size) {
    if (size > sizeof input) __builtin_trap();
    return input;
}

EXPORT("think") uint64_t think(const char *text, uint32_t size) {
    (void)text;
    return (uint64_t)(uintptr_t)output << 32 | decide(size);
}
#endif
