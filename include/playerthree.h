// PlayerThree: lets a game hand a seat to a player's AI. Apache-2.0.
//
// To run one policy:  p3_policy_load, then p3_policy_call_json each tick.
// To run a match:     p3_manifest_parse, p3_host_new with your callbacks, p3_match_new,
//                     p3_match_deploy, then p3_match_step each tick.
// To let an agent in: p3_match_assign, p3_match_mint_seat_token, then p3_mcp_listen.
// Call p3_warm_up while loading, so that start-up work never lands in a frame.
//
// Errors
//   A call returns P3_OK or a code. On failure, an `err` that is not NULL receives an error that
//   you free; other outputs are left alone unless the call says otherwise. A NULL where a pointer
//   is needed, or text that is not UTF-8, is P3_INVALID. Calls that return a plain value return
//   zero, or an absent p3_value, for a NULL handle. Nothing unwinds out of this library.
//
// Ownership
//   Inputs are borrowed for the length of the call. You own what comes back through a `T **out`,
//   and free it with its p3_*_free, which accepts NULL. Handles may be freed in any order.
//   A callback may free the host, playback, checkpoint or series that its call is using, which then goes
//   when that call returns. p3_host_free and p3_match_free name the cases that they refuse.
//   A p3_value or p3_str is a view: it lives as long as what it came from, and one that is passed
//   to a callback lives until the callback returns. A p3_str has no NUL at its end.
//
// Threads
//   Any thread may use a handle. Several may share one that is passed as const. Use the others
//   from one thread at a time: a policy or match that is already in use answers P3_REENTRY.
//   Callbacks run only on the thread that called the library, inside that call, and must not
//   throw or longjmp; only a p3_store's, and an independent game's practice, series and ladder,
//   run on our threads.
//   A p3_game callback that calls its own match gets P3_REENTRY. Listeners and
//   the log callback run with the match unlocked and may call anything, p3_match_free included.
//   Policies run on stacks that the library owns, in the default floating-point mode. A call needs
//   64 KiB of the caller's stack.
//
// Forking
//   Fork before the first load or warm-up: in a child forked later, policies fail with P3_HOST_ERROR.
//   A host made before such a fork runs matches and policies in the child, if no other thread was in
//   a call. Its store and its MCP endpoints stay with the parent: in the child, a command that needs
//   the store is P3_STORE_FAILED, finished matches are not saved, and p3_host_free frees the host
//   and returns P3_STORE_FAILED. A host made in the child has a store of its own.
//
// Structs that start with struct_size
//   Zero the struct and set struct_size to its sizeof. A member left zero takes its default.
//   Later versions add members only at the end, so a compiled program runs on every later library.
//   An older library accepts the longer struct if the members that it lacks are zero, and otherwise
//   answers P3_INVALID.
//   For a result, such as p3_seat_status, set struct_size before the call. The library writes no more
//   than that many bytes, and gives zero for the members that it lacks.
//
// Other structs
//   p3_setup, p3_observe, p3_intent and p3_event may gain members at the end. The rest never change.


#ifndef PLAYERTHREE_H
#define PLAYERTHREE_H

// Generated from ffi-c by `make header`.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// On Windows, define P3_STATIC when you link the static library.
#ifndef P3_API
#if defined(_WIN32) && !defined(P3_STATIC)
#define P3_API __declspec(dllimport)
#else
#define P3_API
#endif
#endif

// A p3_str for a string literal.
#ifdef __cplusplus
#define P3_STR(literal) (p3_str{"" literal, sizeof(literal) - 1})
#else
#define P3_STR(literal) ((p3_str){"" literal, sizeof(literal) - 1})
#endif

// As a worker count: one for each core, which is what applies until p3_configure is called.
#define P3_WORKERS_PER_CORE -1

// In the `seat` of an event: it concerns no single team, or no single role.
#define P3_NO_POSITION 4294967295

// The room for the id of a commander, an entry of the pool or an approval, with its NUL.
#define P3_ID_SIZE 128

// The room for a policy's last error, with its NUL.
#define P3_MESSAGE_SIZE 512

// The room for a token, with its NUL.
#define P3_TOKEN_SIZE 64

// As a tick: the end of the replay, or the newest checkpoint.
#define P3_LAST_TICK -1

// The signals of one match. A match keeps its own; this is for games that drive their bots themselves.
typedef struct p3_board p3_board;

// An artifact of the Policy ABI, as the build step has made it.
typedef struct p3_built p3_built;

// A copy of a persistent match at some tick, from which its replay can be played on.
typedef struct p3_checkpoint p3_checkpoint;

// A JSON value that you own. It never changes.
typedef struct p3_doc p3_doc;

// Why a call failed.
typedef struct p3_error p3_error;

// One game's matches, commanders, pool and history.
typedef struct p3_host p3_host;

// A checked manifest.
typedef struct p3_manifest p3_manifest;

// One running match.
typedef struct p3_match p3_match;

// An MCP server for one host, with a thread of its own.
typedef struct p3_mcp p3_mcp;

// A game at some tick of a replay.
typedef struct p3_playback p3_playback;

// A loaded policy. Its state lasts from call to call.
typedef struct p3_policy p3_policy;

// A replay as it stood at one moment. It does not depend on its match, so another thread may read it.
typedef struct p3_replay_reader p3_replay_reader;

// A checked schema node.
typedef struct p3_schema p3_schema;

// Many games between entrants. It goes on only inside p3_series_play, apart from the games under way.
typedef struct p3_series p3_series;

// The bytes of a snapshot.
typedef struct p3_snapshot p3_snapshot;

// Builds one JSON value. Each p3_write_ call takes the member's `key` inside an object, and NULL
// elsewhere. The first fault sticks and is reported, with its cause, by p3_writer_finish or by the
// match that lent the writer, so the calls' own results may be ignored.
typedef struct p3_writer p3_writer;

// P3_OK, or one of the other P3_ codes up to P3_HOST_ERROR.
typedef int32_t p3_status;

// A view of a value inside a document. A zeroed one is absent. Accessors give zero, false, "" or
// an absent value when asked for another type, so they can be chained.
typedef struct p3_value {
  // Private.
  const void *owner;
  // Private.
  uint64_t bits;
} p3_value;

// P3_LOG_ERROR or P3_LOG_WARNING.
typedef int32_t p3_log_level;

// Settings for the whole process.
typedef struct p3_config {
  // sizeof(p3_config).
  uint32_t struct_size;
  // Threads for policy calls, at most 256. A series gets as many, loads and practice each half as many,
  // and compiling hot JS a quarter. With 0, policies run only on the thread that calls the library, so a
  // load or a practice call can hold up a step for its whole budget. Hot JS is then compiled only with
  // fuel, on that thread. One more thread always times the budgets, and each kind has one spare,
  // so that no owner waits for another.
  int32_t workers;
  // The most bytes that all policies together may come to use. Each counts with its worst case from
  // the start, and a load that does not fit is P3_HOST_ERROR. With 0, what they really use is capped
  // at half of the machine's or the container's memory.
  uint64_t memory_cap;
  // Receives one line at a time. Without it, a match's first fault of the game on each channel
  // goes to stderr.
  void (*log)(void *user, p3_log_level level, const char *line);
  // Passed to `log`.
  void *log_user;
  // Installs no signal handlers, and checks each memory access in code instead. That is slower, and
  // turns off wasmtime's Spectre mitigations. It cannot change after the first load or warm-up.
  bool no_signal_handlers;
} p3_config;

// Text or bytes, with a length. `ptr` may be NULL when `len` is 0.
typedef struct p3_str {
  // The first byte.
  const char *ptr;
  // The number of bytes.
  size_t len;
} p3_str;

// What a match or a host tells the game. Each is optional.
typedef struct p3_listeners {
  // Passed to each listener.
  void *user;
  // A call that was answered with `ticket` has ended, with a `result` or an `error` that is borrowed.
  void (*on_reply)(void *user, uint64_t ticket, struct p3_value result, const struct p3_error *error);
  // Anything else, as an object whose `event` is, from a match, one of:
  //   "end" {outcomes, ranks}    "status" {team, role}    "said" {team, said}    "view" {team, version}
  //   "push" {stream, data}      "streamEnded" {stream}   "trace" {trace}
  // and from a host: "status" {owner, id, role}, "said" {owner, said}, "consent" {consent},
  // "signIn" {resource, issuer, subject, claims} or "trace" {trace}.
  // The `on_typed_event` beside these listeners gets the same events as structs.
  void (*on_event)(void *user, struct p3_value event);
} p3_listeners;

// What has happened. Each kind names the members of p3_event that it sets. Later versions may add
// kinds, so ignore those that you do not know.
typedef int32_t p3_event_kind;

// What a P3_EVENT_TRACE is about. Later versions may add kinds.
typedef int32_t p3_trace_kind;

// A team and a role, each by its position in the manifest.
typedef struct p3_seat {
  // Position in P3_TEAMS.
  uint32_t team;
  // Position in P3_ROLES.
  uint32_t role;
} p3_seat;

// How a team stands.
typedef int32_t p3_outcome;

// How one team finished.
typedef struct p3_standing {
  // Position in P3_TEAMS.
  uint32_t team;
  // Never P3_RUNNING.
  p3_outcome outcome;
  // From 1, as in 1, 2, 2, 4. Allies share theirs.
  uint32_t rank;
} p3_standing;

