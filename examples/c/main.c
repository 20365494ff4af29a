/* Plays Crystal Rush in the terminal. The Makefile defines EXAMPLES, this folder's parent. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapter.h"
#include "agent.h"
#include "players.h"
#include "series.h"
#include "system.h"

static const char USAGE[] =
    "usage: rush [--seed N] [--fast] [RED [BLUE]]\n"
    "       rush --agent [--port N] [--seed N] [BLUE]\n"
    "       rush --series [--games N] [--seed N] [PLAYER PLAYER...]\n"
    "  RED, BLUE  a policy file (.js or .wasm), or a built-in bot: \"rookie\", or the stronger \"bot\"\n"
    "  --agent    let an LLM agent play red over MCP, match after match\n"
    "  --series   play many games between two or more players, and rank them\n"
    "  --games N  how many in all (default 600)\n"
    "  --port N   where it connects (default: any free port)\n"
    "  --seed N   the map and the policies' random numbers (default 1)\n"
    "  --fast     show only the end\n";

static const char *const TEAMS[] = {"red", "blue"};

enum { MAX_PLAYERS = 64 };

typedef struct options {
    uint64_t seed, games;
    bool fast, agent, series;
    uint16_t port;
    const char *players[MAX_PLAYERS];
    int player_count;
} options;

static p3_error *error;

static void check(p3_status status, const char *subject) {
    if (status == P3_OK) return;
    fprintf(stderr, "%s: %s: %s\n", subject, p3_status_name(status), p3_error_message(error));
    exit(1);
}

static _Noreturn void exit_with_usage(bool asked) {
    fputs(USAGE, asked ? stdout : stderr);
    exit(asked ? 0 : 2);
}

static options parse_options(int argc, char **argv) {
    options given = {.seed = 1, .games = 600, .players = {EXAMPLES "/policies/gatherer.js", EXAMPLES "/policies/raider.wasm"}};
    int players = 0;
    for (int i = 1; i < argc; i++) {
        const char *next = i + 1 < argc ? argv[i + 1] : "";
        bool has_number = *next && next[strspn(next, "0123456789")] == '\0';
        if (strcmp(argv[i], "--fast") == 0) {
            given.fast = true;
        } else if (strcmp(argv[i], "--agent") == 0 && players < RUSH_TEAMS) {
            given.agent = true;
            if (players++ > 0) given.players[1] = given.players[0];
            given.players[0] = "agent";
        } else if (strcmp(argv[i], "--series") == 0) {
            given.series = true;
        } else if (strcmp(argv[i], "--games") == 0 && has_number) {
            given.games = strtoull(argv[++i], NULL, 10);
        } else if (strcmp(argv[i], "--port") == 0 && has_number && strtoull(next, NULL, 10) <= UINT16_MAX) {
            given.port = (uint16_t)atoi(argv[++i]);
        } else if (strcmp(argv[i], "--seed") == 0 && has_number) {
            given.seed = strtoull(argv[++i], NULL, 10);
        } else if (argv[i][0] != '-' && players < MAX_PLAYERS) {
            given.players[players++] = argv[i];
        } else {
            exit_with_usage(strcmp(argv[i], "--help") == 0);
        }
    }
    if (given.series ? given.agent : players > RUSH_TEAMS) exit_with_usage(false);
    given.player_count = players < RUSH_TEAMS ? RUSH_TEAMS : players;
    return given;
}

static void deploy(p3_match *match, uint32_t team, const char *path) {
    p3_artifact artifact = {
        .struct_size = sizeof artifact,
        .runtime = is_wasm(path) ? P3_WASM : P3_JS,
        .code = read_file(path),
    };
    check(p3_match_deploy(match, (p3_seat){team, 0}, &artifact, NULL, &error), path);
}

static void draw(const rush_game *game, bool over_last) {
    char board[RUSH_RENDER_BYTES];
    rush_render(game, is_terminal(stdout), board);
    if (over_last) printf("\033[%dA", RUSH_HEIGHT + 1);
    fputs(board, stdout);
    fflush(stdout);
}

/* A `frame_ms` of 0 plays as fast as it can. */
static const rush_game *play(p3_host *host, p3_match *match, double frame_ms, bool live) {
    for (bool drawn = false;; drawn = live) {
        p3_match_info info;
        check(p3_match_get_info(match, &info, &error), "info");
        const rush_game *game = &((rush_state *)info.state)->game;
        if (info.over) {
            draw(game, drawn);
            return game;
        }
        double next_frame = now_ms() + frame_ms;
        /* The policies think on the workers while this thread draws the frame. */
        check(p3_match_begin_step(match, &error), "step");
        if (live) draw(game, drawn);
        check(p3_match_finish_step(match, &error), "step");
        /* Sleeping here rather than in the system lets an agent's call be answered at once. */
        for (double left; (left = next_frame - now_ms()) > 0;) {
            p3_host_wait(host, (uint32_t)left + 1);
            check(p3_match_poll(match, &error), "poll");
            check(p3_host_poll(host, &error), "poll");
        }
    }
}

