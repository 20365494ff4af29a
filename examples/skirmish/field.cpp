#include "field.hpp"

#include <algorithm>

namespace {

constexpr Vec FIELD_SIZE{FIELD_WIDTH, FIELD_HEIGHT};
constexpr int GROUND_CELL = 2, FOG_CELL = 10;

Colour mix(Colour from, Colour to, float share) {
    auto channel = [&](Uint8 a, Uint8 b) { return Uint8(a + (b - a) * std::clamp(share, 0.0f, 1.0f)); };
    return {channel(from.r, to.r), channel(from.g, to.g), channel(from.b, to.b), 255};
}

Colour colour_of(const Beacon &beacon) { return beacon.owner ? TEAM_COLOURS[*beacon.owner] : WHITE; }

float distance_to_road(Vec at, Vec from, Vec to) {
    Vec road = to - from, offset = at - from;
    return (offset - road * std::clamp((offset.x * road.x + offset.y * road.y) / road.squared(), 0.0f, 1.0f)).length();
}

Colour ground_at(const Battle &battle, Vec at) {
    float swell = std::sin(at.x / 83 + 2 * std::sin(at.y / 67)) + std::sin(at.y / 49 + 2 * std::sin(at.x / 131));
    Colour grass = mix({78, 112, 66, 255}, {94, 126, 72, 255}, std::floor(swell + 2) / 3);
    Vec bent = at + Vec{std::sin(at.y / 37), std::sin(at.x / 45)} * 7;
    float road = FIELD_WIDTH;
    for (int i : {0, 1}) {
        Vec middle = battle.beacons[2].at, west = battle.beacons[i].at, east = battle.beacons[4 - i].at;
        road = std::min({road, distance_to_road(bent, base_of(RED), west), distance_to_road(bent, west, middle),
                         distance_to_road(bent, middle, east), distance_to_road(bent, east, base_of(BLUE))});
    }
    return mix(grass, {132, 124, 88, 255}, (9 - road) / 3);
}

// From 0 in the fog to 1 in plain sight.
float light_at(const std::vector<Circle> &sight, Vec at) {
    float light = 0;
    for (const Circle &circle : sight) {
        float reach = circle.radius + FOG_CELL;
        if (at.within(reach, circle.at)) light = std::max(light, (reach - (at - circle.at).length()) / (2 * FOG_CELL));
        if (light >= 1) return 1;
    }
    return light;
}

// Spreads points evenly over a disc of radius 1, like a sunflower's seeds.
Vec sunflower(int index, int count) {
    return Vec{std::cos(index * 2.39996f), std::sin(index * 2.39996f)} * std::sqrt((index + 0.5f) / count);
}

}  // namespace

Field::Field(Canvas &canvas, const Battle &battle)
    : canvas_(canvas),
      battle_(battle),
      ground_(canvas.paint(FIELD_WIDTH / GROUND_CELL, FIELD_HEIGHT / GROUND_CELL,
                           [&](Vec cell) { return ground_at(battle, cell * GROUND_CELL); })) {}

void Field::draw(Team viewer, float blend) {
    draw_terrain();
    draw_fog(viewer);
    for (const Beacon &beacon : battle_.beacons) draw_beacon(beacon);
    for (const Unit &unit : battle_.units) {
        if (unit.visible_to(viewer)) draw_unit(unit, blend);
    }
    for (const Beacon &beacon : battle_.beacons) draw_flag(beacon);
    for (const Shell &shell : battle_.shells) draw_shell(shell, blend);
}

void Field::draw_terrain() {
    canvas_.image(ground_, {}, FIELD_SIZE);
    for (const Circle &wood : battle_.woods) {
        int trees = int(wood.radius * wood.radius / 80);
        for (int i = 0; i < trees; i++) {
            Vec at = wood.at + sunflower(i, trees) * (wood.radius - 4);
            float size = 8.0f + i * 7 % 4;
            canvas_.disc(at + Vec{2, 3}, size + 1, fade(INK, 0.35f));
            canvas_.disc(at, size, {40, 82, 52, 255});
            canvas_.disc(at - Vec{2, 2}, size * 0.6f, {54, 102, 60, 255});
        }
    }
    for (const Circle &rock : battle_.rocks) {
        canvas_.disc(rock.at + Vec{2, 4}, rock.radius + 1, fade(INK, 0.35f));
        for (int i = 6; i >= 0; i--) {
            Vec at = rock.at + sunflower(i, 7) * (rock.radius * 0.6f);
            canvas_.disc(at, rock.radius * 0.52f, {96, 100, 106, 255});
            canvas_.disc(at - Vec{1, 2}, rock.radius * 0.4f, mix({160, 162, 162, 255}, {118, 122, 126, 255}, i / 6.0f));
        }
    }
    for (Team team : {RED, BLUE}) {
        Vec base = base_of(team);
        canvas_.disc(base, 48, {132, 124, 88, 255});
        canvas_.box(base - Vec{22, 22}, {44, 44}, {88, 92, 100, 255});
        for (Vec corner : {Vec{-22, -22}, {22, -22}, {-22, 22}, {22, 22}})
            canvas_.disc(base + corner, 9, {150, 152, 156, 255});
        canvas_.box(base - Vec{12, 12}, {24, 24}, mix(TEAM_COLOURS[team], INK, 0.25f));
    }
}

