/* The rules of Crystal Rush, which know nothing of PlayerThree.
 *
 * examples/typescript/src has the same rules and bot: a change to one needs the same change to the other.
 * Enums are in the order of manifest.json. A game holds no pointers, so assignment copies it. */
#ifndef RUSH_RULES_H
#define RUSH_RULES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    RUSH_WIDTH = 24,
    RUSH_HEIGHT = 12,
    RUSH_CELLS = RUSH_WIDTH * RUSH_HEIGHT,
    RUSH_TEAMS = 2,
    RUSH_TEAM_SIZE = 3,
    RUSH_UNITS = RUSH_TEAMS * RUSH_TEAM_SIZE,
    RUSH_CRYSTALS = 8,
    RUSH_TICK_LIMIT = 300,
    RUSH_EVENTS_KEPT = 16,
    RUSH_RENDER_BYTES = 4096
};

typedef enum rush_team { RUSH_RED, RUSH_BLUE } rush_team;
typedef enum rush_level { RUSH_ROOKIE, RUSH_VETERAN } rush_level;
typedef enum rush_result { RUSH_RUNNING, RUSH_WIN, RUSH_LOSS, RUSH_DRAW } rush_result;
typedef enum rush_order_kind { RUSH_MOVE, RUSH_TAG } rush_order_kind;
typedef enum rush_event_kind { RUSH_BANKED, RUSH_STOLE } rush_event_kind;

typedef enum rush_error {
    RUSH_OK = -1,
    RUSH_NOT_YOUR_UNIT,
    RUSH_STUNNED,
    RUSH_BLOCKED,
    RUSH_HANDS_FULL,
    RUSH_OUT_OF_REACH,
    RUSH_NO_LOOT
} rush_error;

typedef struct rush_point {
    int x, y;
} rush_point;

typedef struct rush_unit {
    int id; /* Its index in the game. Red's come first. */
    rush_team team;
    rush_point at;
    int load;
    int stun; /* Ticks until it can act again. */
    int rest; /* Ticks until its next step. */
    bool has_goal;
    rush_point goal;
    bool has_target;
    int target; /* The unit it tags at the next step. */
} rush_unit;

typedef struct rush_crystal {
    rush_point at;
    int regrow; /* It is on the board while this is 0. */
} rush_crystal;

typedef struct rush_event {
    int tick;
    rush_event_kind kind;
    rush_team team;
    int crystals;
} rush_event;

typedef struct rush_game {
    int tick;
    uint32_t random;
    uint8_t walls[RUSH_CELLS]; /* 1 for a wall, row by row. */
    rush_unit units[RUSH_UNITS];
    rush_crystal crystals[RUSH_CRYSTALS];
    int score[RUSH_TEAMS];
    int stolen[RUSH_TEAMS];
    rush_event events[RUSH_EVENTS_KEPT]; /* The newest, oldest first. Both teams see them all. */
    int event_count;
} rush_game;

/* What the fog leaves to one team. */
typedef struct rush_sight {
    rush_team team;
    int tick, score, enemy_score;
    rush_unit units[RUSH_TEAM_SIZE];
    rush_unit enemies[RUSH_TEAM_SIZE]; /* These never have a goal. */
    int enemy_count;
    rush_point crystals[RUSH_CRYSTALS];
    int crystal_count;
} rush_sight;

typedef struct rush_order {
    rush_order_kind kind;
    int unit;
    rush_point to; /* For RUSH_MOVE. */
    int target;    /* For RUSH_TAG. */
} rush_order;

rush_team rush_opponent(rush_team team);
rush_point rush_home(rush_team team);

rush_game rush_create(uint64_t seed);
rush_sight rush_look(const rush_game *game, rush_team team);

/* Checks every number. Orders take effect at the next step, so neither team gains by going first. */
rush_error rush_apply(rush_game *game, rush_team team, rush_order order);
void rush_step(rush_game *game);
rush_result rush_outcome(const rush_game *game, rush_team team);

/* The built-in bot, which keeps no state. Returns the number of orders written. */
int rush_bot_decide(rush_level level, const uint8_t walls[RUSH_CELLS], const rush_sight *sight,
                    rush_order orders[RUSH_TEAM_SIZE]);

/* Equal to the TypeScript version's for the same state. */
uint32_t rush_checksum(const rush_game *game);

/* The score and the whole board, without fog: a string of RUSH_HEIGHT + 1 lines, each ending in a newline. */
void rush_render(const rush_game *game, bool colour, char out[RUSH_RENDER_BYTES]);

#endif
