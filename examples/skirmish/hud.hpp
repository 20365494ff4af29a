// Draws the scores, who drives each seat, and the team's signals.
#pragma once

#include <playerthree.hpp>

#include "canvas.hpp"

inline constexpr int HUD_TOP = 60, HUD_BOTTOM = 40;

// `board` is the view's signals.
void draw_hud(Canvas &canvas, const Battle &battle, p3::Value board, std::string_view hint);
// Says who drives a seat, on top of what draw_hud has drawn.
void draw_badge(Canvas &canvas, p3::Seat seat, const p3::SeatStatus &status);
// Marks the open signals on the field.
void draw_signals(Canvas &canvas, p3::Value board);
// Says why the match stands still.
void draw_banner(Canvas &canvas, const Battle &battle);
