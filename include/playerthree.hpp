// PlayerThree for C++17. Apache-2.0.
//
// This header only translates: playerthree.h describes each call, and its rules for threads hold here.
// Derive from p3::Game, then use Manifest::parse, Host::create<YourGame>, Host::new_match and Match::step.
//
// Errors
//   A call that can fail gives a Result. Nothing here throws, apart from the standard library's
//   allocations, and nothing needs exceptions or RTTI. Your hooks fail by returning an Error or by
//   throwing. Either way the text goes to Config::log, or else to stderr.
//
// Ownership
//   Handles are move-only, and may be destroyed in any order. Value, Writer, Span and string_view are
//   views: they live as long as what they came from, or until the hook that received them returns.

#ifndef PLAYERTHREE_HPP
#define PLAYERTHREE_HPP

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "playerthree.h"

namespace p3 {

using Seat = p3_seat;
using Limits = p3_limits;
using BotLevel = p3_bot_level;
using MatchInfo = p3_match_info;

enum class Type : p3_type {
    absent = P3_TYPE_ABSENT,
    null = P3_TYPE_NULL,
    boolean = P3_TYPE_BOOL,
    number = P3_TYPE_NUMBER,
    string = P3_TYPE_STRING,
    array = P3_TYPE_ARRAY,
    object = P3_TYPE_OBJECT,
};

enum class Controller : p3_controller {
    bot = P3_CONTROLLER_BOT,
    human = P3_CONTROLLER_HUMAN,
    agent = P3_CONTROLLER_AGENT,
    policy = P3_CONTROLLER_POLICY,
    none = P3_CONTROLLER_NONE,
};

enum class Source : p3_source {
    owner = P3_SOURCE_OWNER,
    policy = P3_SOURCE_POLICY,
    bot = P3_SOURCE_BOT,
    fallback = P3_SOURCE_FALLBACK,
    agent = P3_SOURCE_AGENT,
};

enum class WhenAbsent : p3_when_absent {
    policy = P3_ABSENT_POLICY,
    bot = P3_ABSENT_BOT,
    hold = P3_ABSENT_HOLD,
    pause = P3_ABSENT_PAUSE,
};

enum class Scope : p3_scopes {
    act = P3_SCOPE_ACT,
    policy = P3_SCOPE_POLICY,
    practice = P3_SCOPE_PRACTICE,
    publish = P3_SCOPE_PUBLISH,
    say = P3_SCOPE_SAY,
};

enum class ActivationError : p3_activation_error {
    none = P3_ACTIVATION_OK,
    stale_policy = P3_ACTIVATION_STALE_POLICY,
    policy_failed = P3_ACTIVATION_POLICY_FAILED,
    needs_role_deploy = P3_ACTIVATION_NEEDS_ROLE_DEPLOY,
};

// A later library may give kinds that are not listed in these two.
enum class EventKind : p3_event_kind {
    end = P3_EVENT_END,
    status = P3_EVENT_STATUS,
    said = P3_EVENT_SAID,
    view = P3_EVENT_VIEW,
    push = P3_EVENT_PUSH,
    stream_ended = P3_EVENT_STREAM_ENDED,
    trace = P3_EVENT_TRACE,
    commander_status = P3_EVENT_COMMANDER_STATUS,
    commander_said = P3_EVENT_COMMANDER_SAID,
    consent = P3_EVENT_CONSENT,
    sign_in = P3_EVENT_SIGN_IN,
};

enum class TraceKind : p3_trace_kind {
    none = 0,
    guard_drop = P3_TRACE_GUARD_DROP,
    callback_failed = P3_TRACE_CALLBACK_FAILED,
    policy_error = P3_TRACE_POLICY_ERROR,
    intent_rejected = P3_TRACE_INTENT_REJECTED,
    store_failed = P3_TRACE_STORE_FAILED,
    warning = P3_TRACE_WARNING,
};

enum class Outcome : p3_outcome { running = P3_RUNNING, win = P3_WIN, draw = P3_DRAW, loss = P3_LOSS };
enum class Names : p3_names { teams = P3_TEAMS, roles = P3_ROLES, opponents = P3_OPPONENTS, sections = P3_SECTIONS };
enum class Runtime : p3_runtime { js = P3_JS, wasm = P3_WASM };
enum class LogLevel : p3_log_level { error = P3_LOG_ERROR, warning = P3_LOG_WARNING };

// ---- Views ----

namespace detail {

inline p3_str to_c(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view from_c(p3_str text) { return {text.ptr, text.len}; }

// Walks anything that has `at(index)`, and keeps a copy of that view.
template <class View>
class Cursor {
public:
    using value_type = decltype(std::declval<View>().at(0));
    using reference = value_type;
    using pointer = void;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::input_iterator_tag;

    Cursor() = default;
    Cursor(View view, size_t index) : view_(view), index_(index) {}
    value_type operator*() const { return view_.at(index_); }
    Cursor &operator++() { return ++index_, *this; }
    Cursor operator++(int) { return {view_, index_++}; }
    bool operator==(const Cursor &other) const { return index_ == other.index_; }
    bool operator!=(const Cursor &other) const { return index_ != other.index_; }

private:
    View view_;
    size_t index_ = 0;
};

}  // namespace detail

// Items that a hook borrows.
template <class T>
class Span {
public:
    Span(const T *first, size_t count) : first_(first), count_(count) {}
    size_t size() const { return count_; }
    bool empty() const { return count_ == 0; }
    const T &operator[](size_t index) const { return first_[index]; }
    const T *begin() const { return first_; }
    const T *end() const { return first_ + count_; }

private:
    const T *first_;
    size_t count_;
};

// A view of a JSON value. Asked for another type, it gives zero, false, "" or an absent value, so calls chain.
class Value {
public:
    class Members;

    Value() = default;
    Value(p3_value value) : value_(value) {}
    p3_value raw() const { return value_; }

    Type type() const { return static_cast<Type>(p3_value_type(value_)); }
    bool present() const { return type() != Type::absent; }
    bool boolean() const { return p3_value_bool(value_); }
    double number() const { return p3_value_number(value_); }
    int64_t integer() const { return p3_value_int(value_); }
    std::string_view string() const { return detail::from_c(p3_value_string(value_)); }
    bool is(const char *text) const { return p3_value_is(value_, text); }
    // 12 for "e_12"; -1 if the value is not an id.
    int32_t id() const { return p3_value_id(value_); }

    Value operator[](const char *key) const { return p3_value_get(value_, key); }
    size_t size() const { return p3_value_len(value_); }
    Value at(size_t index) const { return p3_value_at(value_, index); }
    std::string_view key(size_t index) const { return detail::from_c(p3_value_key(value_, index)); }
    // An array's items, or an object's values.
    detail::Cursor<Value> begin() const;
    detail::Cursor<Value> end() const;
    // For `for (auto [key, value] : object.members())`.
    Members members() const;

    std::string json() const { return spell(p3_value_json); }
    std::string canonical_json() const { return spell(p3_value_canonical_json); }

private:
    std::string spell(size_t (*write)(p3_value, char *, size_t)) const {
        std::string text(write(value_, nullptr, 0), '\0');
        write(value_, text.data(), text.size() + 1);
        return text;
    }

    p3_value value_{};
};

class Value::Members {
public:
    Value object;
    std::pair<std::string_view, Value> at(size_t index) const { return {object.key(index), object.at(index)}; }
    auto begin() const { return detail::Cursor<Members>(*this, 0); }
    auto end() const { return detail::Cursor<Members>(*this, object.size()); }
};

inline detail::Cursor<Value> Value::begin() const { return {*this, 0}; }
inline detail::Cursor<Value> Value::end() const { return {*this, size()}; }
inline Value::Members Value::members() const { return {*this}; }

// Writes one JSON value. Inside an object, each call starts with the member's key. The first fault
// sticks, and whoever lent the writer reports it.
class Writer {
public:
    explicit Writer(p3_writer *writer) : writer_(writer) {}
    p3_writer *raw() const { return writer_; }

