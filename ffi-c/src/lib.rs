//! `libplayerthree`: the C interface. It only translates; all behaviour is in the core crate.
//!
//! The rules at the top of `playerthree.h` are the safety contract of every exported function.
//! A function that takes `Option<&T>` and no raw pointer relies on C to pass NULL or a live handle.
//!
//! Before changing an exported struct, function or constant, read the rules in `abi/sized.rs`.
//!
//! A folder imports only those before it: `abi`, `sandbox`, `game`, `matches`, `host`.
//! `tests/declarations` lists the files in the order in which the header has them.

#![allow(
    non_camel_case_types,
    reason = "cbindgen copies the names into the header"
)]
#![allow(
    clippy::missing_safety_doc,
    reason = "the header states the rules once"
)]

mod abi;
mod game;
mod host;
mod matches;
mod sandbox;
