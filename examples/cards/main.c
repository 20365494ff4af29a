/* Plays Crazy Eights in the terminal, with you as north. The Makefile defines EXAMPLES, this folder's parent. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapter.h"
#include "terminal.h"

static const char USAGE[] =
    "usage: cards [--seed N] [SOUTH]\n"
    "       cards --resume\n"
    "  SOUTH     a policy file (.js or .wasm), \"bot\", or \"agent\" for an LLM agent over MCP\n"
    "  --seed N  the deal (default: random)\n"
    "  --resume  play on from eights.save, which typing \"save\" writes\n";

static const char SAVE_PATH[] = "eights.save";
static const p3_seat YOU = {0, 0}, OTHER = {1, 0};

typedef struct options {
    bool has_seed, resume;
    uint64_t seed;
    const char *south;
} options;

static p3_error *error;

static void check(p3_status status, const char *subject) {
    if (status == P3_OK) return;
    fprintf(stderr, "%s: %s: %s\n", subject, p3_status_name(status), p3_error_message(error));
    exit(1);
}

static void check_file(bool is_ok, const char *path) {
    if (is_ok) return;
    fprintf(stderr, "%s: %s\n", path, strerror(errno));
    exit(1);
}

static options parse_options(int argc, char **argv) {
    options given = {.south = EXAMPLES "/cards/policy.js"};
    for (int i = 1; i < argc; i++) {
        const char *next = i + 1 < argc ? argv[i + 1] : "";
        if (strcmp(argv[i], "--seed") == 0 && *next && next[strspn(next, "0123456789")] == '\0') {
            given.has_seed = true;
            given.seed = strtoull(argv[++i], NULL, 10);
        } else if (strcmp(argv[i], "--resume") == 0) {
            given.resume = true;
        } else if (argv[i][0] != '-') {
            given.south = argv[i];
        } else {
            fputs(USAGE, stderr);
            exit(2);
        }
    }
    return given;
}

/* Valid until the next call. It has room for a save whose policy uses all of its memory. */
static p3_str read_file(const char *path) {
    static char bytes[64 << 20];
    FILE *file = fopen(path, "rb");
    check_file(file, path);
    size_t len = fread(bytes, 1, sizeof bytes, file);
    check_file(!ferror(file), path);
    fclose(file);
    return (p3_str){bytes, len};
}

static p3_match *new_match(p3_host *host, const options *given) {
    p3_controller south = P3_CONTROLLER_POLICY;
    if (strcmp(given->south, "bot") == 0) south = P3_CONTROLLER_BOT;
    if (strcmp(given->south, "agent") == 0) south = P3_CONTROLLER_AGENT;
    p3_seating seatings[] = {{YOU, P3_CONTROLLER_HUMAN}, {OTHER, south}};
    p3_match_desc desc = {
        .struct_size = sizeof desc,
        .has_seed = given->has_seed,
        .seed = given->seed,
        .seatings = seatings,
        .seating_count = PLAYERS,
    };
    p3_match *match;
    check(p3_match_new(host, &desc, &match, &error), "match");
    if (south == P3_CONTROLLER_POLICY) {
        const char *extension = strrchr(given->south, '.');
        p3_artifact artifact = {
            .struct_size = sizeof artifact,
            .runtime = extension && strcmp(extension, ".wasm") == 0 ? P3_WASM : P3_JS,
            .code = read_file(given->south),
        };
        check(p3_match_deploy(match, OTHER, &artifact, NULL, &error), given->south);
    }
    return match;
}

/* The file has the game's own state, and then the host's. A real game would write its own field by field, and
 * check it when reading. */
static void save(p3_match *match, const eights *game) {
    p3_snapshot *saved;
    check(p3_match_save(match, &saved, &error), "save");
    p3_str bytes = p3_snapshot_bytes(saved);
    FILE *file = fopen(SAVE_PATH, "wb");
    check_file(file && fwrite(game, sizeof *game, 1, file) && fwrite(bytes.ptr, bytes.len, 1, file) && !fclose(file), SAVE_PATH);
    p3_snapshot_free(saved);
    printf("Saved to %s.\n", SAVE_PATH);
}

static p3_match *resume(p3_host *host) {
    p3_str bytes = read_file(SAVE_PATH);
    eights *game = calloc(1, sizeof *game);
    check_file(game, SAVE_PATH);
    size_t own_len = bytes.len < sizeof *game ? bytes.len : sizeof *game;
    memcpy(game, bytes.ptr, own_len);
    p3_resume_desc desc = {.struct_size = sizeof desc, .save = {bytes.ptr + own_len, bytes.len - own_len}, .state = game};
    p3_match *match;
    check(p3_match_resume(host, &desc, &match, &error), SAVE_PATH);
    return match;
}

