//! `libplayerthree`: the C interface. It only translates; all behaviour is in the core crate.
//!
//! The rules at the top of `playerthree.h` are the safety contract of every exported function.
//! A function that takes `Option<&T>` and no raw pointer relies on C to pass NULL or a live handle.
//!
//! Before changing an exported struct, function or constant, read the rules in `sized.rs`.

#![allow(
    non_camel_case_types,
    reason = "cbindgen copies the names into the header"
)]
#![allow(
    clippy::missing_safety_doc,
    reason = "the header states the rules once"
)]

// The header lists functions in this order. The blank lines keep rustfmt from sorting it.
mod boundary;
mod sized;

mod error;

mod process;

mod snapshot;
mod value;

mod writer;

mod replays;
mod schema;

mod manifest;

mod policy;

mod game;

mod adapter;

mod events;
mod listeners;

mod lobby;

mod host;

mod matches;

mod assignments;
mod endings;

mod seats;

mod seat_status;
mod tokens;

mod library;

mod mcp;

mod headless;

mod signals;
