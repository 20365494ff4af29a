//! The Node addon. It only translates; all behaviour is in the core crate.
//!
//! Values arrive in the form that `encode.ts` writes, and leave as JSON text. After a change to
//! what is exported here, `make node-types` writes `node/src/generated` again.

// napi registers nothing in a test build, which would leave all of this unused.
#![cfg(not(test))]

mod arguments;
mod build;
mod cli;
mod constants;
mod decode;
mod failure;
mod game;
mod headless;
mod hooks;
mod host;
mod json;
mod library;
mod manifest;
mod matches;
mod mcp;
mod policy;
mod promise;
mod replays;
mod saves;
mod series;
mod signals;
