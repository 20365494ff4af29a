// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

struct Options {
    // By team and role: "human", "agent", "bot", "recruit" or a policy's file.
    std::string players[2][2];
    uint64_t seed = 1;
    uint16_t port = 0;
    bool headless = false;
    uint64_t skip_ticks = 0;
    std::optional<uint64_t> frames;
    std::string screenshot;
};

// Exits after --help, and on a mistake.
Options parse_options(int argc, const char *const *argv);