    // Takes nullptr, a bool, a number, a string or a Value.
    template <class T>
    Writer put(const char *key, const T &value) const {
        if constexpr (std::is_null_pointer_v<T>) p3_write_null(writer_, key);
        else if constexpr (std::is_same_v<T, bool>) p3_write_bool(writer_, key, value);
        else if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) p3_write_int(writer_, key, value);
        else if constexpr (std::is_arithmetic_v<T>) p3_write_number(writer_, key, static_cast<double>(value));
        else if constexpr (std::is_same_v<T, Value>) p3_write_value(writer_, key, value.raw());
        else if constexpr (std::is_convertible_v<const T &, const char *>) p3_write_string(writer_, key, value);
        else p3_write_str(writer_, key, detail::to_c(value));
        return *this;
    }
    Writer id(const char *key, const char *prefix, uint32_t number) const {
        return p3_write_id(writer_, key, prefix, number), *this;
    }
    Writer json(const char *key, std::string_view text) const {
        return p3_write_json(writer_, key, detail::to_c(text)), *this;
    }
    Writer base64(const char *key, std::string_view bytes) const {
        return p3_write_base64(writer_, key, detail::to_c(bytes)), *this;
    }
    Writer begin_object(const char *key = nullptr) const { return p3_write_object(writer_, key), *this; }
    Writer begin_array(const char *key = nullptr) const { return p3_write_array(writer_, key), *this; }
    Writer end() const { return p3_write_end(writer_), *this; }

    // These open an object or an array, run `fill()`, and close it.
    template <class Fill>
    Writer object(const char *key, Fill &&fill) const {
        return begin_object(key), fill(), end();
    }
    template <class Fill>
    Writer array(const char *key, Fill &&fill) const {
        return begin_array(key), fill(), end();
    }

    // The same without a key: for an array's items, and for the whole value.
    template <class T>
    Writer put(const T &value) const {
        return put(nullptr, value);
    }
    Writer id(const char *prefix, uint32_t number) const { return id(nullptr, prefix, number); }
    Writer json(std::string_view text) const { return json(nullptr, text); }
    template <class Fill>
    Writer object(Fill &&fill) const {
        return object(nullptr, fill);
    }
    template <class Fill>
    Writer array(Fill &&fill) const {
        return array(nullptr, fill);
    }

private:
    p3_writer *writer_;
};

// ---- Errors ----

// Why a call failed. A hook makes its own from a message.
class Error {
public:
    explicit Error(std::string message, p3_status code = P3_GAME_FAILED) : code_(code), message_(std::move(message)) {}

    // Copies the error, which stays the caller's.
    explicit Error(const p3_error &error) : Error(p3_error_message(&error), p3_error_code(&error)) {
        Value given = p3_error_detail(&error);
        p3_doc *copy = nullptr;
        if (given.present() && p3_doc_parse(detail::to_c(given.json()), &copy, nullptr) == P3_OK) {
            detail_.reset(copy, p3_doc_free);
        }
    }

    // One of the P3_ codes, and its name, such as "timeout".
    p3_status code() const { return code_; }
    const char *name() const { return p3_status_name(code_); }
    const std::string &message() const { return message_; }
    // As p3_error_detail.
    Value details() const { return p3_doc_root(detail_.get()); }

private:
    p3_status code_;
    std::string message_;
    std::shared_ptr<p3_doc> detail_;
};

// A T or an Error. Result<> is success, as `{}`, or an Error.
template <class T = void>
class Result;

template <>
class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_(std::move(error)) {}

    bool ok() const { return !error_; }
    explicit operator bool() const { return ok(); }
    // Aborts if there is none.
    const Error &error() const {
        if (ok()) die("error() of a success", "");
        return *error_;
    }
    // Prints the error and aborts, if there is one.
    void value() const {
        if (!ok()) die("value() of a failure: ", error_->message().c_str());
    }

private:
    [[noreturn]] static void die(const char *misuse, const char *cause) {
        std::fprintf(stderr, "playerthree: %s%s\n", misuse, cause);
        std::abort();
    }

    std::optional<Error> error_;
};

template <class T>
class [[nodiscard]] Result {
public:
    template <class U = T, class = std::enable_if_t<std::is_convertible_v<U, T>>>
    Result(U &&value) : value_(std::in_place, std::forward<U>(value)) {}
    Result(Error error) : status_(std::move(error)) {}

    bool ok() const { return status_.ok(); }
    explicit operator bool() const { return ok(); }
    const Error &error() const { return status_.error(); }
    // Drops the value.
    Result<> status() const { return status_; }

    // These print the error and abort, if there is one.
    T &value() & { return status_.value(), *value_; }
    const T &value() const & { return status_.value(), *value_; }
    T value() && { return std::move(value()); }
    T &operator*() & { return value(); }
    const T &operator*() const & { return value(); }
    T operator*() && { return std::move(value()); }
    T *operator->() { return &value(); }
    const T *operator->() const { return &value(); }

private:
    Result<> status_;
    std::optional<T> value_;
};

// ---- The boundary ----

using Log = std::function<void(LogLevel level, std::string_view line)>;

namespace detail {

struct Logger {
    std::mutex mutex;
    std::shared_ptr<const Log> log;
    std::string last_printed;
};

// Never destroyed, because workers and static handles can outlive other statics.
inline Logger &logger() {
    static Logger *const instance = new Logger;
    return *instance;
}

// Runs `body`, and turns what it throws into an Error.
template <class Body>
Result<> attempt(Body &&body) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
        return body();
    } catch (const std::exception &exception) {
        return Error(exception.what());
    } catch (...) {
        return Error("an exception that is not a std::exception");
    }
#else
    return body();
#endif
}

inline void log_line(LogLevel level, const char *line) noexcept {
    std::unique_lock<std::mutex> lock(logger().mutex);
    if (std::shared_ptr<const Log> log = logger().log) {
        lock.unlock();
        Result<> logged = attempt([&] { return (*log)(level, line), Result<>(); });
        if (!logged) std::fprintf(stderr, "playerthree: log: %s\n", logged.error().message().c_str());
    } else if (std::exchange(logger().last_printed, line) != line) {
        // A hook that fails once tends to fail on every tick, so repeats are left out.
        std::fprintf(stderr, "playerthree: %s\n", line);
    }
}

// A C callback can return only a code. Its text waits here for the call that it makes fail.
inline std::string &hook_failure() {
    thread_local std::string text;
    return text;
}

// Runs the game's code for a C callback.
template <class Body>
p3_status shield(const char *hook, Body &&body) noexcept {
    Result<> result = attempt(body);
    if (result) return P3_OK;
    std::string line = std::string(hook) + ": " + result.error().message();
    log_line(LogLevel::error, line.c_str());
    hook_failure() = std::move(line);
    return P3_GAME_FAILED;
}

// As shield, for a listener, whose failure is no call's.
template <class Body>
void notify(const char *listener, Body &&body) noexcept {
    std::string cause = std::move(hook_failure());
    shield(listener, [&] { return body(), Result<>(); });
    hook_failure() = std::move(cause);
}

// Owns a C handle, and shares the C++ objects that its callbacks point to.
template <class T, auto Free>
class Owner {
public:
    Owner() = default;
    // Takes over a handle from the C API.
    explicit Owner(T *handle, std::shared_ptr<void> context = {}) : context_(std::move(context)), handle_(handle) {}
    Owner(Owner &&other) noexcept
        : context_(std::move(other.context_)), handle_(std::exchange(other.handle_, nullptr)) {}
    Owner &operator=(Owner &&other) noexcept {
        Owner old(std::move(other));
        std::swap(handle_, old.handle_);
        context_.swap(old.context_);
        return *this;
    }
    ~Owner() {
        T *handle = std::exchange(handle_, nullptr);
        if constexpr (std::is_void_v<decltype(Free(handle))>) {
            Free(handle);
        } else if (Free(handle) == P3_REENTRY) {
            // The handle lives on, and so must what it points to.
            static_cast<void>(new std::shared_ptr<void>(context_));
            log_line(LogLevel::error, "a host or match was destroyed while in use, and is leaked");
        }
    }

    // False once it is moved from, and for a result that the C call gives as NULL.
    explicit operator bool() const { return handle_ != nullptr; }
    T *raw() const { return handle_; }

protected:
    struct Pinned {
        T *handle;
        std::shared_ptr<void> context;
        operator T *() const { return handle; }
    };

    // A listener may destroy its owner, so a call that can reach one holds the context itself.
    Pinned pinned() const { return {handle_, context_}; }

    std::shared_ptr<void> context_;

private:
    T *handle_ = nullptr;
};

// Calls a C function whose last parameter is `err`.
template <class Function, class... Args>
Result<> invoke(Function function, const Args &...args) {
    p3_error *error = nullptr;
    // Calls nest, so the cause of an outer one is put aside.
    std::string cause = std::exchange(hook_failure(), {});
    p3_status status = function(args..., &error);
    cause.swap(hook_failure());
    if (status == P3_OK) return {};
    std::unique_ptr<p3_error, void (*)(p3_error *)> owned(error, p3_error_free);
    if (status != P3_GAME_FAILED || cause.empty()) return Error(*error);
    return Error(std::string(p3_error_message(error)) + " (" + cause + ")");
}

