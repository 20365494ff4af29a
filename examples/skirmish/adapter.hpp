// Connects the rules to PlayerThree. manifest.json declares all that is written and read here.
#pragma once

#include <playerthree.hpp>

#include "bot.hpp"
#include "rules.hpp"

class Skirmish final : public p3::Game {
public:
    explicit Skirmish(const p3::Setup &setup) : battle(setup.seed) {}

    uint64_t tick() const noexcept override { return battle.tick; }
    p3::Result<> step() override;
    p3::Outcome outcome(uint32_t team) const override;
    const char *apply(const p3::Intent &intent) override;

    p3::Result<> observe(const p3::Observe &request, p3::Writer out) const override;
    p3::Result<> events(p3::Seat seat, uint64_t since_tick, p3::Writer out) const override;
    p3::Result<> match_data(p3::Seat seat, p3::Writer out) const override;
    p3::Result<> view(uint32_t team, bool snapshot, p3::Writer out) const override;
    p3::Result<> report(uint32_t team, p3::Writer out) const override;

    p3::Result<> create_bot(p3::Seat seat, uint32_t level, p3::Value options) override;
    p3::Result<> think_bot(p3::Seat seat, p3::Value observation, p3::Writer intents) override;

    Battle battle;

private:
    Level bot_levels_[2][2]{};
};

// Writes the members x and y, as a place on the field.
void write_place(p3::Writer out, Vec at);
Vec read_place(p3::Value object);
void write_order(p3::Writer out, const Order &order);
