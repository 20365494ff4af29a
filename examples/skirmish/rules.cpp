#include "rules.hpp"

#include <algorithm>

namespace {

constexpr Vec FIELD{FIELD_WIDTH, FIELD_HEIGHT};
constexpr float RANK_SPACING = 12, SHELL_SCATTER = 22;

Vec toward(Vec from, Vec to) { return (to - from) * (1 / std::max((to - from).length(), 0.001f)); }

Vec on_field(Vec at) { return {std::clamp(at.x, 6.0f, FIELD.x - 6), std::clamp(at.y, 6.0f, FIELD.y - 6)}; }

bool covers(const std::vector<Circle> &circles, Vec at) {
    return std::any_of(circles.begin(), circles.end(),
                       [&](const Circle &circle) { return at.within(circle.radius, circle.at); });
}

// A place in a square that `count` units form around the origin.
Vec rank_and_file(int place, int count) {
    int side = int(std::ceil(std::sqrt(float(count)))), ranks = (count + side - 1) / side;
    return Vec{place / side - (ranks - 1) / 2.0f, place % side - (side - 1) / 2.0f} * RANK_SPACING;
}

}  // namespace

Battle::Battle(uint64_t seed) : random_state_(seed) {
    for (Vec at : {Vec{370, 450}, {520, 120}, {640, 310}, {760, 500}, {910, 170}}) beacons.push_back({at, 0, {}});
    place_terrain(rocks, 6, 14, 28);
    place_terrain(woods, 5, 38, 62);
    for (Team team : {RED, BLUE}) {
        for (Kind kind : {SOLDIER, RIDER, CANNON}) {
            for (int i = 0; i < STATS[kind].count; i++)
                units.push_back({int(units.size()), team, kind, {}, {}, {}, 0, 0, {}, {}, {}});
        }
    }
    reinforce();
}

// The standard distributions differ between libraries, and a seed must give the same map everywhere.
float Battle::random(float low, float high) {
    random_state_ = random_state_ * 6364136223846793005u + 1442695040888963407u;
    return low + (high - low) * float(random_state_ >> 40) / (1 << 24);
}

Vec Battle::scatter(float radius) { return {random(-radius, radius), random(-radius, radius)}; }

// Each circle has a twin on the other side, so that the map is fair.
void Battle::place_terrain(std::vector<Circle> &circles, int pairs, float least, float most) {
    for (int tries = 0; tries < 1000 && int(circles.size()) < 2 * pairs; tries++) {
        Circle next{{random(200, FIELD.x / 2 - most), random(45, FIELD.y - 45)}, random(least, most)};
        bool clear = true;
        for (const Beacon &beacon : beacons) clear &= !next.at.within(next.radius + BEACON_RADIUS + 12, beacon.at);
        for (const auto *others : {&rocks, &woods}) {
            for (const Circle &other : *others) clear &= !next.at.within(next.radius + other.radius + 22, other.at);
        }
        if (clear) circles.insert(circles.end(), {next, {FIELD - next.at, next.radius}});
    }
}

bool Battle::give(Team team, Role role, const Order &order) {
    for (int id : order.units) {
        if (id < 0 || id >= int(units.size()) || units[id].team != team || units[id].role() != role) return false;
    }
    int place = 0;
    for (int id : order.units) {
        Unit &unit = units[id];
        if (!unit.alive()) continue;
        unit.goal = unit.barrage = std::nullopt;
        Vec offset = rank_and_file(place++, int(order.units.size())) * (team == RED ? 1.0f : -1.0f);
        if (order.kind == Order::MOVE) unit.goal = on_field(order.to + offset);
        else unit.barrage = order.to;
    }
    return true;
}

void Battle::step() {
    tick++;
    // Who fires is settled first, so that a unit that falls on this tick still shoots back.
    std::vector<Unit *> standing;
    for (Unit &unit : units) {
        unit.was_at = unit.at;
        unit.shot.reset();
        if (unit.alive()) standing.push_back(&unit);
    }
    for (Unit *unit : standing) fire(*unit);
    for (Unit *unit : standing) walk(*unit);
    land_shells();
    jostle();
    if (tick % WAVE_TICKS == 0) reinforce();
    spot();
    for (Beacon &beacon : beacons) contest(beacon);
}

void Battle::reinforce() {
    for (Unit &unit : units) {
        if (unit.alive()) continue;
        Vec forward{unit.team == RED ? 1.0f : -1.0f, 0};
        Vec at = on_field(base_of(unit.team) + forward * (unit.kind == CANNON ? -40.0f : 20.0f) + scatter(55));
        unit = {unit.id, unit.team, unit.kind, at, at, forward, STATS[unit.kind].health, 0, {}, {}, {}};
    }
}

const Unit *Battle::target_of(const Unit &unit) const {
    const Unit *nearest = nullptr;
    float reach = STATS[unit.kind].range;
    for (const Unit &other : units) {
        if (other.team == unit.team || !other.visible_to(unit.team) || !unit.at.within(reach, other.at)) continue;
        nearest = &other;
        reach = (other.at - unit.at).length();
    }
    return nearest;
}

void Battle::hurt(Unit &unit, int damage) {
    if (!unit.alive()) return;
    unit.health -= covers(woods, unit.at) ? damage / 2 : damage;
    if (!unit.alive()) losses[unit.team]++;
}