// Calls one that ends in `Raw *out, err`.
template <class Raw, class T = Raw, class Function, class... Args>
Result<T> fetch(Function function, const Args &...args) {
    Raw out{};
    if (Result<> result = detail::invoke(function, args..., &out); !result) return result.error();
    return T(out);
}

// Calls one that gives a handle.
template <class T, class Function, class... Args>
Result<T> make(std::shared_ptr<void> context, Function function, const Args &...args) {
    decltype(T().raw()) out = nullptr;
    if (Result<> result = detail::invoke(function, args..., &out); !result) return result.error();
    return T(out, std::move(context));
}

template <class Desc>
Desc sized() {
    Desc desc{};
    desc.struct_size = sizeof desc;
    return desc;
}

inline std::vector<const char *> c_strings(const std::vector<std::string> &strings) {
    std::vector<const char *> pointers;
    for (const std::string &each : strings) pointers.push_back(each.c_str());
    return pointers;
}

}  // namespace detail

// ---- The process ----

struct Config {
    int32_t workers = P3_WORKERS_PER_CORE;
    uint64_t memory_cap = 0;
    bool no_signal_handlers = false;
    // Also gets the text of a hook's failure, at once and on the hook's thread.
    Log log;
};

inline Result<> configure(Config config) {
    auto raw = detail::sized<p3_config>();
    raw.workers = config.workers;
    raw.memory_cap = config.memory_cap;
    raw.no_signal_handlers = config.no_signal_handlers;
    std::shared_ptr<const Log> log;
    if (config.log) {
        log = std::make_shared<Log>(std::move(config.log));
        raw.log = [](void *, p3_log_level level, const char *line) {
            detail::log_line(static_cast<LogLevel>(level), line);
        };
    }
    Result<> result = detail::invoke(p3_configure, &raw);
    std::lock_guard<std::mutex> lock(detail::logger().mutex);
    if (result) detail::logger().log.swap(log);
    return result;
}

inline void never_switch_stacks() { p3_never_switch_stacks(); }
inline Result<> warm_up() { return detail::invoke(p3_warm_up); }
inline Result<> warm_up_for_fuel() { return detail::invoke(p3_warm_up_for_fuel); }
inline void shut_down() { p3_shutdown(); }
inline const char *version() { return p3_version(); }
inline const char *engine_id() { return p3_engine_id(); }
inline Limits default_limits() { return p3_default_limits(); }
inline Result<> postgres_reset(const std::string &url) { return detail::invoke(p3_postgres_reset, url.c_str()); }

// ---- Documents ----

// A JSON value that you own. An empty one has an absent root.
class Doc : public detail::Owner<p3_doc, p3_doc_free> {
public:
    using Owner::Owner;
    static Result<Doc> parse(std::string_view json) { return detail::make<Doc>({}, p3_doc_parse, detail::to_c(json)); }
    // Gives what `write(Writer)` writes.
    template <class Write>
    static Result<Doc> build(Write &&write);
    static Result<Doc> copy(Value value) {
        return build([&](Writer out) { out.put(value); });
    }

    Value root() const { return p3_doc_root(raw()); }
    Value operator[](const char *key) const { return root()[key]; }
};

// A writer of your own, for one document after another.
class Builder : public detail::Owner<p3_writer, p3_writer_free> {
public:
    using Owner::Owner;
    static Result<Builder> create() { return detail::make<Builder>({}, p3_writer_new); }
    Writer writer() { return Writer(raw()); }
    Result<Doc> finish() { return detail::make<Doc>({}, p3_writer_finish, raw()); }
};

template <class Write>
Result<Doc> Doc::build(Write &&write) {
    Result<Builder> builder = Builder::create();
    if (!builder) return builder.error();
    write(builder->writer());
    return builder->finish();
}

// An argument in JSON: nothing, JSON text, a Value, a Doc or a Result<Doc>. It borrows a Doc that has a
// name, and owns the rest. If the text or the Result is faulty, the call that takes it fails with that error.
class Json {
public:
    Json() = default;
    Json(const char *text) : Json(std::string_view(text)) {}
    Json(const std::string &text) : Json(std::string_view(text)) {}
    Json(std::string_view text) : Json(Doc::parse(text)) {}
    Json(Value value) : Json(value.present() ? Doc::copy(value) : Doc()) {}
    Json(const Doc &doc) : doc_(doc.raw()) {}
    Json(Doc &&doc) : doc_(doc.raw()), owned_(std::make_shared<Doc>(std::move(doc))) {}
    Json(Result<Doc> &&result) : Json(result ? std::move(*result) : Doc()) { status_ = result.status(); }

    const p3_doc *raw() const { return doc_; }
    const Result<> &status() const { return status_; }

private:
    const p3_doc *doc_ = nullptr;
    std::shared_ptr<Doc> owned_;
    Result<> status_;
};

namespace detail {

// Runs `call`, unless one of its arguments is faulty.
template <class Call>
auto with(std::initializer_list<const Json *> arguments, Call &&call) -> decltype(call()) {
    for (const Json *argument : arguments) {
        if (!argument->status()) return argument->status().error();
    }
    return call();
}

template <class Function, class... Args>
Result<Doc> document(Function function, const Args &...args) {
    return make<Doc>({}, function, args...);
}

}  // namespace detail

// The delta is empty if the two are equal.
inline Result<Doc> diff(Value old, Value now) { return detail::document(p3_delta_diff, old.raw(), now.raw()); }
inline Result<Doc> patch(Value old, Value delta) { return detail::document(p3_delta_patch, old.raw(), delta.raw()); }

// ---- Schemas and manifests ----

class Schema : public detail::Owner<p3_schema, p3_schema_free> {
public:
    using Owner::Owner;
    static Result<Schema> parse(std::string_view json) {
        return detail::make<Schema>({}, p3_schema_parse, detail::to_c(json));
    }

    Result<> validate(Value value) const { return detail::invoke(p3_schema_check, raw(), value.raw()); }
    Result<Doc> node() const { return detail::document(p3_schema_node, raw()); }
    Result<Doc> json_schema() const { return detail::document(p3_schema_export, raw()); }
    Result<Doc> merge_options(const Json &defaults, const Json &overrides) const {
        return detail::with({&defaults, &overrides}, [&] {
            return detail::document(p3_merge_match_options, raw(), defaults.raw(), overrides.raw());
        });
    }
};

class Manifest : public detail::Owner<p3_manifest, p3_manifest_free> {
public:
    using Owner::Owner;
    static Result<Manifest> parse(std::string_view json) {
        return detail::make<Manifest>({}, p3_manifest_parse, detail::to_c(json));
    }
    static Result<Manifest> parse_adding_signals(std::string_view json) {
        return detail::make<Manifest>({}, p3_manifest_parse_adding_signals, detail::to_c(json));
    }

    uint32_t count(Names list) const { return p3_manifest_count(raw(), static_cast<p3_names>(list)); }
    std::string_view name(Names list, uint32_t position) const {
        return detail::from_c(p3_manifest_name(raw(), static_cast<p3_names>(list), position));
    }
    std::optional<uint32_t> index(Names list, const std::string &wanted) const {
        int32_t position = p3_manifest_index(raw(), static_cast<p3_names>(list), wanted.c_str());
        return position < 0 ? std::nullopt : std::optional<uint32_t>(static_cast<uint32_t>(position));
    }
    double tick_rate() const { return p3_manifest_tick_rate(raw()); }
    Result<Limits> limits() const { return detail::fetch<Limits>(p3_manifest_limits, raw()); }
    Result<Schema> schema(const char *member) const {
        return detail::make<Schema>({}, p3_manifest_schema, raw(), member);
    }
    Result<Doc> resolve_detail(uint32_t role, Value request = {}) const {
        return detail::document(p3_manifest_resolve_detail, raw(), role, request.raw());
    }
    Result<Doc> compose_policy(std::string_view code, const std::vector<std::string> &include) const {
        return detail::document(p3_compose_policy, raw(), detail::to_c(code), detail::c_strings(include).data(),
                                include.size());
    }
};

// ---- Policies ----

