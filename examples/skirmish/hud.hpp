// Draws the scores, who drives each seat, and the team's signals.
#pragma once

#include <playerthree.hpp>

#include "canvas.hpp"

inline constexpr int HUD_TOP = 60, HUD_BOTTOM = 40;

// `seats` is the result of the match's "seats" command, and `board` the view's signals.
void draw_hud(Canvas &canvas, const Battle &battle, p3::Value seats, p3::Value board, std::string_view hint);
// Marks the open signals on the field.
void draw_signals(Canvas &canvas, p3::Value board);
// Says why the match stands still.
void draw_banner(Canvas &canvas, const Battle &battle);
