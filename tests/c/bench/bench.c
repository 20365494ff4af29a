/* The C side of tests/bench/policies.mjs. A process serves one workload.
 *   {prepare: {runtime, hex, limits, schema, observations: [text, ...]}}
 *   {match: {manifest, settings, seats}}   starts the match that the tick routes play
 *   {route, checks, calls}                 gives {outputs} of `checks` calls, then {micros} of `calls` more
 *   {instances, calls}                     gives {bytes}, the growth in PSS for each instance */
#include "bench_game.h"
#include "../support/support.h"

typedef enum route { TEXT, WRITER, DOC, TICK_TEXT, TICK_WRITER, LOAD_NEW, LOAD_AGAIN, ROUTE_COUNT } route;
static const char *const ROUTES[] = {"text", "writer", "doc", "tick, text", "tick, writer", "load, new", "load, again"};

static observation observations[64];
static size_t observation_count;
static p3_policy_desc desc;
static p3_limits limits;
static p3_policy *policy;
static p3_schema *schema;
static p3_writer *writer;

static size_t count_of(p3_value object, const char *key) { return (size_t)p3_value_int(p3_value_get(object, key)); }

static void prepare(p3_value request) {
    p3_value given = p3_value_get(request, "limits"), node = p3_value_get(request, "schema"), texts = p3_value_get(request, "observations");
    limits = p3_default_limits();
    limits.ms_per_call = (uint32_t)count_of(given, "msPerCall");
    limits.memory_bytes = count_of(given, "memoryBytes");
    limits.max_artifact_bytes = (uint32_t)count_of(given, "maxArtifactBytes");
    limits.max_intents_per_call = (uint32_t)count_of(given, "maxIntentsPerCall");
    desc = (p3_policy_desc){
        .struct_size = sizeof desc,
        .runtime = p3_value_is(p3_value_get(request, "runtime"), "js") ? P3_JS : P3_WASM,
        .code = unhex(p3_value_get(request, "hex")),
        .limits = &limits,
    };
    OK(p3_policy_load(&desc, &policy, &error));
    OK(p3_schema_parse(str(json(node)), &schema, &error));
    observation_count = p3_value_len(texts);
    CHECK(observation_count <= sizeof observations / sizeof *observations);
    for (size_t i = 0; i < observation_count; i++) {
        p3_doc *doc;
        observations[i].text = str(c_string(p3_value_at(texts, i)));
        OK(p3_doc_parse(observations[i].text, &doc, &error));
        record(&observations[i].calls, node, NULL, p3_doc_root(doc));
        p3_doc_free(doc);
    }
}

/* Each timed_ function gives its microseconds, and writes the intents to `output` unless that is NULL. */

/* What a match does for one policy: read the game's output, guard it, and call. */
static double timed_guarded_call(p3_policy *called, const observation *seen, bool from_text, p3_writer *output) {
    p3_doc *doc;
    p3_call call;
    double start = now_micros();
    if (from_text) {
        OK(p3_doc_parse(seen->text, &doc, &error));
    } else {
        replay(&seen->calls, writer);
        OK(p3_writer_finish(writer, &doc, &error));
    }
    OK(p3_schema_check(schema, p3_doc_root(doc), &error));
    OK(p3_policy_call(called, doc, &call, &error));
    p3_doc_free(doc);
    double micros = now_micros() - start;
    if (output) p3_write_value(output, NULL, call.intents);
    return micros;
}

/* The document is new each time, so that nothing an earlier call left in it can help. */
static double timed_bare_call(const observation *seen, p3_writer *output) {
    p3_doc *doc;
    p3_call call;
    OK(p3_doc_parse(seen->text, &doc, &error));
    double start = now_micros();
    OK(p3_policy_call(policy, doc, &call, &error));
    double micros = now_micros() - start;
    if (output) p3_write_value(output, NULL, call.intents);
    p3_doc_free(doc);
    return micros;
}

static double timed_tick(const observation *seen, bool from_text, p3_writer *output) {
    if (output) p3_write_array(output, NULL);
    double start = now_micros();
    play_tick(seen, from_text, output);
    double micros = now_micros() - start;
    if (output) p3_write_end(output);
    return micros;
}

/* The policy with a source that no cache has seen. Valid until the next call. */
static p3_policy_desc new_edition(void) {
    static char *source;
    static unsigned edition;
    size_t size = desc.code.len + 32;
    CHECK(source = realloc(source, size));
    snprintf(source, size, "var edition = %u;\n%.*s", ++edition, (int)desc.code.len, desc.code.ptr);
    p3_policy_desc changed = desc;
    changed.code = str(source);
    return changed;
}

static double timed_load(p3_policy_desc loading, const observation *seen, p3_writer *output) {
    p3_policy *loaded;
    double start = now_micros();
    OK(p3_policy_load(&loading, &loaded, &error));
    double micros = now_micros() - start;
    timed_guarded_call(loaded, seen, true, output);
    p3_policy_free(loaded);
    return micros;
}

static double timed(route taken, size_t index, p3_writer *output) {
    const observation *seen = &observations[index % observation_count];
    switch (taken) {
    case TEXT:
    case WRITER: return timed_guarded_call(policy, seen, taken == TEXT, output);
    case DOC: return timed_bare_call(seen, output);
    case TICK_TEXT:
    case TICK_WRITER: return timed_tick(seen, taken == TICK_TEXT, output);
    default: return timed_load(taken == LOAD_NEW ? new_edition() : desc, seen, output);
    }
}

static void take_turn(p3_value request, p3_writer *reply) {
    route taken = TEXT;
    while (!p3_value_is(p3_value_get(request, "route"), ROUTES[taken])) CHECK(++taken < ROUTE_COUNT);
    size_t checks = count_of(request, "checks"), calls = count_of(request, "calls");
    p3_write_array(reply, "outputs");
    for (size_t i = 0; i < checks; i++) timed(taken, i, reply);
    p3_write_end(reply);
    p3_write_array(reply, "micros");
    for (size_t i = 0; i < calls; i++) p3_write_number(reply, NULL, timed(taken, checks + i, NULL));
    p3_write_end(reply);
    check_policies();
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

/* The instances stay until the process ends. */
static void measure_instances(size_t count, size_t calls, p3_writer *reply) {
    timed(TEXT, 0, NULL);
    double before = pss_bytes();
    for (size_t i = 0; i < count; i++) {
        p3_policy *instance;
        p3_policy_desc loading = new_edition();
        OK(p3_policy_load(&loading, &instance, &error));
        for (size_t call = 0; call < calls; call++) timed_guarded_call(instance, &observations[call % observation_count], true, NULL);
    }
    p3_write_number(reply, "bytes", (pss_bytes() - before) / (double)count);
}

static void answer(p3_value request, p3_writer *reply) {
    if (p3_value_type(p3_value_get(request, "prepare"))) prepare(p3_value_get(request, "prepare"));
    else if (p3_value_type(p3_value_get(request, "match"))) start_match(p3_value_get(request, "match"), desc.code, observations);
    else if (p3_value_type(p3_value_get(request, "route"))) take_turn(request, reply);
    else measure_instances(count_of(request, "instances"), count_of(request, "calls"), reply);
}

int main(void) {
    OK(p3_writer_new(&writer, &error));
    return serve(answer);
}
