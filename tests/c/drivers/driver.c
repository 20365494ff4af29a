/* Runs policies through the C API for the tests in Node, and answers in the shapes of the Node API.
 *   {load: {runtime, hex, limits, seed, matchData?, fuel?, sourceMap?}}   replaces the policy
 *   {build: {runtime, hex?, modules?: [[path, text]], entry?, include?, manifest?, limits}}   gives {hex, sourceMap}
 *   {snapshot: true}, {save: true} and {restore: hex}   save it and put it back
 *   {workers: count} and {shutdown: true}   set and end the threads
 *   {json: text} or {writes: [[call, key, value], ...]}   calls it */
#include "../support/support.h"

static p3_policy *policy;

static void write_status(p3_writer *reply, p3_status status) {
    p3_write_bool(reply, "ok", status == P3_OK);
    write_last_error(reply, status);
}

static p3_runtime runtime(p3_value name) { return p3_value_is(name, "js") ? P3_JS : P3_WASM; }

static uint32_t member(p3_value object, const char *key) { return (uint32_t)p3_value_int(p3_value_get(object, key)); }

static p3_limits limits_of(p3_value request) {
    p3_value given = p3_value_get(request, "limits"), runtimes = p3_value_get(given, "runtimes");
    p3_limits limits = {
        .ms_per_call = member(given, "msPerCall"),
        .memory_bytes = member(given, "memoryBytes"),
        .max_artifact_bytes = member(given, "maxArtifactBytes"),
        .max_intents_per_call = member(given, "maxIntentsPerCall"),
        .max_log_lines = member(given, "maxLogLines"),
        .max_log_line_bytes = member(given, "maxLogLineBytes"),
    };
    for (size_t i = 0; i < p3_value_len(runtimes); i++) limits.runtimes |= runtime(p3_value_at(runtimes, i));
    return limits;
}

static void build(p3_value request, p3_writer *reply) {
    p3_value files = p3_value_get(request, "modules"), names = p3_value_get(request, "include");
    size_t file_count = p3_value_len(files), name_count = p3_value_len(names);
    p3_module *modules = calloc(file_count + 1, sizeof *modules);
    char **include = calloc(name_count + 1, sizeof *include);
    for (size_t i = 0; i < file_count; i++) {
        p3_value file = p3_value_at(files, i);
        modules[i] = (p3_module){c_string(p3_value_at(file, 0)), p3_value_string(p3_value_at(file, 1))};
    }
    for (size_t i = 0; i < name_count; i++) include[i] = c_string(p3_value_at(names, i));
    char *entry = file_count > 0 ? c_string(p3_value_get(request, "entry")) : NULL;
    p3_artifact artifact = {
        .struct_size = sizeof artifact,
        .runtime = runtime(p3_value_get(request, "runtime")),
        .code = unhex(p3_value_get(request, "hex")),
        .include = (const char *const *)include,
        .include_count = name_count,
        .modules = modules,
        .module_count = file_count,
        .entry = entry,
    };
    p3_manifest *manifest = NULL;
    p3_str manifest_json = p3_value_string(p3_value_get(request, "manifest"));
    if (manifest_json.len > 0) OK(p3_manifest_parse(manifest_json, &manifest, &error));
    p3_limits limits = limits_of(request);
    p3_built *built = NULL;
    write_status(reply, p3_policy_build(&artifact, manifest, &limits, &built, &error));
    write_hex(reply, "hex", p3_built_code(built));
    p3_write_str(reply, "sourceMap", p3_built_source_map(built));
    p3_built_free(built);
    p3_manifest_free(manifest);
    for (size_t i = 0; i < file_count; i++) free((char *)modules[i].path);
    for (size_t i = 0; i < name_count; i++) free(include[i]);
    free(entry);
    free(include);
    free(modules);
}

static void load(p3_value request, p3_writer *reply) {
    p3_limits limits = limits_of(request);
    p3_doc *match_data = NULL;
    p3_str match_data_json = p3_value_string(p3_value_get(request, "matchData"));
    if (match_data_json.len > 0) OK(p3_doc_parse(match_data_json, &match_data, &error));

    p3_policy_desc desc = {
        .struct_size = sizeof desc,
        .runtime = runtime(p3_value_get(request, "runtime")),
        .code = unhex(p3_value_get(request, "hex")),
        .limits = &limits,
        .seed = (uint64_t)p3_value_int(p3_value_get(request, "seed")),
        .match_data = match_data,
        .fuel = (uint64_t)p3_value_int(p3_value_get(request, "fuel")),
        .source_map = p3_value_string(p3_value_get(request, "sourceMap")),
    };
    p3_policy_free(policy);
    policy = NULL;
    write_status(reply, p3_policy_load(&desc, &policy, &error));
    p3_write_string(reply, "engineId", p3_engine_id());
    if (p3_value_type(p3_policy_detail(policy)) != P3_TYPE_ABSENT) p3_write_value(reply, "detail", p3_policy_detail(policy));
    p3_doc_free(match_data);
}