// A policy as its author has it.
struct Artifact {
    // One JS or TypeScript file, or a wasm module.
    Artifact(Runtime its_runtime, std::string source, std::vector<std::string> files = {})
        : runtime(its_runtime), code(std::move(source)), include(std::move(files)) {}
    // Several files, each a path and a text. `its_entry` is the path of the one that exports `think`.
    static Artifact of_modules(std::string its_entry, std::vector<std::pair<std::string, std::string>> files) {
        Artifact artifact(Runtime::js, "");
        artifact.entry = std::move(its_entry);
        artifact.modules = std::move(files);
        return artifact;
    }
    Runtime runtime;
    std::string code;
    // JS files of the manifest's skills to run first, each as "<skill>/<path>".
    std::vector<std::string> include;
    std::vector<std::pair<std::string, std::string>> modules;
    std::string entry;
};

namespace detail {

// Gives `use` a p3_artifact that points into `artifact`.
template <class Use>
auto with_artifact(const Artifact &artifact, Use use) {
    std::vector<const char *> include = c_strings(artifact.include);
    std::vector<p3_module> modules;
    for (const auto &[path, text] : artifact.modules) modules.push_back({path.c_str(), to_c(text)});
    auto c = sized<p3_artifact>();
    c.runtime = static_cast<p3_runtime>(artifact.runtime);
    c.code = to_c(artifact.code);
    c.include = include.data();
    c.include_count = include.size();
    c.modules = modules.data();
    c.module_count = modules.size();
    c.entry = artifact.entry.empty() ? nullptr : artifact.entry.c_str();
    return use(&c);
}

} // namespace detail

// What the build step makes of an Artifact. Its views live as long as it does.
class Built : public detail::Owner<p3_built, p3_built_free> {
public:
    using Owner::Owner;
    // As p3_policy_build. Either pointer may be null.
    static Result<Built> build(const Artifact &artifact, const Manifest *manifest = nullptr,
                               const Limits *limits = nullptr) {
        return detail::with_artifact(artifact, [&](const p3_artifact *c) {
            return detail::make<Built>({}, p3_policy_build, c, manifest ? manifest->raw() : nullptr, limits);
        });
    }
    std::string_view code() const { return detail::from_c(p3_built_code(raw())); }
    std::string_view source_map() const { return detail::from_c(p3_built_source_map(raw())); }
};

struct PolicyDesc {
    std::optional<Limits> limits;
    uint64_t seed = 0;
    Json match_data;
    uint64_t fuel = 0;
    std::string source_map = {};
};

class Snapshot : public detail::Owner<p3_snapshot, p3_snapshot_free> {
public:
    using Owner::Owner;
    std::string_view bytes() const { return detail::from_c(p3_snapshot_bytes(raw())); }
};

class ReplayReader : public detail::Owner<p3_replay_reader, p3_replay_reader_free> {
public:
    using Owner::Owner;
    // The next piece of JSON text, which lives until the next call. It is empty at the end.
    Result<std::string_view> next() {
        Result<p3_str> piece = detail::fetch<p3_str>(p3_replay_reader_next, raw());
        if (!piece) return piece.error();
        return detail::from_c(*piece);
    }
};

// What a call gave, whether or not it failed. Its views live until the policy's next call.
struct [[nodiscard]] Call {
    Result<Value> intents;
    size_t dropped;
    std::vector<std::string_view> logs;
    double ms, cpu_ms;
    uint64_t fuel;
};

class Policy : public detail::Owner<p3_policy, p3_policy_free> {
public:
    using Owner::Owner;
    static Result<Policy> load(Runtime runtime, std::string_view code, const PolicyDesc &desc = {}) {
        auto c = detail::sized<p3_policy_desc>();
        c.runtime = static_cast<p3_runtime>(runtime);
        c.code = detail::to_c(code);
        c.limits = desc.limits ? &*desc.limits : nullptr;
        c.seed = desc.seed;
        c.fuel = desc.fuel;
        c.match_data = desc.match_data.raw();
        c.source_map = detail::to_c(desc.source_map);
        return detail::with({&desc.match_data}, [&] { return detail::make<Policy>({}, p3_policy_load, &c); });
    }

    Call call(const Doc &observation) { return think(p3_policy_call, observation.raw()); }
    Call call(std::string_view json) { return think(p3_policy_call_json, detail::to_c(json)); }
    Result<Snapshot> snapshot() { return detail::make<Snapshot>({}, p3_policy_snapshot, raw()); }
    // A snapshot that carries its JS engine, and so outlives an upgrade of the library.
    Result<Snapshot> save() { return detail::make<Snapshot>({}, p3_policy_save, raw()); }
    Result<> restore(std::string_view bytes) { return detail::invoke(p3_policy_restore, raw(), detail::to_c(bytes)); }
    bool is_dead() const { return p3_policy_is_dead(raw()); }
    // The sections that it asks for: "all", an array of names, or absent.
    Value sections() const { return p3_policy_detail(raw()); }

private:
    template <class Function, class Observation>
    Call think(Function function, Observation observation) {
        p3_call out{};
        Result<> result = detail::invoke(function, raw(), observation, &out);
        Call made{result ? Result<Value>(out.intents) : result.error(), out.dropped, {}, out.ms, out.cpu_ms, out.fuel};
        for (p3_str line : Span<p3_str>(out.logs, out.log_count)) made.logs.push_back(detail::from_c(line));
        return made;
    }
};

// ---- What a game implements ----

struct Setup {
    uint64_t seed;
    Span<uint32_t> teams;
    Value alliances, options;
};

struct Observe {
    Seat seat;
    uint64_t since_tick;
    // The positions in Names::sections to write in full.
    Span<uint32_t> sections;
};

struct Intent {
    Seat seat;
    Source source;
    Value value;
    Span<uint32_t> owner_roles;
};

struct Standing {
    uint32_t team;
    Outcome outcome;
    uint32_t rank;
};

namespace detail {

inline std::vector<Standing> standings(const p3_standing *first, size_t count) {
    std::vector<Standing> all;
    for (const p3_standing &each : Span<p3_standing>(first, count)) {
        all.push_back({each.team, static_cast<Outcome>(each.outcome), each.rank});
    }
    return all;
}

}  // namespace detail

// The state of one match. The hooks are p3_game's. Override them in public: a host looks at your class,
// and leaves the C callback NULL for each hook that it does not override.
class Game {
public:
    virtual ~Game() = default;

    // The library has no way to hear that this one failed.
    virtual uint64_t tick() const noexcept = 0;
    virtual Result<> step() = 0;
    virtual Outcome outcome(uint32_t team) const = 0;
    virtual Result<> observe(const Observe &request, Writer out) const = 0;
    // Gives nullptr, or to refuse the intent a name from the manifest's `errors` that outlives the call.
    virtual const char *apply(const Intent &intent) = 0;

    virtual Result<> events(Seat, uint64_t /*since_tick*/, Writer /*open array*/) const { return {}; }
    virtual Result<> match_data(Seat, Writer) const { return {}; }
    virtual Result<> view(uint32_t /*team*/, bool /*snapshot*/, Writer) const { return {}; }
    virtual Result<> report(uint32_t /*team*/, Writer) const { return {}; }
    virtual Result<> observer_view(Writer) const { return {}; }
    virtual Result<> debug_view(Writer) const { return {}; }
    virtual Result<> signal_limits(Writer) const { return {}; }
    virtual uint32_t rank(uint32_t /*team*/) const { return 0; }
    virtual Result<> set_seat_info(Seat, Controller, Value /*mandate*/) { return {}; }
    virtual Result<> end(const std::vector<Standing> &) { return {}; }
    virtual Result<> forfeit(uint32_t /*team*/) { return {}; }
    virtual std::unique_ptr<Game> clone() const { return nullptr; }

    // For a manifest with control.turns.
    virtual std::vector<Seat> to_move() const { return {}; }
    virtual Result<> default_move(Seat, Writer /*open array*/) { return {}; }

    virtual Result<> create_bot(Seat, uint32_t /*level*/, Value /*options*/) { return {}; }
    virtual Result<> init_bot(Seat, Value /*match_data*/) { return {}; }
    virtual Result<> think_bot(Seat, Value /*observation*/, Writer /*open array*/) { return {}; }

    // Without finish_metrics, none of these run.
    virtual Result<> start_metrics(uint64_t /*sample_every_ticks*/) { return {}; }
    virtual Result<> collect_metrics() { return {}; }
    virtual Result<> record_intent(Seat, std::string_view /*source*/, std::string_view /*code*/) { return {}; }
    virtual Result<> finish_metrics(Writer) { return {}; }
    virtual Result<> metric_rows(std::string_view /*match_id*/, Writer) { return {}; }
};

// A game's own store. Its calls come one at a time, on a thread of the library's.
class Store {
public:
    struct Record {
        std::string key, value;
    };
    // nullopt stands for no record.
    struct Write {
        std::string_view kind, key;
        std::optional<std::string_view> value;
        // Whether the record must now hold `expected`.
        bool conditional;
        std::optional<std::string_view> expected;
    };

