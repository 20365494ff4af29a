//! Fixed names and sizes that every game shares. Text lengths are in UTF-16 code units.

/// The version of the agent-facing protocol.
pub const CONTROL_PLANE_VERSION: u32 = 1;

/// Who can drive a seat.
pub const CONTROLLERS: [&str; 5] = ["human", "agent", "policy", "bot", "none"];

/// Where an applied intent can have come from.
pub const INTENT_SOURCES: [&str; 5] = ["owner", "agent", "policy", "bot", "fallback"];

/// The longest `doc` of a manifest.
pub const DOC_MAX: usize = 6_000;

/// The longest entry of `roleDocs`.
pub const ROLE_DOC_MAX: usize = 3_500;

/// The longest `doc` of an intent or a signal kind.
pub const INTENT_DOC_MAX: usize = 4_000;

/// The longest topic summary.
pub const TOPIC_SUMMARY_MAX: usize = 160;

/// The longest topic page.
pub const TOPIC_TEXT_MAX: usize = 8_000;

/// The longest index of a game's topics, at one `name — summary` per line.
pub const TOPIC_INDEX_MAX: usize = 5_000;

/// First segments that belong to generated topics, so that a game's own cannot use them.
pub const GENERATED_TOPIC_ROOTS: [&str; 12] = [
    "role",
    "intents",
    "intent",
    "observation",
    "match-data",
    "events",
    "report",
    "mandate",
    "modes",
    "schema",
    "signals",
    "types",
];

/// The longest text of a tool result.
pub const RESULT_TEXT_MAX: usize = 24_000;

/// The longest page of a skill file.
pub const SKILL_PAGE_MAX: usize = 20_000;

/// The form of a file's path within a skill.
pub const SKILL_PATH_PATTERN: &str =
    r"^[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*(/[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*)*$";

/// The most skill files that one policy may include.
pub const MAX_POLICY_INCLUDES: usize = 16;

/// The highest `control.chat.maxTellChars`.
pub const MAX_TELL_CHARS: usize = 500;

/// The highest `control.chat.maxSayChars`.
pub const MAX_SAY_CHARS: usize = 280;

/// The highest tick, and the longest span of ticks.
pub const TICK_MAX: u32 = i32::MAX as u32;
