// The rules of Skirmish, which know nothing of PlayerThree or SDL. Enums are in the order of manifest.json.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

struct Vec {
    float x = 0, y = 0;
    Vec operator+(Vec other) const { return {x + other.x, y + other.y}; }
    Vec operator-(Vec other) const { return {x - other.x, y - other.y}; }
    Vec operator*(float factor) const { return {x * factor, y * factor}; }
    float squared() const { return x * x + y * y; }
    float length() const { return std::sqrt(squared()); }
    bool within(float radius, Vec other) const { return (*this - other).squared() <= radius * radius; }
};

enum Team : uint32_t { RED, BLUE };
enum Role : uint32_t { CAPTAIN, GUNNER };
enum Kind { SOLDIER, RIDER, CANNON };

inline constexpr const char *TEAM_NAMES[] = {"red", "blue"}, *ROLE_NAMES[] = {"captain", "gunner"};

struct Stats {
    int count, health, damage, reload_ticks;
    float speed, range, sight, radius;
};

inline constexpr Stats STATS[] = {
    {120, 40, 4, 20, 1.5f, 62, 105, 4.5f},
    {24, 55, 5, 12, 3.0f, 34, 160, 5.0f},
    {6, 70, 18, 80, 1.0f, 300, 70, 8.0f},
};

inline constexpr int FIELD_WIDTH = 1280, FIELD_HEIGHT = 620;
inline constexpr int TICK_RATE = 20, TICK_LIMIT = 3600, WINNING_SCORE = 300;
inline constexpr int SHELL_TICKS = 26, BLAST_TICKS = 10, CAPTURE_TICKS = 60, WAVE_TICKS = 200;
inline constexpr float BEACON_RADIUS = 52, BLAST_RADIUS = 26, BASE_SIGHT = 150;

struct Unit {
    int id;  // Its index in the battle.
    Team team;
    Kind kind;
    Vec at, was_at, heading;
    int health = 0, reload = 0;
    std::optional<Vec> goal, barrage;
    std::optional<Vec> shot;  // Where it fired on this tick.
    bool spotted = false;     // Whether the other team sees it.

    bool alive() const { return health > 0; }
    bool visible_to(Team viewer) const { return alive() && (team == viewer || spotted); }
    Role role() const { return kind == CANNON ? GUNNER : CAPTAIN; }
};

struct Circle {
    Vec at;
    float radius;
};

struct Beacon {
    Vec at;
    int hold = 0;  // From CAPTURE_TICKS for red to its negative for blue.
    std::optional<Team> owner;
};

struct Shell {
    Vec from, to;
    int age = 0;  // It lands at SHELL_TICKS, and its blast lingers for BLAST_TICKS.
};

struct Capture {
    int tick, beacon;
    Team team;
};

struct Order {
    enum { MOVE, BOMBARD } kind;
    std::vector<int> units;
    Vec to;
};

inline Team opponent(Team team) { return team == RED ? BLUE : RED; }
inline Vec base_of(Team team) { return {team == RED ? 80.0f : FIELD_WIDTH - 80.0f, FIELD_HEIGHT / 2.0f}; }

class Battle {
public:
    explicit Battle(uint64_t seed);

    // Gives false, and does nothing, if a unit is not this seat's. Fallen units are skipped.
    bool give(Team team, Role role, const Order &order);
    void step();

    // The circles that a team sees.
    std::vector<Circle> sight(Team team) const;
    bool over() const;
    std::optional<Team> leader() const;
    uint32_t checksum() const;

    int tick = 0;
    std::array<int, 2> score{}, losses{};
    std::vector<Unit> units;
    std::vector<Circle> rocks, woods;
    std::vector<Beacon> beacons;
    std::vector<Shell> shells;
    std::vector<Capture> captures;

private:
    float random(float low, float high);
    Vec scatter(float radius);
    void place_terrain(std::vector<Circle> &circles, int pairs, float least, float most);
    const Unit *target_of(const Unit &unit) const;
    void hurt(Unit &unit, int damage);
    void reinforce();
    void fire(Unit &unit);
    void walk(Unit &unit);
    void land_shells();
    void jostle();
    void spot();
    void contest(Beacon &beacon);

    uint64_t random_state_;
};