    virtual ~Store() = default;
    virtual Result<> open(std::string_view /*game*/, Value /*kinds*/) { return {}; }
    virtual Result<std::optional<std::string>> get(std::string_view kind, std::string_view key) = 0;
    virtual Result<std::vector<Record>> list(std::string_view kind) = 0;
    // Makes all writes durable and gives true, or gives false if a condition does not hold.
    virtual Result<bool> commit(const std::vector<Write> &writes) = 0;

    // A store that several hosts share says so, and writes {cursor, records}.
    virtual bool is_shared() const { return false; }
    virtual Result<> changes(Value /*cursor*/, Writer) { return Error("a shared store must override it"); }
};

// As p3_event, where each kind names the members that it sets. Its views live until the listener returns.
struct Event {
    explicit Event(const p3_event &c)
        : kind(static_cast<EventKind>(c.kind)),
          trace(static_cast<TraceKind>(c.trace)),
          error(c.error),
          allowed(c.allowed),
          tick(c.tick),
          version(c.version),
          stream(c.stream),
          text(detail::from_c(c.text)),
          owner(detail::from_c(c.owner)),
          commander(detail::from_c(c.commander)),
          match_id(detail::from_c(c.match_id)),
          standings(detail::standings(c.standings, c.standing_count)),
          observation(c.observation),
          json(c.json) {
        if (c.seat.team != P3_NO_POSITION) team = c.seat.team;
        if (c.seat.role != P3_NO_POSITION) role = c.seat.role;
        if (team && role) seat = c.seat;
    }

    EventKind kind;
    TraceKind trace;
    std::optional<uint32_t> team, role;
    // If it has both a team and a role.
    std::optional<Seat> seat;
    p3_status error;
    bool allowed;
    uint64_t tick, version, stream;
    std::string_view text, owner, commander, match_id;
    std::vector<Standing> standings;
    Value observation, json;
};

// What a match or a host tells the game, as in p3_listeners. Each is optional.
struct Listeners {
    std::function<void(uint64_t ticket, const Result<Value> &reply)> on_reply;
    std::function<void(Value event)> on_event;
    std::function<void(const Event &event)> on_typed_event;
};

namespace detail {

inline Game &game_of(void *state) { return *static_cast<Game *>(state); }

template <class T>
T from_c(T same) {
    return same;
}
inline Writer from_c(p3_writer *out) { return Writer(out); }
inline Observe from_c(const p3_observe *c) { return {c->seat, c->since_tick, {c->detail, c->detail_count}}; }

inline Result<> hand_over(std::unique_ptr<Game> game, void **state) {
    if (!game) return Error("it gave no game");
    *state = game.release();
    return {};
}

template <class G>
p3_game callbacks() {
    static_assert(std::is_base_of_v<Game, G>, "the game must derive from p3::Game");
    auto c = sized<p3_game>();
// An inherited hook is still a member of Game, so its pointer has another type than an override's.
#define P3_OVERRIDES(hook) (!std::is_same_v<decltype(&G::hook), decltype(&Game::hook)>)
#define P3_FORWARD(callback, hook)                                                  \
    if constexpr (P3_OVERRIDES(hook))                                               \
    c.callback = [](void *state, auto... args) -> p3_status {                       \
        return shield(#hook, [&] { return game_of(state).hook(from_c(args)...); }); \
    }
    P3_FORWARD(step, step);
    P3_FORWARD(observe, observe);
    P3_FORWARD(events, events);
    P3_FORWARD(match_data, match_data);
    P3_FORWARD(view, view);
    P3_FORWARD(report, report);
    P3_FORWARD(observer_view, observer_view);
    P3_FORWARD(debug_view, debug_view);
    P3_FORWARD(signal_limits, signal_limits);
    P3_FORWARD(forfeit, forfeit);
    P3_FORWARD(default_move, default_move);
    P3_FORWARD(create_bot, create_bot);
    P3_FORWARD(init_bot, init_bot);
    P3_FORWARD(think_bot, think_bot);
    P3_FORWARD(metrics.start, start_metrics);
    P3_FORWARD(metrics.collect, collect_metrics);
    P3_FORWARD(metrics.intent, record_intent);
    P3_FORWARD(metrics.finish, finish_metrics);
    P3_FORWARD(metrics.rows, metric_rows);

    c.tick = [](void *state) { return game_of(state).tick(); };
    // These three have no status, so they fail with a value that the library refuses.
    c.outcome = [](void *state, uint32_t team) {
        p3_outcome outcome = -1;
        shield("outcome", [&] { return outcome = static_cast<p3_outcome>(game_of(state).outcome(team)), Result<>(); });
        return outcome;
    };
    c.apply = [](void *state, const p3_intent *given) {
        const char *refusal = "(exception)";
        Intent intent{given->seat,
                      static_cast<Source>(given->source),
                      given->value,
                      {given->owner_roles, given->owner_role_count}};
        shield("apply", [&] { return refusal = game_of(state).apply(intent), Result<>(); });
        return refusal;
    };
    if constexpr (P3_OVERRIDES(rank)) {
        c.rank = [](void *state, uint32_t team) {
            uint32_t rank = 0;
            shield("rank", [&] { return rank = game_of(state).rank(team), Result<>(); });
            return rank;
        };
    }
    if constexpr (P3_OVERRIDES(set_seat_info)) {
        c.set_seat_info = [](void *state, p3_seat seat, p3_controller controller, p3_value mandate) {
            return shield("set_seat_info", [&] {
                return game_of(state).set_seat_info(seat, static_cast<Controller>(controller), mandate);
            });
        };
    }
    if constexpr (P3_OVERRIDES(to_move)) {
        c.to_move = [](void *state, p3_seat *seats, size_t capacity, size_t *count) {
            return shield("to_move", [&] {
                std::vector<Seat> listed = game_of(state).to_move();
                // The library refuses a count beyond the room that it gave.
                for (size_t i = 0; i < listed.size() && i < capacity; i++) seats[i] = listed[i];
                *count = listed.size();
                return Result<>();
            });
        };
    }
    if constexpr (P3_OVERRIDES(end)) {
        c.end = [](void *state, const p3_standing *first, size_t count) {
            return shield("end", [&] { return game_of(state).end(standings(first, count)); });
        };
    }
    if constexpr (P3_OVERRIDES(clone)) {
        c.clone = [](void *state, void **copy) {
            return shield("clone", [&] { return hand_over(game_of(state).clone(), copy); });
        };
    }
#undef P3_FORWARD
#undef P3_OVERRIDES
    return c;
}

inline Result<> store_open(Store &store, Value args, Writer) {
    return store.open(args["game"].string(), args["kinds"]);
}
inline Result<> store_changes(Store &store, Value args, Writer out) { return store.changes(args["cursor"], out); }

inline Result<> store_get(Store &store, Value args, Writer out) {
    auto text = store.get(args["kind"].string(), args["key"].string());
    if (text) *text ? out.put(**text) : out.put(nullptr);
    return text.status();
}

inline Result<> store_list(Store &store, Value args, Writer out) {
    auto records = store.list(args["kind"].string());
    if (!records) return records.error();
    out.array([&] {
        for (const Store::Record &each : *records)
            out.object([&] { out.put("key", each.key).put("value", each.value); });
    });
    return {};
}

inline Result<> store_commit(Store &store, Value args, Writer out) {
    auto text = [](Value value) { return value.type() == Type::string ? std::optional(value.string()) : std::nullopt; };
    std::vector<Store::Write> writes;
    for (Value each : args["writes"]) {
        Value expected = each["expected"];
        writes.push_back(
            {each["kind"].string(), each["key"].string(), text(each["value"]), expected.present(), text(expected)});
    }
    Result<bool> committed = store.commit(writes);
    if (committed) out.put(*committed);
    return committed.status();
}

template <Result<> (*Answer)(Store &, Value, Writer)>
p3_status ask_store(void *store, p3_value args, p3_writer *out) {
    return shield("store", [&] { return Answer(*static_cast<Store *>(store), args, Writer(out)); });
}

inline p3_store to_c(Store &store) {
    auto c = sized<p3_store>();
    c.user = &store;
    c.open = ask_store<store_open>;
    c.get = ask_store<store_get>;
    c.list = ask_store<store_list>;
    c.commit = ask_store<store_commit>;
    if (store.is_shared()) c.changes = ask_store<store_changes>;
    return c;
}

inline p3_listeners to_c(Listeners &listeners) {
    p3_listeners c{};
    c.user = &listeners;
    if (listeners.on_reply) {
        c.on_reply = [](void *user, uint64_t ticket, p3_value result, const p3_error *error) {
            notify("on_reply", [&] {
                static_cast<Listeners *>(user)->on_reply(ticket, error ? Error(*error) : Result<Value>(result));
            });
        };
    }
    if (listeners.on_event) {
        c.on_event = [](void *user, p3_value event) {
            notify("on_event", [&] { static_cast<Listeners *>(user)->on_event(event); });
        };
    }
    return c;
}

// Its `user` is the one that to_c(listeners) sets.
inline p3_event_listener typed_listener(const Listeners &listeners) {
    if (!listeners.on_typed_event) return nullptr;
    return [](void *user, const p3_event *event) {
        notify("on_typed_event", [&] { static_cast<Listeners *>(user)->on_typed_event(Event(*event)); });
    };
}

struct HostContext {
    std::function<std::unique_ptr<Game>(const Setup &)> factory;
    std::shared_ptr<Store> store;
    Listeners listeners;
};

struct MatchContext {
    std::shared_ptr<void> host;
    Listeners listeners;
};

}  // namespace detail

// ---- Matches ----

// The answer to a call that may take time.
struct Reply {
    explicit Reply(p3_reply reply) : result(reply.result), ticket(reply.ticket) {}
    // Empty if the answer comes later, to Listeners::on_reply with the ticket.
    Doc result;
    uint64_t ticket;
};

// Who is to hold a seat, as in p3_assignment.
struct Assignment {
    Assignment(Seat its_seat, Controller its_controller, std::string its_owner)
        : seat(its_seat), controller(its_controller), owner(std::move(its_owner)) {}
    Seat seat;
    Controller controller;
    std::string owner;
    bool owner_control = false;
    // Each is empty for none.
    std::string commander, pool_policy;
    // 0 for the commander's active version.
    uint32_t policy_version = 0;
};

struct TeamOutcome {
    uint32_t team;
    Outcome outcome;
};

using TeamPlacement = p3_team_placement;

// How a match ends, as in p3_ending.
class Ending {
public:
    static Ending draw() {
        Ending ending;
        ending.is_draw_ = true;
        return ending;
    }
    static Ending outcomes(const std::vector<TeamOutcome> &teams) {
        Ending ending;
        for (TeamOutcome each : teams) ending.outcomes_.push_back({each.team, static_cast<p3_outcome>(each.outcome)});
        return ending;
    }
    static Ending placements(std::vector<TeamPlacement> teams) {
        Ending ending;
        ending.placements_ = std::move(teams);
        return ending;
    }

