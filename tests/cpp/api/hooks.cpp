#include <set>
#include <stdexcept>

#include "support.hpp"

namespace {

// Overrides every hook, and notes those that leave no other trace.
struct Complete final : Minimal {
    explicit Complete(const p3::Setup &setup) {
        seen.insert("setup " + std::to_string(setup.seed) + setup.options.json() + std::to_string(setup.teams[1]));
    }

    p3::Result<> saw(std::string what) const { return seen.insert(what), p3::Result<>(); }
    static p3::Result<> write(p3::Writer out, std::string_view json) { return out.json(json), p3::Result<>(); }

    p3::Result<> observe(const p3::Observe &request, p3::Writer out) const override {
        for (uint32_t section : request.sections) saw("section " + std::to_string(section)).value();
        return Minimal::observe(request, out);
    }
    p3::Result<> events(p3::Seat, uint64_t, p3::Writer) const override { return saw("events"); }
    p3::Result<> view(uint32_t, bool, p3::Writer out) const override {
        return write(out, R"({"tick": 0, "team": "red", "x": 1})");
    }
    p3::Result<> report(uint32_t team, p3::Writer out) const override { return write(out, std::to_string(team)); }
    p3::Result<> observer_view(p3::Writer out) const override {
        return saw("observer").value(), write(out, R"({"tick": 0, "xs": []})");
    }
    p3::Result<> debug_view(p3::Writer out) const override { return write(out, "42"); }
    p3::Result<> signal_limits(p3::Writer out) const override { return write(out, "null"); }
    p3::Outcome outcome(uint32_t team) const override {
        return !conceded ? p3::Outcome::running : team ? p3::Outcome::loss : p3::Outcome::win;
    }
    uint32_t rank(uint32_t team) const override { return team + 1; }
    p3::Result<> set_seat_info(p3::Seat, p3::Controller controller, p3::Value mandate) override {
        return saw(controller == p3::Controller::human && mandate["autonomy"].present() ? "human" : "other");
    }
    p3::Result<> end(const std::vector<p3::Standing> &standings) override {
        return saw(standings.at(1).outcome == p3::Outcome::draw ? "drawn" : "");
    }
    p3::Result<> forfeit(uint32_t) override { return conceded = true, p3::Result<>(); }
    std::unique_ptr<p3::Game> clone() const override { return std::make_unique<Complete>(*this); }
    p3::Result<> create_bot(p3::Seat, uint32_t level, p3::Value) override {
        return saw("level " + std::to_string(level));
    }
    p3::Result<> init_bot(p3::Seat, p3::Value data) override { return saw(data.json()); }
    p3::Result<> think_bot(p3::Seat seat, p3::Value, p3::Writer out) override {
        return seat.role ? p3::Result<>() : write(out, R"({"kind": "move", "x": 3})");
    }
    p3::Result<> start_metrics(uint64_t) override { return saw("start"); }
    p3::Result<> collect_metrics() override { return saw("collect"); }
    p3::Result<> record_intent(p3::Seat, std::string_view from, std::string_view code) override {
        return saw(std::string(from).append(code));
    }
    p3::Result<> finish_metrics(p3::Writer out) override { return write(out, R"({"match": {"n": 1}, "sides": {}})"); }
    p3::Result<> metric_rows(std::string_view, p3::Writer) override { return p3::Error("no rows today"); }

    mutable std::set<std::string> seen;
    bool conceded = false;
};

struct Stumbling : Minimal {
    using Minimal::Minimal;
    p3::Result<> step() override { return p3::Error("the physics diverged"); }
};

constexpr char HEAL[] = R"({"intents": [{"kind": "signal", "signal": {"kind": "heal", "to": "medic"}}]})";

}  // namespace

TEST(hooks_that_are_not_overridden_mean_what_null_does) {
    p3::Match match = match_of<Minimal>();
    EXPECT(fails(match.command("forfeit", R"({"team": "red"})"), P3_INVALID, "no forfeit"));
    EXPECT(match.command("debugView")->result.root().json() == "null");
    EXPECT(match.call(CAPTAIN, "act", HEAL)->result.root().json() == R"([{"ok":true}])");
    EXPECT(match.command("end", R"({"result": {"red": "loss", "blue": "win", "green": "loss"}})") &&
           *match.rank(0) == 2);
}