void Battle::fire(Unit &unit) {
    const Stats &stats = STATS[unit.kind];
    if (unit.reload > 0 && --unit.reload > 0) return;
    if (unit.kind == CANNON) {
        if (!unit.barrage || !unit.at.within(stats.range, *unit.barrage)) return;
        unit.shot = *unit.barrage + scatter(SHELL_SCATTER);
        shells.push_back({unit.at, *unit.shot});
    } else {
        const Unit *target = target_of(unit);
        if (!target) return;
        unit.shot = target->at;
        hurt(units[target->id], stats.damage);
    }
    unit.heading = toward(unit.at, *unit.shot);
    unit.reload = stats.reload_ticks + int(random(0, 5));
}

void Battle::walk(Unit &unit) {
    const Stats &stats = STATS[unit.kind];
    if (unit.goal && unit.at.within(RANK_SPACING / 2, *unit.goal)) unit.goal.reset();
    std::optional<Vec> to = unit.barrage && !unit.at.within(stats.range, *unit.barrage) ? unit.barrage : unit.goal;
    if (!to) return;
    unit.heading = toward(unit.at, *to);
    for (const Circle &rock : rocks) {
        Vec out = toward(rock.at, unit.at), along{-out.y, out.x};
        bool blocked = out.x * unit.heading.x + out.y * unit.heading.y < 0;
        if (!blocked || !unit.at.within(rock.radius + stats.radius + 2, rock.at)) continue;
        if (to->within(rock.radius + stats.radius, rock.at)) unit.goal.reset();
        unit.heading = along * (along.x * unit.heading.x + along.y * unit.heading.y < 0 ? -1.0f : 1.0f);
    }
    unit.at =
        unit.at + unit.heading * (stats.speed * (unit.reload > 0 ? 0.3f : 1) * (covers(woods, unit.at) ? 0.6f : 1));
}

void Battle::land_shells() {
    for (Shell &shell : shells) {
        if (++shell.age != SHELL_TICKS) continue;
        for (Unit &unit : units) {
            if (unit.at.within(BLAST_RADIUS, shell.to)) hurt(unit, STATS[CANNON].damage);
        }
    }
    auto spent = [](const Shell &shell) { return shell.age >= SHELL_TICKS + BLAST_TICKS; };
    shells.erase(std::remove_if(shells.begin(), shells.end(), spent), shells.end());
}

void Battle::jostle() {
    for (Unit &unit : units) {
        if (!unit.alive()) continue;
        float radius = STATS[unit.kind].radius;
        for (Unit *other = units.data(); other < &unit; other++) {
            float room = radius + STATS[other->kind].radius + 1;
            if (std::abs(unit.at.x - other->at.x) > room || !other->alive() || !unit.at.within(room, other->at))
                continue;
            Vec push = toward(other->at, unit.at) * ((room - (unit.at - other->at).length()) / 2);
            unit.at = unit.at + push;
            other->at = on_field(other->at - push);
        }
        for (const Circle &rock : rocks) {
            if (unit.at.within(rock.radius + radius, rock.at))
                unit.at = rock.at + toward(rock.at, unit.at) * (rock.radius + radius);
        }
        unit.at = on_field(unit.at);
    }
}

std::vector<Circle> Battle::sight(Team team) const {
    std::vector<Circle> circles{{base_of(team), BASE_SIGHT}};
    for (const Unit &unit : units) {
        if (unit.team == team && unit.alive()) circles.push_back({unit.at, STATS[unit.kind].sight});
    }
    return circles;
}

void Battle::spot() {
    const std::vector<Circle> seen[] = {sight(RED), sight(BLUE)};
    for (Unit &unit : units) unit.spotted = unit.alive() && covers(seen[opponent(unit.team)], unit.at);
}

void Battle::contest(Beacon &beacon) {
    int lead = 0;
    for (const Unit &unit : units) {
        if (unit.alive() && unit.at.within(BEACON_RADIUS, beacon.at)) lead += unit.team == RED ? 1 : -1;
    }
    beacon.hold = std::clamp(beacon.hold + std::clamp(lead, -1, 1), -CAPTURE_TICKS, CAPTURE_TICKS);
    if (beacon.hold == 0) beacon.owner.reset();
    if (!beacon.owner && std::abs(beacon.hold) == CAPTURE_TICKS) {
        beacon.owner = beacon.hold > 0 ? RED : BLUE;
        captures.push_back({tick, int(&beacon - beacons.data()), *beacon.owner});
    }
    if (beacon.owner && tick % TICK_RATE == 0) score[*beacon.owner]++;
}

bool Battle::over() const { return tick >= TICK_LIMIT || std::max(score[RED], score[BLUE]) >= WINNING_SCORE; }

std::optional<Team> Battle::leader() const {
    if (score[RED] == score[BLUE]) return std::nullopt;
    return score[RED] > score[BLUE] ? RED : BLUE;
}

uint32_t Battle::checksum() const {
    uint32_t hash = 0x811c9dc5;
    for (const Unit &unit : units) {
        for (int word : {int(unit.at.x), int(unit.at.y), unit.health}) hash = (hash ^ uint32_t(word)) * 0x01000193;
    }
    return hash;
}