    // It points into this object.
    p3_ending raw() const {
        auto c = detail::sized<p3_ending>();
        c.draw = is_draw_;
        c.outcomes = outcomes_.data();
        c.outcome_count = outcomes_.size();
        c.placements = placements_.data();
        c.placement_count = placements_.size();
        return c;
    }

private:
    Ending() = default;

    bool is_draw_ = false;
    std::vector<p3_team_outcome> outcomes_;
    std::vector<TeamPlacement> placements_;
};

// Who drives a seat, and how, as in p3_seat_status.
struct SeatStatus {
    explicit SeatStatus(const p3_seat_status &c)
        : controller(static_cast<Controller>(c.controller)),
          scopes(c.scopes),
          when_absent(static_cast<WhenAbsent>(c.when_absent)),
          activation_error(static_cast<ActivationError>(c.activation_error)),
          replaced_by_bot(c.replaced_by_bot),
          agent_active(c.agent_active),
          supervised(c.supervised),
          pauses_match(c.pauses_match),
          pause_until_ms(c.pause_until_ms),
          commander(c.commander),
          pool_policy(c.pool_policy),
          pending_approval(c.pending_approval) {
        if (c.has_policy) policy_version = c.policy_version;
    }

    bool allows(Scope scope) const { return (scopes & static_cast<p3_scopes>(scope)) != 0; }

    Controller controller;
    p3_scopes scopes;
    WhenAbsent when_absent;
    // If it has a policy; 0 for one from the pool.
    std::optional<uint32_t> policy_version;
    ActivationError activation_error;
    bool replaced_by_bot, agent_active, supervised, pauses_match;
    double pause_until_ms;
    // Each is an id, or empty.
    std::string commander, pool_policy, pending_approval;
};

// The record of a seat's policy, as in p3_policy_stats.
struct PolicyStats {
    explicit PolicyStats(const p3_policy_stats &c)
        : version(c.version),
          runtime(static_cast<Runtime>(c.runtime)),
          spent(c.spent),
          calls(c.calls),
          successful_calls(c.successful_calls),
          consecutive_failures(c.consecutive_failures),
          timeouts(c.timeouts),
          errors(c.errors),
          intents_emitted(c.intents_emitted),
          intents_rejected(c.intents_rejected),
          missed_rounds(c.missed_rounds),
          mean_ms(c.mean_ms),
          max_ms(c.max_ms),
          mean_cpu_ms(c.mean_cpu_ms),
          max_cpu_ms(c.max_cpu_ms),
          max_fuel(c.max_fuel) {
        if (c.last_error != P3_OK) last_error = Error(c.last_error_message, c.last_error);
    }

    uint32_t version;
    Runtime runtime;
    bool spent;
    uint64_t calls, successful_calls, consecutive_failures, timeouts, errors, intents_emitted, intents_rejected;
    uint64_t missed_rounds;
    double mean_ms, max_ms, mean_cpu_ms, max_cpu_ms;
    uint64_t max_fuel;
    std::optional<Error> last_error;
};

class Checkpoint : public detail::Owner<p3_checkpoint, p3_checkpoint_free> {
public:
    using Owner::Owner;
};

class Match : public detail::Owner<p3_match, p3_match_free> {
public:
    using Owner::Owner;

    Result<> step() { return detail::invoke(p3_match_step, pinned()); }
    Result<> begin_step() { return detail::invoke(p3_match_begin_step, pinned()); }
    Result<> finish_step() { return detail::invoke(p3_match_finish_step, pinned()); }
    Result<> poll() { return detail::invoke(p3_match_poll, pinned()); }
    // Without a value, steps wait for all their policies.
    Result<> set_round_deadline(std::optional<double> ms) {
        return detail::invoke(p3_match_set_round_deadline, pinned(), ms.value_or(-1));
    }
    Result<bool> waits_for(Seat seat) { return detail::fetch<bool>(p3_match_waits_for, pinned(), seat); }

    Result<MatchInfo> info() { return detail::fetch<MatchInfo>(p3_match_get_info, pinned()); }
    // The match's game, which lives as long as the match. G must be the host's class.
    template <class G>
    Result<G *> game() {
        Result<MatchInfo> now = info();
        if (!now) return now.error();
        return static_cast<G *>(&detail::game_of(now->state));
    }
    Result<Outcome> outcome(uint32_t team) {
        return detail::fetch<p3_outcome, Outcome>(p3_match_outcome, pinned(), team);
    }
    Result<uint32_t> rank(uint32_t team) { return detail::fetch<uint32_t>(p3_match_rank, pinned(), team); }
    Result<Doc> view(uint32_t team) { return detail::document(p3_match_view, pinned(), team); }
    Result<Doc> report(uint32_t team) { return detail::document(p3_match_report, pinned(), team); }
    Result<ReplayReader> replay_reader() { return detail::make<ReplayReader>({}, p3_match_replay_reader, pinned()); }
    Result<Snapshot> snapshot_policies() { return detail::make<Snapshot>({}, p3_match_snapshot_policies, pinned()); }
    Result<Snapshot> save() { return detail::make<Snapshot>({}, p3_match_save, pinned()); }
    Result<> restore_policies(std::string_view bytes) {
        return detail::invoke(p3_match_restore_policies, pinned(), detail::to_c(bytes));
    }
    Result<Checkpoint> checkpoint(int64_t tick = P3_LAST_TICK) {
        return detail::make<Checkpoint>(context_, p3_match_checkpoint, pinned(), tick);
    }

    // Blocks. Inside a frame, use start_deploy, which gives the ticket of its reply.
    Result<Doc> deploy(Seat seat, const Artifact &artifact) {
        return send<p3_doc *, Doc>(p3_match_deploy, seat, artifact);
    }
    Result<uint64_t> start_deploy(Seat seat, const Artifact &artifact) {
        return send<uint64_t, uint64_t>(p3_match_start_deploy, seat, artifact);
    }
    Result<Doc> policy_status(Seat seat) { return detail::document(p3_match_policy_status, pinned(), seat); }
    Result<> set_controller(Seat seat, Controller controller) {
        return detail::invoke(p3_match_set_controller, pinned(), seat, static_cast<p3_controller>(controller));
    }

