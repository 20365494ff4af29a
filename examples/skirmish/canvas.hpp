// An SDL window with smooth shapes and text.
#pragma once

#include <SDL.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "rules.hpp"

using Colour = SDL_Color;
using Texture = std::unique_ptr<SDL_Texture, void (*)(SDL_Texture *)>;

inline constexpr Colour TEAM_COLOURS[] = {{255, 98, 84, 255}, {88, 172, 255, 255}};
inline constexpr Colour WHITE{240, 240, 232, 255}, GREY{146, 156, 168, 255}, INK{14, 18, 24, 255},
    GOLD{255, 208, 96, 255};

inline Colour fade(Colour colour, float opacity) { return {colour.r, colour.g, colour.b, Uint8(colour.a * opacity)}; }

class Canvas {
public:
    Canvas(const char *title, int width, int height);

    Texture paint(int width, int height, const std::function<Colour(Vec pixel)> &colour_at);
    void clear();
    void image(const Texture &texture, Vec corner, Vec size, Colour tint = {255, 255, 255, 255});
    void box(Vec corner, Vec size, Colour colour);
    void line(Vec from, Vec to, float width, Colour colour);
    void disc(Vec centre, float radius, Colour colour);
    // A `share` below 1 draws that much of it, clockwise from the top.
    void ring(Vec centre, float radius, float width, Colour colour, float share = 1);
    // `anchor` is 0 for text that starts at `at`, 0.5 for centred text and 1 for text that ends there.
    void text(Vec at, std::string_view words, int scale, Colour colour, float anchor = 0);
    static float text_width(std::string_view words, int scale) { return float((6 * int(words.size()) - 1) * scale); }
    void present();
    void save(const std::string &path);

    // Added to every position.
    Vec origin;

private:
    struct Video {
        Video();
        ~Video() { SDL_Quit(); }
    };

    void quad(const Vec (&corners)[4], Colour colour);

    Video video_;
    std::unique_ptr<SDL_Window, void (*)(SDL_Window *)> window_;
    std::unique_ptr<SDL_Renderer, void (*)(SDL_Renderer *)> renderer_;
    Texture small_disc_{nullptr, SDL_DestroyTexture}, large_disc_{nullptr, SDL_DestroyTexture};
    Uint64 presented_ms_ = 0;
};