TEST(every_overridden_hook_runs) {
    CapturedLog log;
    p3::MatchDesc desc;
    desc.seed = 0;
    desc.options = R"({"size": 2})";
    desc.teams = {0, 2};
    desc.seatings = {{MEDIC, p3::Controller::human}};
    desc.bot_levels = {{2, 0}};
    desc.settings = R"({"observerPolicy": {"allowOmniscient": true, "public": false, "minDelayMs": 0}})";
    p3::Match match = match_of<Complete>(desc);
    Complete &game = *match.game<Complete>().value();
    EXPECT(match.call(CAPTAIN, "wait", R"({"seconds": 1, "until": ["hit"]})")->ticket != 0);
    EXPECT(match.step() && game.x == 3 && game.source == p3::Source::bot);
    EXPECT(match.view(0).value()["x"].integer() == 1 && match.command("debugView")->result.root().integer() == 42);
    EXPECT(match.call(CAPTAIN, "act", HEAL)->result.root().at(0)["signalCode"].is("disabled"));
    EXPECT(match.command("end", R"({"result": "draw"})") && match.report(2)->root().integer() == 2);
    EXPECT(match.command("metrics")->result["match"]["n"].integer() == 1);
    EXPECT(!match.command("metricRows") && has(log.text, "metric_rows: no rows today"));
    for (const char *trace : {R"(setup 0{"size":2}2)", "section 1", "events", "observer", "human", "drawn", "level 0",
                              R"({"team":"red"})", "start", "collect", "botok"}) {
        EXPECT(game.seen.count(trace) || !std::fprintf(stderr, "no %s\n", trace));
    }
}

TEST(a_game_may_take_a_forfeit_and_rank_the_teams) {
    p3::Match match = match_of<Complete>();
    EXPECT(match.command("forfeit", R"({"team": "blue"})") && *match.outcome(0) == p3::Outcome::win &&
           *match.rank(2) == 3);
}

TEST(a_persistent_match_plays_back_from_a_clone) {
    p3::Host host = p3::Host::create<Complete>(arena()).value();
    p3::MatchDesc desc;
    desc.settings = R"({"persistent": {"checkpointTicks": 2, "checkpoints": 2}})";
    p3::Match match = host.new_match(desc).value();
    for (int i = 0; i < 7; i++) match.step().value();
    p3::Playback playback = host.playback(match.command("replay")->result, match.checkpoint().value()).value();
    EXPECT(playback.seek().value()["tick"].integer() == 7 && playback.game<Complete>()->now == 7);
}

TEST(a_returned_error_reaches_the_caller_and_the_log) {
    CapturedLog log;
    EXPECT(fails(match_of<Stumbling>().step(), P3_GAME_FAILED, "step: the physics diverged"));
    EXPECT(has(log.text, "step: the physics diverged"));
    auto nothing = [](const p3::Setup &) { return std::unique_ptr<Complete>(); };
    EXPECT(fails(p3::Host::create<Complete>(arena(), {}, nothing)->new_match(), P3_GAME_FAILED,
                 "create: it gave no game"));
}

#ifdef __cpp_exceptions
namespace {

std::string thrower;

struct Throwing : Minimal {
    static void trip(const char *hook) {
        if (thrower == hook) throw std::runtime_error("boom");
    }
    explicit Throwing(const p3::Setup &) { trip("create"); }
    p3::Result<> step() override { return trip("step"), Minimal::step(); }
    p3::Outcome outcome(uint32_t team) const override { return trip("outcome"), Minimal::outcome(team); }
    const char *apply(const p3::Intent &) override { throw 7; }
};

}  // namespace

TEST(exceptions_stop_at_the_boundary) {
    CapturedLog log;
    p3::Host host = p3::Host::create<Throwing>(arena()).value();
    p3::MatchDesc desc;
    desc.listeners.on_event = [](p3::Value) { throw std::logic_error("deaf"); };
    p3::Match match = host.new_match(desc).value();
    thrower = "create";
    EXPECT(fails(host.new_match(), P3_GAME_FAILED, "create: boom"));
    for (const char *hook : {"step", "outcome"}) {
        thrower = hook;
        EXPECT(fails(match.step(), P3_GAME_FAILED, thrower + ": boom"));
    }
    thrower = "";
    EXPECT(match.call(CAPTAIN, "act", R"({"intents": [{"kind": "hold"}]})")
               ->result.root()
               .at(0)["gameCode"]
               .is("internal"));
    EXPECT(has(log.text, "apply: an exception that is not a std::exception") && has(log.text, "on_event: deaf") &&
           match.step());
}
#endif
