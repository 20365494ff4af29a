// Turns the mouse and keyboard into the human's selection, orders and signals.
#pragma once

#include "canvas.hpp"
#include "session.hpp"

class Controls {
public:
    explicit Controls(Session &session) : session_(session) {}

    void handle(const SDL_Event &event);
    void draw(Canvas &canvas, float blend) const;
    // The keys, or for a moment why an order was refused.
    std::string hint() const;

private:
    void press(SDL_Keycode key);
    void select(Vec corner, Vec opposite);
    void answered(const std::string &refusal);

    Session &session_;
    std::vector<int> selected_;
    Vec pointer_;
    std::optional<Vec> drag_start_;
    struct {
        Vec at;
        std::string refusal;
        Uint64 until_ms = 0;
    } last_order_;
};