// What a match or a host tells `on_typed_event`. It lives, with all that it points to, until the
// listener returns. A member that its kind does not set is zero or empty, except for `seat`.
typedef struct p3_event {
  // What has happened.
  p3_event_kind kind;
  // What a trace is about.
  p3_trace_kind trace;
  // The team and the role, each P3_NO_POSITION if the event has none.
  struct p3_seat seat;
  // How a policy failed.
  p3_status error;
  // The player's answer.
  bool allowed;
  // When an agent spoke; 0 in the lobby.
  uint64_t tick;
  // The version of a view.
  uint64_t version;
  // The id of a stream.
  uint64_t stream;
  // What an agent said, a trace's message, or a token's subject.
  struct p3_str text;
  // The game's name for a commander's owner.
  struct p3_str owner;
  // A commander's id.
  struct p3_str commander;
  // A match's id.
  struct p3_str match_id;
  // One for each team of the match.
  const struct p3_standing *standings;
  // The number of `standings`.
  size_t standing_count;
  // What a stream's seat sees.
  struct p3_value observation;
  // The whole event, as `on_event` gets it.
  struct p3_value json;
} p3_event;

// Gets each event as a struct, with the `user` of the p3_listeners beside it. If `on_event` is set
// too, that runs first.
typedef void (*p3_event_listener)(void *user, const struct p3_event *event);

// A match to resume. Its options are in the save.
typedef struct p3_resume_desc {
  // sizeof(p3_resume_desc).
  uint32_t struct_size;
  // The bytes that p3_match_save gave. Required.
  struct p3_str save;
  // The game's state as it was at the save, with its built-in bots and what set_seat_info told it. Neither
  // `create` nor those callbacks run. On success the match calls `destroy` in the end, and on failure the state stays yours.
  void *state;
  // What the match tells the game.
  struct p3_listeners listeners;
  // Gets the match's events as structs, or NULL.
  p3_event_listener on_typed_event;
} p3_resume_desc;

// One of the P3_TYPE_ constants.
typedef int32_t p3_type;

// One of the manifest's lists of names. The match calls refer to names by position in these.
typedef int32_t p3_names;

// What a policy may use. Start from p3_default_limits or p3_manifest_limits.
typedef struct p3_limits {
  // P3_JS, P3_WASM or both, joined with |.
  uint32_t runtimes;
  // CPU time for one call, 1 to 1000. Loading gets ten times as much.
  uint32_t ms_per_call;
  // The JS heap or the wasm memories, 1 MiB to 1 GiB.
  uint64_t memory_bytes;
  // 1 to 700000.
  uint32_t max_artifact_bytes;
  // 1 to 1000. Further intents are dropped and counted.
  uint32_t max_intents_per_call;
  // Lines kept from one call, 0 to 1000.
  uint32_t max_log_lines;
  // 1 to 4096.
  uint32_t max_log_line_bytes;
} p3_limits;

// P3_JS or P3_WASM.
typedef uint32_t p3_runtime;

// A policy to load.
typedef struct p3_policy_desc {
  // sizeof(p3_policy_desc).
  uint32_t struct_size;
  // Required.
  p3_runtime runtime;
  // A script or a module that keeps the Policy ABI. p3_policy_build makes one of other code.
  struct p3_str code;
  // NULL for p3_default_limits.
  const struct p3_limits *limits;
  // Seeds Math.random, and a built wasm module's random numbers.
  uint64_t seed;
  // What `init` receives, at most 128 KiB as JSON; NULL for null. An infinite number is P3_BAD_OUTPUT.
  const struct p3_doc *match_data;
  // Counted work for one call, at most 10^10, in place of `ms_per_call`; 0 to budget by CPU time.
  uint64_t fuel;
  // A source map of version 3, by which errors name the author's files; empty for the script's inline one.
  struct p3_str source_map;
} p3_policy_desc;

// What a call gave. Its views live until the policy's next call, or until it is freed.
typedef struct p3_call {
  // An array of untrusted values; absent if the call failed.
  struct p3_value intents;
  // How many intents beyond the limit were dropped.
  size_t dropped;
  // The lines that the policy logged, and one for a rejected promise that nothing handled.
  const struct p3_str *logs;
  // The number of `logs`.
  size_t log_count;
  // Wall time in the sandbox.
  double ms;
  // The CPU time that it used, which is what counts without fuel.
  double cpu_ms;
  // The fuel that it used; 0 for a policy without fuel.
  uint64_t fuel;
} p3_call;

// One file of a JS policy.
typedef struct p3_module {
  // Such as "src/main.ts". It ends in .js, .ts or .json.
  const char *path;
  // UTF-8.
  struct p3_str text;
} p3_module;

// A policy to build or to deploy.
typedef struct p3_artifact {
  // sizeof(p3_artifact).
  uint32_t struct_size;
  // Required.
  p3_runtime runtime;
  // One JS or TypeScript file, or a wasm module. Leave it empty if there are `modules`.
  struct p3_str code;
  // JS files of the manifest's skills to run first, each as "<skill>/<path>".
  const char *const *include;
  // The number of `include`.
  size_t include_count;
  // The files of a JS policy that has several.
  const struct p3_module *modules;
  // The number of `modules`, at most 64.
  size_t module_count;
  // The path of the module that exports `think`; NULL without `modules`.
  const char *entry;
} p3_artifact;

// What a new game is made from.
typedef struct p3_setup {
  // The same seed must give the same game.
  uint64_t seed;
  // The teams that take part, in manifest order.
  const uint32_t *teams;
  // The number of `teams`.
  size_t team_count;
  // The names of each alliance's teams, by its id; absent if every team is on its own.
  struct p3_value alliances;
  // The merged and checked match options; absent if none were given.
  struct p3_value options;
} p3_setup;

// What to observe.
typedef struct p3_observe {
  // Whose view it is.
  struct p3_seat seat;
  // Include the events after this tick.
  uint64_t since_tick;
  // The positions in P3_SECTIONS to write in full, rising. Summarise the others.
  const uint32_t *detail;
  // The number of `detail`.
  size_t detail_count;
} p3_observe;

// Who submitted an intent. The host sets it, so the game can trust it.
typedef int32_t p3_source;

// An intent that fits its schema and the seat's role.
typedef struct p3_intent {
  // Whose it is.
  struct p3_seat seat;
  // Who submitted it.
  p3_source source;
  // An object: `kind` and that kind's params.
  struct p3_value value;
  // For an owner's intent, the team's roles that this owner holds.
  const uint32_t *owner_roles;
  // The number of `owner_roles`; 0 unless the owner sent it.
  size_t owner_role_count;
} p3_intent;

// Who drives a seat.
typedef int32_t p3_controller;

// The callbacks that measure a live match. They must not change the game.
typedef struct p3_metrics {
  // Runs when the match is made; `sample_every_ticks` is 0 unless the match gives it. Optional.
  p3_status (*start)(void *state, uint64_t sample_every_ticks);
  // Runs after every tick. Optional.
  p3_status (*collect)(void *state);
  // Runs for every submitted intent. `code` is "ok" or why it was rejected. Optional.
  p3_status (*intent)(void *state, struct p3_seat seat, struct p3_str source, struct p3_str code);
  // Writes {match: {name: number}, sides: {team: {name: number}}} at the end. If NULL, none of these run.
  p3_status (*finish)(void *state, struct p3_writer *out);
  // Writes at most 1 MiB of rows for the game's own accounting. Optional.
  p3_status (*rows)(void *state, struct p3_str match_id, struct p3_writer *out);
} p3_metrics;

