//! Team signals, as far as a manifest declares them: their words and generated schemas.

mod agreement;
mod generate;
mod vocabulary;

pub(super) use agreement::read_signals;
pub use generate::signal_schemas;
pub use vocabulary::{SIGNAL_ROUTES_MAX, SignalCard, SignalFilter, Signals};

/// The kind of the intent that sends a signal.
pub const SIGNAL_INTENT: &str = "signal";

/// The kind of the intent that answers or cancels a signal.
pub const SIGNAL_UPDATE_INTENT: &str = "signal_update";

/// The address that means every role.
pub const SIGNAL_TEAM: &str = "team";

/// The field that the host adds to observations and views.
pub const SIGNALS_FIELD: &str = "signals";

/// The prefix of a signal's id.
pub const SIGNAL_ID_PREFIX: &str = "sg";

/// What a seat can do to a signal once it is sent.
pub const SIGNAL_UPDATES: [&str; 5] = ["ack", "decline", "done", "fail", "cancel"];

/// The states of a signal. The first two are open.
pub const SIGNAL_STATES: [&str; 7] = [
    "submitted",
    "working",
    "completed",
    "rejected",
    "failed",
    "canceled",
    "expired",
];

/// The reasons for which a board refuses a signal or an update.
pub const SIGNAL_CODES: [&str; 6] = [
    "disabled",
    "unsupported",
    "unknown_signal",
    "not_recipient",
    "closed",
    "too_many_open",
];

/// The fields that the host gives each entry of a board, so that no parameter can have these names.
pub const SIGNAL_ENTRY_FIELDS: [&str; 8] =
    ["kind", "id", "from", "to", "tick", "expires", "state", "by"];
