#include "session.hpp"

#include <fstream>

namespace {

std::string read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error(path + ": cannot be read");
    return {std::istreambuf_iterator<char>(file), {}};
}

p3::Controller controller_of(const std::string &player) {
    if (player == "human") return p3::Controller::human;
    if (player == "agent") return p3::Controller::agent;
    return player == "bot" || player == "recruit" ? p3::Controller::bot : p3::Controller::policy;
}

p3::Artifact read_policy(const std::string &path) {
    std::string code = read_file(path);
    bool is_wasm = code.compare(0, 4, "\0asm", 4) == 0;
    return {is_wasm ? p3::Runtime::wasm : p3::Runtime::js, code};
}

p3::Writer write_seat(p3::Writer out, p3::Seat seat) {
    return out.put("team", TEAM_NAMES[seat.team]).put("role", ROLE_NAMES[seat.role]);
}

void write_settings(p3::Writer out, const Options &options) {
    out.object([&] {
        out.array("botSeats", [&] {
            for (p3::Seat seat : SEATS) {
                bool weak = options.players[seat.team][seat.role] == "recruit";
                out.object([&] { write_seat(out, seat).put("level", weak ? "recruit" : "veteran"); });
            }
        });
    });
}

}  // namespace

Session::Session(const Options &options) {
    p3::Manifest manifest =
        must(p3::Manifest::parse_adding_signals(read_file(SKIRMISH_DIR "/manifest.json")), "manifest.json");
    p3::HostDesc host_desc;
    host_desc.independent = true;
    host = must(p3::Host::create<Skirmish>(manifest, host_desc));

    p3::MatchDesc desc;
    desc.seed = options.seed;
    desc.settings = p3::Doc::build([&](p3::Writer out) { write_settings(out, options); });
    for (p3::Seat seat : SEATS) desc.seatings.push_back({seat, controller_of(options.players[seat.team][seat.role])});
    match = must(host.new_match(desc));
    game_ = must(match.game<Skirmish>());

    for (auto [seat, controller] : desc.seatings) {
        const std::string &player = options.players[seat.team][seat.role];
        if (controller == p3::Controller::policy) must(match.deploy(seat, read_policy(player)), player);
        if (controller == p3::Controller::agent) invite(seat, options.port);
        if (controller == p3::Controller::human) human = seat;
    }
    // This holds the start until the agent of each assigned seat says that it is ready.
    if (has_agent()) must(match.command("readyCheck", R"({"seconds": 600})"));
}

void Session::invite(p3::Seat seat, uint16_t port) {
    p3::McpDesc desc;
    desc.port = port;
    if (!mcp_) mcp_ = must(host.listen(desc));
    must(match.assign({seat, p3::Controller::agent, TEAM_NAMES[seat.team]}));
    std::string token = must(match.mint_seat_token(seat));
    std::printf("Attach %s's %s within 2 minutes:\n", TEAM_NAMES[seat.team], ROLE_NAMES[seat.role]);
    std::printf("claude mcp add --transport http skirmish %s --header \"Authorization: Bearer %s\"\n",
                mcp_.url().c_str(), token.c_str());
    std::fflush(stdout);
}

// The human's orders take the same road as a policy's, so they are checked alike and are in the replay.
std::string Session::act(const std::function<void(p3::Writer)> &write_intent) {
    auto args =
        p3::Doc::build([&](p3::Writer out) { out.object([&] { out.array("intents", [&] { write_intent(out); }); }); });
    p3::Result<p3::Reply> reply = match.call(*human, "act", std::move(args));
    if (!reply) return reply.error().name();
    return std::string(reply->result.root().at(0)["code"].string());
}

std::string Session::give(const Order &order) {
    return act([&](p3::Writer out) { write_order(out, order); });
}

std::string Session::signal(Vec at) {
    return act([&](p3::Writer out) {
        out.object([&] {
            out.put("kind", "signal").object("signal", [&] {
                write_place(out.put("kind", human->role == CAPTAIN ? "strike" : "cover").put("to", "team"), at);
            });
        });
    });
}