// The game: its adapter and built-in bots. A callback that returns a status returns P3_OK, or any
// other code to fail. What it writes is checked against the manifest before anyone sees it.
typedef struct p3_game {
  // sizeof(p3_game).
  uint32_t struct_size;
  // Declares that states share nothing. The games of practice, a series and the ladder then run on
  // workers, at full speed. Otherwise practice and the ladder take at most 2 ms of each step or poll.
  bool independent;
  // Passed to `create`. It must outlive the host and its matches.
  void *user;
  // Makes the state of one match, which the other callbacks receive. If NULL, they get `user`,
  // and there is no practice or playback.
  p3_status (*create)(void *user, const struct p3_setup *setup, void **state);
  // Frees the state. Optional.
  void (*destroy)(void *state);
  // The current tick. Required.
  uint64_t (*tick)(void *state);
  // Advances the game by one tick. Required.
  p3_status (*step)(void *state);
  // How a team stands. Its first final outcome sticks. Required.
  p3_outcome (*outcome)(void *state, uint32_t team);
  // A team's final placement, as in 1, 2, 2, 4. If NULL, teams rank by outcome.
  uint32_t (*rank)(void *state, uint32_t team);
  // Writes what a seat sees. Required.
  p3_status (*observe)(void *state, const struct p3_observe *request, struct p3_writer *out);
  // Writes the events after `since_tick` that a seat can see, oldest first, into an array that is
  // already open. If NULL, there are none.
  p3_status (*events)(void *state, struct p3_seat seat, uint64_t since_tick, struct p3_writer *out);
  // Writes what a seat knows from the start. Required if the manifest declares matchData.
  p3_status (*match_data)(void *state, struct p3_seat seat, struct p3_writer *out);
  // Carries out an intent. Returns NULL, or to refuse it a name from the manifest's `errors`
  // that outlives the call, such as a literal. Required.
  const char *(*apply)(void *state, const struct p3_intent *intent);
  // Writes what a team's human clients see. Only a `snapshot` needs the parts that never change.
  // Required for views and observers, if the manifest declares `view`.
  p3_status (*view)(void *state, uint32_t team, bool snapshot, struct p3_writer *out);
  // Writes a team's after-action report. Required for reports, practice and agents over MCP,
  // if the manifest declares `report`.
  p3_status (*report)(void *state, uint32_t team, struct p3_writer *out);
  // Is told who drives a seat, at creation and on each change. Optional.
  p3_status (*set_seat_info)(void *state,
                             struct p3_seat seat,
                             p3_controller controller,
                             struct p3_value mandate);
  // Gives a seat a new built-in bot, at a position in P3_OPPONENTS; `options` may be absent. Optional.
  p3_status (*create_bot)(void *state, struct p3_seat seat, uint32_t level, struct p3_value options);
  // Hands the seat's new bot its match data, or null. Optional.
  p3_status (*init_bot)(void *state, struct p3_seat seat, struct p3_value match_data);
  // Writes the intents of the seat's bot into an array that is already open. If NULL, bots idle.
  p3_status (*think_bot)(void *state,
                         struct p3_seat seat,
                         struct p3_value observation,
                         struct p3_writer *intents);
  // Adopts the result with which the host ends the match early. Optional.
  p3_status (*end)(void *state, const struct p3_standing *standings, size_t count);
  // Takes a team that concedes out of play. If NULL, no team can.
  p3_status (*forfeit)(void *state, uint32_t team);
  // Makes a copy of the state that shares nothing with it. Required for persistent matches.
  p3_status (*clone)(void *state, void **copy);
  // Writes the whole battlefield. Required for omniscient observers.
  p3_status (*observer_view)(void *state, struct p3_writer *out);
  // Writes at most 1 MiB of the state without fog, for the game's developer. Optional.
  p3_status (*debug_view)(void *state, struct p3_writer *out);
  // Writes this match's signal limits, at most the manifest's, or null to turn signals off. Optional.
  p3_status (*signal_limits)(void *state, struct p3_writer *out);
  // Optional.
  struct p3_metrics metrics;
  // Lists the seats that the game waits for, and sets `*count`, which starts at 0. `capacity` is the
  // number of seats in the manifest. The host steps the game whenever there are none. Required if the
  // manifest has control.turns.
  p3_status (*to_move)(void *state, struct p3_seat *seats, size_t capacity, size_t *count);
  // Writes the move of a seat that has lost its own, into an array of intents that is already open. If
  // there is none, or this is NULL, its team forfeits.
  p3_status (*default_move)(void *state, struct p3_seat seat, struct p3_writer *intents);
} p3_game;

// One request to a game's own store: it reads `args`, writes its answer to `out` and returns P3_OK, or
// returns any other code to fail.
typedef p3_status (*p3_store_call)(void *user, struct p3_value args, struct p3_writer *out);

// A game's own store: records of text, each named by a kind and a key. Its callbacks run one at a time
// on a thread of the library's, and must not call the host. The manual's page on storage has the rules.
typedef struct p3_store {
  // sizeof(p3_store).
  uint32_t struct_size;
  // Passed to each callback. It must outlive the host and its matches.
  void *user;
  // {game, kinds}. Runs first, and writes nothing. Optional.
  p3_store_call open;
  // {kind, key}: writes the record's text as a string, or null. Required.
  p3_store_call get;
  // {kind}: writes [{key, value}]. Required.
  p3_store_call list;
  // {writes: [{kind, key, value, expected?}]}: if each record that has an `expected` holds just that,
  // makes all writes durable and writes true; otherwise writes false. null stands for no record. Required.
  p3_store_call commit;
  // {cursor}: writes {cursor, records}. Only for a store that several hosts share.
  p3_store_call changes;
} p3_store;

// A host to make.
typedef struct p3_host_desc {
  // sizeof(p3_host_desc).
  uint32_t struct_size;
  // Matches that may exist at once; 0 for no limit.
  uint32_t max_matches;
  // Required.
  const struct p3_manifest *manifest;
  // Required. The struct is copied.
  const struct p3_game *game;
  // The default match options, or NULL.
  const struct p3_doc *match_options;
  // The default teams; with none, all.
  const uint32_t *teams;
  // The number of `teams`.
  size_t team_count;
  // The schema of the options that the built-in bots take, or NULL.
  const struct p3_schema *bot_options;
  // Where commanders, pool and history are kept, or NULL for memory: {"dataDir": ...} for JSON files, or
  // {"databaseUrl": ...} for PostgreSQL. The manual has the other members.
  const struct p3_doc *storage;
  // The game's own store for them, or NULL. The struct is copied.
  const struct p3_store *store;
  // What the host tells the game, during p3_host_poll.
  struct p3_listeners listeners;
  // Counted work for each policy call, at most 10^10, in place of the manifest's msPerCall; 0 for none.
  uint64_t fuel;
  // Gets the host's events as structs, or NULL.
  p3_event_listener on_typed_event;
} p3_host_desc;

// A seat and who drives it.
typedef struct p3_seating {
  // The seat.
  struct p3_seat seat;
  // Who drives it.
  p3_controller controller;
} p3_seating;

// The strength of a team's built-in bots.
typedef struct p3_bot_level {
  // Position in P3_TEAMS.
  uint32_t team;
  // Position in P3_OPPONENTS.
  uint32_t level;
} p3_bot_level;

// A match to make.
typedef struct p3_match_desc {
  // sizeof(p3_match_desc).
  uint32_t struct_size;
  // Makes a `seed` of 0 mean 0.
  bool has_seed;
  // Below 2^53; 0 for a random one, unless `has_seed` is set. It fixes every seat's random numbers too, so
  // keep it secret until the match is over, and draw all 53 bits: a policy can find a small one.
  uint64_t seed;
  // Laid over the host's default options, or NULL.
  const struct p3_doc *options;
  // The teams that take part; with none, the host's.
  const uint32_t *teams;
  // The number of `teams`.
  size_t team_count;
  // The seats that the built-in bot does not drive.
  const struct p3_seating *seatings;
  // The number of `seatings`.
  size_t seating_count;
  // The teams whose bots are not the second strongest.
  const struct p3_bot_level *bot_levels;
  // The number of `bot_levels`.
  size_t bot_level_count;
  // Further options, or NULL: alliances, assignments, botSeats, readySeconds, viewHz, lobby,
  // observerPolicy, persistent, whenPolicyFails, realtime, roundDeadlineMs, throttleLocalHumans and
  // metricSampleEveryTicks, as the manual describes them.
  const struct p3_doc *settings;
  // What the match tells the game.
  struct p3_listeners listeners;
  // Gets the match's events as structs, or NULL.
  p3_event_listener on_typed_event;
} p3_match_desc;

// How a match stands.
typedef struct p3_match_info {
  // The state that the game's `create` made.
  void *state;
  // The seed that the game was created with.
  uint64_t seed;
  // The game's tick after the last step.
  uint64_t tick;
  // Whether every team's outcome is final.
  bool over;
  // Whether a step would do something: the match is not over, halted, held or paused, and a turn-based
  // one does not wait for a move.
  bool can_tick;
  // Whether p3_match_finish_step would return without waiting.
  bool step_ready;
  // Whether the first step would wait for saved policies to load. Poll until it is false.
  bool loading;
} p3_match_info;

// The answer to a call that may take time.
typedef struct p3_reply {
  // The result, which you free; NULL if it comes later.
  struct p3_doc *result;
  // If it comes later: what the on_reply listener will get with it, during a later call.
  uint64_t ticket;
} p3_reply;

// Who is to hold a seat.
typedef struct p3_assignment {
  // sizeof(p3_assignment).
  uint32_t struct_size;
  // Who drives the seat.
  p3_controller controller;
  // The seat.
  struct p3_seat seat;
  // Required. Your own name for the player, of 1 to 256 bytes.
  const char *owner;
  // The id of one of the owner's commanders, whose settings and policy the seat takes over; or NULL.
  const char *commander;
  // The id of an entry of the pool that is to play the seat, or NULL.
  const char *pool_policy;
  // The commander's version that is to play the seat; 0 for its active one.
  uint32_t policy_version;
  // Whether the owner also plays the seat by hand.
  bool owner_control;
} p3_assignment;

// The outcome that a team is given.
typedef struct p3_team_outcome {
  // Position in P3_TEAMS.
  uint32_t team;
  // P3_WIN, P3_DRAW or P3_LOSS.
  p3_outcome outcome;
} p3_team_outcome;

// The place that a team is given.
typedef struct p3_team_placement {
  // Position in P3_TEAMS.
  uint32_t team;
  // From 1. The best placement wins, or draws if it is shared. The others lose.
  uint32_t placement;
} p3_team_placement;

