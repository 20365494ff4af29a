#include "window.hpp"

#include <algorithm>

#include "hud.hpp"

Window::Window(Session &session)
    : session_(session),
      canvas_("Skirmish", FIELD_WIDTH, HUD_TOP + FIELD_HEIGHT + HUD_BOTTOM),
      field_(canvas_, session.battle()),
      controls_(session) {}

bool Window::frame(float seconds) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) return false;
        controls_.handle(event);
    }

    // A slow frame slows the game, rather than piling up ticks.
    ticks_due_ = std::min(ticks_due_ + seconds * TICK_RATE, 2.0f);
    bool stepping = ticks_due_ >= 1 && session_.can_tick();

    // The policies think on the workers while this thread draws.
    must(stepping ? session_.match.begin_step() : session_.match.poll());
    draw();
    canvas_.present();
    if (stepping) {
        must(session_.match.finish_step());
        ticks_due_ -= 1;
    }
    return true;
}

void Window::draw() {
    Team viewer = session_.human ? Team(session_.human->team) : RED;
    p3::Doc view = must(session_.match.view(viewer));

    canvas_.clear();
    canvas_.origin = {0, HUD_TOP};
    field_.draw(viewer, std::min(ticks_due_, 1.0f));
    draw_signals(canvas_, view["signals"]);
    controls_.draw(canvas_, std::min(ticks_due_, 1.0f));
    canvas_.origin = {};
    draw_hud(canvas_, session_.battle(), view["signals"], controls_.hint());
    for (p3::Seat seat : SEATS) draw_badge(canvas_, seat, must(session_.match.seat_status(seat)));
    if (!session_.can_tick()) draw_banner(canvas_, session_.battle());
}

void Window::save(const std::string &path) {
    draw();
    canvas_.save(path);
}
