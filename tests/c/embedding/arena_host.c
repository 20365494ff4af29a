#include "arena_host.h"

p3_doc *parse(const char *text) {
    p3_doc *doc;
    OK(p3_doc_parse(str(text), &doc, &error));
    return doc;
}

p3_host *new_host(const char *manifest_path, const p3_game *game) {
    static char text[16384];
    FILE *file = fopen(manifest_path, "rb");
    CHECK(file);
    size_t len = fread(text, 1, sizeof text, file);
    fclose(file);
    p3_manifest *manifest;
    p3_host *host;
    OK(p3_manifest_parse_adding_signals((p3_str){text, len}, &manifest, &error));
    OK(p3_host_new(&(p3_host_desc){.struct_size = sizeof(p3_host_desc), .manifest = manifest, .game = game}, &host, &error));
    p3_manifest_free(manifest);
    return host;
}

p3_status run(p3_host *host, const char *name, const char *args, p3_doc **out) {
    p3_doc *doc = parse(args);
    p3_status status = p3_host_run(host, name, doc, 60000, out, &error);
    p3_doc_free(doc);
    return status;
}