static p3_doc *replay(p3_value writes) {
    p3_writer *out;
    OK(p3_writer_new(&out, &error));
    for (size_t i = 0; i < p3_value_len(writes); i++) {
        p3_value write = p3_value_at(writes, i), call = p3_value_at(write, 0), value = p3_value_at(write, 2);
        char *key = p3_value_type(p3_value_at(write, 1)) == P3_TYPE_STRING ? c_string(p3_value_at(write, 1)) : NULL;
        char *text = c_string(value);
        if (p3_value_is(call, "object")) p3_write_object(out, key);
        else if (p3_value_is(call, "array")) p3_write_array(out, key);
        else if (p3_value_is(call, "end")) p3_write_end(out);
        else if (p3_value_is(call, "null")) p3_write_null(out, key);
        else if (p3_value_is(call, "bool")) p3_write_bool(out, key, p3_value_bool(value));
        else if (p3_value_is(call, "number")) p3_write_number(out, key, strtod(text, NULL));
        else if (p3_value_is(call, "string")) p3_write_str(out, key, p3_value_string(value));
        else p3_write_json(out, key, p3_value_string(value));
        free(key);
        free(text);
    }
    p3_doc *written;
    OK(p3_writer_finish(out, &written, &error));
    p3_writer_free(out);
    return written;
}

static void call(p3_value request, p3_writer *reply) {
    p3_call result;
    p3_value writes = p3_value_get(request, "writes");
    p3_doc *written = p3_value_len(writes) > 0 ? replay(writes) : NULL;
    p3_status status = written ? p3_policy_call(policy, written, &result, &error)
                               : p3_policy_call_json(policy, p3_value_string(p3_value_get(request, "json")), &result, &error);
    p3_doc_free(written);
    CHECK(status == P3_OK || status >= P3_RUNTIME_NOT_ALLOWED);
    write_status(reply, status);
    p3_write_bool(reply, "dead", p3_policy_is_dead(policy));
    if (status == P3_OK) {
        p3_write_object(reply, "value");
        p3_write_value(reply, "intents", result.intents);
        p3_write_int(reply, "dropped", (int64_t)result.dropped);
        if (result.fuel > 0) p3_write_int(reply, "fuel", (int64_t)result.fuel);
    }
    p3_write_number(reply, "ms", result.ms);
    p3_write_number(reply, "cpuMs", result.cpu_ms);
    p3_write_array(reply, "logs");
    for (size_t i = 0; i < result.log_count; i++) p3_write_str(reply, NULL, result.logs[i]);
    p3_write_end(reply);
    if (status == P3_OK) p3_write_end(reply);
}

static void snapshot(p3_status (*take)(p3_policy *, p3_snapshot **, p3_error **), p3_writer *reply) {
    p3_snapshot *saved = NULL;
    write_status(reply, take(policy, &saved, &error));
    write_hex(reply, "hex", p3_snapshot_bytes(saved));
    p3_snapshot_free(saved);
}

static void set_workers(p3_value count, p3_writer *reply) {
    p3_config config = {.struct_size = sizeof config, .workers = (int32_t)p3_value_int(count)};
    write_status(reply, p3_configure(&config, &error));
}

static void answer(p3_value request, p3_writer *reply) {
    p3_value to_load = p3_value_get(request, "load"), to_restore = p3_value_get(request, "restore");
    p3_value workers = p3_value_get(request, "workers");
    if (p3_value_type(to_load) == P3_TYPE_OBJECT) load(to_load, reply);
    else if (p3_value_len(p3_value_get(request, "build")) > 0) build(p3_value_get(request, "build"), reply);
    else if (p3_value_bool(p3_value_get(request, "snapshot"))) snapshot(p3_policy_snapshot, reply);
    else if (p3_value_bool(p3_value_get(request, "save"))) snapshot(p3_policy_save, reply);
    else if (p3_value_type(to_restore) == P3_TYPE_STRING) write_status(reply, p3_policy_restore(policy, unhex(to_restore), &error));
    else if (p3_value_type(workers) != P3_TYPE_ABSENT) set_workers(workers, reply);
    else if (p3_value_bool(p3_value_get(request, "shutdown"))) p3_shutdown();
    else call(request, reply);
}

int main(void) { return serve(answer); }