    Result<> assign(const Assignment &assignment) {
        // C would stop reading at a NUL, and so take two players for one.
        for (const std::string *text : {&assignment.owner, &assignment.commander, &assignment.pool_policy}) {
            if (text->find('\0') != std::string::npos) return Error("an assignment's text holds a NUL", P3_INVALID);
        }
        auto c = detail::sized<p3_assignment>();
        c.seat = assignment.seat;
        c.controller = static_cast<p3_controller>(assignment.controller);
        c.owner = assignment.owner.c_str();
        c.owner_control = assignment.owner_control;
        c.commander = assignment.commander.empty() ? nullptr : assignment.commander.c_str();
        c.pool_policy = assignment.pool_policy.empty() ? nullptr : assignment.pool_policy.c_str();
        c.policy_version = assignment.policy_version;
        return detail::invoke(p3_match_assign, pinned(), &c);
    }
    Result<> end(const Ending &ending) {
        p3_ending c = ending.raw();
        return detail::invoke(p3_match_end, pinned(), &c);
    }
    Result<> forfeit(uint32_t team) { return detail::invoke(p3_match_forfeit, pinned(), team); }

    Result<SeatStatus> seat_status(Seat seat) {
        auto c = detail::sized<p3_seat_status>();
        if (Result<> result = detail::invoke(p3_match_seat_status, pinned(), seat, &c); !result) return result.error();
        return SeatStatus(c);
    }
    // Gives nullopt if the seat has no policy. policy_status adds the logs and the reasons for rejections.
    Result<std::optional<PolicyStats>> policy_stats(Seat seat) {
        auto c = detail::sized<p3_policy_stats>();
        if (Result<> result = detail::invoke(p3_match_policy_stats, pinned(), seat, &c); !result) return result.error();
        if (!c.has_policy) return std::nullopt;
        return PolicyStats(c);
    }

    Result<std::string> mint_seat_token(Seat seat) { return fetch_token(p3_match_mint_seat_token, seat); }
    // With a `ttl_seconds` of 0, it lasts for the match.
    Result<std::string> mint_human_token(Seat seat, uint32_t ttl_seconds = 0) {
        return fetch_token(p3_match_mint_human_token, seat, ttl_seconds);
    }
    Result<std::string> team_token(uint32_t team) { return fetch_token(p3_match_team_token, team); }
    Result<std::string> spectator_token() { return fetch_token(p3_match_spectator_token); }

    Result<Reply> command(const char *name, const Json &args = {}) {
        return detail::with(
            {&args}, [&] { return detail::fetch<p3_reply, Reply>(p3_match_command, pinned(), name, args.raw()); });
    }
    // Calls a seat as its owner.
    Result<Reply> call(Seat seat, const char *method, const Json &args = {}) {
        return detail::with({&args}, [&] {
            return detail::fetch<p3_reply, Reply>(p3_match_call_as_owner, pinned(), seat, method, args.raw());
        });
    }

    // Gives the token's principal. A token that is not valid is P3_BAD_TOKEN, where the C call gives NULL.
    Result<Doc> authenticate(const std::string &token) {
        Result<Doc> principal = detail::document(p3_match_authenticate, pinned(), token.c_str());
        return principal && !*principal ? no_principal() : std::move(principal);
    }
    Result<Reply> call_as(const Doc &principal, Seat seat, const char *method, const Json &args = {}) {
        return detail::with({&args}, [&] {
            return detail::fetch<p3_reply, Reply>(p3_match_call, pinned(), principal.raw(), seat, method, args.raw());
        });
    }
    Result<Reply> handle_message(const Doc &principal, std::string_view message) {
        return detail::fetch<p3_reply, Reply>(p3_match_handle_message, pinned(), principal.raw(),
                                              detail::to_c(message));
    }

private:
    static Error no_principal() { return Error("the token is not valid for this match", P3_BAD_TOKEN); }

    template <class Function, class... Args>
    Result<std::string> fetch_token(Function function, const Args &...args) {
        Result<p3_token> token = detail::fetch<p3_token>(function, pinned(), args...);
        if (!token) return token.error();
        return std::string(token->text);
    }

    template <class Raw, class T, class Function>
    Result<T> send(Function function, Seat seat, const Artifact &artifact) {
        return detail::with_artifact(
            artifact, [&](const p3_artifact *c) { return detail::fetch<Raw, T>(function, pinned(), seat, c); });
    }
};

class Playback : public detail::Owner<p3_playback, p3_playback_free> {
public:
    using Owner::Owner;
    Result<Doc> seek(int64_t tick = P3_LAST_TICK) { return detail::document(p3_playback_seek, raw(), tick); }
    // The game, until the next seek. G must be the host's class.
    template <class G>
    G *game() {
        return static_cast<G *>(static_cast<Game *>(p3_playback_state(raw())));
    }
};

// Many games between entrants, without a clock.
class Series : public detail::Owner<p3_series, p3_series_free> {
public:
    using Owner::Owner;
    // Plays for about so long, or to the end. Gives the games that have come to count.
    Result<Doc> play(uint32_t milliseconds = 100) { return detail::document(p3_series_play, pinned(), milliseconds); }
    // Plays to the end, and gives the result.
    Result<Doc> run() {
        while (progress().running) {
            if (Result<Doc> games = play(); !games) return games;
        }
        return result();
    }
    p3_progress progress() const { return p3_series_progress(raw()); }
    Result<> cancel() { return detail::invoke(p3_series_cancel, pinned()); }
    Result<Doc> result() const { return detail::document(p3_series_result, raw()); }
    // One table of the result, as a string.
    Result<Doc> csv(const char *table = "standings") const { return detail::document(p3_series_csv, raw(), table); }
};

// ---- Hosts ----

class Mcp : public detail::Owner<p3_mcp, p3_mcp_free> {
public:
    using Owner::Owner;
    std::string url() const { return raw() ? p3_mcp_url(raw()) : ""; }
    Result<> set_keys(const Json &keys) const {
        return detail::with({&keys}, [&] { return detail::invoke(p3_mcp_set_keys, raw(), keys.raw()); });
    }
    // These two answer an event of the kind sign_in.
    Result<> set_commander(std::string_view subject, const std::string &owner, const std::string &id) const {
        return detail::invoke(p3_mcp_set_commander, raw(), detail::to_c(subject), owner.c_str(), id.c_str());
    }
    Result<> refuse(std::string_view subject) const {
        return detail::invoke(p3_mcp_set_commander, raw(), detail::to_c(subject), nullptr, nullptr);
    }
};

// In these three, each member means what it does in the C struct.
struct HostDesc {
    // As in p3_game: declares that games share nothing, so that practice, series and the ladder may use workers.
    bool independent = false;
    uint32_t max_matches = 0;
    uint64_t fuel = 0;
    Json match_options;
    std::vector<uint32_t> teams;
    const Schema *bot_options = nullptr;
    Json storage;
    std::shared_ptr<Store> store;
    Listeners listeners;
};

struct MatchDesc {
    struct Seating {
        Seat seat;
        Controller controller;
    };

    // Without one, a random seed.
    std::optional<uint64_t> seed;
    Json options;
    std::vector<uint32_t> teams;
    std::vector<Seating> seatings;
    std::vector<BotLevel> bot_levels;
    Json settings;
    Listeners listeners;
};

struct McpDesc {
    uint16_t port = 0;
    // Empty for 127.0.0.1.
    std::string address;
    Json options;
};

class Host : public detail::Owner<p3_host, p3_host_free> {
public:
    using Owner::Owner;

    // Each match, practice run and playback gets a new G(setup).
    template <class G>
    static Result<Host> create(const Manifest &manifest, const HostDesc &desc = {}) {
        return open(manifest, desc, detail::callbacks<G>(),
                    [](const Setup &setup) { return std::make_unique<G>(setup); });
    }

    // Each gets what `factory(setup)` gives: a std::unique_ptr<G>, or nullptr to fail.
    template <class G, class Factory>
    static Result<Host> create(const Manifest &manifest, const HostDesc &desc, Factory factory) {
        static_assert(std::is_final_v<G>,
                      "mark the game final: the hooks that only a subclass overrides would never run");
        static_assert(std::is_convertible_v<std::invoke_result_t<Factory &, const Setup &>, std::unique_ptr<G>>,
                      "the factory must give a std::unique_ptr<G>");
        return open(manifest, desc, detail::callbacks<G>(), std::move(factory));
    }

