#include "rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LOAD = 3,
    SIGHT_RADIUS = 5,
    TAG_REACH = 1,
    STUN_TICKS = 20,
    EMPTY_PACE = 2,
    LOADED_PACE = 3,
    REGROW_TICKS = 15,
    WINNING_SCORE = 20
};

static int distance(rush_point a, rush_point b) { return abs(a.x - b.x) + abs(a.y - b.y); }
static int cell(rush_point at) { return at.y * RUSH_WIDTH + at.x; }

/* The same place, seen from `team`'s end of the board. */
static rush_point facing(rush_team team, rush_point at) {
    return team == RUSH_RED ? at : (rush_point){RUSH_WIDTH - 1 - at.x, RUSH_HEIGHT - 1 - at.y};
}

static bool is_floor(const rush_game *game, rush_point at) {
    return at.x >= 0 && at.x < RUSH_WIDTH && at.y >= 0 && at.y < RUSH_HEIGHT && !game->walls[cell(at)];
}

rush_team rush_opponent(rush_team team) { return team == RUSH_RED ? RUSH_BLUE : RUSH_RED; }
rush_point rush_home(rush_team team) { return facing(team, (rush_point){1, 5}); }

/* The generator is mulberry32. */
static int random_below(rush_game *game, uint32_t bound) {
    uint32_t bits = game->random += 0x6d2b79f5u;
    bits = (bits ^ (bits >> 15)) * (bits | 1);
    bits ^= bits + (bits ^ (bits >> 7)) * (bits | 61);
    return (int)((bits ^ (bits >> 14)) % bound);
}

static rush_point random_midfield(rush_game *game) {
    rush_point at;
    do {
        at.x = 5 + random_below(game, RUSH_WIDTH - 10);
        at.y = random_below(game, RUSH_HEIGHT);
    } while (!is_floor(game, at));
    return at;
}

/* No column is ever closed and no two walled columns touch, so all of the floor is connected. */
static void build_walls(rush_game *game) {
    for (int x = 4; x < RUSH_WIDTH / 2; x += 3) {
        for (int band = 0; band < RUSH_HEIGHT; band += 6) {
            int top = band + random_below(game, 3);
            int end = top + 2 + random_below(game, 3);
            for (rush_point at = {x, top}; at.y < end; at.y++)
                game->walls[cell(at)] = game->walls[cell(facing(RUSH_BLUE, at))] = 1;
        }
    }
}

rush_game rush_create(uint64_t seed) {
    rush_game game = {.random = (uint32_t)(seed ^ (seed >> 32))};
    build_walls(&game);
    for (int id = 0; id < RUSH_UNITS; id++) {
        rush_team team = id < RUSH_TEAM_SIZE ? RUSH_RED : RUSH_BLUE;
        rush_point start = {2, 2 + 3 * (id % RUSH_TEAM_SIZE)};
        game.units[id] = (rush_unit){.id = id, .team = team, .at = facing(team, start)};
    }
    for (int i = 0; i < RUSH_CRYSTALS; i += 2) {
        game.crystals[i].at = random_midfield(&game);
        game.crystals[i + 1].at = facing(RUSH_BLUE, game.crystals[i].at);
    }
    return game;
}

static bool is_visible(const rush_sight *sight, rush_point at) {
    for (int i = 0; i < RUSH_TEAM_SIZE; i++)
        if (distance(sight->units[i].at, at) <= SIGHT_RADIUS) return true;
    return false;
}

rush_sight rush_look(const rush_game *game, rush_team team) {
    rush_team other = rush_opponent(team);
    rush_sight sight = {
        .team = team, .tick = game->tick, .score = game->score[team], .enemy_score = game->score[other]};
    memcpy(sight.units, &game->units[team * RUSH_TEAM_SIZE], sizeof sight.units);
    for (const rush_unit *unit = game->units; unit < game->units + RUSH_UNITS; unit++) {
        if (unit->team == team || !is_visible(&sight, unit->at)) continue;
        sight.enemies[sight.enemy_count++] = (rush_unit){
            .id = unit->id, .team = other, .at = unit->at, .load = unit->load, .stun = unit->stun};
    }
    for (const rush_crystal *gem = game->crystals; gem < game->crystals + RUSH_CRYSTALS; gem++)
        if (gem->regrow == 0 && is_visible(&sight, gem->at)) sight.crystals[sight.crystal_count++] = gem->at;
    return sight;
}

