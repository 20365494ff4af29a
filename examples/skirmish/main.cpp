// Plays Skirmish in a window, or headless.
#include <chrono>

#include "window.hpp"

namespace {

using Clock = std::chrono::steady_clock;

// Plays as fast as it can, unless an agent needs the time to think.
void play_until(Session &session, uint64_t last_tick) {
    const auto pace = std::chrono::milliseconds(session.has_agent() ? 1000 / TICK_RATE : 0);
    for (auto due = Clock::now(); !session.battle().over() && uint64_t(session.battle().tick) < last_tick;) {
        if (session.can_tick() && Clock::now() >= due) {
            due = Clock::now() + pace;
            must(session.match.step());
        } else {
            session.host.wait(5);
            must(session.match.poll());
        }
    }
}

void play_in_window(Session &session, const Options &options) {
    Window window(session);
    auto last = Clock::now();
    for (uint64_t frames = 0; frames != options.frames; frames++) {
        auto now = Clock::now();
        if (!window.frame(std::chrono::duration<float>(now - std::exchange(last, now)).count())) break;
    }
    if (!options.screenshot.empty()) window.save(options.screenshot);
}

void print_outcome(Session &session, uint64_t seed) {
    constexpr const char *OUTCOMES[] = {"running", "win", "draw", "loss"};
    const Battle &battle = session.battle();
    std::printf("seed %s, tick %d, checksum %08x\n", std::to_string(seed).c_str(), battle.tick, battle.checksum());
    for (Team team : {RED, BLUE}) {
        const char *outcome = OUTCOMES[int(must(session.match.outcome(team)))];
        std::printf("%-4s %-4s %3d points, %d units lost\n", TEAM_NAMES[team], outcome, battle.score[team],
                    battle.losses[team]);
    }
}

}  // namespace

int main(int argc, char **argv) try {
    Options options = parse_options(argc, argv);
    p3::Config config;
    config.log = [](p3::LogLevel, std::string_view line) {
        std::fprintf(stderr, "%.*s\n", int(line.size()), line.data());
    };
    must(p3::configure(config));

    Session session(options);
    play_until(session, options.headless ? TICK_LIMIT : options.skip_ticks);
    if (!options.headless) play_in_window(session, options);
    print_outcome(session, options.seed);
} catch (const std::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