void Field::draw_fog(Team viewer) {
    if (fog_tick_ != battle_.tick) {
        fog_tick_ = battle_.tick;
        sight_ = battle_.sight(viewer);
        fog_ = canvas_.paint(FIELD_WIDTH / FOG_CELL, FIELD_HEIGHT / FOG_CELL, [&](Vec cell) {
            return fade({10, 16, 30, 255}, 0.62f * (1 - light_at(sight_, cell * FOG_CELL)));
        });
    }
    canvas_.image(fog_, {}, FIELD_SIZE);
}

void Field::draw_beacon(const Beacon &beacon) {
    canvas_.disc(beacon.at, BEACON_RADIUS, fade(colour_of(beacon), 0.16f));
    canvas_.ring(beacon.at, BEACON_RADIUS, 1.5f, fade(WHITE, 0.4f));
    canvas_.ring(beacon.at, BEACON_RADIUS + 1, 3, TEAM_COLOURS[beacon.hold > 0 ? RED : BLUE],
                 std::abs(beacon.hold) / float(CAPTURE_TICKS));
}

void Field::draw_flag(const Beacon &beacon) {
    canvas_.box(beacon.at - Vec{2, 28}, {21, 15}, INK);
    canvas_.box(beacon.at - Vec{1, 27}, {2, 29}, WHITE);
    canvas_.box(beacon.at + Vec{1, -26}, {16, 11}, colour_of(beacon));
}

void Field::draw_unit(const Unit &unit, float blend) {
    const Stats &stats = STATS[unit.kind];
    Vec at = drawn_at(unit, blend), ahead = unit.heading, side{-ahead.y, ahead.x};
    Colour colour = mix(INK, TEAM_COLOURS[unit.team], 0.55f + 0.45f * unit.health / stats.health);
    if (unit.kind == CANNON) {
        canvas_.line(at - side * 9, at + side * 9, 9, INK);
        canvas_.disc(at, 7, colour);
        canvas_.line(at - ahead * 3, at + ahead * 15, 4, {214, 214, 206, 255});
        return;
    }
    if (unit.shot) canvas_.line(at, *unit.shot, 1.2f, fade({255, 240, 170, 255}, 0.8f));
    if (unit.kind == RIDER) {
        for (float along : {-3.5f, 3.5f}) canvas_.disc(at + ahead * along, 4.5f, INK);
        for (float along : {-3.5f, 0.0f, 3.5f}) canvas_.disc(at + ahead * along, 3.6f, colour);
        canvas_.disc(at, 2, WHITE);
    } else {
        canvas_.line(at, at + ahead * 8, 1.5f, INK);
        canvas_.disc(at, stats.radius + 0.7f, INK);
        canvas_.disc(at, stats.radius - 0.5f, colour);
    }
}

void Field::draw_shell(const Shell &shell, float blend) {
    if (shell.age < SHELL_TICKS) {
        auto ground = [&](float share) { return shell.from + (shell.to - shell.from) * share; };
        float flown = (shell.age + blend) / SHELL_TICKS;
        if (light_at(sight_, ground(flown)) == 0) return;
        for (int puff = 6; puff >= 0; puff--) {
            float share = std::max(flown - puff * 0.015f, 0.0f);
            canvas_.disc(ground(share) - Vec{0, 200 * share * (1 - share)}, 3.5f - puff * 0.3f,
                         puff ? fade(WHITE, 0.5f - puff * 0.06f) : GOLD);
        }
    } else if (light_at(sight_, shell.to) > 0) {
        float spent = (shell.age - SHELL_TICKS + blend) / BLAST_TICKS;
        canvas_.disc(shell.to, BLAST_RADIUS * (0.6f + 0.5f * spent), fade({255, 150, 50, 255}, 0.8f * (1 - spent)));
        canvas_.disc(shell.to, BLAST_RADIUS * 0.5f * (1 - spent), fade({255, 244, 190, 255}, 0.9f));
    }
}
