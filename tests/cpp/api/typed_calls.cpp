// Each typed call must do and give what its JSON command does.
#include "support.hpp"

namespace {

struct Conceding final : Minimal {
    using Minimal::Minimal;
    p3::Outcome outcome(uint32_t team) const override { return lost[team] ? p3::Outcome::loss : p3::Outcome::running; }
    p3::Result<> forfeit(uint32_t team) override {
        lost[team] = true;
        return {};
    }
    bool lost[3] = {};
};

constexpr char RED_CAPTAIN[] = R"({"team": "red", "role": "captain"})";

p3::Match seeded_match(p3::Listeners listeners = {}) {
    p3::MatchDesc desc;
    desc.seed = 7;
    desc.listeners = std::move(listeners);
    return match_of<Conceding>(desc);
}

p3::Doc answer(p3::Match &match, const char *name, const p3::Json &args = {}) {
    return match.command(name, args).value().result;
}

// Whether `typed` has the seats and the replay of a new match that was given this command.
bool is_as_after(p3::Match &typed, const char *name, const char *args) {
    p3::Match untyped = seeded_match();
    answer(untyped, name, args);
    return answer(typed, "seats").root().json() == answer(untyped, "seats").root().json() &&
           answer(typed, "replay").root().json() == answer(untyped, "replay").root().json();
}

bool ends_as(const p3::Ending &ending, const char *args) {
    p3::Match match = seeded_match();
    return match.end(ending) && match.info()->over && is_as_after(match, "end", args);
}

}  // namespace

TEST(a_seat_is_assigned_without_json) {
    p3::Match match = seeded_match();
    EXPECT(match.assign({CAPTAIN, p3::Controller::human, "ada"}));
    EXPECT(is_as_after(match, "assign", R"({"team": "red", "role": "captain", "kind": "human", "owner": "ada"})"));
    EXPECT(fails(match.assign({CAPTAIN, p3::Controller(9), "ada"}), P3_INVALID, "9 is not a p3_controller"));
    EXPECT(fails(match.assign({CAPTAIN, p3::Controller::human, std::string("a\0b", 3)}), P3_INVALID, "NUL"));

    p3::Assignment both(CAPTAIN, p3::Controller::policy, "ada");
    both.pool_policy = "any";
    both.policy_version = 1;
    EXPECT(fails(match.assign(both), P3_INVALID, "not both"));
}

TEST(a_commander_is_assigned_and_its_host_hears_of_it) {
    std::string changed;
    p3::HostDesc desc;
    desc.listeners.on_typed_event = [&](const p3::Event &event) {
        if (event.kind == p3::EventKind::commander_status && event.owner == "player-one") changed = event.commander;
    };
    p3::Host host = p3::Host::create<Conceding>(arena(), desc).value();
    EXPECT(host.run("commanders.ensure", R"({"owner": "player-one"})"));
    p3::Doc made = host.run("commanders.create", R"({"owner": "player-one", "identity": {"name": "Ada",
        "kind": "agent", "roles": ["captain"], "isolation": {"independentSessions": false}}})")
                       .value();
    p3::Match match = host.new_match().value();
    p3::Assignment assignment(CAPTAIN, p3::Controller::agent, "player-one");
    assignment.commander = made["id"].string();
    EXPECT(match.assign(assignment) && match.seat_status(CAPTAIN)->commander == assignment.commander);
    EXPECT(host.poll() && changed == assignment.commander);
}

TEST(a_match_ends_without_json) {
    using p3::Outcome;
    EXPECT(ends_as(p3::Ending::draw(), R"({"result": "draw"})"));
    EXPECT(ends_as(p3::Ending::outcomes({{0, Outcome::loss}, {1, Outcome::win}, {2, Outcome::loss}}),
                   R"({"result": {"red": "loss", "blue": "win", "green": "loss"}})"));
    EXPECT(ends_as(p3::Ending::placements({{0, 2}, {1, 3}, {2, 1}}),
                   R"({"result": {"red": 2, "blue": 3, "green": 1}})"));

    p3::Match match = seeded_match();
    EXPECT(fails(match.end(p3::Ending::outcomes({})), P3_INVALID, "exactly one"));
    EXPECT(fails(match.end(p3::Ending::placements({{0, 1}})), P3_INVALID, "cover every team"));
    EXPECT(match.forfeit(1) && *match.outcome(1) == Outcome::loss);
    EXPECT(is_as_after(match, "forfeit", R"({"team": "blue"})"));
}