// How a match ends. Give exactly one of `draw`, `outcomes` and `placements`. A list must cover every
// team, and agree between allies and with the outcomes that are already final.
typedef struct p3_ending {
  // sizeof(p3_ending).
  uint32_t struct_size;
  // The teams that still play draw.
  bool draw;
  // Each team's outcome.
  const struct p3_team_outcome *outcomes;
  // The number of `outcomes`.
  size_t outcome_count;
  // Each team's placement.
  const struct p3_team_placement *placements;
  // The number of `placements`.
  size_t placement_count;
} p3_ending;

// What an agent may do: P3_SCOPE_ constants, joined with |.
typedef uint32_t p3_scopes;

// Who plays while a seat's agent is away.
typedef int32_t p3_when_absent;

// Why a seat does not have the saved policy that it should.
typedef int32_t p3_activation_error;

// Who drives a seat, and how. Each text ends in a NUL. The "status" command has the whole mandate.
typedef struct p3_seat_status {
  // Set it to sizeof(p3_seat_status) before the call.
  uint32_t struct_size;
  // Who drives the seat.
  p3_controller controller;
  // What its agent may do.
  p3_scopes scopes;
  // Who plays while its agent is away.
  p3_when_absent when_absent;
  // The version of its policy; 0 without one, and for one from the pool.
  uint32_t policy_version;
  // Why the last attempt to install a saved policy failed.
  p3_activation_error activation_error;
  // Whether a policy is installed.
  bool has_policy;
  // Whether the policy is spent, and the built-in bot plays in its place.
  bool replaced_by_bot;
  // Whether its agent is present.
  bool agent_active;
  // Whether the agent's changes of policy need the owner's approval.
  bool supervised;
  // Whether the match is paused for its agent.
  bool pauses_match;
  // When that pause runs out, on the host's clock; 0 if there is no pause or no limit.
  double pause_until_ms;
  // The id of the commander that it was assigned to, or "".
  char commander[P3_ID_SIZE];
  // The id of the entry of the pool that plays it, or "".
  char pool_policy[P3_ID_SIZE];
  // The id of the approval that is pending, or "".
  char pending_approval[P3_ID_SIZE];
} p3_seat_status;

// The record of the policy that a seat has now. p3_match_policy_status adds its logs, and the
// reasons for which its intents were rejected.
typedef struct p3_policy_stats {
  // Set it to sizeof(p3_policy_stats) before the call.
  uint32_t struct_size;
  // Whether a policy is installed. If not, every member below is zero.
  bool has_policy;
  // Whether it has used up its restarts, and is not called again.
  bool spent;
  // Counts the deploys of the seat or of its commander, from 1; 0 for a policy from the pool.
  uint32_t version;
  // P3_JS or P3_WASM.
  p3_runtime runtime;
  // Attempts, failed restarts among them.
  uint64_t calls;
  // Calls that returned a list, even an empty one.
  uint64_t successful_calls;
  // Failures since the last success.
  uint64_t consecutive_failures;
  // Failures by running out of time.
  uint64_t timeouts;
  // All other failures.
  uint64_t errors;
  // Intents that it submitted.
  uint64_t intents_emitted;
  // Intents that did not take effect, with those beyond the limit for one call.
  uint64_t intents_rejected;
  // Rounds whose deadline passed before its call had ended.
  uint64_t missed_rounds;
  // The mean wall time of a call.
  double mean_ms;
  // The longest wall time of a call.
  double max_ms;
  // The mean CPU time of a call.
  double mean_cpu_ms;
  // The most CPU time of a call, which is what msPerCall limits.
  double max_cpu_ms;
  // The most fuel that a call used; 0 on a host without fuel.
  uint64_t max_fuel;
  // The code of its last failure, even after a recovery; P3_OK if there was none.
  p3_status last_error;
  // That failure's message as UTF-8, cut to fit, with a NUL at its end. It may hold the policy's
  // own text, control characters included.
  char last_error_message[P3_MESSAGE_SIZE];
} p3_policy_stats;

// A secret, held by value, so there is nothing to free.
typedef struct p3_token {
  // ASCII, with a NUL at its end.
  char text[P3_TOKEN_SIZE];
} p3_token;

// An endpoint to open.
typedef struct p3_mcp_desc {
  // sizeof(p3_mcp_desc).
  uint32_t struct_size;
  // 0 for any that is free.
  uint16_t port;
  // The IP address to listen on; NULL for 127.0.0.1. Any other needs `allowedHosts`, and TLS in front.
  const char *address;
  // NULL, or {path, allowedHosts, allowedOrigins, consent, oauth, ...} as the manual describes them.
  const struct p3_doc *options;
} p3_mcp_desc;

// How far a series has come.
typedef struct p3_progress {
  // The games that count so far.
  uint64_t played;
  // The most that it will play.
  uint64_t total;
  // Whether it has more to play.
  bool running;
} p3_progress;

// Success.
#define P3_OK 0

// An argument is NULL, not UTF-8, out of range or does not fit its schema.
#define P3_INVALID 1

// The seat or match no longer allows this.
#define P3_FORBIDDEN 2

// Not now: a step is under way, or a limit on concurrent work is reached.
#define P3_BUSY 3

// The manifest does not offer this mode.
#define P3_MODE_UNAVAILABLE 4

// What the game wrote does not fit its manifest.
#define P3_INTERNAL 5

// A callback of the game failed. Callbacks may return this code too.
#define P3_GAME_FAILED 6

// The handle is in use, by a callback's own caller or by another thread.
#define P3_REENTRY 7

// A bug in this library. Free the handle.
#define P3_PANIC 8

// The match is held at its start, or waits for an absent agent.
#define P3_PAUSED 9

// The seat's owner has not given its agent this scope.
#define P3_OUT_OF_SCOPE 10

// The caller has used up its allowance for now.
#define P3_RATE_LIMITED 11

// The token is revoked, expired or of another match.
#define P3_BAD_TOKEN 12

// There is no such method.
#define P3_BAD_MESSAGE 13

// A deploy or a decision on an approval is under way.
#define P3_APPROVAL_PENDING 14

// No approval with this id is pending.
#define P3_APPROVAL_NOT_FOUND 15

// What was approved could not be carried out.
#define P3_APPROVAL_FAILED 16

// No match seats the commander's role.
#define P3_NOT_IN_MATCH 17

// The store could not be opened, read or written. Nothing was acknowledged.
#define P3_STORE_FAILED 18

// The limits do not list the policy's runtime. Codes from here on are the Policy ABI's.
#define P3_RUNTIME_NOT_ALLOWED 100

// The artifact, the match data or the observation is over its limit.
#define P3_TOO_LARGE 101

// The JS source does not compile.
#define P3_COMPILE 102

// The wasm module is invalid, or uses what the sandbox does not offer.
#define P3_BAD_MODULE 103

// The wasm module imports something other than env.log.
#define P3_IMPORTS_NOT_ALLOWED 104

// A required export is absent or has the wrong type.
#define P3_MISSING_EXPORT 105

// The policy needs more memory than it may have. The instance is dead.
#define P3_MEMORY_LIMIT 106

// The policy ran over its budget. The instance is dead.
#define P3_TIMEOUT 107

// A JS exception or a wasm trap.
#define P3_THREW 108

// The policy's output or `detail`, or the JSON given to it, is not what the ABI asks for.
#define P3_BAD_OUTPUT 109

// The process lacks memory, or the total memory cap is reached. It is not the policy's fault.
#define P3_HOST_ERROR 110

// A fault of the game, such as an observation that does not fit the manifest.
#define P3_LOG_ERROR 1

// A policy failed a call, or something is not as the game probably intends.
#define P3_LOG_WARNING 2

// No value: a member that is not there, or an index past the end.
#define P3_TYPE_ABSENT 0

// null.
#define P3_TYPE_NULL 1

// true or false.
#define P3_TYPE_BOOL 2

// A number.
#define P3_TYPE_NUMBER 3

// A string.
#define P3_TYPE_STRING 4

// An array.
#define P3_TYPE_ARRAY 5

// An object.
#define P3_TYPE_OBJECT 6

// The teams.
#define P3_TEAMS 1

// The roles.
#define P3_ROLES 2

// The built-in bots' levels, weakest first.
#define P3_OPPONENTS 3

// The observation's sections; none without observationScope.
#define P3_SECTIONS 4

// JavaScript source, in UTF-8.
#define P3_JS 1

// The bytes of a WebAssembly module.
#define P3_WASM 2

// Still playing.
#define P3_RUNNING 0

// Won.
#define P3_WIN 1

// Drawn.
#define P3_DRAW 2

// Lost.
#define P3_LOSS 3

// The built-in bot.
#define P3_CONTROLLER_BOT 0

// The owner, through the seat's "act".
#define P3_CONTROLLER_HUMAN 1

// A live agent and its policy. While the agent is away, the mandate decides: by default the policy
// plays, or the built-in bot if there is none.
#define P3_CONTROLLER_AGENT 2

// The deployed policy, or nobody while there is none.
#define P3_CONTROLLER_POLICY 3

// Nobody.
#define P3_CONTROLLER_NONE 4

// The seat's owner.
#define P3_SOURCE_OWNER 0

// The seat's policy.
#define P3_SOURCE_POLICY 1

// The built-in bot of a seat whose controller is the bot.
#define P3_SOURCE_BOT 2

// The built-in bot, standing in for an agent or a policy.
#define P3_SOURCE_FALLBACK 3

// The seat's agent.
#define P3_SOURCE_AGENT 4

