#include <atomic>
#include <map>

#include "support.hpp"

namespace {

struct World final : Minimal {
    using Minimal::Minimal;
    p3::Result<> view(uint32_t, bool, p3::Writer out) const override {
        return out.json(R"({"tick": 0, "team": "red", "x": 0})"), p3::Result<>();
    }
    p3::Result<> report(uint32_t, p3::Writer out) const override { return out.put(x), p3::Result<>(); }
};

struct MapStore : p3::Store {
    p3::Result<> open(std::string_view its_game, p3::Value) override { return game = its_game, p3::Result<>(); }
    p3::Result<std::optional<std::string>> get(std::string_view kind, std::string_view key) override {
        auto &records = kinds[std::string(kind)];
        auto found = records.find(std::string(key));
        if (found == records.end()) return std::nullopt;
        return found->second;
    }
    p3::Result<std::vector<Record>> list(std::string_view kind) override {
        std::vector<Record> records;
        for (auto &[key, value] : kinds[std::string(kind)]) records.push_back({key, value});
        return records;
    }
    p3::Result<bool> commit(const std::vector<Write> &writes) override {
        if (full) return p3::Error("the disk is full");
        for (const Write &write : writes) {
            if (write.conditional && *get(write.kind, write.key) != write.expected) return false;
        }
        for (const Write &write : writes) {
            auto &records = kinds[std::string(write.kind)];
            if (write.value) records[std::string(write.key)] = *write.value;
            else records.erase(std::string(write.key));
        }
        return true;
    }

    std::string game;
    std::map<std::string, std::map<std::string, std::string>> kinds;
    bool full = false;
};

constexpr char OWNER[] = R"({"owner": "player-one"})";

}  // namespace

TEST(a_deployed_policy_plays_and_its_match_replays) {
    p3::warm_up().value();
    p3::Host host = p3::Host::create<World>(arena()).value();
    p3::Match match = host.new_match().value();
    EXPECT(match.deploy(CAPTAIN, MOVE_TO_4).value()["version"].integer() == 1 &&
           match.set_controller(CAPTAIN, p3::Controller::policy));
    EXPECT(match.begin_step() && match.info()->tick == 0 && match.finish_step() && match.info()->tick == 1);
    EXPECT((*match.game<World>())->source == p3::Source::policy &&
           match.policy_status(CAPTAIN).value()["calls"].integer() == 1);
    EXPECT(fails(match.deploy(CAPTAIN, {p3::Runtime::js, "", {"no/such.js"}}), P3_INVALID));

    p3::Doc replay = match.command("replay").value().result;
    p3::ReplayReader reader = match.replay_reader().value();
    std::string text;
    for (std::string_view piece; !(piece = reader.next().value()).empty();) text += piece;
    EXPECT(p3::Doc::parse(text).value()["entries"].size() == replay["entries"].size());
    p3::Playback playback = host.playback(replay).value();
    EXPECT(playback.seek() && playback.game<World>()->x == 4);
    EXPECT(!*host.check_replay(replay) && !*host.check_determinism({}, 4));
    const char *request =
        R"({"opponent": "easy", "ticks": 4, "artifact": {"runtime": "js", "code": "const think = () => [{kind: 'move', x: 6}]"}})";
    EXPECT(host.practice(request, CAPTAIN).value()["report"].integer() == 6);

    const char *pair =
        R"({"games": 4, "maxTicks": 3, "entrants": [{"name": "a", "bot": "easy"}, {"name": "b", "bot": "easy"}]})";
    p3::Series series = host.series(pair).value();
    EXPECT(series.run().value()["standings"].size() == 2 && series.progress().played == 4);
    EXPECT(series.csv().value().root().string().substr(0, 4) == "name");
    EXPECT(host.replay_series_game(pair, 3).value()["number"].integer() == 3);
    series = host.series(pair).value();
    EXPECT(series.cancel() && series.result().value()["status"].string() == "cancelled");
}

TEST(replies_come_to_the_listener_with_their_ticket) {
    std::map<uint64_t, std::string> replies;
    p3::MatchDesc desc;
    desc.listeners.on_reply = [&](uint64_t ticket, const p3::Result<p3::Value> &reply) {
        replies[ticket] = reply ? reply->json() : reply.error().name();
    };
    p3::Host host = p3::Host::create<World>(arena()).value();
    p3::Match match = host.new_match(desc).value();
    uint64_t deploy = match.start_deploy(CAPTAIN, MOVE_TO_4).value();
    while (replies.empty()) host.wait(10), match.poll().value();
    EXPECT(has(replies[deploy], R"("ok":true)"));

    p3::Doc seat = doc(R"({"team": "red", "role": "captain"})");
    std::string token(match.command("mintSeatToken", seat)->result.root().string());
    p3::Doc agent = match.authenticate(token).value();
    EXPECT(host.match_of(token)->root().string() == match.command("info")->result["id"].string());
    EXPECT(match.handle_message(agent, R"({"op": "call", "seq": 1, "role": "captain", "method": "observe"})")
               ->result["ok"]
               .boolean());
    p3::Reply wait = match.call_as(agent, CAPTAIN, "wait", R"({"seconds": 9})").value();
    EXPECT(!wait.result && match.command("revokeSeat", seat.root()) && match.poll() &&
           replies[wait.ticket] == "bad_token");
}

