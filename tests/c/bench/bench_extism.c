/* Times Extism, with no timeout, fuel or WASI. Its library is opened at run time, so this compiles without it.
 * Usage: bench_extism LIBRARY
 *   {hex, observations: [text, ...]}   gives {version}
 *   {checks, calls}                    as in bench.c */
#include <dlfcn.h>

#include "../support/support.h"

typedef struct extism_plugin extism_plugin;

static const char *(*extism_version)(void);
static extism_plugin *(*extism_plugin_new)(const char *wasm, uint64_t size, const void **functions, uint64_t count, bool wasi, char **message);
static int32_t (*extism_plugin_call)(extism_plugin *plugin, const char *name, const char *input, uint64_t size);
static const char *(*extism_plugin_output_data)(extism_plugin *plugin);
static uint64_t (*extism_plugin_output_length)(extism_plugin *plugin);

static extism_plugin *plugin;
static p3_str observations[64];
static size_t observation_count;

static void prepare(p3_value request, p3_writer *reply) {
    p3_str module = unhex(p3_value_get(request, "hex"));
    char *message = NULL;
    plugin = extism_plugin_new(module.ptr, module.len, NULL, 0, false, &message);
    if (!plugin) failed(__FILE__, __LINE__, message);
    p3_value texts = p3_value_get(request, "observations");
    observation_count = p3_value_len(texts);
    CHECK(observation_count <= sizeof observations / sizeof *observations);
    for (size_t i = 0; i < observation_count; i++) observations[i] = str(c_string(p3_value_at(texts, i)));
    p3_write_string(reply, "version", extism_version());
}

static p3_str call(size_t index) {
    p3_str input = observations[index % observation_count];
    CHECK(extism_plugin_call(plugin, "think", input.ptr, input.len) == 0);
    return (p3_str){extism_plugin_output_data(plugin), extism_plugin_output_length(plugin)};
}

static void take_turn(size_t checks, size_t calls, p3_writer *reply) {
    p3_write_array(reply, "outputs");
    for (size_t i = 0; i < checks; i++) p3_write_json(reply, NULL, call(i));
    p3_write_end(reply);
    p3_write_array(reply, "micros");
    for (size_t i = 0; i < calls; i++) {
        double start = now_micros();
        call(checks + i);
        p3_write_number(reply, NULL, now_micros() - start);
    }
    p3_write_end(reply);
}

static void answer(p3_value request, p3_writer *reply) {
    if (p3_value_type(p3_value_get(request, "hex"))) prepare(request, reply);
    else take_turn((size_t)p3_value_int(p3_value_get(request, "checks")), (size_t)p3_value_int(p3_value_get(request, "calls")), reply);
}

#define FIND(name) CHECK(*(void **)&name = dlsym(library, #name))

int main(int argc, char **argv) {
    CHECK(argc == 2);
    void *library = dlopen(argv[1], RTLD_NOW);
    if (!library) failed(__FILE__, __LINE__, dlerror());
    FIND(extism_version);
    FIND(extism_plugin_new);
    FIND(extism_plugin_call);
    FIND(extism_plugin_output_data);
    FIND(extism_plugin_output_length);
    return serve(answer);
}