static void print_result(p3_match *match, uint32_t team, const char *player) {
    static const char *const OUTCOMES[] = {[P3_WIN] = "win", [P3_DRAW] = "draw", [P3_LOSS] = "loss"};
    p3_outcome outcome;
    p3_policy_stats stats = {.struct_size = sizeof stats};
    p3_doc *report, *status;
    check(p3_match_outcome(match, team, &outcome, &error), "outcome");
    check(p3_match_report(match, team, &report, &error), "report");
    check(p3_match_policy_stats(match, (p3_seat){team, 0}, &stats, &error), "stats");
    check(p3_match_policy_status(match, (p3_seat){team, 0}, &status, &error), "status");

    printf("%-4s %-4s %2" PRId64 " crystals  %s", TEAMS[team], OUTCOMES[outcome],
           p3_value_int(p3_value_get(p3_doc_root(report), "score")), file_name(player));
    if (stats.has_policy) {
        printf(": %" PRIu64 " calls, %.1f us per call, %.1f us at most", stats.calls, 1e3 * stats.mean_ms, 1e3 * stats.max_ms);
    }
    putchar('\n');

    /* As JSON, so that a policy's text cannot steer the terminal. */
    static const char *const DETAILS[] = {"lastError", "lastInvalid", "intentsRejected", "logs"};
    for (size_t i = 0; i < sizeof DETAILS / sizeof *DETAILS; i++) {
        char json[2048];
        p3_value detail = p3_value_get(p3_doc_root(status), DETAILS[i]);
        p3_value_json(detail, json, sizeof json);
        if (p3_value_len(detail) > 0) printf("     %s: %s\n", DETAILS[i], json);
    }
    p3_doc_free(report);
    p3_doc_free(status);
}

/* `red` is the agent that plays red, or NULL. */
static void play_match(p3_host *host, const options *given, const agent *red, double tick_rate) {
    p3_seating seatings[RUSH_TEAMS];
    p3_bot_level levels[RUSH_TEAMS];
    for (uint32_t team = 0; team < RUSH_TEAMS; team++) {
        seatings[team] = (p3_seating){{team, 0}, is_bot(given->players[team]) ? P3_CONTROLLER_BOT : P3_CONTROLLER_AGENT};
        levels[team] = (p3_bot_level){team, strcmp(given->players[team], "rookie") == 0 ? RUSH_ROOKIE : RUSH_VETERAN};
    }
    p3_match *match;
    p3_match_desc desc = {
        .struct_size = sizeof desc,
        /* A demo wants the same match again. Between strangers, leave the seed out: it fixes their random numbers. */
        .has_seed = true,
        .seed = given->seed,
        .seatings = seatings,
        .seating_count = RUSH_TEAMS,
        .bot_levels = levels,
        .bot_level_count = RUSH_TEAMS,
    };
    check(p3_match_new(host, &desc, &match, &error), "match");
    if (red) check(agent_seat(red, match, &error), "agent");
    for (uint32_t team = given->agent; team < RUSH_TEAMS; team++) {
        if (!is_bot(given->players[team])) deploy(match, team, given->players[team]);
    }

    bool live = !given->fast && is_terminal(stdout);
    const rush_game *game = play(host, match, live || given->agent ? 1e3 / tick_rate : 0, live);
    printf("seed %" PRIu64 ", checksum %08" PRIx32 "\n", given->seed, rush_checksum(game));
    for (uint32_t team = 0; team < RUSH_TEAMS; team++) print_result(match, team, given->players[team]);
    p3_match_free(match);
}

int main(int argc, char **argv) {
    options given = parse_options(argc, argv);
    prepare_terminal();
    check(p3_warm_up(&error), "warm-up");

    p3_manifest *manifest;
    check(p3_manifest_parse(read_file(EXAMPLES "/c/manifest.json"), &manifest, &error), "manifest.json");

    p3_host *host;
    p3_host_desc desc = {.struct_size = sizeof desc, .manifest = manifest, .game = &rush_adapter};
    check(p3_host_new(&desc, &host, &error), "host");

    if (given.agent) {
        agent red;
        check(agent_open(&red, host, given.port, &error), "agent");
        for (;; given.seed++) {
            check(agent_await(&red, &error), "agent");
            play_match(host, &given, &red, p3_manifest_tick_rate(manifest));
        }
    }
    if (given.series) {
        check(series_play(host, given.players, given.player_count, given.games, given.seed, &error), "series");
    } else {
        play_match(host, &given, NULL, p3_manifest_tick_rate(manifest));
    }
    p3_host_free(host);
    p3_manifest_free(manifest);
    return 0;
}
