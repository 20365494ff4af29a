/* The C side of the benchmark, which tests/bench/policies.mjs drives.
 *   {prepare: {runtime, hex, schema, observations: [text, ...]}}
 *   {time: "text" | "writer", calls}   gives {micros: [...], outputs: [intents, ...]}
 *   {instances, calls}                 gives {pssBytes}, the growth for each instance */
#include "support.h"

/* A unit of workloads/observation.mjs, as an engine would hold it. */
typedef struct unit {
    uint32_t id;
    char kind[8], team[8], plane[8];
    double x, y;
    int64_t hp;
} unit;

typedef struct observation {
    char *text;
    size_t len, unit_count;
    int64_t tick;
    unit *units;
} observation;

static observation observations[64];
static size_t observation_count;
static p3_policy_desc desc;
static p3_limits limits;
static p3_policy *policy;
static p3_schema *schema;
static p3_writer *writer;

static void copy_name(char name[8], p3_value from, const char *key) {
    p3_str text = p3_value_string(p3_value_get(from, key));
    snprintf(name, 8, "%.*s", (int)text.len, text.ptr);
}

static void keep(observation *kept, p3_value text) {
    free(kept->text);
    free(kept->units);
    p3_doc *doc;
    OK(p3_doc_parse(p3_value_string(text), &doc, &error));
    p3_value units = p3_value_get(p3_doc_root(doc), "units");
    *kept = (observation){c_string(text), p3_value_string(text).len, p3_value_len(units),
                          p3_value_int(p3_value_get(p3_doc_root(doc), "tick")), calloc(p3_value_len(units), sizeof(unit))};
    for (size_t i = 0; i < kept->unit_count; i++) {
        p3_value from = p3_value_at(units, i);
        unit *to = &kept->units[i];
        to->id = (uint32_t)p3_value_id(p3_value_get(from, "id"));
        copy_name(to->kind, from, "kind");
        copy_name(to->team, from, "team");
        copy_name(to->plane, from, "plane");
        to->x = p3_value_number(p3_value_get(from, "x"));
        to->y = p3_value_number(p3_value_get(from, "y"));
        to->hp = p3_value_int(p3_value_get(from, "hp"));
    }
    p3_doc_free(doc);
}

static void prepare(p3_value request) {
    p3_policy_free(policy);
    p3_schema_free(schema);
    limits = p3_default_limits();
    limits.ms_per_call = 1000;
    desc = (p3_policy_desc){
        .struct_size = sizeof desc,
        .runtime = p3_value_is(p3_value_get(request, "runtime"), "js") ? P3_JS : P3_WASM,
        .code = unhex(p3_value_get(request, "hex")),
        .limits = &limits,
    };
    OK(p3_policy_load(&desc, &policy, &error));
    OK(p3_schema_parse(str(json(p3_value_get(request, "schema"))), &schema, &error));
    p3_value texts = p3_value_get(request, "observations");
    observation_count = p3_value_len(texts);
    CHECK(observation_count <= sizeof observations / sizeof *observations);
    for (size_t i = 0; i < observation_count; i++) keep(&observations[i], p3_value_at(texts, i));
}

static void write_observation(const observation *seen) {
    p3_write_object(writer, NULL);
    p3_write_int(writer, "tick", seen->tick);
    p3_write_array(writer, "units");
    for (const unit *each = seen->units; each < seen->units + seen->unit_count; each++) {
        p3_write_object(writer, NULL);
        p3_write_id(writer, "id", "e", each->id);
        p3_write_string(writer, "kind", each->kind);
        p3_write_string(writer, "team", each->team);
        p3_write_string(writer, "plane", each->plane);
        p3_write_number(writer, "x", each->x);
        p3_write_number(writer, "y", each->y);
        p3_write_int(writer, "hp", each->hp);
        p3_write_end(writer);
    }
    p3_write_end(writer);
    p3_write_end(writer);
}

/* What a match does for one policy: read the game's output, guard it, and call. */
static p3_value guarded_call(p3_policy *called, const observation *seen, bool from_text) {
    p3_doc *doc;
    p3_call call;
    if (from_text) {
        OK(p3_doc_parse((p3_str){seen->text, seen->len}, &doc, &error));
    } else {
        write_observation(seen);
        OK(p3_writer_finish(writer, &doc, &error));
    }
    OK(p3_schema_check(schema, p3_doc_root(doc), &error));
    OK(p3_policy_call(called, doc, &call, &error));
    p3_doc_free(doc);
    return call.intents;
}

static void time_calls(bool from_text, size_t calls, p3_writer *reply) {
    p3_write_array(reply, "outputs");
    for (size_t i = 0; i < observation_count; i++) p3_write_value(reply, NULL, guarded_call(policy, &observations[i], from_text));
    p3_write_end(reply);
    p3_write_array(reply, "micros");
    for (size_t i = 0; i < calls; i++) {
        double start = now_micros();
        guarded_call(policy, &observations[i % observation_count], from_text);
        p3_write_number(reply, NULL, now_micros() - start);
    }
    p3_write_end(reply);
}

static double pss_bytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    CHECK(file);
    double kibibytes = -1;
    for (char line[256]; fgets(line, sizeof line, file) && sscanf(line, "Pss: %lf", &kibibytes) != 1;) {}
    fclose(file);
    CHECK(kibibytes >= 0);
    return 1024 * kibibytes;
}

static void measure_instances(size_t count, size_t calls, p3_writer *reply) {
    p3_policy **instances = calloc(count, sizeof *instances);
    double before = pss_bytes(), start = now_micros();
    for (size_t i = 0; i < count; i++) OK(p3_policy_load(&desc, &instances[i], &error));
    p3_write_number(reply, "loadMicros", (now_micros() - start) / (double)count);
    for (size_t i = 0; i < count * calls; i++) guarded_call(instances[i / calls], &observations[i % observation_count], true);
    p3_write_number(reply, "pssBytes", (pss_bytes() - before) / (double)count);
    for (size_t i = 0; i < count; i++) p3_policy_free(instances[i]);
    free(instances);
}

static void answer(p3_value request, p3_writer *reply) {
    size_t calls = (size_t)p3_value_int(p3_value_get(request, "calls"));
    size_t instances = (size_t)p3_value_int(p3_value_get(request, "instances"));
    if (instances > 0) measure_instances(instances, calls, reply);
    else if (calls > 0) time_calls(p3_value_is(p3_value_get(request, "time"), "text"), calls, reply);
    else prepare(p3_value_get(request, "prepare"));
}

int main(void) {
    OK(p3_warm_up(&error));
    OK(p3_writer_new(&writer, &error));
    return serve(answer);
}