// The match is over: `standings`.
#define P3_EVENT_END 1

// The status of `seat` has changed. p3_match_seat_status gives it.
#define P3_EVENT_STATUS 2

// The agent of `seat` told its owner `text`, at `tick`.
#define P3_EVENT_SAID 3

// The view of `seat.team` has the new `version`.
#define P3_EVENT_VIEW 4

// `stream` has a new `observation`.
#define P3_EVENT_PUSH 5

// `stream` will push no more.
#define P3_EVENT_STREAM_ENDED 6

// Something went wrong without stopping the match or the host: `trace`, and `text` for a log.
#define P3_EVENT_TRACE 7

// From a host: the status of the `commander` of `owner` has changed, for `seat.role` or for all roles.
#define P3_EVENT_COMMANDER_STATUS 8

// From a host: the `commander` of `owner` said `text`, as `seat.role`, at `tick`.
#define P3_EVENT_COMMANDER_SAID 9

// From a host: a player said whether their agent is `allowed` to play. If its token still holds, the
// agent is that of `seat` in `match_id`, or the `commander` of `owner`.
#define P3_EVENT_CONSENT 10

// From a host: a player has shown an OAuth access token with the subject `text`, whose `claims` are
// in `json`. Answer with p3_mcp_set_commander within 5 seconds.
#define P3_EVENT_SIGN_IN 11

// What the game wrote does not fit its manifest.
#define P3_TRACE_GUARD_DROP 1

// A callback of the game failed.
#define P3_TRACE_CALLBACK_FAILED 2

// The policy of `seat` failed with `error`.
#define P3_TRACE_POLICY_ERROR 3

// An intent of `seat` did not take effect.
#define P3_TRACE_INTENT_REJECTED 4

// The store failed.
#define P3_TRACE_STORE_FAILED 5

// Something that the game's developer should look at.
#define P3_TRACE_WARNING 6

// The seat's policy, or without one the built-in bot.
#define P3_ABSENT_POLICY 0

// The built-in bot.
#define P3_ABSENT_BOT 1

// Nobody.
#define P3_ABSENT_HOLD 2

// The match waits.
#define P3_ABSENT_PAUSE 3

// Submit intents and sequences.
#define P3_SCOPE_ACT 1

// Deploy and roll back.
#define P3_SCOPE_POLICY 2

// Run practice matches.
#define P3_SCOPE_PRACTICE 4

// Copy the policy into the pool.
#define P3_SCOPE_PUBLISH 8

// Send messages to the owner.
#define P3_SCOPE_SAY 16

// Nothing has failed.
#define P3_ACTIVATION_OK 0

// The policy was saved for a game that differs from this one.
#define P3_ACTIVATION_STALE_POLICY 1

// The policy did not load, or did not pass its probe.
#define P3_ACTIVATION_POLICY_FAILED 2

// The commander's versions are for no known role.
#define P3_ACTIVATION_NEEDS_ROLE_DEPLOY 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The code's name as the manual and Node spell it, such as "timeout". It is never freed.
P3_API const char *p3_status_name(p3_status status);

// The code that the failed call returned.
P3_API p3_status p3_error_code(const struct p3_error *err);

// The place and the problem, one line for each fault. It lives as long as `err`.
// With a Policy ABI code it may hold the policy's own text, control characters included.
P3_API const char *p3_error_message(const struct p3_error *err);

// For a faulty manifest or schema, [{path, message, line?, column?}]. For a value that does not
// fit, {code, path} from p3_schema_check, or else {schemaCode, path, expected}. For a policy that
// failed while it ran, {stack: ["name (file:line:column)", ...]}. Otherwise absent.
P3_API struct p3_value p3_error_detail(const struct p3_error *err);

// Frees an error.
P3_API void p3_error_free(struct p3_error *err);

// The library's version, such as "0.1.0". It is never freed.
P3_API const char *p3_version(void);

// Names all that decides a policy's results and its fuel. Peers with equal ids stay in step.
// It is never freed.
P3_API const char *p3_engine_id(void);

// Replaces the settings, for work started later.
P3_API p3_status p3_configure(const struct p3_config *config, struct p3_error **err);

// From now on, no thread that can run your code is moved to the library's stack. It waits while a
// thread of the library does that work. A garbage collector that scans the stacks of running threads
// needs this, as Boehm's in Unity does. Call it before anything else.
P3_API void p3_never_switch_stacks(void);

// Does the start-up work that the first load would otherwise do: it loads the JS engine and starts
// the threads. Call it after p3_configure. Once a host with fuel has been made, it does all that
// p3_warm_up_for_fuel does.
P3_API p3_status p3_warm_up(struct p3_error **err);

// As p3_warm_up, for a game whose JS policies run with fuel. Their engine is compiled here, which
// takes seconds.
P3_API p3_status p3_warm_up_for_fuel(struct p3_error **err);

// Waits for queued work, and ends the threads that all policies share. Later use starts them again.
// A host's and an endpoint's own threads end when they are freed.
P3_API void p3_shutdown(void);

// Saves everything that the policy holds, for a rollback. A dead policy is P3_INVALID.
P3_API
p3_status p3_policy_snapshot(struct p3_policy *policy,
                             struct p3_snapshot **out,
                             struct p3_error **err);

// As p3_policy_snapshot, together with the JS engine that it needs: about 2 MB more for a JS policy.
// Every later release restores it, also under other limits on memory and logs.
P3_API p3_status p3_policy_save(struct p3_policy *policy, struct p3_snapshot **out, struct p3_error **err);

// Goes back to the bytes of a snapshot or a save, which revives a dead policy. One that is damaged, or from
// another artifact, is P3_INVALID and changes nothing. The first save with another release's JS engine
// takes seconds, to compile that.
P3_API p3_status p3_policy_restore(struct p3_policy *policy, struct p3_str snapshot, struct p3_error **err);

// Saves the policies of all seats. It is P3_BUSY during a step.
P3_API
p3_status p3_match_snapshot_policies(struct p3_match *handle,
                                     struct p3_snapshot **out,
                                     struct p3_error **err);

// Puts back every policy, or none. The same seats must run the same artifacts as in the snapshot.
// Restore the game first, because the match takes its tick from it.
P3_API
p3_status p3_match_restore_policies(struct p3_match *handle,
                                    struct p3_str snapshot,
                                    struct p3_error **err);

// The bytes to store or send. They live until the snapshot is freed.
P3_API struct p3_str p3_snapshot_bytes(const struct p3_snapshot *snapshot);

// Frees a snapshot.
P3_API void p3_snapshot_free(struct p3_snapshot *snapshot);

// Saves the seats, mandates, signals, sequences, policies and replay, for this and every later release. Save the
// game's own state at the same moment. It is P3_BUSY during a step, and P3_INVALID once the match is over.
P3_API
p3_status p3_match_save(struct p3_match *handle,
                        struct p3_snapshot **out,
                        struct p3_error **err);

// Makes a match that plays on from a save, and blocks while its policies load. A save that is damaged, of
// another game or of another tick than the state's is P3_INVALID and changes nothing.
P3_API
p3_status p3_match_resume(const struct p3_host *host,
                          const struct p3_resume_desc *desc,
                          struct p3_match **out,
                          struct p3_error **err);

// Parses JSON text of at most 256 MiB and 128 levels, with or without a byte order mark.
P3_API p3_status p3_doc_parse(struct p3_str json, struct p3_doc **out, struct p3_error **err);

// The document's value.
P3_API struct p3_value p3_doc_root(const struct p3_doc *doc);

// Frees a document, which ends its views.
P3_API void p3_doc_free(struct p3_doc *doc);

// The value's type.
P3_API p3_type p3_value_type(struct p3_value value);

// Whether the value is `true`.
P3_API bool p3_value_bool(struct p3_value value);

// A number.
P3_API double p3_value_number(struct p3_value value);

// A number without its fraction, clamped to the type's range.
P3_API int64_t p3_value_int(struct p3_value value);

// A string, always UTF-8: half a surrogate pair reads as U+FFFD. It may hold NULs.
P3_API struct p3_str p3_value_string(struct p3_value value);

// Whether the value is the string `text`. Use it for enums and an intent's `kind`.
P3_API bool p3_value_is(struct p3_value value, const char *text);

// The number in an id, such as 12 for "e_12"; -1 if the value is not an id.
P3_API int32_t p3_value_id(struct p3_value value);

// The number of an array's items or an object's members.
P3_API size_t p3_value_len(struct p3_value value);

// An array's item, or an object's member, by position. It takes constant time.
P3_API struct p3_value p3_value_at(struct p3_value value, size_t index);

// The key of an object's member, by position.
P3_API struct p3_str p3_value_key(struct p3_value value, size_t index);

// An object's member, by key.
P3_API struct p3_value p3_value_get(struct p3_value value, const char *key);

// Writes the value as compact JSON. As with snprintf, it writes at most `capacity` bytes with the
// NUL, and returns the length of the whole text.
P3_API size_t p3_value_json(struct p3_value value, char *buffer, size_t capacity);

// As p3_value_json, in the canonical form for hashing, with keys sorted.
P3_API size_t p3_value_canonical_json(struct p3_value value, char *buffer, size_t capacity);

