/* A host for the arena game, with the manifest that the program's first argument names. */
#ifndef TEST_ARENA_HOST_H
#define TEST_ARENA_HOST_H

#include "../support/arena.h"
#include "probe.h"

#define OWNER "\"owner\":\"owner_one\""
#define PRACTICE "{\"opponent\":\"easy\",\"ticks\":4,\"artifact\":{\"runtime\":\"js\",\"code\":\"const think = () => [];\"}}"

/* Free it. */
p3_doc *parse(const char *text);
p3_host *new_host(const char *manifest_path, const p3_game *game);
/* Runs one of the library's commands to its end. */
p3_status run(p3_host *host, const char *name, const char *args, p3_doc **out);

#endif