TEST(a_bad_token_never_stands_for_the_owner) {
    p3::Match match = match_of<World>();
    EXPECT(fails(match.authenticate("guess"), P3_BAD_TOKEN) &&
           fails(match.call_as({}, CAPTAIN, "observe"), P3_BAD_TOKEN));
    EXPECT(fails(match.handle_message({}, "{}"), P3_INVALID));
}

TEST(a_listener_may_destroy_its_match) {
    p3::Match match;
    auto ends = std::make_shared<int>(0);
    {
        p3::MatchDesc desc;
        desc.listeners.on_event = [&match, ends](p3::Value event) {
            match = {};
            *ends += event["event"].is("end");
        };
        match = match_of<World>(desc);
    }
    EXPECT(match.command("end", R"({"result": "draw"})") && !match && *ends == 1 && ends.use_count() == 1);
}

TEST(a_factory_lives_as_long_as_anything_of_its_host) {
    auto made = std::make_shared<int>(0);
    auto factory = [made](const p3::Setup &) { return ++*made, std::make_unique<World>(); };
    p3::Host host = p3::Host::create<World>(arena(), {}, std::move(factory)).value();
    p3::Playback playback = host.playback(host.new_match()->command("replay")->result).value();
    host = {};
    EXPECT(*made == 2 && made.use_count() == 2);
    playback = {};
    EXPECT(made.use_count() == 1);
}

TEST(a_borrowed_game_stays_the_engines) {
    World world;
    p3::HostDesc desc;
    desc.max_matches = 1;
    {
        p3::Host host = p3::Host::borrowing(arena(), world, desc).value();
        p3::Match match = host.new_match().value();
        EXPECT(match.step() && *match.game<World>() == &world && fails(host.new_match(), P3_BUSY));
    }
    EXPECT(world.now == 1);
}

TEST(a_store_keeps_records_between_hosts) {
    CapturedLog log;
    auto store = std::make_shared<MapStore>();
    uint64_t answered = 0;
    p3::HostDesc desc;
    desc.store = store;
    desc.listeners.on_reply = [&](uint64_t ticket, const p3::Result<p3::Value> &) { answered = ticket; };
    p3::Host host = p3::Host::create<World>(arena(), desc).value();
    uint64_t ticket = host.command("commanders.ensure", OWNER)->ticket;
    while (answered != ticket) host.wait(10), host.poll().value();
    host = {};

    host = p3::Host::create<World>(arena(), desc).value();
    EXPECT(store->game == "arena" && host.run("commanders.has", OWNER)->root().boolean());
    EXPECT(host.run("commanders.remove", OWNER) && store->kinds["owner"].empty());
    store->full = true;
    EXPECT(fails(host.run("commanders.ensure", OWNER), P3_STORE_FAILED) && has(log.text, "store: the disk is full"));
}

TEST(a_shared_store_is_asked_for_changes) {
    struct SharedStore : MapStore {
        bool is_shared() const override { return true; }
        p3::Result<> changes(p3::Value cursor, p3::Writer out) override {
            resumed = cursor.is("c1");
            out.object([&] { out.put("cursor", "c1").array("records", [] {}); });
            return {};
        }
        std::atomic<bool> resumed{false};
    };
    auto store = std::make_shared<SharedStore>();
    p3::HostDesc desc;
    desc.store = store;
    p3::Host host = p3::Host::create<World>(arena(), desc).value();
    for (int tries = 0; tries < 500 && !store->resumed; tries++) host.wait(20), host.poll().value();
    EXPECT(store->resumed.load());
}

TEST(an_endpoint_may_outlive_its_host) {
    p3::McpDesc desc;
    desc.options = R"({"path": "/agents"})";
    p3::Mcp mcp = p3::Host::create<World>(arena())->listen(desc).value();
    EXPECT(has(mcp.url(), "http://127.0.0.1:") && has(mcp.url(), "/agents"));
}

TEST(an_endpoint_takes_keys_and_commanders_only_with_oauth) {
    const std::string keys = R"({"keys": [{"kty": "OKP", "crv": "Ed25519", "x": ")" + std::string(43, 'A') + R"("}]})";
    p3::Host host = p3::Host::create<World>(arena()).value();
    EXPECT(fails(host.listen()->set_keys(keys), P3_MODE_UNAVAILABLE));
    p3::McpDesc desc;
    desc.options = R"({"oauth": {"resource": "https://game.example/mcp", "issuer": "https://id.example", "keys": )" + keys + "}}";
    p3::Mcp mcp = host.listen(desc).value();
    EXPECT(mcp.set_keys(keys) && fails(mcp.set_keys("{}"), P3_INVALID));
    EXPECT(mcp.refuse("ann") && fails(mcp.set_commander("ann", "owner-Ann", "nobody"), P3_INVALID));
}

TEST(the_clock_can_be_the_games) {
    p3::Host host = p3::Host::create<World>(arena()).value();
    host.set_time(0).value();
    p3::Match match = host.new_match().value();
    std::string token(match.command("mintSeatToken", R"({"team": "red", "role": "captain"})")->result.root().string());
    EXPECT(host.set_time(121000) && fails(match.authenticate(token), P3_BAD_TOKEN));
}
