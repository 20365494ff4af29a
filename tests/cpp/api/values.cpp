#include "support.hpp"

static_assert(!std::is_copy_constructible_v<p3::Doc> && std::is_nothrow_move_constructible_v<p3::Match>);

TEST(writers_pick_the_json_type_from_the_cpp_type) {
    p3::Doc inner = doc("[1]");
    auto built = p3::Doc::build([&](p3::Writer out) {
        out.object([&] {
            out.put("null", nullptr).put("flag", true).put("int", -3).put("size", size_t{7}).put("half", 0.5f);
            out.put("literal", "a")
                .put("view", std::string_view("b\0c", 3))
                .put("value", inner.root())
                .id("id", "u", 12);
            out.array("items", [&] { out.put(std::string("d")).id("u", 1).json("{}").array([] {}); });
        });
    });
    EXPECT(built->root().json() ==
           R"({"null":null,"flag":true,"int":-3,"size":7,"half":0.5,"literal":"a","view":"b\u0000c",)"
           R"("value":[1],"id":"u_12","items":["d","u_1",{},[]]})");
}

TEST(a_builder_reports_a_fault_and_starts_afresh) {
    p3::Builder builder = p3::Builder::create().value();
    builder.writer().begin_object().put("a member without a key").end();
    EXPECT(fails(builder.finish(), P3_INVALID));
    builder.writer().begin_array().put(1).end();
    EXPECT(builder.finish()->root().json() == "[1]");
}

TEST(values_chain_and_iterate) {
    p3::Doc value = doc(R"({"b": [1, 2.5], "a": "u_7", "c": true})");
    double sum = 0;
    for (p3::Value item : value["b"]) sum += item.number();
    std::string keys;
    for (auto [key, member] : value.root().members()) keys += std::string(key) + member.json();
    EXPECT(sum == 3.5 && keys == R"(b[1,2.5]a"u_7"ctrue)");
    EXPECT(value["a"].id() == 7 && value["a"].is("u_7") && value["c"].boolean() &&
           value["b"].type() == p3::Type::array);
    EXPECT(!value["x"]["y"].at(3).present() && value["x"].string().empty() && value["x"].begin() == value["x"].end());
    EXPECT(value.root().canonical_json() == R"({"a":"u_7","b":[1,2.5],"c":true})");
}

TEST(moving_a_handle_empties_the_source) {
    p3::Doc first = doc("1"), second = doc("2");
    second = std::move(first);
    EXPECT(!first && !first.root().present() && second.root().integer() == 1);
    EXPECT(fails(p3::Match().step(), P3_INVALID));
}

TEST(deltas_round_trip) {
    p3::Doc old = doc(R"({"a": 1})"), now = doc(R"({"a": 2})");
    EXPECT(p3::patch(old.root(), p3::diff(old.root(), now.root())->root())->root().json() == R"({"a":2})");
    EXPECT(!*p3::diff(old.root(), old.root()));
}

TEST(errors_keep_their_code_and_details_when_copied) {
    p3::Schema schema = p3::Schema::parse(R"({"t": "int", "min": 0, "max": 9})").value();
    p3::Error error = schema.validate(doc("10").root()).error();
    EXPECT(std::string(error.name()) == "invalid" && error.details()["code"].is("range"));
    EXPECT(schema.validate(doc("9").root()) && schema.node().value()["t"].is("int") &&
           schema.json_schema().value()["type"].is("integer"));
}

TEST(manifests_give_their_parts) {
    p3::Manifest manifest = arena();
    EXPECT(manifest.count(p3::Names::roles) == 3 && manifest.name(p3::Names::teams, 1) == "blue" &&
           manifest.tick_rate() == 10);
    EXPECT(manifest.index(p3::Names::opponents, "easy") == 0u && !manifest.index(p3::Names::sections, "space"));
    EXPECT(manifest.limits()->ms_per_call == 100 && manifest.resolve_detail(0)->root().json() == R"(["sea"])");
    EXPECT(manifest.compose_policy("code", {})->root().is("code") &&
           fails(manifest.compose_policy("", {"no/such.js"}), P3_INVALID));
    p3::Schema options = manifest.schema("matchOptions").value();
    EXPECT(options.merge_options(R"({"size": 1})", doc(R"({"fog": true})"))->root().json() ==
           R"({"size":1,"fog":true})");
    EXPECT(fails(options.merge_options("{", {}), P3_INVALID));
    EXPECT(p3::Manifest::parse("{}").error().details().size() > 1);
}