/* Gives NULL unless south is an agent's seat. */
static p3_mcp *invite_agent(p3_host *host, p3_match *match) {
    p3_seat_status status = {.struct_size = sizeof status};
    check(p3_match_seat_status(match, OTHER, &status, &error), "status");
    if (status.controller != P3_CONTROLLER_AGENT) return NULL;
    p3_mcp *mcp;
    p3_token token;
    check(p3_mcp_listen(host, NULL, &mcp, &error), "MCP");
    check(p3_match_mint_seat_token(match, OTHER, &token, &error), "token");
    printf("claude mcp add --transport http crazy-eights %s --header \"Authorization: Bearer %s\"\n", p3_mcp_url(mcp), token.text);
    return mcp;
}

/* The move goes through the host, and not straight to the rules, so that the replay has it. */
static void submit(p3_match *match, move move) {
    p3_writer *writer;
    p3_doc *args;
    p3_reply reply;
    check(p3_writer_new(&writer, &error), "move");
    p3_write_object(writer, NULL);
    p3_write_array(writer, "intents");
    write_move(writer, move);
    p3_write_end(writer);
    p3_write_end(writer);
    check(p3_writer_finish(writer, &args, &error), "move");
    check(p3_match_call_as_owner(match, YOU, "act", args, &reply, &error), "move");
    p3_str refusal = p3_value_string(p3_value_get(p3_value_at(p3_doc_root(reply.result), 0), "gameCode"));
    if (refusal.len > 0) printf("Refused: %.*s\n", (int)refusal.len, refusal.ptr);
    p3_doc_free(reply.result);
    p3_doc_free(args);
    p3_writer_free(writer);
}

static bool has_input(int timeout_ms) { return poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, timeout_ms) > 0; }

/* Says whether to play on. */
static bool take_input(p3_match *match, const eights *game) {
    char line[64];
    move move;
    if (!fgets(line, sizeof line, stdin)) return false;
    if (strncmp(line, "save", strlen("save")) == 0) save(match, game);
    else if (parse_move(line, &move)) submit(match, move);
    else puts("Type a card such as Qh, or an eight with the suit that it calls for, such as 8h s.");
    return true;
}

static void play(p3_host *host, p3_match *match) {
    static const char *const ENDINGS[] = {[P3_WIN] = "You win.", [P3_DRAW] = "It is a draw.", [P3_LOSS] = "You lose."};
    int moves_shown = 0;
    bool has_asked = false;
    for (;;) {
        p3_match_info info;
        bool is_your_move;
        check(p3_match_poll(match, &error), "poll");
        check(p3_match_waits_for(match, YOU, &is_your_move, &error), "turn");
        check(p3_match_get_info(match, &info, &error), "info");
        const eights *game = info.state;
        for (; moves_shown < game->move_count; moves_shown++) {
            print_move(game->moves[moves_shown]);
            has_asked = false;
        }
        if (info.over) break;

        if (info.can_tick) {
            check(p3_match_step(match, &error), "step");
        } else if (is_your_move) {
            if (!has_asked) print_prompt(game, (int)YOU.team);
            /* The wait is short, so that an agent's calls are served while you think. */
            has_asked = !has_input(50);
            if (!has_asked && !take_input(match, game)) return;
        } else {
            /* This returns when the agent calls, or when its clock runs out. */
            p3_host_wait(host, 60000);
            check(p3_host_poll(host, &error), "poll");
        }
    }
    p3_outcome outcome;
    check(p3_match_outcome(match, YOU.team, &outcome, &error), "outcome");
    puts(ENDINGS[outcome]);
}

/* An agent still has to learn how the match ended. */
static void serve_until_enter(p3_host *host, p3_match *match) {
    puts("Press Enter to quit.");
    while (!has_input(50)) {
        check(p3_match_poll(match, &error), "poll");
        check(p3_host_poll(host, &error), "poll");
    }
}

int main(int argc, char **argv) {
    options given = parse_options(argc, argv);
    /* With a buffer, `has_input` could not see a line that had been read ahead. */
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);

    p3_manifest *manifest;
    p3_host *host;
    check(p3_manifest_parse(read_file(EXAMPLES "/cards/manifest.json"), &manifest, &error), "manifest.json");
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = &eights_adapter};
    check(p3_host_new(&desc, &host, &error), "host");

    p3_match *match = given.resume ? resume(host) : new_match(host, &given);
    p3_mcp *mcp = invite_agent(host, match);
    play(host, match);
    if (mcp) serve_until_enter(host, match);

    p3_mcp_free(mcp);
    p3_match_free(match);
    p3_host_free(host);
    p3_manifest_free(manifest);
    return 0;
}
