// Plays the window as a human would, through SDL's event queue.
#include <algorithm>

#include "../expect.hpp"
#include "hud.hpp"
#include "window.hpp"

namespace {

struct Player {
    explicit Player(const char *seat) : session(options_for(seat)), window(session) {}

    static Options options_for(const char *seat) {
        const char *argv[] = {"",    "--red-captain", "bot", "--red-gunner", "bot",  "--blue-captain",
                              "bot", "--blue-gunner", "bot", seat,           "human"};
        return parse_options(std::size(argv), argv);
    }

    void mouse(Uint32 type, Uint8 button, Vec at) {
        SDL_Event event{};
        event.button.type = type;
        event.button.button = button;
        event.button.x = int(at.x);
        event.button.y = int(at.y) + HUD_TOP;
        EXPECT(SDL_PushEvent(&event) == 1);
    }

    void key(SDL_Keycode code) {
        SDL_Event event{};
        event.key.type = SDL_KEYDOWN;
        event.key.keysym.sym = code;
        EXPECT(SDL_PushEvent(&event) == 1);
    }

    template <class Filter>
    auto count(Filter wanted) {
        return std::count_if(session.battle().units.begin(), session.battle().units.end(), wanted);
    }

    Session session;
    Window window;
};

constexpr Vec TARGET{300, 200};

}  // namespace

TEST(a_drag_selects_and_a_right_click_moves) {
    Player player("--red-captain");
    float edge = base_of(RED).y;
    auto in_box = player.count(
        [&](const Unit &unit) { return unit.team == RED && unit.role() == CAPTAIN && unit.at.y <= edge + 6; });
    player.mouse(SDL_MOUSEBUTTONDOWN, SDL_BUTTON_LEFT, {FIELD_WIDTH - 1, edge});
    player.mouse(SDL_MOUSEBUTTONUP, SDL_BUTTON_LEFT, {0, 0});
    player.mouse(SDL_MOUSEBUTTONDOWN, SDL_BUTTON_RIGHT, TARGET);
    EXPECT(player.window.frame(0));
    EXPECT(in_box > 40 && in_box < 110 &&
           player.count([](const Unit &unit) { return unit.goal && unit.goal->within(90, TARGET); }) == in_box);
    while (player.session.battle().tick < 300) must(player.session.match.step());
    EXPECT(player.count([](const Unit &unit) {
        return unit.team == RED && unit.role() == CAPTAIN && unit.at.within(110, TARGET);
    }) == in_box);
}

TEST(a_key_signals_the_other_seat) {
    Player player("--red-captain");
    player.mouse(SDL_MOUSEBUTTONUP, SDL_BUTTON_RIGHT, TARGET);
    player.key(SDLK_s);
    EXPECT(player.window.frame(1.0f / TICK_RATE) && player.session.battle().tick == 1);
    p3::Doc seen = must(player.session.match.call({RED, GUNNER}, "observe")).result;
    p3::Value signal = seen["observation"]["signals"]["inbox"].at(0);
    EXPECT(signal["kind"].is("strike") && read_place(signal).within(0, TARGET));
}

TEST(a_human_gunner_bombards_and_cannot_order_the_enemy) {
    Player player("--blue-gunner");
    player.mouse(SDL_MOUSEBUTTONUP, SDL_BUTTON_RIGHT, TARGET);
    player.key(SDLK_a);
    player.key(SDLK_b);
    EXPECT(player.window.frame(0) &&
           player.count([](const Unit &unit) { return unit.team == BLUE && unit.barrage; }) == STATS[CANNON].count);
    EXPECT(player.session.give({Order::MOVE, {0}, TARGET}) == "game");
    player.key(SDLK_ESCAPE);
    EXPECT(!player.window.frame(0));
}

int main() { run_tests(); }