// Gives the delta that turns `old` into `new_value`, as view streams send it; NULL if they are equal.
P3_API
p3_status p3_delta_diff(struct p3_value old,
                        struct p3_value new_value,
                        struct p3_doc **out,
                        struct p3_error **err);

// Gives `old` with a delta applied.
P3_API
p3_status p3_delta_patch(struct p3_value old,
                         struct p3_value change,
                         struct p3_doc **out,
                         struct p3_error **err);

// Makes an empty writer.
P3_API p3_status p3_writer_new(struct p3_writer **out, struct p3_error **err);

// Gives the value that was written, or the first fault. Either way the writer is empty again.
P3_API p3_status p3_writer_finish(struct p3_writer *writer, struct p3_doc **out, struct p3_error **err);

// Frees a writer from p3_writer_new. One that is lent to a callback is not yours to free.
P3_API void p3_writer_free(struct p3_writer *writer);

// Opens an object, until p3_write_end.
P3_API p3_status p3_write_object(struct p3_writer *writer, const char *key);

// Opens an array, until p3_write_end.
P3_API p3_status p3_write_array(struct p3_writer *writer, const char *key);

// Closes the innermost object or array.
P3_API p3_status p3_write_end(struct p3_writer *writer);

// Writes null.
P3_API p3_status p3_write_null(struct p3_writer *writer, const char *key);

// Writes true or false.
P3_API p3_status p3_write_bool(struct p3_writer *writer, const char *key, bool value);

// Writes a whole number. Beyond 2^53 it is rounded, as in JavaScript.
P3_API p3_status p3_write_int(struct p3_writer *writer, const char *key, int64_t value);

// Writes a number. NaN and the infinities become null, which no schema accepts.
P3_API p3_status p3_write_number(struct p3_writer *writer, const char *key, double value);

// Writes a string that ends in a NUL.
P3_API p3_status p3_write_string(struct p3_writer *writer, const char *key, const char *text);

// Writes a string of a known length.
P3_API p3_status p3_write_str(struct p3_writer *writer, const char *key, struct p3_str text);

// Writes bytes as a string in base64, as JSON holds a wasm module.
P3_API p3_status p3_write_base64(struct p3_writer *writer, const char *key, struct p3_str bytes);

// Writes an id, such as "e_12" for the prefix "e" and the number 12.
P3_API p3_status p3_write_id(struct p3_writer *writer, const char *key, const char *prefix, uint32_t number);

// Writes one value that is given as JSON text: a whole observation, or any part of one.
P3_API p3_status p3_write_json(struct p3_writer *writer, const char *key, struct p3_str json);

// Writes a copy of `value`.
P3_API p3_status p3_write_value(struct p3_writer *writer, const char *key, struct p3_value value);

// Gives a reader of the match's replay so far. This takes a moment however long the match is, while the
// "replay" command takes longer the more has happened.
P3_API
p3_status p3_match_replay_reader(struct p3_match *handle,
                                 struct p3_replay_reader **out,
                                 struct p3_error **err);

// Gives the next piece of the replay's JSON text, of about 64 KiB, or an empty one at the end. It is valid
// until the next call on `reader`.
P3_API
p3_status p3_replay_reader_next(struct p3_replay_reader *reader,
                                struct p3_str *out,
                                struct p3_error **err);

// Frees a reader.
P3_API void p3_replay_reader_free(struct p3_replay_reader *reader);

// Reads a node such as {"t":"int","min":0,"max":9}. A failure lists every fault.
P3_API p3_status p3_schema_parse(struct p3_str json, struct p3_schema **out, struct p3_error **err);

// Checks `value` as the guard does. A misfit is P3_INVALID, with its code and path in the detail.
P3_API
p3_status p3_schema_check(const struct p3_schema *schema,
                          struct p3_value value,
                          struct p3_error **err);

// Gives the node as a manifest would spell it.
P3_API p3_status p3_schema_node(const struct p3_schema *schema, struct p3_doc **out, struct p3_error **err);

// Gives the equivalent JSON Schema, draft 2020-12.
P3_API p3_status p3_schema_export(const struct p3_schema *schema, struct p3_doc **out, struct p3_error **err);

// Lays `overrides` over `defaults`, as a new match does with its options. Any of the three inputs
// may be NULL; with no layer at all, *out becomes NULL.
P3_API
p3_status p3_merge_match_options(const struct p3_schema *schema,
                                 const struct p3_doc *defaults,
                                 const struct p3_doc *overrides,
                                 struct p3_doc **out,
                                 struct p3_error **err);

// Frees a schema.
P3_API void p3_schema_free(struct p3_schema *schema);

// Reads and checks a manifest. A failure lists every fault, each with its path.
P3_API p3_status p3_manifest_parse(struct p3_str json, struct p3_manifest **out, struct p3_error **err);

// As p3_manifest_parse, for a manifest that declares `signals` and leaves out what is generated from
// them: the intents `signal` and `signal_update`, and the member `signals` of the observation and view.
P3_API
p3_status p3_manifest_parse_adding_signals(struct p3_str json,
                                           struct p3_manifest **out,
                                           struct p3_error **err);

// The number of names in a list.
P3_API uint32_t p3_manifest_count(const struct p3_manifest *manifest, p3_names list);

// The name at `index` of a list; empty if there is none.
P3_API struct p3_str p3_manifest_name(const struct p3_manifest *manifest, p3_names list, uint32_t index);

// The position of `name` in a list; -1 if it is not there.
P3_API int32_t p3_manifest_index(const struct p3_manifest *manifest, p3_names list, const char *name);

// Ticks per second of game time. It is 1 with control.turns, where it sets no pace.
P3_API double p3_manifest_tick_rate(const struct p3_manifest *manifest);

// Gives control.policy with its defaults, for p3_policy_load.
P3_API
p3_status p3_manifest_limits(const struct p3_manifest *manifest,
                             struct p3_limits *out,
                             struct p3_error **err);

// Gives the schema of a member, such as "observation" or "matchOptions". For "intents" it is the
// union of all intents, tagged by `kind`.
P3_API
p3_status p3_manifest_schema(const struct p3_manifest *manifest,
                             const char *member,
                             struct p3_schema **out,
                             struct p3_error **err);

// Gives the names of the sections that `role` sees in full: its defaults and `request`, which is
// absent, "all" or an array of section names.
P3_API
p3_status p3_manifest_resolve_detail(const struct p3_manifest *manifest,
                                     uint32_t role,
                                     struct p3_value request,
                                     struct p3_doc **out,
                                     struct p3_error **err);

// Gives, as a string, the source that a deploy of `code` with these "<skill>/<path>" files runs.
P3_API
p3_status p3_compose_policy(const struct p3_manifest *manifest,
                            struct p3_str code,
                            const char *const *include,
                            size_t include_count,
                            struct p3_doc **out,
                            struct p3_error **err);

// Frees a manifest.
P3_API void p3_manifest_free(struct p3_manifest *manifest);

// Both runtimes, 50 ms, 16 MiB, 700000 bytes of code, 64 intents and 16 log lines of 256 bytes.
P3_API struct p3_limits p3_default_limits(void);

// Checks, compiles and starts a policy on this thread, and runs its `init`.
P3_API
p3_status p3_policy_load(const struct p3_policy_desc *desc,
                         struct p3_policy **out,
                         struct p3_error **err);

// Runs `think` on this thread, within the budget. With a Policy ABI code, `out` is filled too.
P3_API
p3_status p3_policy_call(struct p3_policy *policy,
                         const struct p3_doc *observation,
                         struct p3_call *out,
                         struct p3_error **err);

// As p3_policy_call, for an observation in JSON text.
P3_API
p3_status p3_policy_call_json(struct p3_policy *policy,
                              struct p3_str observation,
                              struct p3_call *out,
                              struct p3_error **err);

// Whether every further call fails with the error that killed the policy.
P3_API bool p3_policy_is_dead(struct p3_policy *policy);

// The sections that the artifact asks for: "all", an array of names, or absent.
P3_API struct p3_value p3_policy_detail(const struct p3_policy *policy);

// Frees a policy.
P3_API void p3_policy_free(struct p3_policy *policy);

// Builds on this thread, as a deploy does: JS and TypeScript become one script, and a stock wasm module gets
// maxima and stand-ins for its imports. `manifest` may be NULL, and gives the skills' files. `limits` may be
// NULL for the manifest's, or else p3_default_limits.
P3_API
p3_status p3_policy_build(const struct p3_artifact *artifact,
                          const struct p3_manifest *manifest,
                          const struct p3_limits *limits,
                          struct p3_built **out,
                          struct p3_error **err);

// The script or the module, for p3_policy_desc. It lives as long as `built`.
P3_API struct p3_str p3_built_code(const struct p3_built *built);

// The way back to the author's files, for p3_policy_desc. It is empty if there is none, and lives as long as `built`.
P3_API
struct p3_str p3_built_source_map(const struct p3_built *built);

// Frees what p3_policy_build gave.
P3_API void p3_built_free(struct p3_built *built);

// Makes a host, and waits until its store is open.
P3_API p3_status p3_host_new(const struct p3_host_desc *desc, struct p3_host **out, struct p3_error **err);

