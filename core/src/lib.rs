//! PlayerThree lets a game hand a seat to a player's AI.
//!
//! A game describes itself in a [`manifest::Manifest`], implements [`host::Game`] and runs matches
//! with a [`host::Host`]. The [`library`] keeps players' policies between matches. The [`sandbox`] runs
//! them, and can be used alone.
//!
//! ```
//! use playerthree::data::Tape;
//! use playerthree::limits::{PolicyLimits, Runtime};
//! use playerthree::sandbox::{LoadOptions, load_policy};
//!
//! let code = b"function think(obs) { return [{ kind: 'move', x: obs.x + 1 }]; }";
//! let mut policy = load_policy(Runtime::Js, code, &PolicyLimits::default(), &LoadOptions::default())?;
//! let decision = policy.call(&Tape::parse(r#"{"x": 4}"#)?).result?;
//! assert_eq!(decision.intents.root().to_json(), r#"[{"kind":"move","x":5}]"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod agents;
pub mod building;
#[cfg(feature = "cli")]
pub mod cli;
mod control;
pub mod data;
pub mod guide;
pub mod host;
pub mod library;
pub mod limits;
pub mod manifest;
#[cfg(feature = "mcp")]
pub mod mcp;
mod model;
#[cfg(test)]
mod node_types;
pub mod process;
pub mod sandbox;
pub mod schema;
pub mod series;
mod statistics;
#[cfg(test)]
mod testing;
pub mod wire;

/// The text of a caught panic, for the error that takes its place.
#[doc(hidden)]
pub fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic
        .downcast_ref::<&str>()
        .copied()
        .or_else(|| panic.downcast_ref::<String>().map(String::as_str));
    format!("a bug in PlayerThree: {}", text.unwrap_or("unknown panic"))
}
