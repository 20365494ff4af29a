#include "support.hpp"

namespace {

constexpr p3::Seat FIRST{0, 0}, SECOND{1, 0};

// Each takes 1 to 3 of 20 stones, and whoever takes the last one wins.
struct Stones final : p3::Game {
    explicit Stones(const p3::Setup &) {}
    Stones() = default;

    uint64_t tick() const noexcept override { return turns; }
    std::vector<p3::Seat> to_move() const override {
        if (has_moved) return {};
        return {turns % 2 == 0 ? FIRST : SECOND};
    }
    p3::Result<> default_move(p3::Seat, p3::Writer out) override {
        out.json(R"({"kind": "take", "count": 1})");
        return {};
    }
    p3::Result<> step() override {
        turns++;
        has_moved = false;
        return {};
    }
    p3::Outcome outcome(uint32_t team) const override {
        if (left > 0) return p3::Outcome::running;
        return turns % 2 == team ? p3::Outcome::loss : p3::Outcome::win;
    }
    p3::Result<> observe(const p3::Observe &, p3::Writer out) const override {
        out.json(std::to_string(left));
        return {};
    }
    const char *apply(const p3::Intent &intent) override {
        int64_t count = intent.value["count"].integer();
        if (has_moved || intent.seat.team != turns % 2 || count > left) return "illegal";
        left -= count;
        has_moved = true;
        return nullptr;
    }

    uint64_t turns = 0;
    int64_t left = 20;
    bool has_moved = false;
};

p3::Manifest stones_manifest() {
    return p3::Manifest::parse(R"({
        "id": "stones", "teams": {"t": "enum", "values": ["first", "second"]},
        "intents": {"take": {"params": {"count": {"t": "int", "min": 1, "max": 3}}}},
        "observation": {"t": "int", "min": 0, "max": 20}, "control": {"turns": {}, "policy": {}}
    })")
        .value();
}

// A human against a policy that takes 1, 2, 3, 1 and so on.
p3::Match human_against_policy(const p3::Host &host) {
    p3::MatchDesc desc;
    desc.seatings = {{FIRST, p3::Controller::human}, {SECOND, p3::Controller::policy}};
    p3::Match match = host.new_match(desc).value();
    EXPECT(match.deploy(SECOND, {p3::Runtime::js, "let n = 0; const think = () => [{kind: 'take', count: 1 + n++ % 3}];"}));
    return match;
}

// Takes one stone, and gives how many are left when the human is to move again.
int64_t take_one(p3::Match &match) {
    EXPECT(match.call(FIRST, "act", R"({"intents": [{"kind": "take", "count": 1}]})"));
    while (match.info()->can_tick) EXPECT(match.step());
    EXPECT(*match.waits_for(FIRST) && !*match.waits_for(SECOND));
    return match.game<Stones>().value()->left;
}

}  // namespace

TEST(a_seat_that_nobody_plays_gets_the_default_move) {
    p3::MatchDesc desc;
    desc.seatings = {{FIRST, p3::Controller::none}, {SECOND, p3::Controller::none}};
    p3::Match match = p3::Host::create<Stones>(stones_manifest()).value().new_match(desc).value();
    EXPECT(fails(match.set_round_deadline(5), P3_INVALID, "turn") && match.set_round_deadline(std::nullopt));
    while (!match.info()->over) EXPECT(match.step());
    EXPECT(match.info()->tick == 20 && *match.outcome(1) == p3::Outcome::win);
}

TEST(a_resumed_match_takes_over_its_game_only_on_success) {
    p3::Host host = p3::Host::create<Stones>(stones_manifest()).value();
    p3::Match match = human_against_policy(host);
    EXPECT(take_one(match) == 18);
    p3::Snapshot save = match.save().value();
    auto game = std::make_unique<Stones>(*match.game<Stones>().value());
    EXPECT(fails(host.resume_match("no save", game), P3_INVALID) && game);
    EXPECT(fails(host.resume_borrowed(save.bytes(), *game), P3_INVALID, "borrowing"));
    p3::Match resumed = host.resume_match(save.bytes(), game).value();
    EXPECT(!game && take_one(resumed) == 15 && take_one(match) == 15);
}

TEST(a_borrowed_game_resumes_in_place) {
    Stones world;
    p3::Host host = p3::Host::borrowing(stones_manifest(), world).value();
    p3::Match match = human_against_policy(host);
    EXPECT(take_one(match) == 18);
    p3::Snapshot save = match.save().value();
    Stones saved_world = world;
    EXPECT(take_one(match) == 15);
    match = p3::Match();
    world = saved_world;
    match = host.resume_borrowed(save.bytes(), world).value();
    EXPECT(take_one(match) == 15);
}