// Frees a host, once its writes so far are durable; if the store refuses them, it frees the host all the
// same and returns P3_STORE_FAILED. Open calls in its lobby fail. Its matches, and calls that are
// using it, go on; the store closes with the last of them. It waits for a p3_host_poll that is under way
// on another thread. From a p3_game callback that a poll is running, it frees nothing and
// returns P3_REENTRY.
P3_API p3_status p3_host_free(struct p3_host *host);

// Takes over the wall clock of the host's matches, in milliseconds, as tests and lockstep games may
// want. It then moves only by this call. Poll each match afterwards.
P3_API p3_status p3_host_set_time(const struct p3_host *host, double now_ms, struct p3_error **err);

// Gives, as a string, the id of the match that minted `token`, or NULL. Then ask p3_match_authenticate.
P3_API
p3_status p3_host_match_of(const struct p3_host *host,
                           const char *token,
                           struct p3_doc **out,
                           struct p3_error **err);

// Makes a match: creates the game, then tells it of each seat and creates the bots.
P3_API
p3_status p3_match_new(const struct p3_host *host,
                       const struct p3_match_desc *desc,
                       struct p3_match **out,
                       struct p3_error **err);

// Plays one tick, with this thread helping to run the policies. It is P3_PAUSED while the match is
// held or paused, and does nothing once it is over. A policy's failure is not the step's.
// In a turn-based game it returns without a tick when it needs a human or an agent, or after 32 rounds.
P3_API p3_status p3_match_step(struct p3_match *handle, struct p3_error **err);

// Starts a tick and leaves the policies thinking on the workers, so that the engine can render.
// Until p3_match_finish_step, reads work, calls to seats wait, and other changes are P3_BUSY.
P3_API p3_status p3_match_begin_step(struct p3_match *handle, struct p3_error **err);

// Ends the tick: waits for the policies, submits their intents and steps the game.
P3_API p3_status p3_match_finish_step(struct p3_match *handle, struct p3_error **err);

// Has the steps from now on wait at most `ms` for their policies, from 0 to 60,000; a negative number for
// no deadline. A policy that is not done by then misses the round, and its intents arrive in the next.
P3_API p3_status p3_match_set_round_deadline(struct p3_match *handle, double ms, struct p3_error **err);

// Says whether a turn-based game waits for the human or the agent of `seat` to move. The command
// "toMove" lists all seats, with their deadlines.
P3_API
p3_status p3_match_waits_for(struct p3_match *handle,
                             struct p3_seat seat,
                             bool *out,
                             struct p3_error **err);

// Does what needs no tick: calls from other threads, deploys, deadlines on the wall clock, and at most 2 ms of practice.
// Each step does this too, so call it only while you are not stepping.
P3_API
p3_status p3_match_poll(struct p3_match *handle,
                        struct p3_error **err);

// Gives the tick, whether the match is over, and whether a step that has begun is ready.
P3_API p3_status p3_match_get_info(struct p3_match *handle, struct p3_match_info *out, struct p3_error **err);

// Gives how a team stands.
P3_API
p3_status p3_match_outcome(struct p3_match *handle,
                           uint32_t team,
                           p3_outcome *out,
                           struct p3_error **err);

// Gives a team's placement, from 1; 0 until the match is over.
P3_API p3_status p3_match_rank(struct p3_match *handle, uint32_t team, uint32_t *out, struct p3_error **err);

// Gives what a team's human clients see. It is P3_INTERNAL if the guard drops it.
P3_API
p3_status p3_match_view(struct p3_match *handle,
                        uint32_t team,
                        struct p3_doc **out,
                        struct p3_error **err);

// Gives a team's after-action report. *out becomes NULL if the guard drops it.
P3_API
p3_status p3_match_report(struct p3_match *handle,
                          uint32_t team,
                          struct p3_doc **out,
                          struct p3_error **err);

// Runs one of the game's commands, such as "setMandate", "viewMessages" or "replay";
// docs/commands.md lists them with their results. `args` is an object with teams and roles by
// name, or NULL. `out` may be NULL. Only "resolveApproval" answers later.
P3_API
p3_status p3_match_command(struct p3_match *handle,
                           const char *name,
                           const struct p3_doc *args,
                           struct p3_reply *out,
                           struct p3_error **err);

// Halts a match, hands it to the history, and frees it without waiting for its policies. Calls the game's `destroy`. Open
// calls then get their replies. From a p3_game callback of the same match it frees nothing and
// returns P3_REENTRY.
P3_API
p3_status p3_match_free(struct p3_match *handle);

// Gives a seat to a new occupant, who inherits no token, policy, message, plan or mandate.
P3_API
p3_status p3_match_assign(struct p3_match *handle,
                          const struct p3_assignment *assignment,
                          struct p3_error **err);

// Ends the match as `ending` says. It changes nothing if the match is over.
P3_API p3_status p3_match_end(struct p3_match *handle, const struct p3_ending *ending, struct p3_error **err);

// Has a team concede, through the game's `forfeit`. The game decides the outcome, now or later.
P3_API p3_status p3_match_forfeit(struct p3_match *handle, uint32_t team, struct p3_error **err);

// Builds and loads a policy, probes it on the seat's current observation, and installs a fresh instance. It
// plays from the next round if the seat's controller is the agent or the policy. A failure leaves
// the running policy in place. This blocks; inside a frame, use p3_match_start_deploy.
// An `out` that is not NULL receives {ok, version, probe}.
P3_API
p3_status p3_match_deploy(struct p3_match *handle,
                          struct p3_seat seat,
                          const struct p3_artifact *artifact,
                          struct p3_doc **out,
                          struct p3_error **err);

// As p3_match_deploy, on the workers. It moves on with each step or poll, and ends in the on_reply
// listener, with the ticket written to `out` and {ok: true, version, probe} or {ok: false, error}.
P3_API
p3_status p3_match_start_deploy(struct p3_match *handle,
                                struct p3_seat seat,
                                const struct p3_artifact *artifact,
                                uint64_t *out,
                                struct p3_error **err);

// Gives the seat's policy stats: {version, calls, timeouts, errors, maxCpuMs, maxMs, logs, ...}.
// *out becomes NULL if the seat has no policy, no approval and no failed deploy.
P3_API
p3_status p3_match_policy_status(struct p3_match *handle,
                                 struct p3_seat seat,
                                 struct p3_doc **out,
                                 struct p3_error **err);

// Hands a seat to another controller. Its policy stays installed, and unfinished deploys fail.
// P3_CONTROLLER_POLICY needs a policy: the seat's own, or else one drafted from the pool.
P3_API
p3_status p3_match_set_controller(struct p3_match *handle,
                                  struct p3_seat seat,
                                  p3_controller controller,
                                  struct p3_error **err);

// Gives the principal that `token` stands for, {kind, match, team?, role?, ...}, or NULL if it is
// not valid. This claims a seat token.
P3_API
p3_status p3_match_authenticate(struct p3_match *handle,
                                const char *token,
                                struct p3_doc **out,
                                struct p3_error **err);

// Makes a seat call. docs/commands.md lists the methods under "Seat calls". `principal` is from
// p3_match_authenticate, and NULL is P3_BAD_TOKEN. `args` is an object, such as {"intents": [...]}
// for "act", or NULL. `out` may be NULL.
P3_API
p3_status p3_match_call(struct p3_match *handle,
                        const struct p3_doc *principal,
                        struct p3_seat seat,
                        const char *method,
                        const struct p3_doc *args,
                        struct p3_reply *out,
                        struct p3_error **err);

// As p3_match_call, with the rights of the seat's owner.
P3_API
p3_status p3_match_call_as_owner(struct p3_match *handle,
                                 struct p3_seat seat,
                                 const char *method,
                                 const struct p3_doc *args,
                                 struct p3_reply *out,
                                 struct p3_error **err);

// Answers a message in JSON text from the game's own transport. `principal` is from p3_match_authenticate.
// Whatever the text is, the reply is {op: "result", seq, ok, data | code}, and is safe to send back.
P3_API
p3_status p3_match_handle_message(struct p3_match *handle,
                                  const struct p3_doc *principal,
                                  struct p3_str message,
                                  struct p3_reply *out,
                                  struct p3_error **err);

// Gives who drives a seat, and how.
P3_API
p3_status p3_match_seat_status(struct p3_match *handle,
                               struct p3_seat seat,
                               struct p3_seat_status *out,
                               struct p3_error **err);

// Gives the stats of a seat's policy. A seat without one is no error: see `has_policy`.
P3_API
p3_status p3_match_policy_stats(struct p3_match *handle,
                                struct p3_seat seat,
                                struct p3_policy_stats *out,
                                struct p3_error **err);

// Gives a token for the seat's agent, and revokes the seat's earlier one. It expires unless it is
// first used within 2 minutes.
P3_API
p3_status p3_match_mint_seat_token(struct p3_match *handle,
                                   struct p3_seat seat,
                                   struct p3_token *out,
                                   struct p3_error **err);

// Gives a token for a human owner of the seat. `ttl_seconds` is from 1 to a year, or 0 for a token
// that lasts for the match.
P3_API
p3_status p3_match_mint_human_token(struct p3_match *handle,
                                    struct p3_seat seat,
                                    uint32_t ttl_seconds,
                                    struct p3_token *out,
                                    struct p3_error **err);

// Gives the token whose holder is the owner of all the team's seats. It is the same each time.
P3_API
p3_status p3_match_team_token(struct p3_match *handle,
                              uint32_t team,
                              struct p3_token *out,
                              struct p3_error **err);

