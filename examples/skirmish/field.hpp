// Draws the battlefield as one team sees it.
#pragma once

#include "canvas.hpp"

// `blend` goes from 0 to 1 between two ticks, so that motion is smooth at any frame rate.
inline Vec drawn_at(const Unit &unit, float blend) { return unit.was_at + (unit.at - unit.was_at) * blend; }

class Field {
public:
    Field(Canvas &canvas, const Battle &battle);
    void draw(Team viewer, float blend);

private:
    void draw_terrain();
    void draw_fog(Team viewer);
    void draw_beacon(const Beacon &beacon);
    void draw_flag(const Beacon &beacon);
    void draw_unit(const Unit &unit, float blend);
    void draw_shell(const Shell &shell, float blend);

    Canvas &canvas_;
    const Battle &battle_;
    Texture ground_, fog_{nullptr, SDL_DestroyTexture};
    std::vector<Circle> sight_;
    int fog_tick_ = -1;
};