TEST(tokens_are_strings) {
    p3::Match match = seeded_match();
    EXPECT(match.authenticate(*match.mint_seat_token(CAPTAIN)).value()["kind"].is("seat"));
    EXPECT(match.authenticate(*match.mint_human_token(MEDIC, 60)).value()["role"].is("medic"));
    EXPECT(fails(match.mint_human_token(MEDIC, UINT32_MAX), P3_INVALID) && fails(match.team_token(9), P3_INVALID));
    p3::Doc info = answer(match, "info");
    EXPECT(*match.team_token(2) == info["tokens"]["teams"]["green"].string());
    EXPECT(*match.spectator_token() == info["tokens"]["spectator"].string());
}

TEST(status_and_stats_are_structs) {
    p3::Match match = seeded_match();
    EXPECT(!match.policy_stats(CAPTAIN).value() && !match.seat_status(CAPTAIN)->policy_version);
    EXPECT(fails(match.seat_status({0, 9}), P3_INVALID) && fails(match.policy_stats({0, 9}), P3_INVALID));

    const char *code = "function think(obs) { if (obs.tick) throw Error('oops'); return [{kind: 'move', x: 8}]; }";
    EXPECT(match.deploy(CAPTAIN, {p3::Runtime::js, code}) && match.set_controller(CAPTAIN, p3::Controller::policy));
    answer(match, "setScopes", R"({"team": "red", "role": "captain", "scopes": ["say"]})");
    for (int i = 0; i < 6; i++) EXPECT(match.step());

    p3::SeatStatus status = *match.seat_status(CAPTAIN);
    EXPECT(status.controller == p3::Controller::policy && status.policy_version == 1u && status.commander.empty());
    EXPECT(status.allows(p3::Scope::say) && !status.allows(p3::Scope::act));
    EXPECT(status.when_absent == p3::WhenAbsent::policy);

    p3::PolicyStats stats = **match.policy_stats(CAPTAIN);
    p3::Doc whole = answer(match, "status", RED_CAPTAIN);
    p3::Value policy = whole["policy"];
    EXPECT(stats.successful_calls == 1 && stats.intents_rejected == 1 && stats.runtime == p3::Runtime::js);
    EXPECT(int64_t(stats.calls) == policy["calls"].integer() && int64_t(stats.errors) == policy["errors"].integer());
    EXPECT(stats.max_ms == policy["maxMs"].number() && stats.mean_cpu_ms == policy["meanCpuMs"].number());
    EXPECT(stats.last_error && stats.last_error->code() == P3_THREW);
    EXPECT(stats.last_error->message() == policy["lastError"]["message"].string());
}

TEST(a_listener_switches_on_the_kind_and_may_destroy_its_match) {
    p3::Match match;
    std::string heard;
    p3::Listeners listeners;
    listeners.on_typed_event = [&](const p3::Event &event) {
        switch (event.kind) {
            case p3::EventKind::said:
                EXPECT(event.seat && event.seat->role == MEDIC.role && event.json["said"]["role"].is("medic"));
                heard.append(event.text);
                break;
            case p3::EventKind::end:
                EXPECT(!event.team && !event.seat && event.standings.size() == 3);
                EXPECT(event.json["ranks"]["blue"].integer() == 1);
                EXPECT(event.standings[1].outcome == p3::Outcome::win && event.standings[1].rank == 1);
                match = {};
                heard += ", end";
                break;
            default: break;
        }
    };
    match = seeded_match(listeners);
    p3::Doc agent = match.authenticate(*match.mint_seat_token(MEDIC)).value();
    EXPECT(match.call_as(agent, MEDIC, "say", R"({"text": "hello"})"));
    EXPECT(match.end(p3::Ending::placements({{0, 2}, {1, 1}, {2, 3}})));
    EXPECT(heard == "hello, end" && !match);
}
