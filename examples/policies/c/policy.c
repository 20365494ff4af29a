/* A Crystal Rush policy in freestanding C. Each unit sweeps its own lane and robs carriers that come close.
 *
 * Build, in this directory:
 *   clang-19 --target=wasm32 -std=c11 -Os -ffreestanding -nostdlib \
 *     -Wl,--no-entry,--strip-all,--max-memory=1048576 -o policy.wasm policy.c
 *
 * It needs no JSON parser: the input has no whitespace, and the game writes members in schema order. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name(name)))

enum { TEAM_SIZE = 3, CRYSTALS = 8, MAX_LOAD = 3, LOADED_PACE = 3, TICK_LIMIT = 300 };
enum { CHASE_RADIUS = 3, DETOUR = 8, ANYWHERE = 99 };

typedef struct point {
    int x, y;
} point;

typedef struct unit {
    int id;
    point at;
    int load, stun;
} unit;

typedef struct observation {
    int tick;
    unit units[TEAM_SIZE], enemies[TEAM_SIZE];
    point crystals[CRYSTALS];
    int unit_count, enemy_count, crystal_count;
} observation;

typedef struct reader {
    const char *at, *end;
} reader;

static char input[8192], output[512];
static size_t output_length;
static point home;
static bool sweeps_back[TEAM_SIZE];

/* Moves past the next `text`, or to the end if there is none. */
static bool skip_past(reader *json, const char *text) {
    for (; json->at < json->end; json->at++) {
        ptrdiff_t matched = 0;
        while (text[matched] && matched < json->end - json->at && json->at[matched] == text[matched])
            matched++;
        if (text[matched]) continue;
        json->at += matched;
        return true;
    }
    return false;
}

static int read_digits(reader *json) {
    int value = 0;
    while (json->at < json->end && *json->at >= '0' && *json->at <= '9')
        value = value * 10 + (*json->at++ - '0');
    return value;
}

static int read_number(reader *json, const char *key) {
    skip_past(json, key);
    return read_digits(json);
}

static point read_point(reader *json) {
    int x = read_number(json, "\"x\":");
    return (point){x, read_number(json, "\"y\":")};
}

/* No list in this game holds another, so the first bracket closes it. */
static reader read_list(reader *json, const char *key) {
    skip_past(json, key);
    const char *start = json->at;
    skip_past(json, "]");
    return (reader){start, json->at};
}

static int read_units(reader list, unit units[TEAM_SIZE]) {
    int count = 0;
    for (; count < TEAM_SIZE && skip_past(&list, "\"id\":\"u_"); count++) {
        units[count].id = read_digits(&list);
        units[count].at = read_point(&list);
        units[count].load = read_number(&list, "\"load\":");
        units[count].stun = read_number(&list, "\"stun\":");
    }
    return count;
}

static void read_observation(reader json, observation *obs) {
    obs->tick = read_number(&json, "\"tick\":");
    obs->unit_count = read_units(read_list(&json, "\"units\":"), obs->units);
    obs->enemy_count = read_units(read_list(&json, "\"enemies\":"), obs->enemies);
    reader crystals = read_list(&json, "\"crystals\":");
    obs->crystal_count = 0;
    while (obs->crystal_count < CRYSTALS && skip_past(&crystals, "{"))
        obs->crystals[obs->crystal_count++] = read_point(&crystals);
}

static void write_text(const char *text) {
    while (*text) output[output_length++] = *text++;
}

static void write_number(int value) {
    if (value >= 10) write_number(value / 10);
    output[output_length++] = (char)('0' + value % 10);
}

static void begin_intent(const char *kind, const unit *self) {
    write_text(output_length > 1 ? ",{\"kind\":\"" : "{\"kind\":\"");
    write_text(kind);
    write_text("\",\"unit\":\"u_");
    write_number(self->id);
}

static void write_move(const unit *self, point to) {
    begin_intent("move", self);
    write_text("\",\"x\":");
    write_number(to.x);
    write_text(",\"y\":");
    write_number(to.y);
    write_text("}");
}

static void write_tag(const unit *self, const unit *target) {
    begin_intent("tag", self);
    write_text("\",\"target\":\"u_");
    write_number(target->id);
    write_text("\"}");
}

static int distance(point a, point b) { return __builtin_abs(a.x - b.x) + __builtin_abs(a.y - b.y); }

static const unit *nearest_carrier(const observation *obs, point from) {
    const unit *best = NULL;
    int radius = CHASE_RADIUS;
    for (const unit *enemy = obs->enemies; enemy < obs->enemies + obs->enemy_count; enemy++) {
        if (enemy->load == 0 || distance(from, enemy->at) > radius) continue;
        best = enemy;
        radius = distance(from, enemy->at) - 1;
    }
    return best;
}

/* Removes the crystal from `obs`, so that no teammate goes for it too. */
static bool claim_crystal(observation *obs, const unit *self, point *claimed) {
    point *best = NULL;
    int longest_trip = self->load > 0 ? distance(self->at, home) + DETOUR : ANYWHERE;
    for (point *gem = obs->crystals; gem < obs->crystals + obs->crystal_count; gem++) {
        int trip = distance(self->at, *gem) + distance(*gem, home);
        if (trip > longest_trip || obs->tick + trip * LOADED_PACE >= TICK_LIMIT) continue;
        if (!best || distance(self->at, *gem) < distance(self->at, *best)) best = gem;
    }
    if (!best) return false;
    *claimed = *best;
    *best = obs->crystals[--obs->crystal_count];
    return true;
}

/* Columns 8 and 15 never have walls. */
static point lane_end(int lane, point at) {
    bool is_left_team = home.x < 12;
    point end = {sweeps_back[lane] ? 8 : 15, 2 + lane * 7 / 2};
    if (!is_left_team) end = (point){23 - end.x, 11 - end.y};
    if (distance(at, end) <= 1) sweeps_back[lane] = !sweeps_back[lane];
    return end;
}

static void command(observation *obs, int lane) {
    const unit *self = &obs->units[lane];
    const unit *prey = self->load == 0 ? nearest_carrier(obs, self->at) : NULL;
    point crystal;
    if (prey && distance(self->at, prey->at) <= 1) write_tag(self, prey);
    else if (prey) write_move(self, prey->at);
    else if (self->load < MAX_LOAD && claim_crystal(obs, self, &crystal)) write_move(self, crystal);
    else write_move(self, self->load > 0 ? home : lane_end(lane, self->at));
}

EXPORT("alloc") char *policy_alloc(size_t length) {
    if (length > sizeof input) __builtin_trap();
    return input;
}

EXPORT("init") void policy_init(const char *match_data, size_t length) {
    reader json = {match_data, match_data + length};
    skip_past(&json, "\"home\":");
    home = read_point(&json);
}

EXPORT("think") uint64_t policy_think(const char *json, size_t length) {
    observation obs;
    read_observation((reader){json, json + length}, &obs);
    output_length = 0;
    write_text("[");
    for (int lane = 0; lane < obs.unit_count; lane++)
        if (obs.units[lane].stun == 0) command(&obs, lane);
    write_text("]");
    return (uint64_t)(uintptr_t)output << 32 | output_length;
}
