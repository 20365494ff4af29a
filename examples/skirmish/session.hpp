// One match, with its seats filled as the options say.
#pragma once

#include <stdexcept>

#include "adapter.hpp"
#include "options.hpp"

inline constexpr p3::Seat SEATS[] = {{RED, CAPTAIN}, {RED, GUNNER}, {BLUE, CAPTAIN}, {BLUE, GUNNER}};

// This program gives up on any error, so it turns them into exceptions that main prints.
template <class T>
T must(p3::Result<T> result, const std::string &subject = "playerthree") {
    if (!result) throw std::runtime_error(subject + ": " + result.error().name() + ": " + result.error().message());
    return std::move(result).value();
}

class Session {
public:
    explicit Session(const Options &options);

    const Battle &battle() const { return game_->battle; }
    bool has_agent() const { return bool(mcp_); }
    // False while the match waits for an agent, and once it is over.
    bool can_tick() { return must(match.info()).can_tick; }

    // These act for the human, and give the code of a refusal, or "".
    std::string give(const Order &order);
    std::string signal(Vec at);

    p3::Host host;
    p3::Match match;
    std::optional<p3::Seat> human;

private:
    void invite(p3::Seat seat, uint16_t port);
    std::string act(const std::function<void(p3::Writer)> &write_intent);

    const Skirmish *game_;
    p3::Mcp mcp_;
};