static bool plays_for(const rush_game *game, int id, rush_team team) {
    return id >= 0 && id < RUSH_UNITS && game->units[id].team == team;
}

rush_error rush_apply(rush_game *game, rush_team team, rush_order order) {
    if (!plays_for(game, order.unit, team)) return RUSH_NOT_YOUR_UNIT;
    rush_unit *unit = &game->units[order.unit];
    if (unit->stun > 0) return RUSH_STUNNED;
    if (order.kind == RUSH_MOVE) {
        if (!is_floor(game, order.to)) return RUSH_BLOCKED;
        unit->has_goal = true;
        unit->goal = order.to;
        return RUSH_OK;
    }
    if (unit->load > 0) return RUSH_HANDS_FULL;
    /* Reach comes before loot, or the answer would tell of units in the fog. */
    if (!plays_for(game, order.target, rush_opponent(team))) return RUSH_OUT_OF_REACH;
    if (distance(unit->at, game->units[order.target].at) > TAG_REACH) return RUSH_OUT_OF_REACH;
    if (game->units[order.target].load == 0) return RUSH_NO_LOOT;
    unit->has_target = true;
    unit->target = order.target;
    return RUSH_OK;
}

static void record(rush_game *game, rush_event_kind kind, const rush_unit *unit) {
    if (game->event_count == RUSH_EVENTS_KEPT) {
        memmove(game->events, game->events + 1, sizeof game->events - sizeof game->events[0]);
        game->event_count--;
    }
    game->events[game->event_count++] = (rush_event){game->tick, kind, unit->team, unit->load};
}

static void steal(rush_game *game, rush_unit *thief) {
    if (!thief->has_target) return;
    rush_unit *victim = &game->units[thief->target];
    thief->has_target = false;
    /* A teammate may have got there first. */
    if (victim->load == 0) return;
    thief->load = victim->load;
    victim->load = 0;
    victim->stun = STUN_TICKS;
    victim->has_goal = false;
    game->stolen[thief->team] += thief->load;
    record(game, RUSH_STOLE, thief);
}

