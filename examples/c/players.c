#include "players.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "system.h"

bool is_bot(const char *player) { return strcmp(player, "bot") == 0 || strcmp(player, "rookie") == 0; }

bool is_wasm(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcmp(extension, ".wasm") == 0;
}

const char *file_name(const char *path) {
    const char *name = path;
    for (const char *at = path; *at; at++) {
        if (is_path_separator(*at)) name = at + 1;
    }
    return name;
}

p3_str read_file(const char *path) {
    /* A file that fills the buffer is over any policy's limit, and is refused. */
    static char bytes[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t len = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (!file || ferror(file)) {
        fprintf(stderr, "%s: %s\n", path, strerror(errno));
        exit(1);
    }
    fclose(file);
    return (p3_str){bytes, len};
}
