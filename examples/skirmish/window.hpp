// The frame loop: input, at most one tick, and a picture.
#pragma once

#include "controls.hpp"
#include "field.hpp"
#include "session.hpp"

class Window {
public:
    explicit Window(Session &session);

    // `seconds` is the time since the last frame. Gives false once the player has closed the window.
    bool frame(float seconds);
    void save(const std::string &path);

private:
    void draw();

    Session &session_;
    Canvas canvas_;
    Field field_;
    Controls controls_;
    float ticks_due_ = 0;
};
