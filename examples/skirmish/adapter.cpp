#include "adapter.hpp"

#include <algorithm>

namespace {

constexpr const char *KIND_NAMES[] = {"soldier", "rider", "cannon"};

void write_scores(p3::Writer out, const Battle &battle, Team team) {
    out.put("score", battle.score[team]).put("enemyScore", battle.score[opponent(team)]);
}

template <class Filter>
void write_units(p3::Writer out, const char *key, const Battle &battle, Team viewer, Filter wanted) {
    out.array(key, [&] {
        for (const Unit &unit : battle.units) {
            if (!unit.visible_to(viewer) || !wanted(unit)) continue;
            out.object([&] {
                out.id("id", "u", unit.id).put("kind", KIND_NAMES[unit.kind]).put("health", unit.health);
                write_place(out, unit.at);
                if (unit.team == viewer) out.put("idle", !unit.goal && !unit.barrage);
            });
        }
    });
}

void write_circles(p3::Writer out, const char *key, const std::vector<Circle> &circles) {
    out.array(key, [&] {
        for (const Circle &circle : circles) {
            out.object([&] { write_place(out.put("radius", int(circle.radius)), circle.at); });
        }
    });
}

}  // namespace

void write_place(p3::Writer out, Vec at) {
    out.put("x", std::clamp(int(at.x), 0, FIELD_WIDTH)).put("y", std::clamp(int(at.y), 0, FIELD_HEIGHT));
}

Vec read_place(p3::Value object) { return {float(object["x"].number()), float(object["y"].number())}; }

void write_order(p3::Writer out, const Order &order) {
    out.object([&] {
        out.put("kind", order.kind == Order::MOVE ? "move" : "bombard");
        out.array("units", [&] {
            for (int id : order.units) out.id("u", id);
        });
        write_place(out, order.to);
    });
}

p3::Result<> Skirmish::step() {
    battle.step();
    return {};
}

p3::Outcome Skirmish::outcome(uint32_t team) const {
    if (!battle.over()) return p3::Outcome::running;
    if (!battle.leader()) return p3::Outcome::draw;
    return battle.leader() == Team(team) ? p3::Outcome::win : p3::Outcome::loss;
}

// The host has checked the intent against the manifest, so its members are there and in range.
const char *Skirmish::apply(const p3::Intent &intent) {
    Order order{intent.value["kind"].is("move") ? Order::MOVE : Order::BOMBARD, {}, read_place(intent.value)};
    for (p3::Value unit : intent.value["units"]) order.units.push_back(unit.id());
    return battle.give(Team(intent.seat.team), Role(intent.seat.role), order) ? nullptr : "not_your_unit";
}

p3::Result<> Skirmish::observe(const p3::Observe &request, p3::Writer out) const {
    Team team = Team(request.seat.team);
    Role role = Role(request.seat.role);
    out.object([&] {
        write_scores(out.put("tick", battle.tick), battle, team);
        write_units(out, "units", battle, team,
                    [&](const Unit &unit) { return unit.team == team && unit.role() == role; });
        write_units(out, "enemies", battle, team, [&](const Unit &unit) { return unit.team != team; });
        out.array("beacons", [&] {
            for (const Beacon &beacon : battle.beacons) {
                const char *owner = !beacon.owner ? "nobody" : beacon.owner == team ? "us" : "enemy";
                out.object([&] { write_place(out.put("owner", owner), beacon.at); });
            }
        });
    });
    return {};
}

p3::Result<> Skirmish::events(p3::Seat seat, uint64_t since_tick, p3::Writer out) const {
    for (const Capture &capture : battle.captures) {
        if (uint64_t(capture.tick) <= since_tick) continue;
        const char *kind = capture.team == seat.team ? "captured" : "enemy_captured";
        out.object([&] { out.put("tick", capture.tick).put("kind", kind).put("beacon", capture.beacon); });
    }
    return {};
}

p3::Result<> Skirmish::match_data(p3::Seat seat, p3::Writer out) const {
    out.object([&] {
        out.put("role", ROLE_NAMES[seat.role]);
        out.object("base", [&] { write_place(out, base_of(Team(seat.team))); });
        write_circles(out, "rocks", battle.rocks);
        write_circles(out, "woods", battle.woods);
    });
    return {};
}

// The window draws the field straight from the battle. It reads the view for the signals that the host adds.
p3::Result<> Skirmish::view(uint32_t team, bool, p3::Writer out) const {
    out.object([&] { write_scores(out, battle, Team(team)); });
    return {};
}

p3::Result<> Skirmish::report(uint32_t team, p3::Writer out) const {
    out.object([&] { write_scores(out.put("losses", battle.losses[team]), battle, Team(team)); });
    return {};
}

p3::Result<> Skirmish::create_bot(p3::Seat seat, uint32_t level, p3::Value) {
    bot_levels_[seat.team][seat.role] = Level(level);
    return {};
}

p3::Result<> Skirmish::think_bot(p3::Seat seat, p3::Value, p3::Writer intents) {
    for (const Order &order : bot_orders(battle, Team(seat.team), Role(seat.role), bot_levels_[seat.team][seat.role])) {
        write_order(intents, order);
    }
    return {};
}