    // For an engine with one world: matches use `game`, which must outlive them and the host. There is
    // no practice, playback or persistent match.
    template <class G>
    static Result<Host> borrowing(const Manifest &manifest, G &game, const HostDesc &desc = {}) {
        static_assert(std::is_final_v<G>,
                      "mark the game final: the hooks that only a subclass overrides would never run");
        p3_game c = detail::callbacks<G>();
        c.user = static_cast<Game *>(&game);
        c.clone = nullptr;
        return open(manifest, desc, c, nullptr);
    }

    Result<Match> new_match(const MatchDesc &desc = {}) const {
        auto context = std::make_shared<detail::MatchContext>(detail::MatchContext{context_, desc.listeners});
        return describe(desc, [&](p3_match_desc &c) {
            c.listeners = detail::to_c(context->listeners);
            c.on_typed_event = detail::typed_listener(context->listeners);
            return detail::make<Match>(context, p3_match_new, raw(), &c);
        });
    }

    // `game` is as it was at the save, and of the host's class. The match takes it over only on success.
    template <class G>
    Result<Match> resume_match(std::string_view save, std::unique_ptr<G> &game, const Listeners &listeners = {}) const {
        if (!game || !owns_games()) return Error("it needs a game, and a host that owns its games", P3_INVALID);
        Result<Match> match = resume(save, *game, listeners);
        if (match) game.release();
        return match;
    }
    // For a borrowing host, whose world has been put back as it was at the save.
    Result<Match> resume_borrowed(std::string_view save, Game &game, const Listeners &listeners = {}) const {
        if (owns_games()) return Error("it needs a borrowing host", P3_INVALID);
        return resume(save, game, listeners);
    }

    Result<> poll() const { return detail::invoke(p3_host_poll, pinned()); }
    bool wait(uint32_t timeout_ms) const { return p3_host_wait(raw(), timeout_ms); }
    Result<> set_time(double now_ms) const { return detail::invoke(p3_host_set_time, raw(), now_ms); }
    // The id of the match that minted `token`, as a string; empty if none did.
    Result<Doc> match_of(const std::string &token) const {
        return detail::document(p3_host_match_of, raw(), token.c_str());
    }

    Result<Reply> command(const char *name, const Json &args = {}) const {
        return detail::with(
            {&args}, [&] { return detail::fetch<p3_reply, Reply>(p3_host_command, pinned(), name, args.raw()); });
    }
    // As command, but blocks until the result is there.
    Result<Doc> run(const char *name, const Json &args = {}, uint32_t timeout_ms = 10000) const {
        return detail::with({&args},
                            [&] { return detail::document(p3_host_run, pinned(), name, args.raw(), timeout_ms); });
    }

    Result<Mcp> listen(const McpDesc &desc = {}) const {
        auto c = detail::sized<p3_mcp_desc>();
        c.port = desc.port;
        c.address = desc.address.empty() ? nullptr : desc.address.c_str();
        c.options = desc.options.raw();
        return detail::with({&desc.options}, [&] { return detail::make<Mcp>(context_, p3_mcp_listen, raw(), &c); });
    }

    Result<Playback> playback(const Json &replay, const Checkpoint &position = {}) const {
        return detail::with({&replay}, [&] {
            return detail::make<Playback>(context_, p3_playback_new, raw(), replay.raw(), position.raw());
        });
    }
    Result<Doc> practice(const Json &request, std::optional<Seat> seat = {}) const {
        return detail::with({&request}, [&] {
            return detail::document(p3_host_practice, pinned(), request.raw(), seat ? &*seat : nullptr);
        });
    }
    Result<Series> series(const Json &request) const {
        return detail::with({&request},
                            [&] { return detail::make<Series>(context_, p3_series_new, raw(), request.raw()); });
    }
    Result<Doc> replay_series_game(const Json &request, uint64_t number) const {
        return detail::with(
            {&request}, [&] { return detail::document(p3_host_replay_series_game, pinned(), request.raw(), number); });
    }
    // These give the first difference as {tick, path}; empty if there is none.
    Result<Doc> check_determinism(const MatchDesc &desc, uint64_t ticks) const {
        return describe(
            desc, [&](p3_match_desc &c) { return detail::document(p3_host_check_determinism, pinned(), &c, ticks); });
    }
    Result<Doc> check_replay(const Json &replay) const {
        return detail::with({&replay}, [&] { return detail::document(p3_host_check_replay, pinned(), replay.raw()); });
    }

private:
    static Result<Host> open(const Manifest &manifest, const HostDesc &desc, p3_game game,
                             decltype(detail::HostContext::factory) factory) {
        auto context =
            std::make_shared<detail::HostContext>(detail::HostContext{std::move(factory), desc.store, desc.listeners});
        game.independent = desc.independent;
        if (context->factory) {
            game.user = context.get();
            game.create = [](void *user, const p3_setup *given, void **state) {
                Setup setup{given->seed, {given->teams, given->team_count}, given->alliances, given->options};
                return detail::shield("create", [&] {
                    return detail::hand_over(static_cast<detail::HostContext *>(user)->factory(setup), state);
                });
            };
            game.destroy = [](void *state) { delete &detail::game_of(state); };
        }
        p3_store store = desc.store ? detail::to_c(*desc.store) : p3_store{};
        auto c = detail::sized<p3_host_desc>();
        c.max_matches = desc.max_matches;
        c.fuel = desc.fuel;
        c.manifest = manifest.raw();
        c.game = &game;
        c.match_options = desc.match_options.raw();
        c.teams = desc.teams.data();
        c.team_count = desc.teams.size();
        c.bot_options = desc.bot_options ? desc.bot_options->raw() : nullptr;
        c.storage = desc.storage.raw();
        c.store = desc.store ? &store : nullptr;
        c.listeners = detail::to_c(context->listeners);
        c.on_typed_event = detail::typed_listener(context->listeners);
        return detail::with({&desc.match_options, &desc.storage},
                            [&] { return detail::make<Host>(context, p3_host_new, &c); });
    }

    bool owns_games() const { return context_ && static_cast<detail::HostContext *>(context_.get())->factory; }

    Result<Match> resume(std::string_view save, Game &game, const Listeners &listeners) const {
        auto context = std::make_shared<detail::MatchContext>(detail::MatchContext{context_, listeners});
        auto c = detail::sized<p3_resume_desc>();
        c.save = detail::to_c(save);
        c.state = &game;
        c.listeners = detail::to_c(context->listeners);
        c.on_typed_event = detail::typed_listener(context->listeners);
        return detail::make<Match>(context, p3_match_resume, raw(), &c);
    }

    template <class Use>
    static std::invoke_result_t<Use, p3_match_desc &> describe(const MatchDesc &desc, Use use) {
        std::vector<p3_seating> seatings(desc.seatings.size());
        for (size_t i = 0; i < seatings.size(); i++) {
            seatings[i].seat = desc.seatings[i].seat;
            seatings[i].controller = static_cast<p3_controller>(desc.seatings[i].controller);
        }
        auto c = detail::sized<p3_match_desc>();
        c.has_seed = desc.seed.has_value();
        c.seed = desc.seed.value_or(0);
        c.options = desc.options.raw();
        c.teams = desc.teams.data();
        c.team_count = desc.teams.size();
        c.seatings = seatings.data();
        c.seating_count = seatings.size();
        c.bot_levels = desc.bot_levels.data();
        c.bot_level_count = desc.bot_levels.size();
        c.settings = desc.settings.raw();
        return detail::with({&desc.options, &desc.settings}, [&] { return use(c); });
    }
};

// ---- Signals ----

// The signals of one match, for games that drive their bots themselves.
class Board : public detail::Owner<p3_board, p3_board_free> {
public:
    using Owner::Owner;
    static Result<Board> create(const Manifest &manifest, const std::vector<uint32_t> &teams, Value limits) {
        return detail::make<Board>({}, p3_board_new, manifest.raw(), teams.data(), teams.size(), limits.raw());
    }

    Result<Board> clone() const { return detail::make<Board>({}, p3_board_clone, raw()); }
    Result<Doc> apply(Seat from, Value intent, uint64_t tick) {
        return detail::document(p3_board_apply, raw(), from, intent.raw(), tick);
    }
    void advance(uint64_t tick) { p3_board_advance(raw(), tick); }
    Result<Doc> seat(Seat whose) const { return detail::document(p3_board_seat, raw(), whose); }
    Result<Doc> team(uint32_t whose) const { return detail::document(p3_board_team, raw(), whose); }
    uint64_t version(Seat whose) const { return p3_board_version(raw(), whose); }
};

}  // namespace p3

#endif