/* Searches outwards from the goal. Blue breaks ties in mirror image, so that neither side is favoured. */
static rush_point next_step(const rush_game *game, const rush_unit *unit) {
    static const rush_point directions[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    int sign = unit->team == RUSH_RED ? 1 : -1;
    rush_point queue[RUSH_CELLS] = {unit->goal};
    bool reached[RUSH_CELLS] = {false};
    reached[cell(unit->goal)] = true;
    for (int head = 0, tail = 1; head < tail; head++) {
        rush_point from = queue[head];
        if (distance(from, unit->at) <= 1) return from;
        for (int i = 0; i < 4; i++) {
            rush_point to = {from.x + sign * directions[i].x, from.y + sign * directions[i].y};
            if (!is_floor(game, to) || reached[cell(to)]) continue;
            reached[cell(to)] = true;
            queue[tail++] = to;
        }
    }
    return unit->at;
}

static void walk(const rush_game *game, rush_unit *unit) {
    if (unit->stun > 0) unit->stun--;
    if (unit->rest > 0) unit->rest--;
    if (unit->rest > 0 || !unit->has_goal) return;
    unit->at = next_step(game, unit);
    unit->rest = unit->load > 0 ? LOADED_PACE : EMPTY_PACE;
    unit->has_goal = distance(unit->at, unit->goal) > 0;
}

static void gather(rush_game *game, rush_unit *unit) {
    for (rush_crystal *gem = game->crystals; gem < game->crystals + RUSH_CRYSTALS; gem++) {
        if (unit->stun > 0 || unit->load == MAX_LOAD) return;
        if (gem->regrow > 0 || distance(gem->at, unit->at) > 0) continue;
        gem->regrow = REGROW_TICKS;
        unit->load++;
    }
}

static void bank(rush_game *game, rush_unit *unit) {
    if (unit->load == 0 || distance(unit->at, rush_home(unit->team)) > 0) return;
    game->score[unit->team] += unit->load;
    record(game, RUSH_BANKED, unit);
    unit->load = 0;
}

void rush_step(rush_game *game) {
    game->tick++;
    for (rush_crystal *gem = game->crystals; gem < game->crystals + RUSH_CRYSTALS; gem++)
        if (gem->regrow > 0 && --gem->regrow == 0) gem->at = random_midfield(game);
    for (int id = 0; id < RUSH_UNITS; id++) steal(game, &game->units[id]);
    /* A coin decides which team gets a crystal that both reach on this tick. */
    int first = random_below(game, 2) * RUSH_TEAM_SIZE;
    for (int turn = 0; turn < RUSH_UNITS; turn++) {
        rush_unit *unit = &game->units[(first + turn) % RUSH_UNITS];
        walk(game, unit);
        gather(game, unit);
        bank(game, unit);
    }
}

rush_result rush_outcome(const rush_game *game, rush_team team) {
    int ours = game->score[team], theirs = game->score[rush_opponent(team)];
    if (game->tick < RUSH_TICK_LIMIT && ours < WINNING_SCORE && theirs < WINNING_SCORE) return RUSH_RUNNING;
    if (ours == theirs) return RUSH_DRAW;
    return ours > theirs ? RUSH_WIN : RUSH_LOSS;
}

/* The built-in bot. The rookie fetches one crystal at a time; the veteran fills its hands and steals. */

enum { CHASE_RADIUS = 3, ANYWHERE = RUSH_WIDTH + RUSH_HEIGHT };

static const rush_unit *nearest_carrier(const rush_sight *sight, rush_point from) {
    const rush_unit *best = NULL;
    int radius = CHASE_RADIUS;
    for (const rush_unit *enemy = sight->enemies; enemy < sight->enemies + sight->enemy_count; enemy++) {
        if (enemy->load == 0 || distance(from, enemy->at) > radius) continue;
        best = enemy;
        radius = distance(from, enemy->at) - 1;
    }
    return best;
}

static const rush_point *claim_crystal(const rush_sight *sight, bool claimed[], rush_point from, int radius) {
    const rush_point *best = NULL;
    for (int i = 0; i < sight->crystal_count; i++) {
        if (claimed[i] || distance(from, sight->crystals[i]) > radius) continue;
        best = &sight->crystals[i];
        radius = distance(from, *best) - 1;
    }
    if (best) claimed[best - sight->crystals] = true;
    return best;
}

/* The clock stands in for random numbers, which keeps the bot free of state. */
static rush_point scouting_spot(const uint8_t walls[RUSH_CELLS], const rush_sight *sight, int slot) {
    rush_point spot = {6 + (sight->tick * 5 + slot * 7) % 12, 1 + slot * 4 + sight->tick % 2};
    if (walls[cell(spot)]) spot.x++;
    return facing(sight->team, spot);
}

int rush_bot_decide(rush_level level, const uint8_t walls[RUSH_CELLS], const rush_sight *sight,
                    rush_order orders[RUSH_TEAM_SIZE]) {
    bool is_veteran = level == RUSH_VETERAN, claimed[RUSH_CRYSTALS] = {false};
    int count = 0;
    for (int slot = 0; slot < RUSH_TEAM_SIZE; slot++) {
        const rush_unit *unit = &sight->units[slot];
        if (unit->stun > 0) continue;
        const rush_unit *prey = is_veteran && unit->load == 0 ? nearest_carrier(sight, unit->at) : NULL;
        rush_order order = {.kind = RUSH_MOVE, .unit = unit->id, .to = rush_home(sight->team)};
        if (prey && distance(unit->at, prey->at) <= TAG_REACH) {
            order = (rush_order){.kind = RUSH_TAG, .unit = unit->id, .target = prey->id};
        } else if (prey) {
            order.to = prey->at;
        } else if (unit->load < (is_veteran ? MAX_LOAD : 1)) {
            int radius = unit->load > 0 ? SIGHT_RADIUS : ANYWHERE;
            const rush_point *gem = claim_crystal(sight, claimed, unit->at, radius);
            if (gem) order.to = *gem;
            else if (unit->has_goal) continue;
            else if (unit->load == 0) order.to = scouting_spot(walls, sight, slot);
        }
        orders[count++] = order;
    }
    return count;
}

/* FNV-1a over 32-bit words. */
static void mix(uint32_t *hash, int64_t word) { *hash = (*hash ^ (uint32_t)word) * 0x01000193u; }

uint32_t rush_checksum(const rush_game *game) {
    uint32_t hash = 0x811c9dc5u;
    mix(&hash, game->tick);
    mix(&hash, game->random);
    for (int i = 0; i < RUSH_CELLS; i++) mix(&hash, game->walls[i]);
    for (const rush_unit *unit = game->units; unit < game->units + RUSH_UNITS; unit++) {
        mix(&hash, cell(unit->at));
        mix(&hash, unit->load);
        mix(&hash, unit->stun);
        mix(&hash, unit->rest);
        mix(&hash, unit->has_goal ? cell(unit->goal) : -1);
    }
    for (const rush_crystal *gem = game->crystals; gem < game->crystals + RUSH_CRYSTALS; gem++) {
        mix(&hash, cell(gem->at));
        mix(&hash, gem->regrow);
    }
    for (int team = 0; team < RUSH_TEAMS; team++) {
        mix(&hash, game->score[team]);
        mix(&hash, game->stolen[team]);
    }
    return hash;
}

typedef struct tile {
    char text[3];
    const char *ansi;
} tile;

static tile tile_at(const rush_game *game, rush_point at) {
    static const char *const team_ansi[RUSH_TEAMS] = {"1;31", "1;34"};
    for (const rush_unit *unit = game->units; unit < game->units + RUSH_UNITS; unit++) {
        char state = (char)(unit->stun > 0 ? 'z' : '0' + unit->load);
        if (distance(unit->at, at) == 0) return (tile){{"RB"[unit->team], state}, team_ansi[unit->team]};
    }
    for (int team = 0; team < RUSH_TEAMS; team++)
        if (distance(rush_home((rush_team)team), at) == 0) return (tile){"[]", team_ansi[team]};
    for (const rush_crystal *gem = game->crystals; gem < game->crystals + RUSH_CRYSTALS; gem++)
        if (gem->regrow == 0 && distance(gem->at, at) == 0) return (tile){"<>", "1;36"};
    return is_floor(game, at) ? (tile){" .", "90"} : (tile){"##", "37"};
}

_Static_assert(RUSH_RENDER_BYTES > 64 + RUSH_CELLS * (sizeof "\x1b[1;31mR0\x1b[0m" - 1) + RUSH_HEIGHT,
               "the score line and a fully coloured board must fit");

void rush_render(const rush_game *game, bool colour, char out[RUSH_RENDER_BYTES]) {
    const char *end = out + RUSH_RENDER_BYTES;
    out += snprintf(out, RUSH_RENDER_BYTES, "tick %d/%d  red %d  blue %d\n", game->tick, RUSH_TICK_LIMIT,
                    game->score[RUSH_RED], game->score[RUSH_BLUE]);
    for (int i = 0; i < RUSH_CELLS; i++) {
        tile shown = tile_at(game, (rush_point){i % RUSH_WIDTH, i / RUSH_WIDTH});
        const char *newline = (i + 1) % RUSH_WIDTH == 0 ? "\n" : "";
        size_t room = (size_t)(end - out);
        out += colour ? snprintf(out, room, "\x1b[%sm%s\x1b[0m%s", shown.ansi, shown.text, newline)
                      : snprintf(out, room, "%s%s", shown.text, newline);
    }
}
