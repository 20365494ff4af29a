// Games for tests/cases/arena.json, and ways to look at failures.
#pragma once

#include <playerthree.hpp>

#include "../expect.hpp"

constexpr p3::Seat CAPTAIN{0, 0}, MEDIC{0, 2};
inline const p3::Artifact MOVE_TO_4{p3::Runtime::js, "const think = () => [{kind: 'move', x: 4}];"};

inline bool has(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

template <class T>
bool fails(const p3::Result<T> &result, p3_status code, std::string_view part = "") {
    return !result && result.error().code() == code && has(result.error().message(), part);
}

inline p3::Doc doc(std::string_view json) { return p3::Doc::parse(json).value(); }

inline p3::Manifest arena() {
    std::string text(1 << 16, '\0');
    std::FILE *file = std::fopen("tests/cases/arena.json", "rb");
    EXPECT(file);
    text.resize(std::fread(text.data(), 1, text.size(), file));
    std::fclose(file);
    return p3::Manifest::parse_adding_signals(text).value();
}

// Collects the log while it lives.
struct CapturedLog {
    CapturedLog() {
        p3::Config config;
        config.log = [this](p3::LogLevel, std::string_view line) { text.append(line) += '\n'; };
        p3::configure(config).value();
    }
    ~CapturedLog() { p3::configure({}).value(); }
    std::string text;
};

// Overrides only what the manifest requires.
struct Minimal : p3::Game {
    explicit Minimal(const p3::Setup &) {}
    Minimal() = default;

    uint64_t tick() const noexcept override { return now; }
    p3::Result<> step() override { return now++, p3::Result<>(); }
    p3::Outcome outcome(uint32_t) const override { return p3::Outcome::running; }
    p3::Result<> observe(const p3::Observe &, p3::Writer out) const override {
        out.object([&] { out.put("tick", now).put("team", "red").put("x", x).json("events", "[]"); });
        return {};
    }
    p3::Result<> match_data(p3::Seat, p3::Writer out) const override {
        return out.json(R"({"team": "red"})"), p3::Result<>();
    }
    const char *apply(const p3::Intent &intent) override {
        if (intent.value["x"].integer() == 8) return "blocked";
        x = intent.value["x"].integer();
        source = intent.source;
        return nullptr;
    }

    uint64_t now = 0;
    int64_t x = 0;
    p3::Source source = p3::Source::fallback;
};

template <class G>
p3::Match match_of(const p3::MatchDesc &desc = {}) {
    return p3::Host::create<G>(arena()).value().new_match(desc).value();
}