// Gives the token whose holder may only watch. It is the same each time.
P3_API
p3_status p3_match_spectator_token(struct p3_match *handle,
                                   struct p3_token *out,
                                   struct p3_error **err);

// Runs one of the library's commands, such as "commanders.create", "pool.list" or "history.replay"; the
// manual lists them. `args` is an object, or NULL. One that needs the store or the game answers later,
// in the host's on_reply listener during a p3_host_poll. `out` may be NULL.
P3_API
p3_status p3_host_command(const struct p3_host *host,
                          const char *name,
                          const struct p3_doc *args,
                          struct p3_reply *out,
                          struct p3_error **err);

// As p3_host_command, but polls the host until the result is there: for start-up, tools and threads that
// may block. It is P3_BUSY after `timeout_ms`, and the command may then still take effect. A call to a
// seated commander ends only when its match is polled. `out` may be NULL.
P3_API
p3_status p3_host_run(const struct p3_host *host,
                      const char *name,
                      const struct p3_doc *args,
                      uint32_t timeout_ms,
                      struct p3_doc **out,
                      struct p3_error **err);

// Serves the commanders that have no seat, with games from `create` for their probes and at most 2 ms of
// practice, and runs the host's listeners. A game with commanders calls it each frame. If another thread
// is polling, it leaves the commanders to that one.
P3_API p3_status p3_host_poll(const struct p3_host *host, struct p3_error **err);

// Sleeps until the host or one of its matches needs a poll, or for `timeout_ms`, and says whether one
// does. A server that waits here between ticks answers agents at once. The deadline of a move or of an
// agent's wait ends the sleep too, and so does a turn-based match that can step again. Other threads may
// poll or free the host meanwhile.
P3_API bool p3_host_wait(const struct p3_host *host, uint32_t timeout_ms);

// Drops everything that any game has stored in the PostgreSQL database at `url`, and creates the schema
// anew. It is for an operator, and nothing else does this.
P3_API p3_status p3_postgres_reset(const char *url, struct p3_error **err);

// Opens an MCP endpoint for the host's seat and commander tokens. A NULL `desc` takes every default.
// Agents' calls are served when you step or poll their match, or for commanders without a seat, the host.
P3_API
p3_status p3_mcp_listen(const struct p3_host *host,
                        const struct p3_mcp_desc *desc,
                        struct p3_mcp **out,
                        struct p3_error **err);

// The URL that an agent connects to, such as "http://127.0.0.1:4000/mcp". It lives as long as `mcp`.
P3_API const char *p3_mcp_url(const struct p3_mcp *mcp);

// Replaces the public keys of the option `oauth` with a JSON Web Key Set. After an error, the old ones
// stay. Any thread may call it.
P3_API p3_status p3_mcp_set_keys(const struct p3_mcp *mcp, const struct p3_doc *keys, struct p3_error **err);

// Answers a P3_EVENT_SIGN_IN: `subject` plays the commander `id` of `owner`, or with a NULL `owner` is
// refused. At any other time, it replaces the last answer. Any thread may call it.
P3_API
p3_status p3_mcp_set_commander(const struct p3_mcp *mcp,
                               struct p3_str subject,
                               const char *owner,
                               const char *id,
                               struct p3_error **err);

// Closes the endpoint and frees its port. Answers that are on their way get 100 ms to go out.
P3_API void p3_mcp_free(struct p3_mcp *mcp);

// Gives a copy of the newest checkpoint at or before `tick`.
P3_API
p3_status p3_match_checkpoint(struct p3_match *handle,
                              int64_t tick,
                              struct p3_checkpoint **out,
                              struct p3_error **err);

// Frees a checkpoint.
P3_API void p3_checkpoint_free(struct p3_checkpoint *checkpoint);

// Checks a replay from the "replay" command, and stands at its beginning or at a copy of `position`,
// which may be NULL. The replay of a persistent match needs one once its window has moved.
P3_API
p3_status p3_playback_new(const struct p3_host *host,
                          const struct p3_doc *replay,
                          struct p3_checkpoint *position,
                          struct p3_playback **out,
                          struct p3_error **err);

// Goes to `tick`, with that tick's entries applied. Going back starts again with a new state.
// An `out` that is not NULL receives {tick, ticks, outcomes, paused, signals?}.
// It fails if the game departs from the record on the way, with the tick and the difference in the
// message. The state then stays where that was found, and any earlier tick can still be sought.
P3_API
p3_status p3_playback_seek(struct p3_playback *playback,
                           int64_t tick,
                           struct p3_doc **out,
                           struct p3_error **err);

// The game's state, until the next seek.
P3_API void *p3_playback_state(struct p3_playback *playback);

// Frees a playback.
P3_API void p3_playback_free(struct p3_playback *playback);

// Plays a policy against the built-in bots on this thread, to the end. `request` is {opponent,
// ticks, artifact, seed?, allies?, options?}; `seat` may be NULL for the first. It gives {ok: true,
// outcome, ticks, report, policy, wallMs} or {ok: false, code, policy, wallMs}.
P3_API
p3_status p3_host_practice(const struct p3_host *host,
                           const struct p3_doc *request,
                           const struct p3_seat *seat,
                           struct p3_doc **out,
                           struct p3_error **err);

// Lets the built-in bots play the match of `desc` twice, for at most `ticks`. It gives the first
// difference as {tick, path}, or NULL if there is none.
P3_API
p3_status p3_host_check_determinism(const struct p3_host *host,
                                    const struct p3_match_desc *desc,
                                    uint64_t ticks,
                                    struct p3_doc **out,
                                    struct p3_error **err);

// As p3_host_check_determinism, by playing a replay back twice.
P3_API
p3_status p3_host_check_replay(const struct p3_host *host,
                               const struct p3_doc *replay,
                               struct p3_doc **out,
                               struct p3_error **err);

// Sets a series up. `request` is {entrants: [{name, artifact} or {name, bot}, ...], games, seed?}; the
// manual's page on series has the rest. The games of an independent game are played on all cores.
P3_API
p3_status p3_series_new(const struct p3_host *host,
                        const struct p3_doc *request,
                        struct p3_series **out,
                        struct p3_error **err);

// Plays for about `milliseconds`, or to the end. `games`, if it is not NULL, receives an array of the
// games that have come to count. An error is the game's or the host's, and ends the series.
P3_API
p3_status p3_series_play(struct p3_series *series,
                         uint32_t milliseconds,
                         struct p3_doc **games,
                         struct p3_error **err);

// How far it has come. It is zeroed for a series that is in use.
P3_API struct p3_progress p3_series_progress(const struct p3_series *series);

// Stops the games under way. Those that count already stay in the result.
P3_API p3_status p3_series_cancel(struct p3_series *series, struct p3_error **err);

// Gives the result of the games so far: {status, games, standings, headToHead, ...}.
P3_API p3_status p3_series_result(const struct p3_series *series, struct p3_doc **out, struct p3_error **err);

// Gives one table of the result as a string of CSV: "standings", "headToHead", "sides", "scenarios" or
// "metrics".
P3_API
p3_status p3_series_csv(const struct p3_series *series,
                        const char *table,
                        struct p3_doc **out,
                        struct p3_error **err);

// Frees a series, and the games under way.
P3_API void p3_series_free(struct p3_series *series);

// Plays only the game `number` of a series' `request`, from 0, on this thread and to its end. It gives
// {seed, ticks, sides, policies, replay, ...}, where `replay` suits p3_playback_new.
P3_API
p3_status p3_host_replay_series_game(const struct p3_host *host,
                                     const struct p3_doc *request,
                                     uint64_t number,
                                     struct p3_doc **out,
                                     struct p3_error **err);

// Makes empty boards for `teams`. `limits` is control.signals or narrower, or null to turn signals off.
P3_API
p3_status p3_board_new(const struct p3_manifest *manifest,
                       const uint32_t *teams,
                       size_t team_count,
                       struct p3_value limits,
                       struct p3_board **out,
                       struct p3_error **err);

// Makes a copy that shares nothing with the board.
P3_API p3_status p3_board_clone(const struct p3_board *board, struct p3_board **out, struct p3_error **err);

// Checks a `signal` or `signal_update` intent, carries it out, and gives its ack.
P3_API
p3_status p3_board_apply(struct p3_board *board,
                         struct p3_seat seat,
                         struct p3_value intent,
                         uint64_t tick,
                         struct p3_doc **out,
                         struct p3_error **err);

// Expires and removes entries. Call it right after each step of the game, with the new tick.
P3_API void p3_board_advance(struct p3_board *board, uint64_t tick);

// Gives a seat's {inbox, sent}.
P3_API
p3_status p3_board_seat(const struct p3_board *board,
                        struct p3_seat seat,
                        struct p3_doc **out,
                        struct p3_error **err);

// Gives all entries of a team.
P3_API
p3_status p3_board_team(const struct p3_board *board,
                        uint32_t team,
                        struct p3_doc **out,
                        struct p3_error **err);

// Counts the changes that concern a seat.
P3_API uint64_t p3_board_version(const struct p3_board *board, struct p3_seat seat);

// Frees a board.
P3_API void p3_board_free(struct p3_board *board);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PLAYERTHREE_H */
