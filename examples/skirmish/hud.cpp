#include "hud.hpp"

#include <algorithm>

#include "adapter.hpp"

namespace {

constexpr float MIDDLE = FIELD_WIDTH / 2.0f;
constexpr Colour PANEL{34, 42, 54, 255}, GREEN{126, 220, 140, 255}, VIOLET{198, 156, 255, 255};

bool is_open(p3::Value signal) { return signal["state"].is("submitted") || signal["state"].is("working"); }

struct Badge {
    std::string label;
    Colour colour;
};

Badge badge_of(const p3::SeatStatus &status) {
    if (status.controller == p3::Controller::agent && !status.agent_active) return {"agent away", GREY};
    std::string version = status.policy_version ? " v" + std::to_string(*status.policy_version) : "";
    switch (status.controller) {
        case p3::Controller::human: return {"human" + version, GOLD};
        case p3::Controller::policy: return {"policy" + version, GREEN};
        case p3::Controller::agent: return {"agent" + version, VIOLET};
        case p3::Controller::bot: return {"bot" + version, GREY};
        default: return {"none" + version, GREY};
    }
}

void draw_score(Canvas &canvas, const Battle &battle, Team team) {
    constexpr float BAR = 250, GAP = 64;
    float outward = team == RED ? -1 : 1, filled = BAR * std::min(1.0f, float(battle.score[team]) / WINNING_SCORE);
    auto bar = [&](float length, Colour colour) {
        canvas.box({team == RED ? MIDDLE - GAP - length : MIDDLE + GAP, 40}, {length, 10}, colour);
    };
    bar(BAR, PANEL);
    bar(filled, TEAM_COLOURS[team]);
    auto held = std::count_if(battle.beacons.begin(), battle.beacons.end(),
                              [&](const Beacon &each) { return each.owner == team; });
    canvas.text({MIDDLE + outward * GAP, 11}, std::to_string(battle.score[team]), 3, TEAM_COLOURS[team], team == RED);
    canvas.text({MIDDLE + outward * (GAP + BAR), 18}, "beacons: " + std::to_string(held), 2, GREY, team == BLUE);
}

}  // namespace

void draw_badge(Canvas &canvas, p3::Seat seat, const p3::SeatStatus &status) {
    Badge badge = badge_of(status);
    Vec at{(seat.team == RED ? 16.0f : FIELD_WIDTH - 292.0f) + (seat.role == GUNNER ? 144 : 0), 9};
    canvas.text(at, ROLE_NAMES[seat.role], 2, TEAM_COLOURS[seat.team]);
    canvas.box(at + Vec{0, 20}, {132, 22}, badge.colour);
    canvas.text(at + Vec{66, 24}, badge.label, 2, INK, 0.5f);
}

void draw_hud(Canvas &canvas, const Battle &battle, p3::Value board, std::string_view hint) {
    canvas.box({}, {FIELD_WIDTH, HUD_TOP}, INK);
    for (Team team : {RED, BLUE}) draw_score(canvas, battle, team);
    int left = (TICK_LIMIT - battle.tick) / TICK_RATE;
    canvas.text({MIDDLE, 20}, std::to_string(left / 60) + (left % 60 < 10 ? ":0" : ":") + std::to_string(left % 60), 3,
                WHITE, 0.5f);

    Vec foot{0, HUD_TOP + FIELD_HEIGHT};
    canvas.box(foot, {FIELD_WIDTH, HUD_BOTTOM}, INK);
    canvas.text(foot + Vec{16, 13}, hint, 2, GREY);
    if (board.size() == 0) return;
    p3::Value newest = board.at(board.size() - 1);
    std::string line = std::string(newest["from"].string()) + " > " + std::string(newest["to"].string()) + ": " +
                       std::string(newest["kind"].string()) + " - " + std::string(newest["state"].string());
    canvas.text(foot + Vec{FIELD_WIDTH - 16, 13}, line, 2, is_open(newest) ? GOLD : GREY, 1);
}

void draw_signals(Canvas &canvas, p3::Value board) {
    for (p3::Value signal : board) {
        if (!is_open(signal)) continue;
        Vec at = read_place(signal);
        Colour colour = signal["state"].is("submitted") ? WHITE : signal["kind"].is("strike") ? GOLD : GREEN;
        canvas.ring(at, 30, 2, colour);
        for (Vec spoke : {Vec{1, 0}, {-1, 0}, {0, 1}, {0, -1}})
            canvas.line(at + spoke * 20, at + spoke * 38, 2, colour);
        float width = Canvas::text_width(signal["kind"].string(), 2) + 10;
        canvas.box(at - Vec{width / 2, 62}, {width, 20}, fade(INK, 0.8f));
        canvas.text(at - Vec{0, 59}, signal["kind"].string(), 2, colour, 0.5f);
    }
}

void draw_banner(Canvas &canvas, const Battle &battle) {
    std::optional<Team> winner = battle.leader();
    std::string title = !battle.over() ? "waiting for the agent"
                        : winner       ? std::string(TEAM_NAMES[*winner]) + " wins"
                                       : "draw";
    canvas.box({0, 300}, {FIELD_WIDTH, 124}, fade(INK, 0.85f));
    canvas.text({MIDDLE, 324}, title, 6, winner ? TEAM_COLOURS[*winner] : WHITE, 0.5f);
    canvas.text({MIDDLE, 388}, battle.over() ? "esc: quit" : "the terminal says how to attach it - enter: start now", 2,
                GREY, 0.5f);
}
