#include "options.hpp"

#include <charconv>
#include <cstdio>
#include <cstdlib>

#include "rules.hpp"

namespace {

constexpr char USAGE[] = R"(usage: skirmish [options]
You play red's captain, and starter.js plays the other seats.
  --red-captain WHO, --red-gunner WHO, --blue-captain WHO, --blue-gunner WHO
                     "human", "agent", "bot", the weaker "recruit", or a policy file (.js or .wasm)
  --agent            short for --red-gunner agent: your LLM agent joins over MCP
  --port N           where it connects (default: any free port)
  --seed N           the map and the dice (default 1)
  --headless         play with no window and no human, and print the outcome
  --skip N           play N ticks before the window opens
  --frames N         close the window after N frames
  --screenshot FILE  save the last frame as a BMP
)";

[[noreturn]] void refuse(const std::string &problem) {
    std::fprintf(stderr, "skirmish: %s\n%s", problem.c_str(), USAGE);
    std::exit(2);
}

template <class Number>
Number number(const std::string &flag, const std::string &text) {
    Number value{};
    auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || *end) refuse(flag + " takes a whole number in range, not \"" + text + '"');
    return value;
}

std::string *player_for(Options &options, const std::string &flag) {
    for (Team team : {RED, BLUE}) {
        for (Role role : {CAPTAIN, GUNNER}) {
            if (flag == std::string("--") + TEAM_NAMES[team] + '-' + ROLE_NAMES[role])
                return &options.players[team][role];
        }
    }
    return nullptr;
}

void fill_seats(Options &options) {
    int humans = 0;
    for (auto &team : options.players) humans += (team[CAPTAIN] == "human") + (team[GUNNER] == "human");
    if (humans > (options.headless ? 0 : 1)) refuse("a window has room for one human, and --headless for none");
    if (humans == 0 && !options.headless && options.players[RED][CAPTAIN].empty())
        options.players[RED][CAPTAIN] = "human";
    for (auto &team : options.players) {
        for (std::string &player : team) {
            if (player.empty()) player = SKIRMISH_DIR "/starter.js";
        }
    }
}

}  // namespace

Options parse_options(int argc, const char *const *argv) {
    Options options;
    for (int i = 1; i < argc; i++) {
        std::string flag = argv[i];
        auto next = [&]() -> std::string {
            if (++i == argc) refuse(flag + " needs a value");
            return argv[i];
        };
        if (flag == "--help") std::fputs(USAGE, stdout), std::exit(0);
        else if (flag == "--headless") options.headless = true;
        else if (flag == "--agent") options.players[RED][GUNNER] = "agent";
        else if (flag == "--port") options.port = number<uint16_t>(flag, next());
        else if (flag == "--seed") options.seed = number<uint64_t>(flag, next());
        else if (flag == "--skip") options.skip_ticks = number<uint64_t>(flag, next());
        else if (flag == "--frames") options.frames = number<uint64_t>(flag, next());
        else if (flag == "--screenshot") options.screenshot = next();
        else if (std::string *player = player_for(options, flag)) *player = next();
        else refuse("unknown option " + flag);
    }
    fill_seats(options);
    return options;
}