TEST(a_policy_gives_its_logs_even_when_it_fails) {
    p3::PolicyDesc desc;
    desc.match_data = "5";
    desc.limits = p3::default_limits();
    desc.limits->max_intents_per_call = 1;
    const char *code =
        "const detail = 'all'; let n; const init = (given) => n = given;"
        "function think(obs) { log('saw', obs); if (!obs) throw Error('zero'); return [n + obs, 0]; }";
    p3::Policy policy = p3::Policy::load(p3::Runtime::js, code, desc).value();
    p3::Call good = policy.call(doc("2"));
    EXPECT(good.intents->json() == "[7]" && good.dropped == 1);
    p3::Call bad = policy.call("0");
    EXPECT(fails(bad.intents, P3_THREW, "zero") && bad.logs.at(0) == "saw 0" && !policy.is_dead() &&
           policy.sections().is("all"));
    EXPECT(fails(p3::Policy::load(p3::Runtime::wasm, code), P3_BAD_MODULE));
}

TEST(built_modules_load_and_fail_in_their_own_lines) {
    p3::Artifact artifact = p3::Artifact::of_modules(
        "main.ts", {{"main.ts", "import { twice } from './maths';\nexport const think = (n: number) => [twice(n)];"},
                    {"maths.ts", "export function twice(n: number) {\n  if (!n) throw Error('zero');\n  return 2 * n;\n}"}});
    p3::Built built = p3::Built::build(artifact).value();
    p3::PolicyDesc desc;
    desc.source_map = built.source_map();
    p3::Policy policy = p3::Policy::load(p3::Runtime::js, built.code(), desc).value();
    EXPECT(policy.call("4").intents->json() == "[8]");
    EXPECT(fails(policy.call("0").intents, P3_THREW, "maths.ts:2:"));
    artifact.modules.pop_back();
    EXPECT(fails(p3::Built::build(artifact), P3_COMPILE, "main.ts:1:"));
}

TEST(a_policy_with_fuel_goes_back_to_a_snapshot) {
    p3::PolicyDesc desc;
    desc.fuel = 1000000;
    p3::Policy policy = p3::Policy::load(p3::Runtime::js, "let n = 0; const think = () => [++n];", desc).value();
    p3::Snapshot saved = policy.snapshot().value();
    uint64_t fuel = policy.call("0").fuel;
    EXPECT(fails(policy.restore(saved.bytes().substr(1)), P3_INVALID) && policy.restore(saved.bytes()));
    p3::Call again = policy.call("0");
    EXPECT(again.intents->json() == "[1]" && fuel > 0 && again.fuel == fuel);
    p3::Snapshot lasting = policy.save().value();
    EXPECT(lasting.bytes().size() > saved.bytes().size() && policy.restore(saved.bytes()));
    EXPECT(policy.restore(lasting.bytes()) && policy.call("0").intents->json() == "[2]");
    EXPECT(std::string_view(p3::engine_id()).find(p3::version()) == 0);
    p3::shut_down();
}

TEST(a_board_carries_signals) {
    p3::Doc limits = doc(R"({"perSecond": 1, "burst": 1, "maxOpen": 1, "ttlTicks": 2, "keepTicks": 0})");
    p3::Board board = p3::Board::create(arena(), {0}, limits.root()).value();
    EXPECT(board.apply(CAPTAIN, doc(R"({"kind": "signal", "signal": {"kind": "heal", "to": "medic"}})").root(), 5)
               .value()["ok"]
               .boolean());
    p3::Board earlier = board.clone().value();
    board.advance(7);
    EXPECT(board.team(0)->root().size() == 0 && board.version(MEDIC) == 2 &&
           earlier.seat(MEDIC).value()["inbox"].size() == 1);
}
