//! The constants that TypeScript shares with Rust. `make node-types` writes them into
//! `node/src/generated`, so that a browser has them without the addon.

use std::ops::RangeInclusive;

use napi_derive::napi;
use playerthree::host::{Scope, Word};
use playerthree::limits::Runtime;
use playerthree::{data, manifest};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::decode::OPERATIONS;
use crate::failure::CODE_NAMESPACE;
use crate::hooks::HOOKS;

/// Turns lines of `NAME = value`, each with a doc comment, into `[{name, doc, value}]`.
macro_rules! constants {
    ($(#[doc = $doc:literal] $name:ident = $value:expr,)*) => {
        json!([$({ "name": stringify!($name), "doc": $doc.trim(), "value": $value }),*])
    };
}

/// The constants of each generated file, by the file's name, as JSON.
#[napi(catch_unwind)]
pub fn shared_constants() -> String {
    let files = json!({
        "constants.ts": manifest_constants(),
        "manifest-defaults.ts": manifest_defaults(),
        "control-constants.ts": control_constants(),
        "signal-constants.ts": signal_constants(),
        "addon-constants.ts": addon_constants(),
    });
    files.to_string()
}

/// `playerthree/manifest` exports these.
fn manifest_constants() -> Value {
    constants! {
        /// The version of the protocol that agents speak.
        CONTROL_PLANE_VERSION = manifest::CONTROL_PLANE_VERSION,
        /// Who can drive a seat: its owner, a live agent, a published policy, a bot, or nobody.
        CONTROLLERS = manifest::CONTROLLERS,
        /// Where an intent can come from. The host decides this, never the intent.
        INTENT_SOURCES = manifest::INTENT_SOURCES,
        /// The formats of a policy: JavaScript source or a core WebAssembly module.
        POLICY_RUNTIMES = manifest::POLICY_RUNTIMES.map(Runtime::as_str),
        /// Topics that PlayerThree writes. A game's topic cannot have one as its first segment.
        GENERATED_TOPIC_ROOTS = manifest::GENERATED_TOPIC_ROOTS,
        /// The grammar of a file's path within a skill.
        SKILL_PATH_PATTERN = manifest::SKILL_PATH_PATTERN,
        /// The largest match data, in bytes of UTF-8 JSON.
        MATCH_DATA_MAX_BYTES = manifest::MATCH_DATA_MAX_BYTES,
        /// The most skill files that one policy can include.
        MAX_POLICY_INCLUDES = manifest::MAX_POLICY_INCLUDES,
        /// The longest message from an agent to its owner, in UTF-16 code units.
        MAX_SAY_CHARS = manifest::MAX_SAY_CHARS,
        /// The longest message from an owner to their agent, in UTF-16 code units.
        MAX_TELL_CHARS = manifest::MAX_TELL_CHARS,
        /// The longest `doc` of a manifest, in UTF-16 code units.
        DOC_MAX = manifest::DOC_MAX,
        /// The longest entry of `roleDocs`, in UTF-16 code units.
        ROLE_DOC_MAX = manifest::ROLE_DOC_MAX,
        /// The longest summary of a topic, in UTF-16 code units.
        TOPIC_SUMMARY_MAX = manifest::TOPIC_SUMMARY_MAX,
        /// The longest text of a topic, in UTF-16 code units.
        TOPIC_TEXT_MAX = manifest::TOPIC_TEXT_MAX,
        /// The longest index of a game's topics (a line of name and summary each), in UTF-16 units.
        TOPIC_INDEX_MAX = manifest::TOPIC_INDEX_MAX,
        /// The longest page of a skill file, in UTF-16 code units.
        SKILL_PAGE_MAX = manifest::SKILL_PAGE_MAX,
        /// The longest text of a tool result by default, in UTF-16 code units.
        RESULT_TEXT_MAX = manifest::RESULT_TEXT_MAX,
    }
}

/// The types of a manifest use this, and so does `defineManifest` in a browser.
fn manifest_defaults() -> Value {
    constants! {
        /// The defaults of a game with the id `game` and the highest tick rate.
        MANIFEST_DEFAULTS = crate::manifest::defaults(),
    }
}

/// `playerthree/control` exports these.
fn control_constants() -> Value {
    constants! {
        /// What an owner can allow an agent. Reads need none.
        SCOPES = Scope::ALL,
    }
}

/// `playerthree/signals` exports these.
fn signal_constants() -> Value {
    constants! {
        /// The kind of the intent that sends a signal.
        SIGNAL_INTENT = manifest::SIGNAL_INTENT,
        /// The kind of the intent that answers or cancels a signal.
        SIGNAL_UPDATE_INTENT = manifest::SIGNAL_UPDATE_INTENT,
        /// The address that means every role.
        SIGNAL_TEAM = manifest::SIGNAL_TEAM,
        /// The member that the host adds to observations and views.
        SIGNALS_FIELD = manifest::SIGNALS_FIELD,
        /// The prefix of a signal's id.
        SIGNAL_ID_PREFIX = manifest::SIGNAL_ID_PREFIX,
        /// What a seat can do to a signal that is open.
        SIGNAL_UPDATES = manifest::SIGNAL_UPDATES,
        /// The states of a signal. The first two are open.
        SIGNAL_STATES = manifest::SIGNAL_STATES,
        /// Why the board can refuse an intent.
        SIGNAL_CODES = manifest::SIGNAL_CODES,
        /// The members that the host gives each entry, so no param may have these names.
        SIGNAL_ENTRY_FIELDS = manifest::SIGNAL_ENTRY_FIELDS,
        /// The least and the most of each limit.
        SIGNAL_LIMIT_BOUNDS = signal_limit_bounds(),
    }
}

fn signal_limit_bounds() -> Value {
    fn pair<T: Serialize>(range: RangeInclusive<T>) -> Value {
        json!([range.start(), range.end()])
    }
    let bounds = manifest::SIGNAL_LIMIT_BOUNDS;
    json!({
        "perSecond": pair(bounds.per_second),
        "burst": pair(bounds.burst),
        "maxOpen": pair(bounds.max_open),
        "ttlTicks": pair(bounds.ttl_ticks),
        "keepTicks": pair(bounds.keep_ticks),
    })
}

/// Only the typed layer uses these, to talk to the addon.
fn addon_constants() -> Value {
    let operations: Map<String, Value> = OPERATIONS
        .iter()
        .map(|(name, code)| (name.to_string(), json!(code)))
        .collect();
    constants! {
        /// The byte that stands for each operation in an encoded value.
        OPERATIONS = operations,
        /// The hooks of a game, at the positions by which the addon calls them.
        HOOKS = HOOKS,
        /// The most arrays and objects that may enclose a value.
        MAX_DEPTH = data::MAX_DEPTH,
        /// The largest value, in bytes.
        MAX_BYTES = data::MAX_BYTES,
        /// The namespace of the codes of the core's errors, as in `playerthree:invalid`.
        CODE_NAMESPACE = CODE_NAMESPACE,
    }
}
