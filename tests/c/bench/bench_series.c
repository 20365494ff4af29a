/* The C side of tests/bench/series.mjs. It plays {manifest, series} on Crystal Rush, and gives {micros, result}. */
#include "../../../examples/c/adapter.h"
#include "../support/support.h"

static void answer(p3_value given, p3_writer *reply) {
    p3_manifest *manifest;
    p3_host *host;
    OK(p3_manifest_parse(str(json(p3_value_get(given, "manifest"))), &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = &rush_adapter}, &host, &error));
    p3_doc *request = copy(p3_value_get(given, "series")), *result;

    double start = now_micros();
    p3_series *series;
    OK(p3_series_new(host, request, &series, &error));
    while (p3_series_progress(series).running) OK(p3_series_play(series, 100, NULL, &error));
    OK(p3_series_result(series, &result, &error));
    p3_series_free(series);
    p3_write_number(reply, "micros", now_micros() - start);

    p3_write_value(reply, "result", p3_doc_root(result));
    p3_doc_free(result);
    p3_doc_free(request);
    p3_host_free(host);
    p3_manifest_free(manifest);
}

int main(void) {
    OK(p3_warm_up(&error));
    return serve(answer);
}
