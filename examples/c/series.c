#include "series.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "players.h"
#include "system.h"

enum { BAR_WIDTH = 40, NAME_BYTES = 4096 };

/* Entrants need different names, so a file whose name is taken gets its place in the list too. */
static void write_name(p3_writer *writer, const char *const *players, int index) {
    const char *own = file_name(players[index]);
    bool is_taken = false;
    for (int i = 0; i < index; i++) is_taken |= strcmp(file_name(players[i]), own) == 0;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s #%d", own, index + 1);
    p3_write_string(writer, "name", is_taken ? name : own);
}

static void write_player(p3_writer *writer, const char *player) {
    if (is_bot(player)) {
        p3_write_string(writer, "bot", strcmp(player, "rookie") == 0 ? "rookie" : "veteran");
        return;
    }
    p3_write_object(writer, "artifact");
    p3_write_string(writer, "runtime", is_wasm(player) ? "wasm" : "js");
    if (is_wasm(player)) p3_write_base64(writer, "code", read_file(player));
    else p3_write_str(writer, "code", read_file(player));
    p3_write_end(writer);
}

static void write_request(p3_writer *writer, const char *const *players, int count, uint64_t games, uint64_t seed) {
    p3_write_object(writer, NULL);
    p3_write_number(writer, "games", (double)games);
    p3_write_number(writer, "seed", (double)seed);
    p3_write_array(writer, "entrants");
    for (int i = 0; i < count; i++) {
        p3_write_object(writer, NULL);
        write_name(writer, players, i);
        write_player(writer, players[i]);
        p3_write_end(writer);
    }
    p3_write_end(writer);
    p3_write_end(writer);
}

static void draw_bar(p3_progress progress) {
    char bar[BAR_WIDTH + 1] = {0};
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', BAR_WIDTH * progress.played / progress.total);
    fprintf(stderr, "\r[%s] %" PRIu64 "/%" PRIu64 "%s", bar, progress.played, progress.total, progress.running ? "" : "\n");
}

static double number_at(p3_value object, const char *key) { return p3_value_number(p3_value_get(object, key)); }

static void print_standing(p3_value row) {
    p3_str name = p3_value_string(p3_value_get(row, "name"));
    printf("%6.0f %6.0f %6.0f %6.0f %6.0f %8.1f  %.*s\n", number_at(row, "rating"), number_at(row, "wins"),
           number_at(row, "losses"), number_at(row, "draws"), number_at(row, "failures"),
           1e3 * number_at(p3_value_get(row, "cost"), "meanCpuMs"), (int)name.len, name.ptr);
    /* As JSON, so that a policy's text cannot steer the terminal. */
    char json[2048];
    p3_value fault = p3_value_get(row, "firstError");
    p3_value_json(fault, json, sizeof json);
    if (p3_value_len(fault) > 0) printf("       firstError: %s\n", json);
}

static void print_pair(p3_value row) {
    p3_str entrant = p3_value_string(p3_value_get(row, "entrant"));
    p3_str opponent = p3_value_string(p3_value_get(row, "opponent"));
    p3_value interval = p3_value_get(row, "interval");
    printf("%5.1f%%  %5.1f%% to %5.1f%%  %.*s against %.*s\n", 100 * number_at(row, "score"), 100 * number_at(interval, "low"),
           100 * number_at(interval, "high"), (int)entrant.len, entrant.ptr, (int)opponent.len, opponent.ptr);
}

static void print_tables(p3_value result) {
    p3_value standings = p3_value_get(result, "standings"), pairs = p3_value_get(result, "headToHead");
    puts("rating   wins losses  draws failed  us/call  player");
    for (size_t i = 0; i < p3_value_len(standings); i++) print_standing(p3_value_at(standings, i));
    puts("\n score      95% interval");
    for (size_t i = 0; i < p3_value_len(pairs); i++) print_pair(p3_value_at(pairs, i));
    printf("\n%.0f games in %.1f s\n", number_at(result, "games"), number_at(result, "wallMs") / 1e3);
}

p3_status series_play(p3_host *host, const char *const *players, int count, uint64_t games, uint64_t seed, p3_error **error) {
    p3_writer *writer;
    p3_status status = p3_writer_new(&writer, error);
    if (status != P3_OK) return status;
    write_request(writer, players, count, games, seed);

    p3_doc *request = NULL, *result = NULL;
    p3_series *series = NULL;
    status = p3_writer_finish(writer, &request, error);
    if (status == P3_OK) status = p3_series_new(host, request, &series, error);
    while (status == P3_OK && p3_series_progress(series).running) {
        status = p3_series_play(series, 100, NULL, error);
        if (is_terminal(stderr)) draw_bar(p3_series_progress(series));
    }
    if (status == P3_OK) status = p3_series_result(series, &result, error);
    if (status == P3_OK) print_tables(p3_doc_root(result));

    p3_doc_free(result);
    p3_series_free(series);
    p3_doc_free(request);
    p3_writer_free(writer);
    return status;
}
