#include "controls.hpp"

#include <algorithm>

#include "field.hpp"
#include "hud.hpp"

namespace {

constexpr float CLICK_REACH = 6;
constexpr Uint64 FEEDBACK_MS = 900;

Vec field_point(int x, int y) { return {float(x), float(y - HUD_TOP)}; }

}  // namespace

void Controls::handle(const SDL_Event &event) {
    bool waiting = !session_.battle().over() && event.type == SDL_KEYDOWN && !session_.can_tick();
    if (waiting && event.key.keysym.sym == SDLK_RETURN) must(session_.match.command("start"));
    if (!session_.human) return;

    if (event.type == SDL_KEYDOWN && !event.key.repeat) press(event.key.keysym.sym);
    if (event.type == SDL_MOUSEMOTION) pointer_ = field_point(event.motion.x, event.motion.y);
    if (event.type != SDL_MOUSEBUTTONDOWN && event.type != SDL_MOUSEBUTTONUP) return;

    pointer_ = field_point(event.button.x, event.button.y);
    bool down = event.type == SDL_MOUSEBUTTONDOWN;
    if (event.button.button == SDL_BUTTON_LEFT) {
        if (!down && drag_start_) select(*drag_start_, pointer_);
        drag_start_ = down ? std::optional(pointer_) : std::nullopt;
    } else if (event.button.button == SDL_BUTTON_RIGHT && down && !selected_.empty()) {
        answered(session_.give({Order::MOVE, selected_, pointer_}));
    }
}

void Controls::press(SDL_Keycode key) {
    if (key == SDLK_a) select({}, {FIELD_WIDTH, FIELD_HEIGHT});
    if (key == SDLK_s) answered(session_.signal(pointer_));
    if (key == SDLK_b && session_.human->role == GUNNER) answered(session_.give({Order::BOMBARD, selected_, pointer_}));
}

void Controls::select(Vec corner, Vec opposite) {
    auto between = [](float value, float a, float b) {
        return value >= std::min(a, b) - CLICK_REACH && value <= std::max(a, b) + CLICK_REACH;
    };
    selected_.clear();
    for (const Unit &unit : session_.battle().units) {
        bool ours = unit.alive() && unit.team == session_.human->team && unit.role() == session_.human->role;
        if (ours && between(unit.at.x, corner.x, opposite.x) && between(unit.at.y, corner.y, opposite.y))
            selected_.push_back(unit.id);
    }
}

void Controls::answered(const std::string &refusal) {
    last_order_ = {pointer_, refusal, SDL_GetTicks64() + FEEDBACK_MS};
}

void Controls::draw(Canvas &canvas, float blend) const {
    for (int id : selected_) {
        const Unit &unit = session_.battle().units[id];
        if (unit.alive()) canvas.ring(drawn_at(unit, blend), STATS[unit.kind].radius + 2, 1.2f, fade(WHITE, 0.9f));
    }
    if (drag_start_) {
        Vec corner{std::min(drag_start_->x, pointer_.x), std::min(drag_start_->y, pointer_.y)};
        canvas.box(corner, {std::abs(drag_start_->x - pointer_.x), std::abs(drag_start_->y - pointer_.y)},
                   fade(WHITE, 0.2f));
    }
    if (Uint64 now = SDL_GetTicks64(); now < last_order_.until_ms) {
        float left = float(last_order_.until_ms - now) / FEEDBACK_MS;
        canvas.ring(last_order_.at, 4 + 16 * left, 2,
                    fade(last_order_.refusal.empty() ? WHITE : TEAM_COLOURS[RED], left));
    }
}

std::string Controls::hint() const {
    if (!session_.human) return "watching red";
    if (!last_order_.refusal.empty() && SDL_GetTicks64() < last_order_.until_ms)
        return "refused: " + last_order_.refusal;
    return std::string("drag: select  a: all  right click: move  ") +
           (session_.human->role == CAPTAIN ? "s: call a strike" : "b: fire  s: cover");
}
