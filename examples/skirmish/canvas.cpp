#include "canvas.hpp"

#include <algorithm>
#include <stdexcept>

#include "font.hpp"

namespace {

template <class T>
T or_throw(T success) {
    if (!success) throw std::runtime_error(std::string("SDL: ") + SDL_GetError());
    return success;
}

}  // namespace

Canvas::Video::Video() {
    SDL_SetMainReady();
    or_throw(SDL_Init(SDL_INIT_VIDEO) == 0);
    SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
}

Canvas::Canvas(const char *title, int width, int height)
    : window_(or_throw(SDL_CreateWindow(title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width, height,
                                        SDL_WINDOW_RESIZABLE)),
              SDL_DestroyWindow),
      renderer_(or_throw(SDL_CreateRenderer(window_.get(), -1, SDL_RENDERER_PRESENTVSYNC)), SDL_DestroyRenderer) {
    SDL_RenderSetLogicalSize(renderer_.get(), width, height);
    SDL_SetRenderDrawBlendMode(renderer_.get(), SDL_BLENDMODE_BLEND);
    auto disc_of = [&](int size) {
        float radius = size / 2.0f;
        return paint(size, size, [&](Vec pixel) {
            return fade({255, 255, 255, 255},
                        std::clamp((radius - (pixel - Vec{radius, radius}).length()) / 1.5f, 0.0f, 1.0f));
        });
    };
    small_disc_ = disc_of(16);
    large_disc_ = disc_of(96);
}

Texture Canvas::paint(int width, int height, const std::function<Colour(Vec)> &colour_at) {
    std::vector<Colour> pixels;
    for (int i = 0; i < width * height; i++) pixels.push_back(colour_at({i % width + 0.5f, i / width + 0.5f}));
    Texture texture(
        or_throw(SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGBA32, SDL_TEXTUREACCESS_STATIC, width, height)),
        SDL_DestroyTexture);
    SDL_UpdateTexture(texture.get(), nullptr, pixels.data(), width * int(sizeof(Colour)));
    SDL_SetTextureBlendMode(texture.get(), SDL_BLENDMODE_BLEND);
    return texture;
}

void Canvas::clear() {
    SDL_SetRenderDrawColor(renderer_.get(), INK.r, INK.g, INK.b, INK.a);
    SDL_RenderClear(renderer_.get());
}

void Canvas::image(const Texture &texture, Vec corner, Vec size, Colour tint) {
    SDL_FRect area{origin.x + corner.x, origin.y + corner.y, size.x, size.y};
    SDL_SetTextureColorMod(texture.get(), tint.r, tint.g, tint.b);
    SDL_SetTextureAlphaMod(texture.get(), tint.a);
    SDL_RenderCopyF(renderer_.get(), texture.get(), nullptr, &area);
}

void Canvas::box(Vec corner, Vec size, Colour colour) {
    SDL_FRect area{origin.x + corner.x, origin.y + corner.y, size.x, size.y};
    SDL_SetRenderDrawColor(renderer_.get(), colour.r, colour.g, colour.b, colour.a);
    SDL_RenderFillRectF(renderer_.get(), &area);
}

void Canvas::quad(const Vec (&corners)[4], Colour colour) {
    static constexpr int TRIANGLES[] = {0, 1, 2, 0, 2, 3};
    SDL_Vertex vertices[4];
    for (int i = 0; i < 4; i++) vertices[i] = {{origin.x + corners[i].x, origin.y + corners[i].y}, colour, {}};
    SDL_RenderGeometry(renderer_.get(), nullptr, vertices, 4, TRIANGLES, 6);
}

void Canvas::line(Vec from, Vec to, float width, Colour colour) {
    Vec side = Vec{from.y - to.y, to.x - from.x} * (width / 2 / std::max((to - from).length(), 0.001f));
    quad({from + side, to + side, to - side, from - side}, colour);
}

void Canvas::disc(Vec centre, float radius, Colour colour) {
    image(radius < 12 ? small_disc_ : large_disc_, centre - Vec{radius, radius}, Vec{radius, radius} * 2, colour);
}

void Canvas::ring(Vec centre, float radius, float width, Colour colour, float share) {
    int pieces = 12 + int(radius);
    auto spoke = [&](int piece) {
        float angle = 6.2831853f * share * piece / pieces;
        return Vec{std::sin(angle), -std::cos(angle)};
    };
    for (int piece = 0; piece < pieces; piece++) {
        Vec a = spoke(piece), b = spoke(piece + 1);
        quad({centre + a * radius, centre + b * radius, centre + b * (radius - width), centre + a * (radius - width)},
             colour);
    }
}

void Canvas::text(Vec at, std::string_view words, int scale, Colour colour, float anchor) {
    Vec pen{std::round(at.x - anchor * text_width(words, scale)), std::round(at.y)};
    for (char character : words) {
        const uint8_t *columns = glyph(character);
        for (int pixel = 0; pixel < 35; pixel++) {
            int column = pixel / 7, row = pixel % 7;
            if (columns[column] >> row & 1)
                box(pen + Vec{float(column), float(row)} * scale, Vec{1, 1} * scale, colour);
        }
        pen.x += 6 * scale;
    }
}

void Canvas::present() {
    SDL_RenderPresent(renderer_.get());
    // A hidden window has no vertical sync to wait for.
    if (SDL_GetTicks64() - presented_ms_ < 4) SDL_Delay(4);
    presented_ms_ = SDL_GetTicks64();
}

void Canvas::save(const std::string &path) {
    int width, height;
    SDL_GetRendererOutputSize(renderer_.get(), &width, &height);
    std::unique_ptr<SDL_Surface, void (*)(SDL_Surface *)> shot(
        or_throw(SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24)), SDL_FreeSurface);
    or_throw(SDL_RenderReadPixels(renderer_.get(), nullptr, SDL_PIXELFORMAT_BGR24, shot->pixels, shot->pitch) == 0);
    or_throw(SDL_SaveBMP(shot.get(), path.c_str()) == 0);
}
